// Malformed structure, misuse, borrowed arrays, and sizes beyond 32 bits.
#include <numeric>

#include "sparse/harness.hpp"

namespace verla::testing::sparsity {
namespace {

using Ints = std::vector<std::int32_t>;

class SparseStructure : public SparseFixture {
 protected:
  [[nodiscard]] Verdict refuses(const sparse::View& arrays, std::initializer_list<std::string_view> words) const {
    return throws<InvalidArgument>([&] { sparse::Matrix::copy(queue, arrays); }, words);
  }

  const std::vector<float> values{1, 2, 3};
  const Ints offsets{0, 2, 3};
  const Ints columns{0, 2, 1};
};

TEST_P(SparseStructure, MalformedArraysAreRefusedWithThePlace) {
  using sparse::coo, sparse::csc, sparse::csr;
  EXPECT_TRUE(refuses(csr(2, 3, offsets, Ints{0, 3, 7}, values), {"column indices from 0 to 2", "3 at position 1"}));
  EXPECT_TRUE(refuses(csc(3, 2, offsets, Ints{0, 1, -1}, values), {"row indices", "-1 at position 2"}));
  EXPECT_TRUE(
      refuses(coo(3, 3, Sizes{1, INT64_MIN, 1}, Ints{1, 2, 3}, values, 1), {"row indices from 1 to 3", "position 1"}));
  EXPECT_TRUE(refuses(sparse::vector(2, columns, values), {"indices from 0 to 1", "2 at position 1"}));
  EXPECT_TRUE(refuses(csr(3, 3, Ints{0, 900, 2, 3}, columns, values), {"never fall", "2 at position 2, after 900"}));
  EXPECT_TRUE(refuses(csr(2, 3, offsets, columns, values, 1), {"start at 1", "0 at position 0"}));
  EXPECT_TRUE(refuses(csr(2, 3, Ints{0, 2, 4}, columns, values), {"end at 3", "4 at position 2"}));
  EXPECT_TRUE(refuses(csr(3, 3, offsets, columns, values), {"4 offsets", "got 3"}));
  EXPECT_TRUE(refuses(csr(2, 3, offsets, Ints{0, 1}, values), {"3 column indices", "got 2"}));
  EXPECT_TRUE(refuses(csr(2, 3, offsets, values, values), {"int32 or int64", "float32"}));
  EXPECT_TRUE(refuses(csr(2, -3, offsets, columns, values), {"sizes", "2×-3"}));
  EXPECT_TRUE(refuses(csr(2, 3, offsets, columns, values, 2), {"base", "got 2"}));

  Ints far(30000);
  far[20001] = far[29000] = 5;
  EXPECT_TRUE(refuses(sparse::vector(5, far, far), {"5 at position 20001"}));
}

TEST_P(SparseStructure, OneEntryOutOfPlaceIsFoundAnywhereInALongMatrix) {
  Triplets sorted{25, 100};
  for (Index k = 0; k < 2500; ++k) sorted.entries.push_back({k / 100, k % 100, 1});
  for (const Type indices : {Type::int32, Type::int64}) {
    EXPECT_TRUE(make(sorted, {Format::csr, indices}).is_canonical());
    for (const Index k : {1, 32, 256, 1023, 1024, 2047, 2048, 2499}) {
      Triplets changed = sorted;
      --changed.entries[k].col;
      EXPECT_FALSE(make(changed, {Format::csr, indices}).is_canonical()) << k;
      changed.entries[k].col = -1;
      const std::string place = "0 at position " + std::to_string(k);
      EXPECT_TRUE(throws<InvalidArgument>([&] { std::ignore = make(changed, {Format::csr, indices, 1}); }, {place}));
    }
  }
}

TEST_P(SparseStructure, AnIndexOutOfRangeIsFoundThoughItsLineAscends) {
  EXPECT_TRUE(refuses(sparse::csr(1, 3, Ints{0, 1}, Ints{3}, Ints{1}), {"3 at position 0"}));
  Triplets sorted{25, 100};
  for (Index k = 0; k < 2500; ++k) sorted.entries.push_back({k / 100, k % 100, 1});
  for (const Index k : {0, 99, 1100, 1199, 2400, 2499}) {
    Triplets changed = sorted;
    changed.entries[k].col = k % 100 == 0 ? -1 : 100;
    const std::string place = std::to_string(changed.entries[k].col) + " at position " + std::to_string(k);
    EXPECT_TRUE(throws<InvalidArgument>([&] { std::ignore = make(changed, {Format::csr, Type::int32}); }, {place}));
  }
}

TEST_P(SparseStructure, MisuseThrowsAtOnce) {
  const auto a = sparse::Matrix::copy(queue, sparse::csr(2, 3, offsets, columns, values));
  const Vector<float> three(queue, 3);
  const Buffer byte(queue, 1);
  const auto refused = [](const std::function<void()>& call, std::string_view words) {
    return throws<InvalidArgument>(call, {"sparse::", words});
  };
  EXPECT_TRUE(refused([&] { sparse::reduce(queue, a, {.axis = 1}, three); }, "2×1, got 3×1"));
  EXPECT_TRUE(refused([&] { sparse::reduce(queue, a, {.axis = 2}, three); }, "axis 0, 1 or none"));
  EXPECT_TRUE(refused([&] { sparse::reduce<double>(queue, a, {}); }, "float32, got float64"));
  EXPECT_TRUE(refused([&] { sparse::reduce(queue, a, {.axis = 0}, three, {.scratch = byte}); }, "bytes of scratch"));
  EXPECT_TRUE(refused([&] { sparse::multiply(queue, a, Transposition::none, three, three.slice(0, 2)); }, "overlap"));
  EXPECT_TRUE(refused([&] { sparse::multiply<float>(queue, a, Transposition::transpose, three); }, "x to be 2×1"));
  EXPECT_TRUE(refused([&] { convert(queue, a, {Format::vector}); }, "one column"));
}

TEST_P(SparseStructure, ABorrowedMatrixSeesNewValues) {
  const Vector<std::int32_t> places(queue, contiguous(Ints{2, 0, 2}.data(), 3));
  const Vector<float> numbers(queue, contiguous(values.data(), 3));
  const auto a = sparse::Matrix::borrow(queue, sparse::vector(4, places, numbers));
  EXPECT_EQ(sparse::to_dense<float>(queue, a).to_host(), (std::vector<float>{2, 0, 4, 0}));
  const std::vector<float> changed{5, 6, 7};
  queue.copy<float>(contiguous(changed.data(), 3), numbers);
  EXPECT_EQ(sparse::reduce<float>(queue, a, {Operation::max}).to_host(), std::vector<float>{12});
}

TEST_P(SparseStructure, ScratchFollowsTheEntriesAndNotTheShape) {
  constexpr Index huge = Index{1} << 40;
  const sparse::Matrix a = make({huge, huge, {{huge - 1, 5, 3}, {7, huge - 2, -4}, {huge - 1, 5, 9}}}, {Format::coo});
  EXPECT_EQ(reduce(a, {Operation::norm1}), Numbers{16});
  EXPECT_EQ(reduce(a, {Operation::mean}), Numbers{0x1p-77L});
  for (const auto axis : all_axes) EXPECT_LT(reduce_scratch_size(a, {.axis = axis}), 1 << 14);
  EXPECT_TRUE(throws<InvalidArgument>([&] { convert(queue, a, {Format::coo, Type::int32}); }, {"int64 for indices"}));
}

TEST_P(SparseStructure, IndicesBeyond32BitsAreSortedWhole) {
  constexpr Index far = Index{1} << 35;
  const Triplets source{2 * far, 2 * far, {{far + 1, 3, 1}, {1, far + 3, 2}, {far, far, 3}, {1, 3, 4}, {far, 4, 5}}};
  const sparse::Matrix a = canonical(queue, make(source, {Format::coo}));
  EXPECT_EQ(read(a.view().outer), (Numbers{1, 1, far, far, far + 1}));
  EXPECT_EQ(read(a.view().inner), (Numbers{3, far + 3, 4, far, 3}));
  EXPECT_EQ(read(a.view().values), (Numbers{4, 2, 5, 3, 1}));
}

/// The entries fill whole runs of the sort, and the columns take one, two and three passes. Most columns are empty.
TEST_P(SparseStructure, TheOffsetsOfATransposeCountTheEarlierEntries) {
  for (const Index cols : {128, 129, 1000, 65537}) {
    if (cols > effort(65537, 1000, 129)) continue;
    Triplets source{128, cols};
    std::vector<Index> offsets(cols + 1);
    for (Index k = 0; k < 8192; ++k) {
      source.entries.push_back({k / 64, k % 64 * (cols / 128 * 2) + k / 4000 % 2, 1});
      ++offsets[source.entries.back().col + 1];
    }
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    const sparse::Matrix a = convert(queue, make(source, {Format::csr, Type::int32, 1}), {Format::csc});
    EXPECT_EQ(read(a.view().outer), Numbers(offsets.begin(), offsets.end())) << cols;
  }
}

TEST_P(SparseStructure, AVectorBecomesOneCompressedColumn) {
  const Triplets source{5, 1, {{1, 0, 7}, {4, 0, 8}}};
  const sparse::Matrix a = convert(queue, make(source, {Format::vector}), {Format::csc, Type::int32, 1});
  EXPECT_EQ(read(a.view().outer), (Numbers{1, 3}));
  EXPECT_EQ(read(a.view().inner), (Numbers{2, 5}));
  EXPECT_EQ(to_dense(convert(queue, a, {Format::vector})), source.dense());
}

VERLA_INSTANTIATE(SparseStructure, places({Type::float32}));

TEST(SparseOnTheHost, ComplexValuesNeedOnlyTheAlignmentOfTheirParts) {
  const Queue queue(Device::cpu());
  const Ints offsets{0, 2, 3};
  const Ints columns{0, 1, 0};
  alignas(8) const std::array<float, 7> parts{0, 1, 2, 3, 4, 5, 6};
  const auto a = sparse::Matrix::borrow(queue, sparse::csr(2, 2, offsets, columns, {&parts[1], 3, Type::complex64}));
  const sparse::Matrix by_columns = convert(queue, a, {Format::csc});
  const auto* const got = static_cast<const float*>(by_columns.view().values.data);
  EXPECT_EQ(std::vector(got, got + 6), (std::vector<float>{1, 2, 5, 6, 3, 4}));
}

class SparseHuge : public SparseFixture {
 protected:
  /// `count` copies of `period`, one after another.
  template <class T>
  [[nodiscard]] Vector<T> repeated(const std::vector<T>& period, Index count) const {
    const Vector<T> one(queue, contiguous(period.data(), std::ssize(period)));
    Vector<T> all(queue, one.size * count);
    queue.copy<T>(MatrixView<const T>{one.data, one.size, count, 1, 0}, column_major(all.data, one.size, count)).wait();
    return all;
  }
};

// On a GPU with the memory for it, there are more than 2³¹ entries.
TEST_P(SparseHuge, ManyEntriesAreSummedExactly) {
  constexpr std::uint64_t needed_bytes = std::uint64_t{32} << 30U;
  const bool large =
      GetParam().backend == Backend::cuda && !is_light_run() && describe(queue.device()).memory_bytes > needed_bytes;
  const Index rows = large ? 70001 : 3;
  constexpr Index cols = 32003;
  RecordProperty("entries", std::to_string(rows * cols));
  Ints row_columns(cols);
  std::iota(row_columns.begin(), row_columns.end(), 0);
  std::vector<float> row_values(cols), column_sums(cols);
  for (Index j = 0; j < cols; ++j) {
    row_values[j] = static_cast<float>(j % 7 - 2);
    column_sums[j] = row_values[j] * static_cast<float>(rows);
  }
  Sizes row_offsets(rows + 1);
  for (Index i = 0; i <= rows; ++i) row_offsets[i] = i * cols;
  const auto offsets = repeated(row_offsets, 1);
  const auto columns = repeated(row_columns, rows);
  const auto values = repeated(row_values, rows);
  const std::vector<float> last{1000};  // so that the far end is told from the near one
  queue.copy<float>(contiguous(last.data(), 1), values.slice(values.size - 1, 1)).wait();

  const float extra = last[0] - row_values.back();
  std::vector<float> row_sums(rows, std::accumulate(row_values.begin(), row_values.end(), 0.0F));
  row_sums.back() += extra;
  column_sums.back() += extra;
  const auto a = sparse::Matrix::borrow(queue, sparse::csr(rows, cols, offsets, columns, values));
  EXPECT_EQ(sparse::reduce<float>(queue, a, {.axis = 1}).to_host(), row_sums);
  EXPECT_EQ(sparse::reduce<float>(queue, a, {.axis = 0}).to_host(), column_sums);
  EXPECT_EQ(sparse::multiply<float>(queue, a, Transposition::none, repeated<float>({1}, cols)).to_host(), row_sums);
  EXPECT_EQ(sparse::reduce<float>(queue, a, {Operation::max}).to_host(), last);
  EXPECT_EQ(sparse::reduce<Index>(queue, a, {Operation::count_nonzero}).to_host(),
            Sizes{rows * (cols - std::ranges::count(row_values, 0))});
}

VERLA_INSTANTIATE(SparseHuge, places({Type::float32}));

}  // namespace
}  // namespace verla::testing::sparsity
