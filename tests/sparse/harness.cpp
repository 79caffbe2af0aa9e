#include "sparse/harness.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <numeric>

namespace verla::testing::sparsity {
namespace {

using ::testing::AssertionFailure;
using ::testing::AssertionSuccess;

long double epsilon_of(Type type) {
  if (holds_integers(type)) return 0;
  if (type == Type::bfloat16) return 0x1p-7L;
  if (type == Type::float16 || type == Type::complex32) return 0x1p-10L;
  return type == Type::float32 || type == Type::complex64 ? 0x1p-23L : 0x1p-52L;
}

Number rounded_to(Type type, Number x) { return decode(type, encode(type, {x})).front(); }

/// An answer, and the size of the terms that made it.
struct Expected {
  Number value;
  long double size;
};

/// One rounding to the type, after a few dozen in the type that accumulates. Each part is judged on its own.
bool is_close(Type type, Number got, const Expected& expected) {
  constexpr long double roundings = 32;
  const Number nearest = rounded_to(type, expected.value);
  const long double slack = roundings * epsilon_of(wide_type(type)) * expected.size;
  const auto part_is_close = [&](long double part, long double exact, long double stored) {
    if (std::isnan(exact)) return std::isnan(part);
    return part == stored || std::abs(part - exact) <= slack + epsilon_of(type) / 2 * std::abs(exact);
  };
  return part_is_close(got.real(), expected.value.real(), nearest.real()) &&
         (!holds_complex(type) || part_is_close(got.imag(), expected.value.imag(), nearest.imag()));
}

Verdict all_close(Type type, const Numbers& got, const std::vector<Expected>& expected) {
  if (got.size() != expected.size()) return AssertionFailure() << got.size() << " results";
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (!is_close(type, got[i], expected[i]))
      return AssertionFailure() << "result " << i << " is " << got[i] << ", not " << expected[i].value;
  }
  return AssertionSuccess();
}

Number mapped(Map map, Number x) {
  if (map == Map::abs) return std::abs(x);
  if (map == Map::abs2) return x.real() * x.real() + x.imag() * x.imag();
  if (map == Map::real) return x.real();
  if (map == Map::imag) return x.imag();
  if (map == Map::conj) return std::conj(x);
  return map == Map::exp ? std::exp(x) : x;
}

Expected product_of(const Numbers& line, bool wraps) {
  Number product = 1;
  std::uint64_t wrapped = 1;
  for (const Number x : line) {
    product *= x;
    if (wraps) wrapped *= static_cast<std::uint64_t>(static_cast<Index>(x.real()));
  }
  if (wraps) return {static_cast<long double>(static_cast<Index>(wrapped)), 0};
  return {product, std::abs(product) * std::sqrt(static_cast<long double>(line.size()))};
}

Expected dense_answer(Operation operation, const Numbers& line, bool integers) {
  if (operation == Operation::prod) return product_of(line, integers);
  Number sum = 0;
  long double sizes = 0, squares = 0, largest = 0, nonzero = 0, low = INFINITY, high = -INFINITY;
  for (const Number x : line) {
    const long double size = x.imag() == 0 ? std::abs(x.real()) : std::abs(x);
    sum += x;
    sizes += size;
    squares += size * size;
    largest = std::max(largest, size);
    nonzero += size != 0 ? 1 : 0;
    low = std::min(low, x.real());
    high = std::max(high, x.real());
  }
  const auto count = static_cast<long double>(line.size());
  if (operation == Operation::sum) return {sum, sizes};
  if (operation == Operation::mean) return {sum / count, sizes / count};
  const std::map<Operation, long double> answers{{Operation::min, low},         {Operation::max, high},
                                                 {Operation::norm1, sizes},     {Operation::norm2, std::sqrt(squares)},
                                                 {Operation::norminf, largest}, {Operation::count_nonzero, nonzero}};
  return {answers.at(operation), std::abs(answers.at(operation))};
}

/// The elements that make each result.
std::vector<Numbers> lines_of(const Triplets& a, std::optional<int> axis, bool every_zero) {
  std::map<std::pair<Index, Index>, Number> elements;
  for (const Triplet& entry : a.entries) elements[{entry.row, entry.col}] += entry.value;
  std::vector<Numbers> lines(!axis ? 1 : axis == 0 ? a.cols : a.rows);
  for (const auto& [place, value] : elements)
    lines[!axis ? 0 : axis == 0 ? place.second : place.first].push_back(value);
  const Index length = !axis ? a.rows * a.cols : axis == 0 ? a.rows : a.cols;
  for (Numbers& line : lines) line.resize(every_zero ? length : std::min(length, std::ssize(line) + 1));
  return lines;
}

/// Calls use(output, options) and returns the output, which is row-major.
Numbers run_guarded(const Queue& queue, Type type, Index rows, Index cols, Index scratch_size,
                    const std::function<Event(sparse::DenseOutput, const sparse::CallOptions&)>& use) {
  const GuardedBytes output(queue, std::vector(rows * cols * size_of(type), GuardedBytes::canary));
  const GuardedBytes scratch(queue, std::vector(scratch_size, GuardedBytes::canary), 1);
  use({row_major(output.span().data(), rows, cols), type}, {.scratch = scratch.span()}).wait();
  EXPECT_EQ(std::ssize(scratch.read()), scratch_size);
  return decode(type, output.read());
}

}  // namespace

std::vector<std::byte> encode(Type type, const Numbers& numbers) {
  std::vector<std::byte> bytes(numbers.size() * size_of(type));
  with_type(type, [&]<class T>() {
    for (std::size_t k = 0; k < numbers.size(); ++k) {
      const T stored = stored_as<T>(numbers[k]);
      std::memcpy(&bytes[k * sizeof(T)], &stored, sizeof(T));
    }
  });
  return bytes;
}

Numbers decode(Type type, const std::vector<std::byte>& bytes) {
  Numbers numbers(bytes.size() / size_of(type));
  with_type(type, [&]<class T>() {
    const auto* const stored = reinterpret_cast<const T*>(bytes.data());
    for (std::size_t k = 0; k < numbers.size(); ++k) numbers[k] = Number(static_cast<Computed<T>>(stored[k]));
  });
  return numbers;
}

Triplets Triplets::transposed() const {
  Triplets result{cols, rows, entries};
  for (Triplet& entry : result.entries) std::swap(entry.row, entry.col);
  return result;
}

Numbers Triplets::dense() const {
  Numbers elements(rows * cols);
  for (const Triplet& entry : entries) elements[entry.row * cols + entry.col] += entry.value;
  return elements;
}

Triplets row_of(const Numbers& values) {
  Triplets a{1, std::ssize(values)};
  for (Index j = 0; j < a.cols; ++j) a.entries.push_back({0, j, values[j]});
  return a;
}

std::ostream& operator<<(std::ostream& out, const Place& place) {
  const std::string name = Target{place.backend, Dtype::float32}.name();
  return out << name.substr(0, name.find('_') + 1) << to_string(place.type);
}

std::vector<Place> places(const std::vector<Type>& types) {
  std::vector<Place> all;
  for (const Backend backend : selected_backends()) {
    for (const Type type : types) all.push_back({backend, type});
  }
  return all;
}

Number SparseFixture::random_number() {
  // Duplicates are added in the wide type and then reduced, so they have bits to spare in it.
  const int steps = holds_integers(type) ? 3 : wide_type(type) != type ? 24 : 3 << 14;
  const auto part = [&] { return std::uniform_int_distribution(-steps, steps)(random) / (steps / 3.0L); };
  const long double real = part();
  return {real, holds_complex(type) ? part() : 0};
}

Triplets SparseFixture::random_matrix(Index rows, Index cols, Index entries) {
  Triplets a{rows, cols};
  while (std::ssize(a.entries) < entries && rows > 0 && cols > 0) {
    a.entries.push_back({static_cast<Index>(random() % rows), static_cast<Index>(random() % cols), random_number()});
  }
  return a;
}

sparse::Matrix SparseFixture::make(const Triplets& a, const Storage& storage) const {
  Triplets source = storage.format == Format::csc ? a.transposed() : a;
  const bool compressed = storage.format == Format::csr || storage.format == Format::csc;
  if (compressed) std::ranges::stable_sort(source.entries, {}, &Triplet::row);
  Numbers outer(compressed ? source.rows + 1 : 0), inner, values;
  const Number base = storage.base;
  for (const Triplet& entry : source.entries) {
    if (compressed) outer[entry.row + 1] += 1;
    if (!compressed) outer.push_back(Number(entry.row) + base);
    if (storage.format != Format::vector) inner.push_back(Number(entry.col) + base);
    values.push_back(entry.value);
  }
  if (compressed) std::inclusive_scan(outer.begin(), outer.end(), outer.begin(), std::plus<>{}, base);
  const std::array bytes{encode(storage.index_type, outer), encode(storage.index_type, inner), encode(type, values)};
  return sparse::Matrix::copy(queue, {storage.format,
                                      a.rows,
                                      a.cols,
                                      {bytes[0].data(), std::ssize(outer), storage.index_type},
                                      {bytes[1].data(), std::ssize(inner), storage.index_type},
                                      {bytes[2].data(), std::ssize(values), type},
                                      storage.base});
}

Numbers SparseFixture::read(const sparse::Span& array) const {
  const auto bytes = contiguous(static_cast<const std::byte*>(array.data), array.size * size_of(array.type));
  return decode(array.type, Buffer(queue, bytes).to_host());
}

Numbers SparseFixture::reduce(const sparse::Matrix& a, const Reduction& reduction, bool wide) const {
  const Type result = result_type(type, reduction);
  return run_guarded(
      queue, wide ? wide_type(result) : result, result_size(a, reduction), 1, reduce_scratch_size(a, reduction),
      [&](auto output, const auto& options) { return sparse::reduce(queue, a, reduction, output, options); });
}

Numbers SparseFixture::multiply(const sparse::Matrix& a, Transposition op, const Numbers& x, Index columns,
                                bool wide) const {
  const auto [rows, depth] =
      op == Transposition::none ? std::pair(a.view().rows, a.view().cols) : std::pair(a.view().cols, a.view().rows);
  const GuardedBytes input(queue, encode(type, x));
  const sparse::DenseInput factors{column_major(input.span().data(), depth, columns), type};
  return run_guarded(queue, wide ? wide_type(type) : type, rows, columns, multiply_scratch_size(a, op, columns),
                     [&](auto y, const auto& options) { return sparse::multiply(queue, a, op, factors, y, options); });
}

Numbers SparseFixture::to_dense(const sparse::Matrix& a) const {
  return run_guarded(queue, type, a.view().rows, a.view().cols, to_dense_scratch_size(a),
                     [&](auto output, const auto& options) { return sparse::to_dense(queue, a, output, options); });
}

Verdict SparseFixture::agrees(const sparse::Matrix& a, const Triplets& source, const Reduction& reduction, bool wide,
                              bool every_zero) const {
  const Type result = result_type(type, reduction);
  std::vector<Expected> expected;
  for (Numbers& line : lines_of(source, reduction.axis, every_zero)) {
    for (Number& x : line) x = mapped(reduction.map, x);
    expected.push_back(dense_answer(reduction.operation, line, holds_integers(result)));
  }
  return all_close(wide ? wide_type(result) : result, reduce(a, reduction, wide), expected)
         << " for " << to_string(reduction.operation) << " of " << to_string(reduction.map) << " on axis "
         << reduction.axis.value_or(-1) << " of " << source.rows << "×" << source.cols << " in format "
         << static_cast<int>(a.view().format);
}

Verdict SparseFixture::multiplies(const sparse::Matrix& a, const Triplets& source, Transposition op, Index columns,
                                  bool wide) {
  const Triplets left = op == Transposition::none ? source : source.transposed();
  Numbers x(left.cols * columns);
  for (Number& factor : x) factor = random_number();
  std::vector<Expected> expected(left.rows * columns);
  for (const auto& [i, j, value] : left.entries) {
    for (Index c = 0; c < columns; ++c) {
      const Number term = (op == Transposition::conjugate_transpose ? std::conj(value) : value) * x[j + c * left.cols];
      expected[i * columns + c].value += term;
      expected[i * columns + c].size += std::abs(term.real()) + std::abs(term.imag());
    }
  }
  wide = wide || holds_integers(type);
  return all_close(wide ? wide_type(type) : type, multiply(a, op, x, columns, wide), expected)
         << " for op " << static_cast<int>(op) << " and " << columns << " columns in format "
         << static_cast<int>(a.view().format);
}

void SparseFixture::expect_line(const Triplets& row, Operation operation, Number expected, Map map) const {
  const auto same = [](long double x, long double y) { return x == y || (std::isnan(x) && std::isnan(y)); };
  const auto expect = [&](const Triplets& a, Format format, std::optional<int> axis) {
    const Number got = reduce(make(a, {format}), {operation, axis, map}).at(0);
    EXPECT_TRUE(same(got.real(), expected.real()) && same(got.imag(), expected.imag()))
        << to_string(operation) << " is " << got << ", not " << expected << ", in format " << static_cast<int>(format)
        << " on axis " << axis.value_or(-1);
  };
  for (const Format format : matrix_formats) {
    expect(row, format, 1);
    expect(row.transposed(), format, 0);
  }
  expect(row.transposed(), Format::vector, std::nullopt);
}

}  // namespace verla::testing::sparsity
