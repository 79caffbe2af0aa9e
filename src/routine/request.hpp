// One call of a routine, with types that are known only at run time.
#pragma once

#include <array>
#include <initializer_list>
#include <optional>
#include <string>

#include "routine/routine.hpp"
#include "runtime/arguments.hpp"

namespace verla::detail {

/// Vectors are matrices of one column, and numbers are 1×1.
class VERLA_API Request {
 public:
  static constexpr std::size_t most_operands = 6;
  static constexpr std::size_t most_options = 8;

  struct Size {
    char letter;
    Index size;
  };

  /// With the options' fallbacks.
  explicit Request(const Routine& declared);

  template <class... Views>
  Request(const Routine& declared, const char* name, const Views&... views) : Request(declared) {
    caller = name;
    operands = {erased(views)...};
  }

  /// One whose operands have sizes and no memory. The letters that are left out are zero.
  static Request sized(const Routine& declared, const char* name, Type type, Index count,
                       std::initializer_list<Size> sizes);

  const Routine* routine;
  const char* caller;                             ///< The name in messages.
  std::array<AnyView, most_operands> operands{};  ///< In the order of their declaration,
  std::array<double, most_options> options{};     ///< as these are.
  bool check = true;
  std::uint64_t seed = default_seed;

  [[nodiscard]] Type type() const { return operands[0].type; }
  [[nodiscard]] Index count() const { return operands[0].layout.count; }
  [[nodiscard]] Request members(Index first, Index number) const;

  [[nodiscard]] std::size_t position(std::string_view name) const;
  AnyView& operator[](std::string_view name) { return operands[position(name)]; }
  const AnyView& operator[](std::string_view name) const { return operands[position(name)]; }
  [[nodiscard]] Index rows(std::string_view name) const { return (*this)[name].layout.rows; }
  [[nodiscard]] Index cols(std::string_view name) const { return (*this)[name].layout.cols; }

  template <class T>
  [[nodiscard]] MatrixView<T> matrices(std::string_view name) const {
    return (*this)[name].as<T>();
  }
  template <class T>
  [[nodiscard]] VectorView<T> vectors(std::string_view name) const {
    return matrices<T>(name).column(0);
  }

  [[nodiscard]] double option(std::string_view name) const { return options[option_position(name)]; }
  [[nodiscard]] bool has(std::string_view name) const { return !std::isnan(option(name)); }

  /// An enumerator or a flag.
  template <class Choice>
  [[nodiscard]] Choice choice(std::string_view name) const {
    return static_cast<Choice>(static_cast<int>(option(name)));
  }

  template <class Value>
  Request& set(std::string_view name, Value value) {
    options[option_position(name)] = static_cast<double>(value);
    return *this;
  }

  /// Takes `check` and `seed` from the options of a public routine, where those have them.
  template <class Options>
  Request& checked_as(const Options& given) {
    if constexpr (requires { given.check; }) check = given.check;
    if constexpr (requires { given.seed; }) seed = given.seed;
    return *this;
  }

  /// Whether the output at this position lies over its source.
  [[nodiscard]] bool is_in_place(std::size_t output) const;

  /// The position of the update that lies over the input at this position.
  [[nodiscard]] std::optional<std::size_t> update_over(std::size_t input) const;

  /// In messages, an output that lies over its source goes by that name.
  [[nodiscard]] const char* name_of(std::size_t operand) const;

  // These throw InvalidArgument.

  void expect_addressable() const;
  void validate() const;  ///< Reads only sizes, types and options.
  void expect_shape(std::string_view name, Index height, Index width) const;
  [[noreturn]] void reject(const std::string& expected, const std::string& got) const {
    detail::reject(caller, expected, got);
  }

 private:
  [[nodiscard]] std::size_t option_position(std::string_view name) const;
};

Type type_of_entries(Entries entries, Type scalar);

/// What stands for an output that is not wanted.
template <class T>
MatrixView<T> no_columns(Index rows, Index count) {
  return column_major<T>(nullptr, rows, 0, count);
}

}  // namespace verla::detail
