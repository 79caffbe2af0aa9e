// The checks catch a number that has changed, at any stage.
#include "eig/column_tasks.hpp"
#include "eig/fixture.hpp"
#include "eig/jobs.hpp"
#include "eig/panel.hpp"
#include "eig/small.hpp"
#include "support/after_each.hpp"

namespace verla::testing {
namespace {

using detail::Stream;

class BrokenEig : public EigFixture {
 protected:
  template <class Job>
  void expect_caught(const Trial& trial, void (*spoil)(Stream&, const Job&)) {
    const AfterEach<Job> fault(queue, spoil);
    const Results results = run(trial);
    EXPECT_EQ(results.reports[0].status, Status::check_failed) << typeid(Job).name() << ' ' << trial.describe();
    EXPECT_TRUE(is_refused(trial, results));
  }

  const Dense a = rounded(generator.gaussian(effort(60, 10, 10), effort(60, 10, 10)), dtype);
  const Trial values_alone = Trial::of("geev", geev_case(a, false));
};

TEST_P(BrokenEig, AChangedEntryOfAnyFormIsCaught) {
  using Iterate = detail::IterateToSchur<double>;
  using Reduce = detail::ReduceColumn<double>;
  force_tuning_down(queue);
  for (const Trial& trial : {schur_call(a), eig_call(a), values_alone}) {
    expect_caught<Iterate>(trial, [](Stream& on, const Iterate& job) { nudge_entry(on, job.state.t, 2, 7); });
    expect_caught<Iterate>(trial, [](Stream& on, const Iterate& job) { nudge_entry(on, job.state.q, 3, 3); });
  }
  expect_caught<Reduce>(Trial::of("gehrd", {{a}}), [](Stream& on, const Reduce& job) { nudge_entry(on, job.t, 0, 0); });
}

TEST_P(BrokenEig, AChangedVectorIsCaughtOnEitherSide) {
  using Substitute = detail::SubstituteVectors<double>;
  using Deliver = detail::DeliverColumns<double>;
  force_tuning_down(queue);
  for (const Trial& trial : {eig_call(a), values_alone}) {
    expect_caught<Substitute>(trial, [](Stream& on, const Substitute& job) { nudge_entry(on, job.state.x, 5, 5); });
  }
  expect_caught<Substitute>(eig_call(a), [](Stream& on, const Substitute& job) { nudge_entry(on, job.state.y, 5, 5); });
  expect_caught<Deliver>(eig_call(a), [](Stream& on, const Deliver& job) {
    nudge_entry(on, column_major(reinterpret_cast<double*>(&job.call.right(1, 1)), 1, 1), 0, 0);
  });
  expect_caught<Deliver>(schur_call(a), [](Stream& on, const Deliver& job) { nudge_entry(on, job.call.t, 0, 4); });
}

TEST_P(BrokenEig, AChangedEntryOfAReorderedBasisIsCaught) {
  using Multiply = detail::Multiply<double>;
  const Trial trial = Trial::of("turn_basis", {{a, run(schur_call(a))["q"]}});
  EXPECT_TRUE(works(trial));
  expect_caught<Multiply>(trial, [](Stream& on, const Multiply& job) { nudge_entry(on, job.c, 4, 1); });
}

VERLA_INSTANTIATE(BrokenEig, targets({Dtype::float64}));

/// A crew of one that changes a number of its memory at one of its barriers.
struct FaultyCrew : detail::Alone {
  int* barriers_left;
  double* victim;

  void sync() const {
    if ((*barriers_left)-- == 0) *victim += 1e-8;
  }
};

TEST(BrokenSmallEig, AChangeAtAnyBarrierIsCaughtOrHarmless) {
  using C = detail::Complex<double>;
  constexpr int n = 5;
  const Dense dense = rounded(Generator(Dtype::float64).gaussian(n, n), Dtype::float64);
  std::vector<double> a(dense.entries.size());
  std::ranges::transform(dense.entries, a.begin(), [](Number entry) { return entry.real(); });
  std::vector<Number> values(n);
  Dense vectors(n, n);
  Report report;
  const detail::SolveSmallEig<double> job{{.goal = detail::EigGoal::eigenvectors,
                                           .a = column_major(a.data(), n, n),
                                           .values = contiguous(reinterpret_cast<C*>(values.data()), n),
                                           .right = column_major(reinterpret_cast<C*>(vectors.entries.data()), n, n)},
                                          &report,
                                          true,
                                          nullptr};
  const auto layout = detail::SmallEigLayout<double>::of_group(n);
  const auto solve = [&](int barriers, int victim) {
    std::vector<double> memory(layout.bytes(false));
    detail::SmallEig<double>(job, 0, layout, reinterpret_cast<std::byte*>(memory.data()))
        .run(FaultyCrew{{}, &barriers, &memory[victim]});
    return barriers;
  };
  const int barriers = -1 - solve(-1, 0);
  int caught = 0;
  // The last barrier follows the check. The victims are entries of T and of Q.
  for (int barrier = 1; barrier + 1 < barriers; ++barrier) {
    for (const int victim : {2 * n, layout.square() + n + 2}) {
      solve(barrier, victim);
      caught += report.status == Status::check_failed ? 1 : 0;
      if (report.status == Status::check_failed) continue;
      EXPECT_LT(eigenvectors_error(dense, column_of(values), vectors, Dtype::float64), eig_limit) << barrier;
    }
  }
  EXPECT_GT(caught, barriers);
}

}  // namespace
}  // namespace verla::testing
