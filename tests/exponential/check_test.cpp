// The check of the exponential can fail, at every step.
#include "blas/optional_product.hpp"
#include "contract/fixture.hpp"
#include "exponential/entry_tasks.hpp"
#include "exponential/small.hpp"
#include "support/after_each.hpp"
#include "verify/specimens/exponential.hpp"

namespace verla::testing {
namespace {

class ExpmFaults : public Contract {
 protected:
  /// Spoils an entry of the matrix that `Spoiled` gives, after each such job in turn. Returns how many there were.
  template <class Job, auto Spoiled>
  int expect_each_caught() {
    static int jobs_left;
    force_tuning_down(queue);
    const Trial trial = Trial::of("geexp", {{rounded(generator.gaussian(21, 21), dtype)}});
    const AfterEach<Job> fault(queue, [](detail::Stream& stream, const Job& job) {
      if (jobs_left-- == 0) nudge_entry(stream, Spoiled(job), 20, 7);
    });
    for (int victim = 0;; ++victim) {
      jobs_left = victim;
      const Results results = run(trial);
      if (jobs_left >= 0) {
        EXPECT_EQ(results.reports[0].status, Status::ok);
        return victim;
      }
      EXPECT_TRUE(is_told(results, Status::check_failed)) << "after job " << victim;
    }
  }
};

TEST_P(ExpmFaults, AWrongEntryOfAnyProductIsCaught) {
  using Job = detail::Multiply<double>;
  EXPECT_GE((expect_each_caught<Job, [](const Job& job) { return job.c; }>()), tuning_of(queue).gpu ? 3 : 5);
}

TEST_P(ExpmFaults, AWrongEntryOfTheCopyOrOfTheResultIsCaught) {
  using Job = detail::Transcribe<double, detail::ScaledOrWhole<double>>;
  EXPECT_EQ((expect_each_caught<Job, [](const Job& job) { return job.to; }>()), 2);
}

TEST_P(ExpmFaults, AWrongEntryOfAPartOfThePolynomialIsCaught) {
  using Job = detail::CombineParts<double>;
  EXPECT_EQ((expect_each_caught<Job, [](const Job& job) { return job.course.work[1]; }>()), 2);
}

VERLA_INSTANTIATE(ExpmFaults, targets({Dtype::float64}));

class ExpmGpuFaults : public ExpmFaults {};

TEST_P(ExpmGpuFaults, AWrongEntryOfAnOptionalProductIsCaught) {
  using Job = detail::MultiplyIfWanted<double>;
  EXPECT_EQ((expect_each_caught<Job, [](const Job& job) { return job.c; }>()), 2);
}

TEST_P(ExpmGpuFaults, AWrongEntryAfterTheKernelThatLoopsIsCaught) {
  using Job = detail::FinishSquaring<double>;
  EXPECT_EQ((expect_each_caught<Job, [](const Job& job) { return job.course.work[0]; }>()), 1);
}

VERLA_INSTANTIATE(ExpmGpuFaults, targets({Dtype::float64}, {Backend::emulator, Backend::cuda, Backend::sycl}));

/// One thread that changes a number at one of its barriers.
struct ClumsyCrew : detail::Alone {
  double* victim;
  int* barriers_left;

  void sync() const {
    if ((*barriers_left)-- == 0) *victim *= 1 + 1e-6;
  }
};

TEST(ExpmFusedFaults, ANumberThatChangesAtAnyBarrierButTheLastTwoIsCaughtOrHarmless) {
  using Solver = detail::SmallExponential<double, ClumsyCrew, detail::small_run>;
  constexpr int n = detail::small_run;
  const KnownExponential known(n, false, 1.5);
  std::array<double, n * n> a{};
  std::array<double, n * n> x{};
  std::ranges::transform(known.a.entries, a.begin(), narrow<double>);
  Report report;
  const detail::ExponentiateSmall<double> job{column_major(std::as_const(a).data(), n, n), column_major(x.data(), n, n),
                                              &report, true, default_seed};
  const auto solve = [&](int place, int barriers) {
    alignas(Solver::alignment) std::array<double, Solver::bytes(n) / sizeof(double)> memory{};
    Solver(job, {{}, &memory.at(place), &barriers}, 0, reinterpret_cast<std::byte*>(memory.data())).run();
    return barriers;
  };
  const int barriers = -1 - solve(0, -1);
  int caught = 0;
  for (int barrier = 0; barrier < barriers - 2; ++barrier) {
    for (int place = 0; place < 4 * n * n; ++place) {
      solve(place, barrier);
      caught += report.status == Status::check_failed ? 1 : 0;
      for (int at = 0; report.status != Status::check_failed && at < n * n; ++at)
        ASSERT_NEAR(x.at(at), known.x.entries[at].real(), 1e-13) << "place " << place << ", barrier " << barrier;
    }
  }
  EXPECT_GT(caught, barriers * n * n / 2);
}

}  // namespace
}  // namespace verla::testing
