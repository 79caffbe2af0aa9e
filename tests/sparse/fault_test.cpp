// Sparse reductions that other libraries have got wrong, and the edges of the number types.
#include "sparse/harness.hpp"

namespace verla::testing::sparsity {
namespace {

/// The row, with zeros stored after it, so that a sum across the lines takes accumulators and not a sort.
Triplets padded_row(Numbers values) {
  values.resize(values.size() + 64);
  return row_of(values);
}

class SparseFaults : public SparseFixture {};

TEST_P(SparseFaults, LinesOfSmallIntegersSumExactlyOnBothAxes) {
  Triplets a{6, 100};
  Numbers by_row(a.rows), by_column(a.cols);
  Index i = 0;
  for (const Index length : {0, 1, 31, 32, 33, 100}) {
    for (Index j = 0; j < length; ++j) {
      const Number value(1 + (i + j) % 3, holds_complex(type) ? -(j % 5) : 0);
      a.entries.push_back({i, j, value});
      by_row[i] += value;
      by_column[j] += value;
    }
    ++i;
  }
  for (const Format format : matrix_formats) {
    EXPECT_EQ(reduce(make(a, {format}), {.axis = 1}), by_row);
    EXPECT_EQ(reduce(make(a, {format}), {.axis = 0}), by_column);
    EXPECT_EQ(reduce(make(a.transposed(), {format}), {.axis = 0}), by_row);
    EXPECT_EQ(reduce(make(a.transposed(), {format}), {.axis = 1}), by_column);
  }
}

TEST_P(SparseFaults, ALongRowOfOnesDoesNotStall) { expect_line(row_of(Numbers(4096, 1)), Operation::sum, 4096); }

TEST_P(SparseFaults, PartialSumsDoNotOverflowTheStoredType) {
  const Numbers values{32000, 32000, 32000, 32000, -32000, -32000, -32000, -32000};
  expect_line(row_of(values), Operation::sum, 0);
  expect_line(padded_row(values), Operation::sum, 0);
  Triplets stacked = row_of(values);
  for (Triplet& entry : stacked.entries) entry.col = 0;
  expect_line(stacked, Operation::norminf, 0);
}

TEST_P(SparseFaults, ZerosThatAreNotStoredCount) {
  const Triplets source{2, 2, {{0, 0, -1}}};
  for (const Format format : matrix_formats) {
    const sparse::Matrix a = make(source, {format});
    EXPECT_EQ(reduce(a, {.operation = Operation::max, .map = Map::real}), Numbers{0});
    EXPECT_EQ(reduce(a, {.operation = Operation::min, .map = Map::real}), Numbers{-1});
    EXPECT_EQ(reduce(a, {Operation::prod}), Numbers{0});
    EXPECT_LT(std::abs(reduce(a, {.map = Map::exp}, true).at(0) - (3 + std::exp(-1.0L))), 0x1p-23L);
  }
}

TEST_P(SparseFaults, AFullRowHasNoZero) {
  expect_line(row_of({-3, -2, -5}), Operation::max, -2, Map::real);
  expect_line(row_of({-3, -2, -5}), Operation::prod, -30);
}

TEST_P(SparseFaults, DuplicatesAreAddedFirst) {
  const Triplets twice{1, 1, {{0, 0, 3}, {0, 0, 10}}};
  for (int operation = 0; operation < static_cast<int>(Operation::count_nonzero); ++operation) {
    expect_line(twice, static_cast<Operation>(operation), 13, Map::real);
  }
  expect_line(twice, Operation::count_nonzero, 1);
  expect_line({1, 2, {{0, 1, 3}, {0, 1, -3}}}, Operation::count_nonzero, 0);
}

VERLA_INSTANTIATE(SparseFaults, places());

class SparseIntegers : public SparseFixture {};

TEST_P(SparseIntegers, SumsWidenAndStayExact) {
  const long double large = type == Type::int32 ? 0x1p31L : 0x1p62L;
  expect_line(row_of({large - 1, 1}), Operation::sum, large);
  expect_line(padded_row({large - 1, 2}), Operation::sum, large + 1);
  expect_line(row_of({large - 1, large - 2}), Operation::max, large - 1);
  expect_line(row_of({-large}), Operation::sum, large, Map::abs);
}

VERLA_INSTANTIATE(SparseIntegers, places({Type::int32, Type::int64}));

class SparseFloats : public SparseFixture {};

TEST_P(SparseFloats, NanAndInfinityActAsInTheDenseMatrix) {
  const long double inf = INFINITY;
  for (int operation = 0; operation < static_cast<int>(Operation::count_nonzero); ++operation) {
    expect_line({1, 5, {{0, 0, inf}, {0, 2, NAN}, {0, 3, 2}}}, static_cast<Operation>(operation), NAN, Map::real);
  }
  expect_line(row_of({NAN, 0}), Operation::count_nonzero, 1);
  expect_line({1, 2, {{0, 0, inf}}}, Operation::prod, NAN, Map::real);
  expect_line(row_of({inf, -2}), Operation::prod, -inf, Map::real);
  expect_line(row_of({inf, 1}), Operation::norm2, inf);
  expect_line(row_of({inf, NAN}), Operation::norm2, NAN);
  expect_line(padded_row({1, NAN}), Operation::sum, NAN);
  expect_line(padded_row({inf, 1, inf}), Operation::sum, inf);
  expect_line(padded_row({-inf, 1}), Operation::sum, -inf);
  expect_line(padded_row({-inf, 1, inf}), Operation::sum, NAN);
}

TEST_P(SparseFloats, SumsRepeatTheirBitsOnAnyQueue) {
  Triplets source = random_matrix(300, 40, effort(100000, 1500, 600));
  for (Triplet& entry : source.entries) entry.value *= std::uniform_real_distribution<long double>()(random);
  const sparse::Matrix a = make(source);
  const auto results = [&] {
    return std::array{reduce(a, {.axis = 0}, true), reduce(a, {.axis = 1}, true), reduce(a, {Operation::norm2}, true),
                      multiply(a, Transposition::transpose, Numbers(source.rows, 0.3L), 1, true)};
  };
  const auto first = results();
  const Backend backend = GetParam().backend;
  for (int run = 1; run < effort(50, 4, 3); ++run) {
    if (run < 4) queue = backend == Backend::cpu ? Queue(Device::cpu(), {.threads = run}) : open_queue(backend);
    ASSERT_EQ(results(), first);
  }
}

VERLA_INSTANTIATE(SparseFloats, places({all_types.begin(), all_types.end() - 2}));

class SparseRange : public SparseFixture {
 protected:
  const bool single = type == Type::float32 || type == Type::complex64;
  const int lowest = single ? -149 : -1074;
  const int highest = single ? 127 : 1023;
};

TEST_P(SparseRange, NormsAndProductsSurviveAnyScale) {
  for (const int exponent : {lowest, lowest / 2, -301, 298, highest / 2, highest - 3}) {
    if (exponent < lowest || exponent > highest) continue;
    const long double unit = std::ldexp(1.0L, exponent);
    expect_line(row_of({3 * unit, 4 * unit}), Operation::norm2, 5 * unit);
  }
  Numbers factors(40, std::ldexp(1.0L, highest));
  Triplets with_zero = row_of(factors);
  ++with_zero.cols;
  expect_line(with_zero, Operation::prod, 0);
  factors.resize(80, std::ldexp(1.0L, -highest));
  expect_line(row_of(factors), Operation::prod, 1);
}

// Lines of 1, 4, 25 and 1024 equal entries end within a strip, a tile and the level above, beside lines of other
// scales.
TEST_P(SparseRange, RowsOfEveryScaleKeepTheirOwnNorms) {
  Triplets source{0, 1024};
  Numbers norms;
  for (const int root : {1, 2, 5, 32}) {
    for (const int exponent : {highest - 5, lowest, 0, highest / 2 + 1, lowest / 2 - 1}) {
      const long double unit = std::ldexp(1.0L, exponent);
      for (Index j = 0; j < root * root; ++j) source.entries.push_back({source.rows, j, j % 2 == 0 ? unit : -unit});
      norms.emplace_back(root * unit);
      ++source.rows;
    }
  }
  EXPECT_EQ(reduce(make(source), {Operation::norm2, 1}), norms);
}

TEST_P(SparseRange, ColumnsOfEveryScaleKeepTheirOwnAccuracy) {
  const int step = single ? 1 : 7;
  Triplets source{24, (highest - lowest - 8) / step};
  for (Index i = 0; i < source.rows; ++i) {
    for (Index j = 0; j < source.cols; ++j) {
      const Number x =
          random_number() / 3.0L * std::ldexp(1.0L, lowest + static_cast<int>(j) * step - static_cast<int>(i % 3));
      source.entries.push_back({i, j, decode(type, encode(type, {x})).front()});
    }
  }
  EXPECT_TRUE(agrees(make(source), source, {.axis = 0}));
}

VERLA_INSTANTIATE(SparseRange, places({Type::float32, Type::float64, Type::complex64, Type::complex128}));

class SparseHalves : public SparseFixture {};

// The sum is just above a tie in float16, and a float would round it onto the tie.
TEST_P(SparseHalves, AResultIsRoundedOnce) {
  expect_line(row_of({2048, 1, 0x1p-20L}), Operation::norm1, 2050);
  EXPECT_EQ(reduce(make(row_of({60000, 60000, 1})), {}, true), Numbers{120001});
}

TEST_P(SparseHalves, MultiplyIntegersThatTheyCouldNotHold) {
  const GuardedBytes x(queue, encode(Type::int32, {70000, -69999}));
  const sparse::DenseInput factors{column_major(x.span().data(), 2, 1), Type::int32};
  const Triplets row = row_of({0.5, 0.5});
  for (const Format format : matrix_formats) {
    const Buffer y(queue, size_of(type));
    sparse::multiply(queue, make(row, {format}), Transposition::none, factors, {column_major(y.data, 1, 1), type})
        .wait();
    EXPECT_EQ(decode(type, y.to_host()), Numbers{0.5});
  }
}

VERLA_INSTANTIATE(SparseHalves, places({Type::float16, Type::complex32}));

class SparseInt32 : public SparseFixture {};

TEST_P(SparseInt32, DuplicatesBeyondItsRangeAreOutOfRange) {
  for (const auto& [edge, step] : {std::pair{INT32_MAX, 1}, {INT32_MIN, -1}}) {
    Triplets source{1, 2, {{0, 1, edge}, {0, 0, 5}, {0, 1, step}}};
    const sparse::Matrix a = make(source, {Format::coo});
    EXPECT_TRUE(throws<NumericalError>([&] { convert(queue, a, {Format::csc}); }, {"out_of_range"}));
    EXPECT_TRUE(throws<NumericalError>([&] { std::ignore = to_dense(a); }, {"out_of_range"}));
    source.entries.push_back({0, 1, -step});
    EXPECT_EQ(to_dense(make(source, {Format::coo})), source.dense());
    EXPECT_EQ(to_dense(canonical(queue, make(source, {Format::coo}))), source.dense());
  }
}

VERLA_INSTANTIATE(SparseInt32, places({Type::int32}));

}  // namespace
}  // namespace verla::testing::sparsity
