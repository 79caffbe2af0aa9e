// Batches of small least-squares problems, which one kernel solves and another finishes, and the pivoting that a GPU
// takes in one launch.
#include "lstsq/ordinary.hpp"
#include "qr/least_squares_fixture.hpp"
#include "runtime/queue_state.hpp"
#include "support/sabotage.hpp"

namespace verla::testing {
namespace {

class FusedFits : public LstsqFixture {
 protected:
  /// The answers of a call in which no job of this name runs.
  [[nodiscard]] Results without(std::string_view job, const Trial& call) const {
    const Sabotage sabotage(queue, dtype, job);
    return run(call);
  }

  [[nodiscard]] bool is_left_by_quick_kernel(const Dense& a, const Dense& b) const {
    const Trial call = fit(stack({a, a, a, a}), stack({b, b, b, b}));
    return without(backend == Backend::cpu ? "ConcludeLeastSquares" : "FinishFits", call).reports[0].status ==
           Status::not_run;
  }

  /// The problem is the last of a batch of ordinary ones.
  [[nodiscard]] Results in_batch(const Dense& a, const Dense& b) {
    const Trial call = fit(stack({gaussian(a.rows, a.cols), a}), stack({gaussian(b.rows, b.cols), b}));
    const Results answer = run(call);
    EXPECT_TRUE(is_right(call.member(0), answer.member(0)));
    return answer.member(1);
  }

  void expect_solution(const Dense& a, const Dense& b, Index rank, const std::vector<double>& x) {
    const Results answer = in_batch(a, b);
    EXPECT_EQ(answer.reports[0].status, Status::ok);
    EXPECT_EQ(rank_of(answer), rank);
    for (Index j = 0; j < a.cols; ++j) EXPECT_LT(std::abs(answer["x"](j, 0) / x.at(j) - 1.0), 200 * type.epsilon);
  }

  const double far = type.single ? 1e30 : 1e200;
};

TEST_P(FusedFits, PassOnEachSideOfEveryLimit) {
  std::size_t turn = 0;
  for (const auto& [m, n] : effort<Shapes>(
           {{1, 1}, {3, 3}, {8, 2}, {9, 5}, {33, 4}, {100, 10}, {32, 32}, {33, 33}, {124, 32}, {1024, 2}, {1025, 2}},
           {{1, 1}, {3, 3}, {8, 2}, {33, 4}, {18, 17}}, {{3, 3}, {9, 5}})) {
    for (const Index count : {Index{3}, m < 10 ? effort(7000, 70, 5) : 5}) {
      const Trial call = fit(gaussian(m, n, count), gaussian(m, 1 + (m + count) % 3, count))
                             .with({.input = all_layouts.at(turn++ % all_layouts.size())});
      const Results answer = run(call);
      EXPECT_EQ(std::ranges::count(answer.reports, Status::ok, &Report::status), count) << call.describe();
      for (const Index b : {Index{0}, count - 1}) {
        EXPECT_TRUE(is_right(call.member(b), answer.member(b)));
        EXPECT_EQ(rank_of(answer.member(b)), n) << call.describe();
      }
    }
  }
}

TEST_P(FusedFits, TheQuickKernelLeavesWhatIsNotOrdinary) {
  if (backend == Backend::sycl) GTEST_SKIP() << "it goes by stages";
  const Dense square = from_rows({{2, 1}, {1, 3}});
  const Dense b = column_of({1, 2});
  EXPECT_TRUE(is_left_by_quick_kernel(from_rows({{1, 1}, {1, 1 + 64 * type.epsilon}}), b));
  EXPECT_TRUE(is_left_by_quick_kernel(square * far, b));
  EXPECT_TRUE(is_left_by_quick_kernel(square, b * (1 / far)));
  EXPECT_TRUE(is_left_by_quick_kernel(square, b * not_a_number));
  EXPECT_TRUE(is_left_by_quick_kernel(from_rows({{0, 1}, {1, 0}}), column_of({1, 1e-7})));
  EXPECT_TRUE(is_left_by_quick_kernel(from_rows({{4096, 4096}, {1, 0}, {0, 1}}), column_of({1, 1, 1})));
}

TEST_P(FusedFits, ASideThatIsSmallOnlyByCancellationIsOrdinary) {
  if (backend == Backend::sycl) GTEST_SKIP() << "it goes by stages";
  const Dense a = from_rows({{2, 1}, {1, 3}});
  const Trial call = fit(stack({a, a}), stack({column_of({1, 1e-7}), column_of({0, 0})}));
  const Results answer = run(call);
  EXPECT_TRUE(is_right(call, answer));
  queue.state().stream().admits = [](std::type_index job) {
    const std::string_view name = job.name();
    return name.find("FinishFits") == std::string_view::npos &&
           name.find("ConcludeLeastSquares") == std::string_view::npos;
  };
  EXPECT_TRUE(same_bits(run(call), answer));
  queue.state().stream().admits = {};
}

TEST_P(FusedFits, HardMembersGetTheCarefulRoutes) {
  const double near = 1 / far;
  expect_solution(from_rows({{far, far}, {1, 0}, {0, 1}}), column_of({0, 1, -1}), 2, {1, -1});
  expect_solution(from_rows({{0, 1}, {1, 0}}), column_of({far, near}), 2, {near, far});
  expect_solution(from_rows({{far, far}, {near, -near}}), column_of({3 * far, near}), 2, {2, 1});
  expect_solution(from_rows({{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}), column_of({1, 4, 7}), 2, {5.0 / 6, 2.0 / 6, -1.0 / 6});
  const Index m = effort(1023, 66, 9);
  expect_solution(tabulate(m, 4, [](Index i, Index j) { return j == 3 || j == i % 3 ? 0.1 : 0.0; }),
                  tabulate(m, 1, [](Index i, Index) { return static_cast<double>(1 + 4 * (i % 3)); }), 3,
                  {-27.5, 12.5, 52.5, 37.5});
  EXPECT_TRUE(is_told(in_batch(from_rows({{far}}), column_of({near})), Status::out_of_range));
  EXPECT_TRUE(is_told(in_batch(from_rows({{1}}), column_of({infinity})), Status::non_finite_input));
}

// The quick kernel takes some of these, down to its least share, and no rank may raise an alarm.
TEST_P(FusedFits, ColumnsThatCloseInOnEachOtherRaiseNoAlarm) {
  for (const Shape shape : effort<Shapes>({{2, 2}, {3, 3}, {6, 3}, {40, 8}}, {{3, 3}, {6, 3}}, {{3, 2}})) {
    std::vector<Dense> members;
    for (Index step = 0; step < effort(400, 12, 3); ++step) {
      const double gap = type.epsilon * std::exp2(14.0 * static_cast<double>(step) / effort(400.0, 12.0, 3.0));
      members.push_back(times(gaussian(shape.rows, shape.cols - 1), gaussian(shape.cols - 1, shape.cols)) +
                        gaussian(shape.rows, shape.cols) * gap);
    }
    EXPECT_TRUE(works(fit(stack(members), gaussian(shape.rows, 2, std::ssize(members)))));
  }
}

TEST_P(FusedFits, AResidualFarBelowTheRestOfBIsStillMeasured) {
  const double norm = in_batch(from_rows({{1}, {0}}), column_of({1, 1 / far}))["residual_norms"](0, 0).real();
  EXPECT_NEAR(norm * far, 1, 4 * type.epsilon);
}

// Columns that are long and short, in groups that share a matrix and groups that have one each.
TEST_P(FusedFits, AllStepsAtOnceFindTheRank) {
  for (const Index long_rows : effort<Sizes>({1024, 16}, {1024, 16}, {1024})) {
    queue.state().stream().tuning.long_sum_rows = long_rows;
    for (const Index count : {1, 4}) {
      const bool few = imitates_a_gpu(backend) && long_rows == 16;
      const Index n = few ? 3 : effort(70, count == 1 ? 17 : 33, count == 1 ? 4 : 33);
      const Index rank = effort(30, 2, 2);
      const Index m = few ? 1025 : n + 5;
      const Dense a = times(gaussian(m, rank), gaussian(rank, n));
      std::vector<Dense> members(count, a);
      for (Index b = 1; b < count; ++b) members[b] = b == 1 ? gaussian(m, n) : a * 0;
      const Trial call = fit(stack(members), gaussian(m, 1, count));
      const Results answer = run(call);
      EXPECT_TRUE(is_right(call, answer));
      EXPECT_EQ(rank_of(answer), rank) << call.describe();
    }
  }
}

VERLA_INSTANTIATE(FusedFits, targets());

struct TeamOfOne : detail::Alone {
  static int width() { return 1; }
};

TEST(FusedFitFaults, ANumberThatChangesBeforeTheCheckIsCaught) {
  using namespace detail;
  const std::vector<double> a{1, 4, 7, 1, 2, 5, 8, -1, 3, 6, 10, 2};
  const std::vector<double> b{1, 5, 3, 2};
  std::vector<double> x(3);
  std::vector<double> memory(ordinary_fit_entries(4, 3, 1));
  // In R, in Qᴴ·b, and in what R leaves of b.
  for (const auto& [i, j] : Shapes{{0, 1}, {2, 2}, {1, 3}, {3, 3}}) {
    for (const double change : {1.0, 1 - 1e-8}) {
      Report report;
      Index rank = 0;
      double norm = 0;
      const FitCall<double> call{column_major(a.data(), 4, 3),
                                 column_major(b.data(), 4, 1),
                                 column_major(x.data(), 3, 1),
                                 contiguous(&rank, 1),
                                 contiguous(&norm, 1),
                                 {7 * epsilon<double>, 7 * epsilon<double>, false},
                                 true,
                                 &report};
      OrdinaryFit<double, TeamOfOne> solver(call, {}, {0, 1}, memory.data());
      solver.factor();
      solver.at(static_cast<int>(i), static_cast<int>(j)) *= change;
      solver.finish();
      EXPECT_EQ(report.status, change == 1 ? Status::ok : Status::check_failed) << i << ", " << j;
      EXPECT_EQ(rank, change == 1 ? 3 : -1);
      EXPECT_EQ(std::isnan(x[0]) && std::isnan(norm), change != 1);
    }
  }
}

}  // namespace
}  // namespace verla::testing
