// Random and public matrices against the dense answer in long double.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "sparse/harness.hpp"

namespace verla::testing::sparsity {
namespace {

constexpr std::array all_transpositions{Transposition::none, Transposition::transpose,
                                        Transposition::conjugate_transpose};

/// Without duplicates, in the order that is canonical for the format.
Triplets sorted_for(Format format, Triplets a) {
  const auto place = [&](const Triplet& t) {
    return format == Format::csc ? std::pair(t.col, t.row) : std::pair(t.row, t.col);
  };
  std::ranges::stable_sort(a.entries, {}, place);
  a.entries.erase(std::ranges::unique(a.entries, {}, place).begin(), a.entries.end());
  return a;
}

class SparseProperties : public SparseFixture {
 protected:
  Storage random_storage(Format format) {
    return {format, random() % 2 == 0 ? Type::int32 : Type::int64, static_cast<int>(random() % 2)};
  }

  /// With a full row and a full column, or else with empty ones.
  Triplets small_matrix(Format format, bool canonical) {
    Triplets a = random_matrix(5 + static_cast<Index>(random() % 4), 5 + static_cast<Index>(random() % 4), 14);
    if (random() % 2 == 0) {
      for (Index i = 0; i < a.rows; ++i) a.entries.push_back({i, 1, random_number()});
      for (Index j = 0; j < a.cols; ++j) a.entries.push_back({2, j, random_number()});
    }
    return canonical ? sorted_for(format, a) : a;
  }

  void expect_every_reduction(const Triplets& source, const Storage& storage, Index one_in) {
    const sparse::Matrix a = make(source, storage);
    for (int operation = 0; operation <= static_cast<int>(Operation::count_nonzero); ++operation) {
      for (int map = 0; map <= static_cast<int>(Map::exp); ++map) {
        for (const auto axis : all_axes) {
          const Reduction reduction{static_cast<Operation>(operation), axis, static_cast<Map>(map)};
          if (random() % one_in == 0) expect_answer_or_refusal(a, source, reduction);
        }
      }
    }
  }

  void expect_answer_or_refusal(const sparse::Matrix& a, const Triplets& source, const Reduction& reduction) {
    const bool ordered = reduction.operation == Operation::min || reduction.operation == Operation::max;
    const bool stays_complex = reduction.map == Map::none || reduction.map == Map::conj || reduction.map == Map::exp;
    const bool empty = (reduction.axis != 1 && source.rows == 0) || (reduction.axis != 0 && source.cols == 0);
    if (ordered && ((holds_complex(type) && stays_complex) || empty)) {
      EXPECT_TRUE(throws<InvalidArgument>([&] { std::ignore = reduce(a, reduction); },
                                          {"sparse::reduce", to_string(reduction.operation)}));
    } else {
      EXPECT_TRUE(agrees(a, source, reduction, random() % 2 == 0));
    }
  }
};

TEST_P(SparseProperties, EveryReductionEqualsTheDenseOne) {
  for (const Format format : matrix_formats) {
    expect_every_reduction(small_matrix(format, true), random_storage(format), effort(1, 1, 16));
    expect_every_reduction(small_matrix(format, false), random_storage(format), effort(1, 4, 16));
  }
  expect_every_reduction(random_matrix(9, 1, 6), random_storage(Format::vector), effort(1, 4, 16));
}

TEST_P(SparseProperties, MatricesWithoutEntriesWork) {
  for (const Triplets& source : {Triplets{0, 0}, Triplets{0, 3}, Triplets{3, 0}, Triplets{2, 3}}) {
    for (const Format format : matrix_formats) {
      expect_every_reduction(source, random_storage(format), effort(4, 8, 32));
      const sparse::Matrix a = convert(queue, make(source), random_storage(format));
      EXPECT_EQ(to_dense(a), source.dense());
      for (const Transposition op : all_transpositions) EXPECT_TRUE(multiplies(a, source, op, 2, false));
    }
  }
}

TEST_P(SparseProperties, ProductsEqualTheDenseOnes) {
  for (const Format format : matrix_formats) {
    for (const bool canonical : {true, false}) {
      const Triplets random_entries = random_matrix(40, 33, effort(1500, 700, 200));
      const Triplets source = canonical ? sorted_for(format, random_entries) : random_entries;
      const sparse::Matrix a = make(source, random_storage(format));
      for (const Transposition op : all_transpositions) {
        for (const Index columns : {0, 1, 3, 17}) EXPECT_TRUE(multiplies(a, source, op, columns, random() % 2 == 0));
      }
    }
  }
  const Triplets column = sorted_for(Format::coo, random_matrix(90, 1, 70));
  for (const Transposition op : all_transpositions)
    EXPECT_TRUE(multiplies(make(column, {Format::vector}), column, op, 2, true));
}

// Lines end on each side of a strip, a tile and a CPU thread's piece, and the longest spans every level of tiles.
TEST_P(SparseProperties, LinesOfEveryLengthAreCutAndJoined) {
  const Index longest = type == Type::float32 ? effort(300000, 270000, 1100) : effort(40000, 1100, 1100);
  Triplets source{0, longest};
  for (const Index length : Sizes{0, 16, 15, 1, 1, 1, 17, 461, 512, 0, 0, 511, 513, longest, 2, 3, 1024, 0}) {
    for (Index j = 0; j < length; ++j) source.entries.push_back({source.rows, j * (longest / length), random_number()});
    ++source.rows;
  }
  const sparse::Matrix a = make(source, {Format::csr, Type::int32});
  for (const auto axis : all_axes) EXPECT_TRUE(agrees(a, source, {.axis = axis}, true, false));
  EXPECT_TRUE(agrees(a, source, {Operation::norm2, 1}, true, false));
  EXPECT_TRUE(multiplies(a, source, Transposition::none, 2, true));
}

TEST_P(SparseProperties, ManyLinesAboutAsLongAsATileAreJoined) {
  constexpr Index longest = 2000;
  const Index entries = type == Type::float32 ? effort(600000, 280000, 3000) : effort(40000, 3000, 3000);
  Triplets source{0, longest};
  for (; std::ssize(source.entries) < entries; ++source.rows) {
    const auto length = static_cast<Index>(random() % (source.rows % 3 == 0 ? longest : longest / 4));
    for (Index j = 0; j < length; ++j) source.entries.push_back({source.rows, j, random_number()});
  }
  const sparse::Matrix a = make(source, {Format::csr, Type::int32});
  EXPECT_TRUE(agrees(a, source, {Operation::norm1, 1}, true, false));
  EXPECT_TRUE(multiplies(a, source, Transposition::none, 2, true));
}

TEST_P(SparseProperties, ConversionsGiveTheCanonicalArrays) {
  for (const Format from : matrix_formats) {
    const Triplets source = random_matrix(300, 270, effort(5000, 1100, 100));  // more than one digit of the sort
    const sparse::Matrix a = make(source, random_storage(from));
    const Numbers dense = source.dense();
    EXPECT_FALSE(a.is_canonical());
    EXPECT_TRUE(canonical(queue, a).is_canonical());
    for (const Format to : matrix_formats) {
      Triplets merged = sorted_for(to, source);
      for (Triplet& entry : merged.entries) entry.value = dense[entry.row * source.cols + entry.col];
      const Storage storage = random_storage(to);
      const sparse::Matrix got = convert(queue, a, storage);
      const sparse::Matrix expected = make(merged, storage);
      EXPECT_EQ(read(got.view().outer), read(expected.view().outer));
      EXPECT_EQ(read(got.view().inner), read(expected.view().inner));
      EXPECT_EQ(read(got.view().values), read(expected.view().values));
    }
  }
}

// Three passes of the sort, over several runs in float32. Two columns are long, and most are empty.
TEST_P(SparseProperties, TranspositionKeepsEachColumnInOrder) {
  Triplets source =
      random_matrix(500, 70000, type == Type::float32 ? effort(200000, 8000, 3700) : effort(8000, 300, 0));
  for (Index i = 0; i < source.rows; ++i) source.entries.push_back({i, i % 7 == 0 ? 0 : 65535, random_number()});
  const sparse::Matrix got =
      convert(queue, make(sorted_for(Format::csr, source), random_storage(Format::csr)), {Format::csc, Type::int32, 1});
  const sparse::Matrix expected = make(sorted_for(Format::csc, source), {Format::csc, Type::int32, 1});
  EXPECT_EQ(read(got.view().outer), read(expected.view().outer));
  EXPECT_EQ(read(got.view().inner), read(expected.view().inner));
  EXPECT_EQ(read(got.view().values), read(expected.view().values));
}

TEST_P(SparseProperties, DenseMatricesGoThereAndBack) {
  for (const Format format : {Format::csr, Format::csc, Format::coo, Format::vector}) {
    const Triplets source = random_matrix(47, format == Format::vector ? 1 : 23, 40);
    const Numbers dense = source.dense();
    EXPECT_EQ(to_dense(make(source, random_storage(format))), dense);
    const GuardedBytes bytes(queue, encode(type, dense));
    const auto a =
        from_dense(queue, {row_major(bytes.span().data(), source.rows, source.cols), type}, random_storage(format));
    EXPECT_EQ(a.view().values.size, std::ssize(dense) - std::ranges::count(dense, Number{}));
    EXPECT_EQ(to_dense(a), dense);
  }
}

VERLA_INSTANTIATE(SparseProperties, places());

/// Reads Matrix Market of any field, symmetry and layout in which a dense one is general.
Triplets read_triplets(const std::filesystem::path& file) {
  std::ifstream in(file);
  std::string banner, line;
  std::getline(in, banner);
  const auto has = [&](const char* word) { return banner.find(word) != std::string::npos; };
  while (std::getline(in, line) && (line.empty() || line.starts_with('%'))) {
  }
  Triplets a{};
  Index stored = 0;
  std::istringstream(line) >> a.rows >> a.cols >> stored;
  for (Index k = 0; k < (has("array") ? a.rows * a.cols : stored); ++k) {
    Index i = k % a.rows + 1, j = k / a.rows + 1;
    std::string re = "1", im = "0";
    if (!has("array")) in >> i >> j;
    if (!has("pattern")) in >> re;
    if (has("complex")) in >> im;
    if (in.fail()) throw std::runtime_error(file.string() + ": bad entry");
    const Number x(std::stod(re), std::stod(im));
    a.entries.push_back({i - 1, j - 1, x});
    if (!has("general") && i != j)
      a.entries.push_back({j - 1, i - 1, has("skew") ? -x : has("hermitian") ? std::conj(x) : x});
  }
  return a;
}

class SparseData : public SparseFixture {};

TEST_P(SparseData, EverySuiteSparseMatrixEqualsTheDenseAnswer) {
  const char* const folder = std::getenv("VERLA_TEST_DATA");
  if (folder == nullptr || *folder == '\0') {
    ASSERT_EQ(std::getenv("CI"), nullptr) << "CI is set, so VERLA_TEST_DATA must name the folder of test data";
    GTEST_SKIP() << "VERLA_TEST_DATA does not name the folder of test data";
  }
  int files = 0;
  for (const auto& file : std::filesystem::directory_iterator(std::filesystem::path(folder) / "suitesparse")) {
    SCOPED_TRACE(file.path().filename());
    Triplets source = read_triplets(file.path());
    if (is_light_run() && source.entries.size() > 200) continue;
    if (file.path().stem() == "s32") {  // it counts from 0
      EXPECT_TRUE(throws<InvalidArgument>([&] { std::ignore = make(source, {Format::coo, Type::int32, 1}); },
                                          {"0 at position"}));
      continue;
    }
    if (!holds_complex(type)) {
      for (Triplet& entry : source.entries) entry.value.imag(0);
    }
    const sparse::Matrix a = make(source, {matrix_formats.at(source.entries.size() % 3), Type::int32, 1});
    for (const auto axis : all_axes) {
      for (const Operation operation : {Operation::sum, Operation::norm2})
        EXPECT_TRUE(agrees(a, source, {operation, axis}, false, false));
    }
    EXPECT_TRUE(multiplies(a, source, Transposition::none, 1, false));
    ++files;
  }
  EXPECT_GT(files, 0);
}

VERLA_INSTANTIATE(SparseData, places({Type::float64, Type::complex128}));

}  // namespace
}  // namespace verla::testing::sparsity
