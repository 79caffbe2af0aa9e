// The CPU's jobs for a few very long reflectors.
#include "backends/cpu/module.hpp"
#include "qr/fixture.hpp"
#include "qr/thin_jobs.hpp"
#include "support/after_each.hpp"
#include "support/sabotage.hpp"

namespace verla::testing {
namespace {

class ThinQr : public QrFixture {
 protected:
  [[nodiscard]] Trial product(Index reflectors, Index cols, Side side = Side::left, Form form = Form::adjoint) {
    const Dense c = side == Side::left ? gaussian(rows, cols) : gaussian(cols, rows);
    return applying(reflectors_of(gaussian(rows, reflectors)), c, side, form);
  }

  template <class Entry>
  void expect_orthogonal(Index cols, const Entry& entry) {
    const Trial call = qr_call("geqrf", rounded(tabulate(rows, cols, entry), dtype));
    const Results answer = run(call);
    EXPECT_TRUE(is_right(call, answer));
    EXPECT_LE(std::max(answer.reports[0].residual, answer.reports[0].orthogonality), 16 * type.epsilon);
  }

  const Index rows = detail::least_thin_rows + 3;
};

TEST_P(ThinQr, PassesOnEachSideOfItsLimitsInAnyLayout) {
  constexpr Index least = detail::least_thin_rows;
  std::size_t turn = 0;
  for (const Shape shape : effort<Shapes>({{least - 1, 2}, {least, 1}, {least + 1, 16}, {least, 17}, {20'011, 3}}, {},
                                          {{least, 3}, {least + 17, 16}})) {
    for (const char* routine : {"geqrf", "unmqr"}) {
      const Layout layout = all_layouts.at(turn++ % all_layouts.size());
      EXPECT_TRUE(works(gaussian_call(routine, shape).with({.input = layout, .output = layout})));
    }
  }
  for (const Index cols : {16, 17}) EXPECT_TRUE(works(product(2, cols)));
  EXPECT_TRUE(works(gaussian_call("geqrf", {rows, 2}, 3)));
}

TEST_P(ThinQr, EveryInstructionSetTakesRaggedGroupsOfColumns) {
  using detail::cpu::InstructionSet;
  for (const InstructionSet set : {InstructionSet::baseline, InstructionSet::avx2, InstructionSet::avx512}) {
    if (set > detail::cpu::best_instruction_set()) break;
    queue = Queue(detail::cpu::open_stream({}, set));
    EXPECT_TRUE(works(product(effort(15, 0, 7), 1 + static_cast<Index>(set))));
    EXPECT_TRUE(works(product(7, 1)));
    for (const Index cols : {Index{5}, Index{7}, effort(16, 0, 6)})
      EXPECT_TRUE(works(gaussian_call("geqrf", {rows, cols})));
    EXPECT_TRUE(works(qr_call("geqrf", rounded((gaussian(rows, 7) + Dense(rows, 7, 1, 3.0)) * 1e25, dtype))));
  }
}

// The input serves as the base only if the cosine between its columns is below 0.8.
TEST_P(ThinQr, NeighboursAtAnyAngleLoseNoOrthogonality) {
  const Dense g = gaussian(rows, 4);
  for (const double own : {2.0, 1.7, 0.8, 0.7, 0.1, 1e-3, 1e-6, 0.0}) {
    const Dense a = tabulate(rows, 4, [&](Index i, Index j) { return j == 1 ? g(i, 0) + own * g(i, 1) : g(i, j); });
    const Trial call = qr_call("geqrf", rounded(a, dtype));
    const Results answer = run(call);
    EXPECT_TRUE(is_right(call, answer));
    EXPECT_LE(answer.reports[0].orthogonality, 16 * type.epsilon) << own;
  }
}

// They take from one pass to one for each column.
TEST_P(ThinQr, ColumnsThatShareAPartLoseNoOrthogonality) {
  const Index cols = effort(16, 0, 6);
  const Dense g = gaussian(rows, cols + 1);
  for (const double shared : {0.2, 0.5, 1.0, 1e2, 1e3, 1e4, 1e7, 1e8}) {
    SCOPED_TRACE(shared);
    expect_orthogonal(cols, [&](Index i, Index j) { return g(i, j) + shared * g(i, cols); });
    expect_orthogonal(cols, [&](Index i, Index j) { return g(i, j) + shared * g(i, j + 1); });
  }
  for (const double diagonal : {0.9, 0.6, 0.3}) {  // Kahan's triangle, whose pivots hide its condition
    expect_orthogonal(cols, [&](Index i, Index j) {
      auto entry = g(i, j) * std::pow(diagonal, j);
      for (Index k = 0; k < j; ++k) entry -= g(i, k) * std::pow(diagonal, k) * std::sqrt(1 - diagonal * diagonal);
      return entry;
    });
  }
  for (const double top : {1e2, 1e5})
    expect_orthogonal(cols, [&](Index i, Index j) { return (g(i, j) + 10.0 * g(i, cols)) * (i < 9 ? top : 1); });
  expect_orthogonal(cols, [&](Index i, Index j) {
    return std::complex(std::pow(static_cast<double>(i) / static_cast<double>(rows), static_cast<double>(j)));
  });
}

TEST_P(ThinQr, DependentColumnsLoseNoOrthogonality) {
  const Index cols = effort(10, 0, 6);
  const Dense g = gaussian(rows, cols);
  for (const double from : {1.0, 100.0}) {
    expect_orthogonal(cols, [&](Index i, Index j) {
      return std::complex(std::pow(from + static_cast<double>(i) / static_cast<double>(rows), static_cast<double>(j)));
    });
  }
  expect_orthogonal(cols, [&](Index i, Index j) { return j == 3 ? g(i, 0) + g(i, 1) : g(i, j); });
  expect_orthogonal(cols, [&](Index i, Index j) { return g(i, j % 3) * static_cast<double>(1 + j); });
  expect_orthogonal(cols,
                    [&](Index i, Index j) { return std::complex(j == 0 || i % (cols - 1) == j - 1 ? 1.0 : 0.0); });
}

// The sample that chooses the base has none of the last 50 rows, which here outweigh all others.
TEST_P(ThinQr, ASampleThatMisleadsLosesNoAccuracy) {
  const Dense g = gaussian(rows, 5);
  for (const double sampled : {0.0, 30.0, 1e9}) {
    for (const double others : {0.0, 30.0, -30.0, 1e9}) {
      expect_orthogonal(4, [&](Index i, Index j) {
        const double shared = i < rows - 50 ? sampled : j % 2 == 0 ? std::abs(others) : others;
        return (g(i, j) + shared * g(i, 4)) * ((i < rows - 50 ? 1 : 1e3) / (1 + std::abs(shared)));
      });
    }
  }
}

// The sample alone would let these columns go unscaled.
TEST_P(ThinQr, AnEntryThatTheSampleMissesMayHaveAnySize) {
  const Dense g = gaussian(rows, 4);
  for (const double shared : {0.0, 30.0}) {
    for (const double outlier : {1e6, 1e15, std::sqrt(type.huge), type.huge / 8}) {
      expect_orthogonal(3, [&](Index i, Index j) {
        return i == rows - 2 && j > 0 ? std::complex(outlier) : g(i, j) + shared * g(i, 3);
      });
    }
  }
}

TEST_P(ThinQr, ColumnsAreRightOnEachSideOfTheSizesThatNeedNoScaling) {
  const Dense g = gaussian(rows, 3);
  for (const int exponent : {-67, -65, -15, -13, 9, 11, 61, 63}) {
    expect_orthogonal(5, [&](Index i, Index j) { return (g(i, j % 3) + g(i, 0)) * std::ldexp(1.0, exponent); });
    expect_orthogonal(3, [&](Index i, Index j) { return g(i, j) * std::ldexp(1.0, j == 1 ? -exponent : exponent); });
  }
}

TEST_P(ThinQr, OneVectorMeetsAnyNumberOfReflectorsInEitherOrder) {
  for (const Index reflectors : {1, 2, 3, 4, 5, 6, 7, 8, 9, 16}) {
    for (const Form form : {Form::plain, Form::adjoint})
      EXPECT_TRUE(works(product(reflectors, 1, Side::left, form))) << reflectors;
  }
}

TEST_P(ThinQr, AProductIsRightInAnyScale) {
  const PackedQr q = reflectors_of(gaussian(rows, 5));
  for (const double scale : {type.tiny * 1e9, 0x1p-26, 0x1p-24, 0x1p22, 0x1p24, type.huge / 1e3})
    EXPECT_TRUE(works(applying(q, rounded(gaussian(rows, 1) * scale, dtype), Side::left, Form::adjoint))) << scale;
}

TEST_P(ThinQr, AppliesEveryFormFromBothSides) {
  for (const Side side : {Side::left, Side::right}) {
    for (const Form form : {Form::plain, Form::transposed, Form::conjugated, Form::adjoint})
      EXPECT_TRUE(works(product(3, 2, side, form)));
  }
}

TEST_P(ThinQr, HardColumnsPassWithinHalfOfTheLimit) {
  const Dense g = gaussian(rows, 5);
  const double far = type.single ? 1e25 : 1e250;
  for (const Dense& a :
       {Dense(rows, 5), Dense(rows, 5, 1, 0.1), leading_identity(rows, 5), times(gaussian(rows, 2), gaussian(2, 5)),
        scale_columns(g, [&](Index j) { return std::pow(far, static_cast<double>(j % 3 - 1)); })}) {
    const Trial call = qr_call("geqrf", rounded(a, dtype));
    const Results answer = run(call);
    EXPECT_TRUE(is_right(call, answer));
    EXPECT_LE(std::max(answer.reports[0].residual, answer.reports[0].orthogonality),
              dispatch(dtype, [&]<class T>() { return check_limit<T>(rows); }) / 2);
    for (const Dense& c : {g, Dense(rows, 1, 1, 0.25)})
      EXPECT_TRUE(works(applying({answer["packed"], answer["tau"]}, c, Side::left, Form::adjoint)));
  }
  EXPECT_TRUE(works(qr_call("geqrf", rounded(g * (type.tiny / 4096), dtype))));
  EXPECT_EQ(distance(run(qr_call("geqrf", leading_identity(rows, 5)))["tau"], Dense(5, 1)), 0);
}

TEST_P(ThinQr, WhatHasNoAnswerIsTold) {
  const Dense huge = rounded(Dense(rows, 2, 1, type.huge / 4), dtype);
  EXPECT_TRUE(is_told(run(qr_call("geqrf", huge)), Status::out_of_range));
  const PackedQr ones = reflectors_of(Dense(rows, 1, 1, 1.0));
  EXPECT_TRUE(is_told(run(applying(ones, huge, Side::left, Form::adjoint)), Status::out_of_range));
  for (const Trial& sound : {gaussian_call("geqrf", {rows, 2}), product(2, 1), product(2, 2), product(9, 1)}) {
    for (std::size_t i = 0; i < sound.given.inputs.size(); ++i) {
      Trial call = sound;
      call.given.inputs[i].entries.back() = infinity;
      EXPECT_TRUE(is_told(run(call.with({.check = i % 2 == 0})), Status::non_finite_input)) << "input " << i;
    }
  }
  for (const auto& [reflectors, k] : {std::pair{2, 1}, {9, 0}, {9, 1}, {9, 4}, {9, 8}}) {
    Trial stretched = product(reflectors, 1);
    stretched.given.inputs[1](k, 0) *= 0.5;
    EXPECT_TRUE(is_told(run(stretched), Status::check_failed)) << k;
  }
}

TEST_P(ThinQr, AJobThatDidNotRunIsCaught) {
  for (const std::string_view job : {"FactorThin", "DeliverThin", "ProjectThin", "UpdateThin"}) {
    const Trial call = job == "FactorThin" || job == "DeliverThin" ? gaussian_call("geqrf", {rows, 3}) : product(3, 1);
    const Sabotage sabotage(queue, dtype, job);
    for (const ScratchFill fill : {ScratchFill::zeros, ScratchFill::junk})
      EXPECT_FALSE(succeeded(run(call.with({.scratch = fill})).reports[0].status)) << job;
  }
}

VERLA_INSTANTIATE(ThinQr, targets({all_dtypes.begin(), all_dtypes.end()}, {Backend::cpu}));

class ThinQrFaults : public ThinQr {
 protected:
  template <class Job>
  void expect_caught(const Trial& call, void (*spoil)(detail::Stream&, const Job&)) const {
    const AfterEach<Job> fault(queue, spoil);
    EXPECT_TRUE(is_told(run(call), Status::check_failed));
  }
};

TEST_P(ThinQrFaults, OneChangedNumberIsCaught) {
  using detail::Stream;
  using Factor = detail::FactorThin<double>;
  using Project = detail::ProjectThin<double>;
  const Trial call = gaussian_call("geqrf", {rows, 3});
  const Trial two_passes = qr_call("geqrf", gaussian(rows, 3) + Dense(rows, 3, 1, 10.0));
  expect_caught<Factor>(two_passes, [](Stream& on, const Factor& job) { nudge_entry(on, job.losses, 0, 1); });
  expect_caught<Factor>(call, [](Stream& on, const Factor& job) { nudge_entry(on, job.mixing, 0, 2); });
  expect_caught<Factor>(call, [](Stream& on, const Factor& job) { nudge_entry(on, job.top, 0, 2); });
  expect_caught<Factor>(call, [](Stream& on, const Factor& job) { nudge_entry(on, as_columns(job.tau), 2, 0); });
  expect_caught<Factor>(call, [](Stream& on, const Factor& job) { nudge_entry(on, job.state.steps, 1, 2); });
  expect_caught<Project>(product(3, 2), [](Stream& on, const Project& job) { nudge_entry(on, job.state.steps, 1, 0); });
  // Of one vector, the job finds only the first group's steps, and this group has two on every instruction set.
  expect_caught<Project>(product(6, 1), [](Stream& on, const Project& job) { nudge_entry(on, job.state.steps, 1, 0); });
  for (const Trial& sound : {product(3, 1), product(9, 1), product(3, 2)})
    expect_caught<Project>(sound, [](Stream& on, const Project& job) { nudge_entry(on, job.state.steps, 0, 0); });
}

VERLA_INSTANTIATE(ThinQrFaults, targets({Dtype::float64}, {Backend::cpu}));

}  // namespace
}  // namespace verla::testing
