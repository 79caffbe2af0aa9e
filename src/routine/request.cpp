#include "routine/request.hpp"

#include <algorithm>

#include "runtime/layout.hpp"

namespace verla::detail {
namespace {

/// The size that each letter of the shapes stands for.
class Letters {
 public:
  /// A letter that has no size yet takes this one.
  Index bind(char letter, Index size) {
    std::optional<Index>& known = sizes_.at(static_cast<std::size_t>(letter - 'a'));
    if (!known) known = letter == 'k' ? lesser(bind('m', 0), bind('n', 0)) : size;
    return *known;
  }

  Index of_axis(std::string_view shape, std::size_t axis, Index size) {
    return axis < shape.size() ? bind(shape[axis], size) : 1;
  }

 private:
  std::array<std::optional<Index>, 26> sizes_;
};

template <class Declared>
std::size_t find_named(std::span<const Declared> declared, std::string_view name) {
  const auto found = std::ranges::find(declared, name, &Declared::name);
  if (found == declared.end()) throw Error("a routine has nothing called " + std::string(name));
  return static_cast<std::size_t>(found - declared.begin());
}

}  // namespace

Type type_of_entries(Entries entries, Type scalar) {
  if (entries == Entries::complexes) return real_type(scalar) == Type::float32 ? Type::complex64 : Type::complex128;
  return entries == Entries::scalars ? scalar : entries == Entries::reals ? real_type(scalar) : Type::int64;
}

Request::Request(const Routine& declared) : routine(&declared), caller(declared.name) {
  std::ranges::transform(declared.options, options.begin(), &Option::fallback);
}

Request Request::sized(const Routine& declared, const char* name, Type type, Index count,
                       std::initializer_list<Size> sizes) {
  Request request(declared, name);
  Letters letters;
  for (const auto& [letter, size] : sizes) letters.bind(letter, size);
  for (std::size_t i = 0; i < declared.parameters.size(); ++i) {
    const Parameter& parameter = declared.parameters[i];
    const Index rows = letters.of_axis(parameter.shape, 0, 0);
    const Index cols = letters.of_axis(parameter.shape, 1, 0);
    if (rows < 0 || cols < 0 || count < 0)
      request.reject("sizes that are not negative", describe_shape(rows, cols, count));
    request.operands.at(i) = {{nullptr, rows, cols, 0, 0, count, 0}, type_of_entries(parameter.entries, type)};
  }
  return request;
}

Request Request::members(Index first, Index number) const {
  Request piece = *this;
  for (AnyView& operand : piece.operands) {
    MatrixView<std::byte>& a = operand.layout;
    if (a.data != nullptr) a.data += first * a.batch_stride * size_of(operand.type);
    a.count = number;
  }
  return piece;
}

std::size_t Request::position(std::string_view name) const { return find_named(routine->parameters, name); }

std::size_t Request::option_position(std::string_view name) const { return find_named(routine->options, name); }

bool Request::is_in_place(std::size_t output) const {
  const char* const source = routine->parameters[output].source;
  if (source == nullptr) return false;
  const RawView from = raw((*this)[source]);
  RawView to = raw(operands[output]);
  if (routine->parameters[output].role == Role::update) to.layout.cols = lesser(to.layout.cols, from.layout.cols);
  return from.layout.data == to.layout.data && from.layout.rows == to.layout.rows &&
         from.layout.cols == to.layout.cols && is_same_view(from, to);
}

std::optional<std::size_t> Request::update_over(std::size_t input) const {
  const std::span<const Parameter> parameters = routine->parameters;
  for (std::size_t i = input + 1; i < parameters.size(); ++i) {
    if (parameters[i].role == Role::update && position(parameters[i].source) == input && is_in_place(i)) return i;
  }
  return std::nullopt;
}

const char* Request::name_of(std::size_t operand) const {
  const Parameter& parameter = routine->parameters[operand];
  return parameter.role == Role::update && is_in_place(operand) ? parameter.source : parameter.name;
}

void Request::expect_shape(std::string_view name, Index height, Index width) const {
  const MatrixView<std::byte>& a = (*this)[name].layout;
  if (a.rows == height && a.cols == width && a.count == count()) return;
  reject(name_of(position(name)) + (" to be " + describe_shape(height, width, count())),
         describe_shape(a.rows, a.cols, a.count));
}

void Request::expect_addressable() const {
  for (std::size_t i = 0; i < routine->parameters.size(); ++i)
    expect_valid(caller, routine->parameters[i].name, raw(operands[i]));
}

void Request::validate() const {
  if (type() < Type::float32 || type() > Type::complex128)
    reject("float32, float64, complex64 or complex128", std::string(to_string(type())));
  Letters letters;
  for (std::size_t i = 0; i < routine->parameters.size(); ++i) {
    const Parameter& parameter = routine->parameters[i];
    const MatrixView<std::byte>& a = operands[i].layout;
    const Type expected = type_of_entries(parameter.entries, type());
    if (operands[i].type != expected)
      reject(parameter.name + (" of " + std::string(to_string(expected))), std::string(to_string(operands[i].type)));
    const Index height = letters.of_axis(parameter.shape, 0, a.rows);
    const Index width = letters.of_axis(parameter.shape, 1, a.cols);
    if (i == 0 && a.cols != width && height == width)
      reject(parameter.name + std::string(" to be square"), describe_shape(a.rows, a.cols, a.count));
    expect_shape(parameter.name, height, width);
    if (i == 0 && routine->validate != nullptr) routine->validate(*this);  // it knows better what is to blame
  }
}

}  // namespace verla::detail
