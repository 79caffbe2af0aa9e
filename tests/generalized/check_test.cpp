// The check sees one number that a stage changes.
#include "cholesky/fixture.hpp"
#include "cholesky/scales.hpp"
#include "eigh/jobs.hpp"
#include "generalized/pencil_tasks.hpp"
#include "support/after_each.hpp"

namespace verla::testing {
namespace {

class PencilFaults : public Contract {
 protected:
  template <class Job>
  void expect_caught(Index n, const CallOptions& options, void (*spoil)(detail::Stream&, const Job&)) {
    const Trial trial =
        Trial::of(options.contains("rtol") ? "hegvd_truncated" : "hegvd",
                  {{generator.random(n), definite_matrices(generator, dtype, n)}, {{'j', n}, {'c', n}}, options});
    EXPECT_EQ(run(trial).reports[0].status, Status::ok);
    const AfterEach<Job> fault(queue, spoil);
    EXPECT_TRUE(is_told(run(trial), Status::check_failed)) << typeid(Job).name() << " at order " << n;
  }
};

TEST_P(PencilFaults, AWrongEigenvalueOrVectorIsCaughtOnEveryRoute) {
  using Solve = detail::SolveSmall<double>;
  for (const CallOptions& options : {CallOptions{}, {{"type", 2}}, {{"type", 3}}, {{"careful", 1}}, {{"rtol", 1e-9}}}) {
    expect_caught<Solve>(12, options, [](detail::Stream& stream, const Solve& job) {
      nudge_entry(stream, as_columns(job.values), 0, 0);
    });
    expect_caught<Solve>(12, options,
                         [](detail::Stream& stream, const Solve& job) { nudge_entry(stream, job.vectors, 3, 5); });
  }
}

TEST_P(PencilFaults, AWrongStepOfALargeReductionIsCaught) {
  using namespace detail;
  force_tuning_down(queue);
  expect_caught<Symmetrize<double>>(15, {}, [](Stream& stream, const auto& job) { nudge_entry(stream, job.m, 0, 0); });
  expect_caught<SubstituteForward<double>>(15, {},
                                           [](Stream& stream, const auto& job) { nudge_entry(stream, job.b, 0, 0); });
  using Load = Transcribe<double, ScaledLowerTriangle<double>>;
  expect_caught<Load>(15, {}, [](Stream& stream, const Load& job) { nudge_entry(stream, job.to, 7, 7); });
}

VERLA_INSTANTIATE(PencilFaults, targets({Dtype::float64}));

}  // namespace
}  // namespace verla::testing
