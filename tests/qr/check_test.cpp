// The check of QR and least squares can fail, and on sound answers it has room to spare.
#include <algorithm>
#include <cmath>
#include <ranges>

#include "emulator/barriers.hpp"
#include "qr/fixture.hpp"
#include "support/sabotage.hpp"

namespace verla::testing {
namespace {

class CheckQr : public QrFixture {
 protected:
  struct Claim {
    Dense a;
    Dense q;
    Dense r;
  };

  /// Right factors that owe nothing to the library.
  Claim claim(Shape shape, QrMode mode = QrMode::reduced) {
    const Dense a = gaussian(shape.rows, shape.cols);
    const Index k = mode == QrMode::complete ? a.rows : std::min(a.rows, a.cols);
    const PackedQr packed = householder_qr(a);
    return {a, rounded(times_reflectors(packed, leading_identity(a.rows, k)), dtype),
            rounded(upper_part(leading_block(packed.a, k, a.cols)), dtype)};
  }

  [[nodiscard]] Status status_of(const Claim& claimed, const Request& request = {}) const {
    return judge(claimed.a, claimed.q, claimed.r, request).status;
  }

  /// By the library, and by the tests' own measure, which is thereby shown to be able to fail.
  void expect_caught(const Claim& wrong, const char* fault) const {
    EXPECT_EQ(status_of(wrong), Status::check_failed) << fault << ", " << wrong.a.rows << "×" << wrong.a.cols;
    EXPECT_GE(qr_error(wrong.a, wrong.q, wrong.r, dtype), qr_limit)
        << fault << ", " << wrong.a.rows << "×" << wrong.a.cols;
  }

  [[nodiscard]] Shapes shapes() const {
    return effort<Shapes>({{7, 5}, {5, 9}, {100, 100}, {2500, 12}}, {{7, 5}, {5, 9}, {70, 12}}, {{7, 5}});
  }
};

TEST_P(CheckQr, AcceptsRightFactorsInAnyLayoutAndWithAnySigns) {
  std::size_t turn = 0;
  for (const Shape shape : shapes()) {
    for (const QrMode mode : {QrMode::reduced, shape.rows < 1000 ? QrMode::complete : QrMode::reduced}) {
      const auto [a, q, r] = claim(shape, mode);
      const Layout layout = all_layouts.at(turn++ % all_layouts.size());
      EXPECT_EQ(status_of({a, q, r}, {.input = layout}), Status::ok);
      EXPECT_EQ(status_of({a, q * -1, r * -1}, {.output = layout}), Status::ok);
    }
  }
  for (const Shape shape : Shapes{{0, 0}, {0, 3}, {3, 0}}) EXPECT_EQ(status_of(claim(shape)), Status::ok);
}

TEST_P(CheckQr, CatchesAQWhoseLaterRowsWereNeverFormed) {
  for (const Shape shape : shapes()) {
    const Claim right = claim(shape);
    for (const Index formed : {shape.rows / 2, shape.rows - 1}) {
      const Claim wrong{right.a, leading_block(leading_block(right.q, formed, right.q.cols), shape.rows, right.q.cols),
                        right.r};
      EXPECT_EQ(status_of(wrong), Status::check_failed) << formed << " of " << shape.rows << " rows";
    }
  }
}

TEST_P(CheckQr, CatchesWrongFactors) {
  for (const Shape shape : shapes()) {
    const auto [a, q, r] = claim(shape);
    expect_caught({a, q * 2, r * 0.5}, "a right product of a Q that is not orthonormal");
    expect_caught({a, claim(shape).q, r}, "the Q of another matrix");
    expect_caught({a, q * 0, r * 0}, "zeros");
    expect_caught({a * 0, q * 0, r * 0}, "zeros for zero");
    expect_caught({a * 0, q, r}, "numbers for zero");
    const Dense faint = rounded(r * (type.single ? 1e-30 : 1e-200), dtype);
    EXPECT_EQ(status_of({a * 0, q, faint}), Status::check_failed) << "numbers too small to square, for zero";
    expect_caught({a, q, r * (type.huge / 1e4)}, "a huge R");
    for (const double poison : {not_a_number, infinity}) {
      Claim wrong{a, q, r};
      wrong.q.entries.back() = poison;
      expect_caught(wrong, "a Q that is not finite");
      wrong = {a, q, r};
      wrong.r.entries.back() = poison;
      expect_caught(wrong, "an R that is not finite");
    }
  }
}

TEST_P(CheckQr, CatchesAnErrorOfTenTimesItsLimit) {
  for (const Shape shape : shapes()) {
    const auto [a, q, r] = claim(shape);
    const double limit = dispatch(dtype, [&]<class T>() { return check_limit<T>(shape.rows); });
    const BatchReport report = judge(a, q, r * (1 + 10 * limit));
    EXPECT_EQ(report.status, Status::check_failed);
    EXPECT_NEAR(report.residual, 10 * limit, 5 * limit);
  }
}

TEST_P(CheckQr, CatchesAnRThatIsNotTriangular) {
  for (const Shape shape : shapes()) {
    Claim wrong = claim(shape);
    wrong.r(wrong.r.rows - 1, 0) = type.tiny;
    expect_caught(wrong, "one tiny entry below the diagonal");
  }
  const Dense a = gaussian(6, 6);
  expect_caught({a, identity(6), a}, "I times A");
}

TEST_P(CheckQr, JudgesEachMemberOnItsOwn) {
  const auto [a, q, r] = claim({9, 4});
  const BatchReport report =
      judge(stack({a * 0x1p60, a * 0x1p-60, a * not_a_number}), stack({q, q, q}), stack({r * 0x1p60, r * 0x1p-61, r}));
  ASSERT_EQ(report.members.size(), 3);
  EXPECT_EQ(report.members[0].status, Status::ok);
  EXPECT_EQ(report.members[1].status, Status::check_failed);
  EXPECT_EQ(report.members[2].status, Status::non_finite_input);
}

TEST_P(CheckQr, TheTestsOwnMeasuresCanFail) {
  const auto [a, q, r] = claim({9, 4});
  EXPECT_LT(gram_error(a, r, dtype), qr_limit);
  EXPECT_GE(gram_error(a, r * 1.01, dtype), qr_limit);
  EXPECT_GE(pivoting_error(scale_columns(identity(3), [](Index j) { return j == 2 ? 1.01 : 1; }), 3, dtype), qr_limit);
  const Dense x = gaussian(4, 1);
  EXPECT_LT(least_squares_error(a, times(a, x), x, Dense(1, 1), dtype), qr_limit);
  EXPECT_GE(least_squares_error(a, times(a, x), x, Dense(1, 1, 1, 0.01), dtype), qr_limit);
  EXPECT_GE(least_squares_error(identity(4), Dense(4, 1, 1, 1.0), Dense(4, 1), Dense(1, 1, 1, 2.0), dtype), qr_limit);
}

// Prints the largest figures, as multiples of √m·ε, for docs/check.md.
TEST_P(CheckQr, TheHardFamiliesStayWithinHalfOfTheLimit) {
  std::array<std::pair<double, std::string>, 2> worst;
  const auto measure = [&](const std::vector<NamedMatrix>& members) {
    const Dense a = stack(members);
    const double unit = std::sqrt(static_cast<double>(a.rows)) * type.epsilon;
    const double limit = dispatch(dtype, [&]<class T>() { return check_limit<T>(a.rows); });
    for (const Trial& call : {qr_call("factor_qr", a), qr_call("geqrf", a)}) {
      const std::vector<Report> reports = run(call).reports;
      for (Index b = 0; b < a.count; ++b) {
        const std::string where = members[b].name + " in " + call.describe();
        const std::array<double, 2> figures{reports[b].residual, reports[b].orthogonality};
        EXPECT_EQ(reports[b].status, Status::ok) << where;
        for (std::size_t k = 0; k < figures.size(); ++k) {
          EXPECT_LE(figures[k], limit / 2) << where;
          worst[k] = std::max(worst[k], {figures[k] / unit, where});
        }
      }
    }
  };
  for (const Shape shape :
       effort<Shapes>({{2, 2}, {3, 3}, {8, 8}, {32, 32}, {48, 48}, {200, 200}, {200, 20}, {20, 200}, {2, 200}},
                      {{2, 2}, {8, 8}, {40, 6}}, {{4, 4}})) {
    measure(cut_families(generator, shape));
  }
  Shapes ones = effort<Shapes>({{500, 500}, {1000, 100}, {4096, 8}, {4096, 100}}, {{300, 8}}, {});
  if (backend == Backend::cuda && !is_light_run()) ones.push_back({4096, dtype == Dtype::float32 ? 4096 : 512});
  for (const auto& [m, n] : ones) measure({{"ones", Dense(m, n, 1, 1.0)}});
  std::cout << GetParam() << ": residual " << worst[0].first << " (" << worst[0].second << "), orthogonality "
            << worst[1].first << " (" << worst[1].second << "), times √m·ε\n";
}

VERLA_INSTANTIATE(CheckQr, targets());

class LongQr : public QrFixture {};

// Equal terms round alike, and these matrices' reflectors are nearly parallel too.
TEST_P(LongQr, ColumnsOfEqualEntriesLeaveAThirdOfTheLimitToSpare) {
  struct Size {
    Index rows;
    Index cols;
    Index count;
  };
  using Sizes = std::vector<Size>;
  const Sizes on_a_gpu{{8192, 8192, 1}, {2000, 2000, 16}, {4000, 200, 200}};
  for (const Size size : effort<Sizes>(backend == Backend::cuda ? on_a_gpu : Sizes{{700, 700, 1}, {4000, 60, 2}},
                                       {{70, 40, 2}}, {{34, 34, 1}})) {
    for (const bool steps : {false, true}) {
      dispatch(dtype, [&]<class T>() {
        std::vector<T> entries(size.rows * size.cols);
        for (Index j = 0; j < size.cols; ++j) {
          for (Index i = 0; i < size.rows; ++i)
            entries[j * size.rows + i] = static_cast<Real<T>>(steps ? Index{i >= j} : std::min(i, j) + 1);
        }
        const Matrix<T> one(queue, column_major(entries.data(), size.rows, size.cols));
        const MatrixView<T> a{one.data, size.rows, size.cols, 1, size.rows, size.count, 0};
        for (const QrMode mode : {QrMode::reduced, QrMode::r}) {
          const BatchReport report = qr(queue, a, {.mode = mode}).report;
          EXPECT_EQ(report.status, Status::ok) << size.rows << "×" << size.cols;
          EXPECT_LE(std::max(report.residual, report.orthogonality), check_limit<T>(size.rows) * 2 / 3)
              << size.rows << "×" << size.cols;
        }
      });
    }
  }
}

VERLA_INSTANTIATE(LongQr, targets());

class CheckTallQr : public CheckQr {};

// A limit of 30·m·ε is above 1 here, and would let anything pass.
TEST_P(CheckTallQr, CatchesZerosAndUnformedRowsInAMillionRows) {
  const Index m = is_light_run() ? 2048 : 1 << 20;
  const auto [a, q, r] = claim({m, 4});
  EXPECT_EQ(status_of({a, Dense(m, 4), Dense(4, 4)}), Status::check_failed);
  if (imitates_a_gpu(backend)) return;
  EXPECT_EQ(status_of({a, q, r}), Status::ok);
  EXPECT_EQ(status_of({a, leading_block(leading_block(q, m - 1024, 4), m, 4), r}), Status::check_failed);
}

VERLA_INSTANTIATE(CheckTallQr, targets({Dtype::float32}));

class BrokenQr : public QrFixture {
 protected:
  void expect_caught(const Trial& call, std::initializer_list<std::string_view> jobs,
                     std::optional<Status> expected = {}) const {
    for (const std::string_view job : jobs) {
      SCOPED_TRACE(call.describe() + ", without " + std::string(job));
      const Sabotage sabotage(queue, dtype, job);
      for (const ScratchFill fill : {ScratchFill::zeros, ScratchFill::junk}) {
        Results answer = run(call.with({.in_place = true, .scratch = fill}));
        const Status status = answer.reports[0].status;
        EXPECT_FALSE(succeeded(status)) << "scratch " << static_cast<int>(fill);
        // The rank is written by the conclusion itself.
        if (job == "ConcludeLeastSquares") answer.outputs.erase("ranks");
        EXPECT_TRUE(is_told(answer, expected.value_or(status), answer.reports[0].index));
      }
    }
  }

  /// Tall enough for TSQR once the tuning is forced down, and wide enough for random probes.
  const Shape shape{45, effort(11, 9, 9)};

  /// Least squares does not pivot a matrix that plainly has full column rank.
  const Shape wide{shape.cols - 3, shape.cols};
};

TEST_P(BrokenQr, AStageOfTheFactorizationThatDidNotRunIsCaught) {
  force_tuning_down(queue);
  for (const Trial& call : {gaussian_call("geqrf", shape), gaussian_call("factor_qr", shape),
                            qr_call("factor_qr", gaussian(shape.rows, shape.cols), QrMode::r)}) {
    expect_caught(call, {"SurveyColumns", "ScaleColumns", "FactorPanel", "FactorChunks", "ExpandChunks", "Multiply",
                         "UnscaleColumns", "DrawProbes", "ProbeMatrix", "SumSquares"});
    expect_caught(call, {"ConcludeFactors"}, Status::not_run);
  }
}

TEST_P(BrokenQr, AStageOfTheOtherRoutinesThatDidNotRunIsCaught) {
  force_tuning_down(queue);
  for (const char* routine : {"ungqr", "unmqr"}) {
    expect_caught(gaussian_call(routine, shape),
                  {"FormTriangularFactor", "Multiply", "DrawProbes", "ProbeMatrix", "ConcludeFactors"});
  }
  expect_caught(gaussian_call("geqp3", shape), {"ScaleColumns", "ChoosePivot", "ApplyPivot", "UnscaleColumns",
                                                "InspectPivotOrder", "ConcludeFactors"});
  expect_caught(gaussian_call("gelsy", shape), {"SurveyColumns", "ScaleColumns", "StoreSolution", "ProbeMatrix",
                                                "SumSquares", "MeasureRuns", "HearWitnesses", "ConcludeLeastSquares"});
  expect_caught(gaussian_call("gelsy", wide), {"EliminateColumn", "SubstituteBack", "ChoosePivot", "ApplyPivot"});
}

// The first column is a little shorter than the last, or far shorter, and the matrix may be near either end of the
// range.
TEST_P(BrokenQr, RightFactorsWithAWrongPivotAreCaught) {
  const Dense q = times_reflectors(householder_qr(gaussian(12, 5)), leading_identity(12, 5));
  const Sabotage sabotage(queue, dtype, Fault::lost_norms);
  for (const char* routine : {"geqp3", "pivoted_qr"}) {
    for (const auto& [first, rest] : {std::pair{0.98, 1.0}, {1e-32, 1e30}, {1e-32, 2e-32}, {1e30, 2e30}}) {
      const auto size = [x = first, y = rest](Index j) { return j == 4 ? y : x; };
      EXPECT_TRUE(is_told(run(qr_call(routine, rounded(scale_columns(q, size), dtype))), Status::check_failed))
          << routine << ", " << first;
    }
    EXPECT_TRUE(works(qr_call(routine, rounded(q, dtype)))) << "any of equal columns may be the first";
  }
}

TEST_P(BrokenQr, TheValueLevelRecoversByAnotherRoute) {
  const auto expect_recovered = [&](const Trial& call, const char* job) {
    const Sabotage sabotage(queue, dtype, job);
    EXPECT_TRUE(is_right(call, by_value(call), Status::recovered));
  };
  expect_recovered(gaussian_call("factor_qr", {8, 5}, 3), "FactorSmall");
  if (backend != Backend::cpu && type.bytes == 4)
    expect_recovered(gaussian_call("factor_qr", shape, 2), "FactorResidentQr");
  expect_recovered(gaussian_call("factor_qr", {130, shape.cols}, 2), "FactorPanel");
  expect_recovered(gaussian_call("geqp3", shape, 2), "ApplyPivot");
  expect_recovered(gaussian_call("gelsy", wide, 2), "EliminateColumn");
}

VERLA_INSTANTIATE(BrokenQr, targets());

class StripsOfQr : public BrokenQr {};

TEST_P(StripsOfQr, PassOnEachSideOfTheirLimitAndAreCaughtIfTheyDoNotRun) {
  for (const Index cols : {64, 65, 75}) EXPECT_TRUE(works(gaussian_call("factor_qr", {effort(301, 0, 80), cols})));
  for (const char* routine : {"geqrf", "factor_qr"}) expect_caught(gaussian_call(routine, {80, 65}), {"ReflectStrips"});
}

VERLA_INSTANTIATE(StripsOfQr, targets({all_dtypes.begin(), all_dtypes.end()}, {Backend::cpu}));

class BrokenResidentQr : public QrFixture {};

TEST_P(BrokenResidentQr, AChangeInSharedMemoryIsCaughtOrHarmless) {
  for (const char* routine : {"geqrf", "factor_qr"}) {
    const Trial call = gaussian_call(routine, {40, 17});
    int caught = 0;
    // The first two barriers are the survey's, and then each publishes a reflector, and one R.
    for (const int barrier : {2, 9, 19}) {
      for (const int victim : {1, 30, 500}) {
        at_emulated_barrier = [victim, left = barrier](std::span<std::byte> shared) mutable {
          if (left-- != 0) return;
          auto written = std::span(reinterpret_cast<double*>(shared.data()), shared.size() / sizeof(double)) |
                         std::views::filter([](double x) { return std::isnormal(x); });
          *std::ranges::next(written.begin(), victim % std::ranges::distance(written)) += 1e-9;
        };
        const Results answer = run(call);
        at_emulated_barrier = {};
        const bool failed = answer.reports[0].status == Status::check_failed;
        caught += failed ? 1 : 0;
        EXPECT_TRUE(failed ? is_told(answer, Status::check_failed) : is_right(call, answer));
      }
    }
    EXPECT_GE(caught, 7) << routine;
  }
}

VERLA_INSTANTIATE(BrokenResidentQr, targets({Dtype::float64}, {Backend::emulator}));

}  // namespace
}  // namespace verla::testing
