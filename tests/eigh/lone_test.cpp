// A small matrix that is alone on the CPU: its bits, and its check.
#include <numeric>

#include "eigh/cpu/lone.hpp"
#include "support/fixture.hpp"

namespace verla::testing {
namespace {

class LoneEigh : public Fixture {};

TEST_P(LoneEigh, HasTheBitsThatItHasInABatch) {
  for (const Index n : effort<Sizes>({5, 6, 8, 9, 16, 17, 31, 32}, {}, {6, 17})) {
    const Dense batch = generator.random(n, 3);
    const Answer together = solve(batch);
    const Answer alone = solve(batch.member(1));
    EXPECT_EQ(alone.reports[0].status, Status::ok);
    EXPECT_EQ(alone.values.entries, together.values.member(1).entries) << n;
    EXPECT_EQ(alone.vectors.entries, together.vectors.member(1).entries) << n;
  }
}

VERLA_INSTANTIATE(LoneEigh, targets({all_dtypes.begin(), all_dtypes.end()}, {Backend::cpu}));

void subtract_plain_product(const detail::cpu::Columns<const double>& a, const detail::cpu::Columns<const double>& b,
                            const detail::cpu::Columns<double>& c, detail::cpu::Update /*update*/) {
  for (Index at = 0; at < c.rows * c.cols; ++at) {
    for (Index k = 0; k < a.cols; ++k)
      c.data[at] -= a.data[at % c.rows + k * a.stride] * b.data[k + at / c.rows * b.stride];
  }
}

TEST(LoneEighFaults, AChangedValueOrVectorIsCaught) {
  detail::cpu::BlasKernels<double> blas{};
  blas.combine_columns = subtract_plain_product;
  detail::cpu::RunKernels<double> runs{};
  runs.squares = [](const double* x, Index size, const detail::Scaling<double>&, const double*, Index) {
    return std::inner_product(x, x + size, x, 0.0);
  };
  // The first vector has the value zero, so only its length can tell. Place 6 is none.
  for (std::size_t place = 0; place <= 6; ++place) {
    std::array<double, 4> a{0.64, 0.48, 0.48, 0.36};
    std::array<double, 7> vectors_and_values{0.6, -0.8, 0.8, 0.6, 0, 1};
    vectors_and_values.at(place) += 1e-10;
    const auto measured = detail::cpu::measure_lone<double>(blas, runs, column_major(a.data(), 2, 2),
                                                            column_major(vectors_and_values.data(), 2, 2),
                                                            contiguous(&vectors_and_values[4], 2));
    detail::Survey<double> survey{};
    survey.largest = 0.64;
    EXPECT_EQ(detail::judge(survey, measured, 2, 2, true).status, place == 6 ? Status::ok : Status::check_failed)
        << place;
  }
}

}  // namespace
}  // namespace verla::testing
