// Sparse matrices of a run-time type on the host, the dense answer in long double, and the fixture that compares.
#pragma once

#include <complex>
#include <random>
#include <vector>

#include "support/fixture.hpp"
#include "support/guarded.hpp"
#include "verla/sparse.hpp"

namespace verla::testing::sparsity {

using sparse::Format;
using sparse::Map;
using sparse::Operation;
using sparse::Reduction;
using sparse::Storage;
using sparse::Transposition;

using Number = std::complex<long double>;
using Numbers = std::vector<Number>;

inline constexpr std::array all_types{Type::float16,   Type::bfloat16,   Type::complex32, Type::float32, Type::float64,
                                      Type::complex64, Type::complex128, Type::int32,     Type::int64};
inline constexpr std::array matrix_formats{Format::csr, Format::csc, Format::coo};
inline constexpr std::array<std::optional<int>, 3> all_axes{std::nullopt, 0, 1};

std::vector<std::byte> encode(Type type, const Numbers& numbers);
Numbers decode(Type type, const std::vector<std::byte>& bytes);

struct Triplet {
  Index row;
  Index col;
  Number value;
};

struct Triplets {
  Index rows;
  Index cols;
  std::vector<Triplet> entries{};

  [[nodiscard]] Triplets transposed() const;

  /// Row after row, with the duplicates added.
  [[nodiscard]] Numbers dense() const;
};

/// A matrix of one row.
Triplets row_of(const Numbers& values);

struct Place {
  Backend backend;
  Type type;

  friend std::ostream& operator<<(std::ostream& out, const Place& place);
};

std::vector<Place> places(const std::vector<Type>& types = {all_types.begin(), all_types.end()});

class SparseFixture : public ::testing::TestWithParam<Place> {
 protected:
  [[nodiscard]] Index effort(Index full, Index emulated, Index light) const {
    return is_light_run() ? light : imitates_a_gpu(GetParam().backend) ? emulated : full;
  }

  /// Entries at random places, which may coincide, with values that the type holds and adds to each other exactly.
  Triplets random_matrix(Index rows, Index cols, Index entries);
  Number random_number();

  /// Keeps the order of the entries, as far as the format allows.
  [[nodiscard]] sparse::Matrix make(const Triplets& a, const Storage& storage = {}) const;

  /// The contents of an array on the device.
  [[nodiscard]] Numbers read(const sparse::Span& array) const;

  /// Each of these runs with guards round its output and round scratch of just the size that it asked for.
  [[nodiscard]] Numbers reduce(const sparse::Matrix& a, const Reduction& reduction, bool wide = false) const;
  [[nodiscard]] Numbers multiply(const sparse::Matrix& a, Transposition op, const Numbers& x, Index columns,
                                 bool wide) const;
  [[nodiscard]] Numbers to_dense(const sparse::Matrix& a) const;

  /// Whether the reduction of `a` is that of `source`. Unless `every_zero`, a line has at most one zero that is not
  /// stored, which gives the same answer without a mean or a map.
  [[nodiscard]] Verdict agrees(const sparse::Matrix& a, const Triplets& source, const Reduction& reduction,
                               bool wide = false, bool every_zero = true) const;

  /// Whether op(A)·x is right for a random x.
  Verdict multiplies(const sparse::Matrix& a, const Triplets& source, Transposition op, Index columns, bool wide);

  /// Expects one exact result of a single row, in each format, as a row and as a column.
  void expect_line(const Triplets& row, Operation operation, Number expected, Map map = Map::none) const;

  const Type type = GetParam().type;
  Queue queue = open_queue(GetParam().backend);
  std::mt19937_64 random{static_cast<std::uint64_t>(type)};
};

}  // namespace verla::testing::sparsity
