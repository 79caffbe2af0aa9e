// The checks can fail: of a factor from elsewhere, and of a device that corrupts one number.
#include "cholesky/fixture.hpp"
#include "cholesky/lanes.hpp"
#include "cholesky/panel.hpp"
#include "cholesky/pivot_tasks.hpp"
#include "cholesky/small_solve.hpp"
#include "cholesky/solve_tasks.hpp"
#include "support/after_each.hpp"
#include "verify/doctor/examiner.hpp"

#ifdef VERLA_WORK_GROUP_LAYER
#include "cholesky/gpu/resident.hpp"
#endif

namespace verla::testing {
namespace {

class CholeskyCheck : public CholeskyFixture {
 protected:
  [[nodiscard]] Status verdict(const Dense& a, const Dense& l) const {
    const Status status = call("check_cholesky", {a, l}).reports[0].status;
    EXPECT_EQ(call("check_cholesky", {a, adjoints(l)}, {{"upper", 1}}).reports[0].status, status);
    return status;
  }
};

TEST_P(CholeskyCheck, AWrongFactorFailsEvenInARowFarSmallerThanTheOthers) {
  for (const Index n : effort<Sizes>({3, 8, 100, 300}, {3, 12}, {9})) {
    const auto d = [&](Index i) { return std::exp2(i == n - 1 ? -50 : 50); };
    const Dense plain = lower_factors(generator, dtype, n);
    const Dense a = scaled_on_both_sides(hermitian_part(times_adjoint(plain, plain)), d);
    const Dense l = tabulate(n, n, [&](Index i, Index j) { return plain(i, j) * d(i); });
    const auto changed = [&](Index i, Index j, Number by) {
      Dense wrong = l;
      wrong(i, j) += by * d(i);
      return wrong;
    };
    EXPECT_EQ(verdict(a, l), Status::ok);
    EXPECT_EQ(verdict(a, changed(n - 1, 1, type.single ? 0.01 : 1e-10)), Status::check_failed) << n;
    EXPECT_EQ(verdict(a, changed(0, n - 1, 1e-20)), Status::check_failed);
    EXPECT_EQ(verdict(a, changed(1, 0, not_a_number)), Status::check_failed);
    EXPECT_EQ(verdict(a, l * -1), Status::check_failed);
    EXPECT_EQ(verdict(a, Dense(n, n)), Status::check_failed);
    EXPECT_EQ(verdict(Dense(n, n), identity(n) * type.tiny), Status::check_failed);
  }
}

VERLA_INSTANTIATE(CholeskyCheck, targets());

class CholeskyFaults : public CholeskyFixture {
 protected:
  template <class Job>
  void expect_caught(const char* routine, const std::vector<Dense>& inputs, void (*spoil)(detail::Stream&, const Job&),
                     const CallOptions& options = {}) const {
    EXPECT_EQ(call(routine, inputs, options).reports[0].status, Status::ok);
    const AfterEach<Job> fault(queue, spoil);
    EXPECT_TRUE(is_told(call(routine, inputs, options), Status::check_failed)) << typeid(Job).name();
  }

  const Index n = effort(100, 40, 35);
  const Dense a = definite_matrices(generator, dtype, n);
};

TEST_P(CholeskyFaults, OneNumberThatAStageOfTheFactorizationChangesIsCaught) {
  using namespace detail;
  using Load = Transcribe<double, ScaledLowerTriangle<double>>;
  using Store = Transcribe<double, UnscaledFactor<double>>;
  tuning_of<CholeskyTuning>(queue).fused_order = 0;
  for (const char* routine : {"potrf", "pstrf"}) {
    expect_caught<Load>(routine, {a}, [](Stream& stream, const Load& job) { nudge_entry(stream, job.to, 7, 7); });
    expect_caught<Store>(routine, {a}, [](Stream& stream, const Store& job) { nudge_entry(stream, job.to, 0, 0); });
  }
  if (backend != Backend::cpu) {
    return expect_caught<FactorCholeskyPanel<double>>(
        "potrf", {a}, [](Stream& stream, const auto& job) { nudge_entry(stream, job.a, 33, 1); });
  }
  expect_caught<FactorLeaf<double>>("potrf", {a},
                                    [](Stream& stream, const auto& job) { nudge_entry(stream, job.a, 1, 1); });
  expect_caught<SubstituteForward<double>>("potrf", {a},
                                           [](Stream& stream, const auto& job) { nudge_entry(stream, job.b, 0, 0); });
}

TEST_P(CholeskyFaults, ALargeToleranceDoesNotBluntTheCheck) {
  using Panel = detail::FactorPivotedPanel<double>;
  const auto spoil = [](detail::Stream& stream, const Panel& job) { nudge_entry(stream, job.state.a, 0, 0); };
  expect_caught<Panel>("pstrf", {a}, spoil, {{"tolerance", 0.95}});
}

TEST_P(CholeskyFaults, PivotsThatAreNoPermutationAreCaughtThoughTheProductAgrees) {
  using Judge = detail::JudgeRemainder<double>;
  expect_caught<Judge>("pstrf", {Dense(n, n)}, [](detail::Stream& stream, const Judge& job) {
    stream.zero_bytes(job.state.pivots.data + 3, sizeof(Index));
  });
}

TEST_P(CholeskyFaults, PivotsInTheWrongOrderAreCaughtThoughTheProductAgrees) {
  using Panel = detail::FactorPivotedPanel<double>;
  const auto spoil = [](detail::Stream& stream, const Panel& job) {
    const auto exchange = [&](auto& x, auto& y) {
      stream.copy_bytes(&x, job.state.remaining.data, sizeof(x));
      stream.copy_bytes(&y, &x, sizeof(x));
      stream.copy_bytes(job.state.remaining.data, &y, sizeof(x));
    };
    exchange(job.state.a(0, 0), job.state.a(1, 1));
    exchange(job.state.pivots[0], job.state.pivots[1]);
  };
  for (const double scale : {1e-300, 1.0, 1e300}) {
    Dense diagonal = identity(2) * scale;
    diagonal(1, 1) *= 1.001;
    for (const double upper : {0, 1}) expect_caught<Panel>("pstrf", {diagonal}, spoil, {{"upper", upper}});
  }
}

TEST_P(CholeskyFaults, OneWrongColumnOfASolutionIsCaughtHoweverSmallItIs) {
  using namespace detail;
  using Load = Tabulate<double, EquilibratedFactor<double>>;
  for (const Index sides : {3, 11}) {
    Dense b = generator.gaussian(n, sides);
    for (Index i = 0; i < n; ++i) b(i, 2) *= 1e-200;
    const std::vector inputs{lower_factors(generator, dtype, n), b};
    expect_caught<Load>("potrs", inputs, [](Stream& stream, const Load& job) { nudge_entry(stream, job.to, 7, 7); });
    expect_caught<LoadRightSides<double>>("potrs", inputs,
                                          [](Stream& stream, const auto& job) { nudge_entry(stream, job.y, 1, 2); });
    expect_caught<SubstituteForward<double>>("potrs", inputs,
                                             [](Stream& stream, const auto& job) { nudge_entry(stream, job.b, 1, 2); });
  }
}

TEST_P(CholeskyFaults, TheDoctorNamesTheWrongEntryAndItsType) {
  using Load = detail::Transcribe<double, detail::ScaledLowerTriangle<double>>;
  force_tuning_down(queue);
  const AfterEach<Load> fault(queue,
                              [](detail::Stream& stream, const Load& job) { nudge_entry(stream, job.to, 0, 0); });
  const std::vector<Examination> found =
      diagnosing::Examiner({{"faulty", queue, 3}}, open_queue(backend), "potrf").run();
  ASSERT_EQ(found.size(), 4);
  for (const Examination& each : found)
    EXPECT_EQ(each.fault.find("factor[0") != std::string::npos, each.dtype == "float64") << each.fault;
}

#ifdef VERLA_WORK_GROUP_LAYER  // which a build without the emulator lacks
struct ClumsyResidentCholesky : detail::gpu::ResidentCholesky<double> {
  ClumsyResidentCholesky(const detail::gpu::Group& group, Memory& memory,
                         const detail::FactorResidentCholesky<double>& job, Index member)
      : ResidentCholesky(group, memory, job, member), group_(group), memory_(memory) {}

  void run() {
    const Status given = load();
    const int breakdown = factor();
    if (group_.thread() == 0) std::end(memory_.columns)[-1][0][0] *= 1 + 1e-8;
    group_.sync();
    finish(given, breakdown);
  }

 private:
  detail::gpu::Group group_;
  Memory& memory_;
};

TEST_P(CholeskyFaults, ANumberThatChangesInTheSharedMemoryOfAGroupIsCaught) {
  using Job = detail::FactorResidentCholesky<double>;
  if (backend != Backend::emulator) GTEST_SKIP() << "the faulty kernel is compiled for the emulator";
  queue.state().stream().provide<Job>([](detail::Stream& stream, const Job& job) {
    launch(stream, job.factor.count, detail::gpu::TeamKernel<256, 256, ClumsyResidentCholesky, Job>{job});
  });
  EXPECT_TRUE(is_told(call("potrf", {a}), Status::check_failed));
}
#endif

VERLA_INSTANTIATE(CholeskyFaults, targets({Dtype::float64}));

/// A crew of one, which corrupts a number at one of its syncs.
struct ClumsyCrew : detail::Alone {
  double* victim;
  int* syncs_left;

  void sync() const {
    if ((*syncs_left)-- == 0) *victim *= 1 + 1e-8;
  }
};

/// Runs a fused job on the host with a fault at each of its syncs in turn. Returns how many of them the check caught.
/// Each of the others must change no bit of the output.
template <class Job>
int caught_in_fused_job(const Job& job, typename Job::Work& work, double& victim, const std::vector<double>& output,
                        int late_syncs) {
  int syncs = -1;
  job.run(ClumsyCrew{{}, &victim, &syncs}, 0, work);
  EXPECT_EQ(job.reports->status, Status::ok);
  const std::vector<double> right = output;  // NOLINT(performance-unnecessary-copy-initialization): the job writes it
  int caught = 0;
  for (int at = 0; at < -1 - syncs - late_syncs; ++at) {
    int left = at;
    job.run(ClumsyCrew{{}, &victim, &left}, 0, work);
    caught += job.reports->status == Status::check_failed ? 1 : 0;
    EXPECT_TRUE(job.reports->status == Status::check_failed || output == right) << "at sync " << at;
  }
  return caught;
}

TEST(CholeskyFusedFaults, ANumberThatChangesBeforeTheCheckIsCaught) {
  using namespace detail;
  const std::vector<double> a{4, 2, 1, 2, 5, 3, 1, 3, 6};
  const std::vector<double> b{1, 2, 3};
  std::vector<double> l(9);
  std::vector<double> x(3);
  Report report;
  const FactorSmallCholesky<double> factor{
      {column_major(a.data(), 3, 3), Triangle::both}, column_major(l.data(), 3, 3), false, true, &report};
  FactorSmallCholesky<double>::Work factor_work{};
  EXPECT_GE(caught_in_fused_job(factor, factor_work, factor_work.l(2, 1), l, 1), 9);  // the last sync follows the check

  const FactorOrdinaryCholesky<double> quick{factor.input, factor.factor, false, true, &report};
  LaneCholesky<double, 3> lanes(quick, 0, 1);
  lanes.factor();
  lanes.l[2][1] *= 1 + 1e-8;
  lanes.finish();
  EXPECT_EQ(report.status, Status::check_failed);

  factor.run(Alone{}, 0, factor_work);
  const SolveSmallCholesky<double> solve{
      {column_major(l.data(), 3, 3), false}, column_major(b.data(), 3, 1), column_major(x.data(), 3, 1), true, &report};
  SolveSmallCholesky<double>::Work solve_work{};
  EXPECT_GE(caught_in_fused_job(solve, solve_work, solve_work.y[2], x, 3), 5);  // three follow the start of the check
}

}  // namespace
}  // namespace verla::testing
