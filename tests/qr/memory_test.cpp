// How much scratch QR needs, and long runs of calls.
#include "qr/fixture.hpp"

namespace verla::testing {
namespace {

class QrStorage : public QrFixture {};

TEST_P(QrStorage, ScratchStaysUnderTwiceTheInput) {
  const std::vector<std::array<Index, 3>> problems{
      {100'000, 8, 8}, {4096, 32, 32},    {512, 128, 128}, {64, 512, 512},   {16, 1024, 1024},
      {1, 4096, 4096}, {1, 16384, 16384}, {1024, 64, 64},  {1, 1 << 20, 64}, {50'000, 8, 8},
      {2000, 32, 32},  {1, 2000, 2000},   {1, 200'000, 64}};
  dispatch(dtype, [&]<class T>() {
    for (const auto& [count, m, n] : problems) {
      const Index larger = std::max(geqrf_scratch_size<T>(queue, m, n, count),
                                    factor_qr_scratch_size<T>(queue, QrMode::reduced, m, n, count));
      EXPECT_LT(larger, 2 * count * m * n * type.bytes) << count << " of " << m << "×" << n;
    }
  });
}

VERLA_INSTANTIATE(QrStorage, targets());

class QrLimits : public QrFixture {};

TEST_P(QrLimits, ManyCallsOfChangingSizeOnNearlySingularMatricesPass) {
  const Dense basis = gaussian(43, 5);
  for (Index step = 0; step < effort(backend == Backend::cuda ? 2000 : 200, 2, 1); ++step) {
    const Dense a = rounded(times(basis, gaussian(5, 40)) + gaussian(43, 40) * type.epsilon, dtype);
    const Trial call = qr_call(step % 2 == 0 ? "factor_qr" : "geqrf", stack(std::vector<Dense>(1 + step * 5 % 7, a)));
    const Results answer = run(call);
    ASSERT_EQ(std::ranges::count(answer.reports, Status::ok, &Report::status), call.count()) << "step " << step;
    ASSERT_TRUE(is_right(call.member(step % call.count()), answer.member(step % call.count()))) << "step " << step;
  }
}

VERLA_INSTANTIATE(QrLimits, targets({Dtype::float64}));

}  // namespace
}  // namespace verla::testing
