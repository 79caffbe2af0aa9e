// The checks can fail: on a device that corrupts one number.
#include "lu/fixture.hpp"
#include "lu/jobs.hpp"
#include "lu/lanes.hpp"
#include "lu/solve_tasks.hpp"
#include "support/after_each.hpp"

namespace verla::testing {
namespace {

class LuFaults : public LuFixture {
 protected:
  /// The fault strikes only the first time that the job runs.
  template <class Job>
  void expect_caught(const char* routine, const std::vector<Dense>& inputs,
                     void (*spoil)(detail::Stream&, const Job&)) const {
    EXPECT_EQ(call(routine, inputs).reports[0].status, Status::ok);
    static decltype(spoil) pending;
    pending = spoil;
    const AfterEach<Job> fault(queue, [](detail::Stream& stream, const Job& job) {
      if constexpr (requires { job.y; }) {
        if (job.y.cols == 1) return;  // only the estimate of the condition
      }
      if (pending != nullptr) std::exchange(pending, nullptr)(stream, job);
    });
    EXPECT_TRUE(is_told(call(routine, inputs), Status::check_failed)) << routine << ", " << typeid(Job).name();
  }

  template <class Job>
  void expect_wrong_factors_caught(const char* routine, const std::vector<Dense>& inputs) const {
    expect_caught<Job>(routine, inputs,
                       [](detail::Stream& stream, const Job& job) { nudge_entry(stream, job.a, 1, 1); });
    expect_caught<Job>(routine, inputs, [](detail::Stream& stream, const Job& job) {
      static constexpr Index wrong = 2;
      stream.copy_bytes(&wrong, &job.pivots[1], sizeof(wrong));
    });
  }

  const Index n = effort(96, 40, 35);
  const Dense a = regular_matrices(generator, dtype, n) * 0.05;
};

TEST_P(LuFaults, OneNumberThatAStageOfTheFactorizationChangesIsCaught) {
  using namespace detail;
  using Load = Transcribe<double, ScaledMatrix<double>>;
  using Store = Transcribe<double, UnscaledLu<double>>;
  for (const std::string routine : {"getrf", "gedet", "geinv", "gesv"}) {
    const auto inputs = routine == "gesv" ? std::vector{a, generator.gaussian(n, 1)} : std::vector{a};
    expect_caught<Load>(routine.c_str(), inputs,
                        [](Stream& stream, const Load& job) { nudge_entry(stream, job.to, 0, 0); });
    if (backend != Backend::cpu) expect_wrong_factors_caught<FactorResidentLu<double>>(routine.c_str(), inputs);
    const Index fused_order = std::exchange(tuning_of<LuTuning>(queue).fused_order, 0);
    expect_wrong_factors_caught<FactorLuLeaf<double>>(routine.c_str(), inputs);
    tuning_of<LuTuning>(queue).fused_order = fused_order;
  }
  expect_caught<Store>("getrf", {a}, [](Stream& stream, const Store& job) { nudge_entry(stream, job.to, 0, 0); });
}

TEST_P(LuFaults, OneWrongColumnIsCaughtHoweverSmallItIsAndHoweverManyThereAre) {
  using Load = detail::LoadSides<double>;
  const auto spoil = [](detail::Stream& stream, const Load& job) { nudge_entry(stream, job.y, 1, 3); };
  for (const Index sides : effort<Sizes>({3, 11, 500}, {3, 33}, {11})) {
    Dense b = generator.gaussian(n, sides);
    for (Index i = 0; i < n; ++i) b(i, 2) *= 1e-200;
    expect_caught<Load>("gesv", {a, b}, spoil);
    const Results factors = call("getrf", {a});
    expect_caught<Load>("getrs", {factors["lu"], factors["pivots"], b}, spoil);
  }
}

VERLA_INSTANTIATE(LuFaults, targets({Dtype::float64}));

TEST(LuFusedFaults, AFactorThatChangesBeforeTheCheckIsCaught) {
  using namespace detail;
  const std::vector<double> a{1, 4, 7, 2, 5, 8, 3, 6, 10};
  const std::vector<double> b{1, 5, 3};
  std::vector<double> x(9);
  Sizes pivots(3);
  for (const Goal goal : {Goal::factors, Goal::solution, Goal::inverse, Goal::determinant}) {
    for (const double change : {1.0, 1 + 1e-10}) {
      Report report;
      const Index cols = goal == Goal::factors || goal == Goal::inverse ? 3 : 1;
      const LuCall<double> call{goal,
                                {column_major(a.data(), 3, 3)},
                                column_major(b.data(), 3, 1),
                                column_major(x.data(), goal == Goal::determinant ? 1 : 3, cols),
                                contiguous(pivots.data(), 3),
                                {},
                                Form::plain,
                                0,
                                true,
                                &report};
      LaneLu<double, 3> solver(call, 0, 1);
      solver.factor();
      solver.factors[1][0] *= change;
      solver.finish();
      EXPECT_EQ(report.status, change == 1 ? Status::ok : Status::check_failed);
      EXPECT_EQ(std::isnan(x[0]), change != 1);
    }
  }
}

}  // namespace
}  // namespace verla::testing
