// The checks catch wrong factors, and stages that went wrong.
#include "blas/jobs.hpp"
#include "runtime/queue_state.hpp"
#include "support/after_each.hpp"
#include "support/sabotage.hpp"
#include "svd/fixture.hpp"
#include "svd/merge.hpp"

namespace verla::testing {
namespace {

class CheckSvd : public SvdFixture {};

TEST_P(CheckSvd, CatchesWrongFactors) {
  const double slip = type.single ? 0.03 : 1e-8;
  for (const Shape shape : effort<Shapes>({{8, 8}, {100, 60}, {40, 300}}, {{8, 8}, {5, 12}}, {{5, 4}})) {
    const Dense a = rounded(generator.gaussian(shape.rows, shape.cols), dtype);
    const Results sound = run(svd_call(a, SvdVectors::full));
    const auto status_after = [&](const std::function<void(Dense&, Dense&, Dense&)>& spoil) {
      Case given{{a, sound["u"], sound["s"], sound["vh"]}};
      spoil(given.inputs[1], given.inputs[2], given.inputs[3]);
      for (Dense& input : given.inputs) input = rounded(input, dtype);
      return run(Trial::of("check_svd", given)).reports[0].status;
    };
    const auto swap_columns = [](Dense& u) { std::swap_ranges(&u(0, 0), &u(0, 1), &u(0, 1)); };
    EXPECT_EQ(status_after([](Dense&, Dense&, Dense&) {}), Status::ok);
    const std::map<std::string, std::function<void(Dense&, Dense&, Dense&)>> faults{
        {"two vectors swapped", [&](Dense& u, Dense&, Dense&) { swap_columns(u); }},
        {"the last vector of U", [&](Dense& u, Dense&, Dense&) { u(0, u.cols - 1) += slip; }},
        {"the last vector of V", [&](Dense&, Dense&, Dense& vh) { vh(vh.rows - 1, 0) += slip; }},
        {"the largest value", [](Dense&, Dense& s, Dense&) { s(0, 0) *= 1.01; }},
        {"no values", [](Dense&, Dense& s, Dense&) { s = s * 0; }},
        {"a NaN", [](Dense&, Dense& s, Dense&) { s(1, 0) = not_a_number; }},
        {"a scale moved into V", [](Dense&, Dense& s, Dense& vh) { s = s * 2, vh = vh * 0.5; }},
        {"a negative value",
         [](Dense& u, Dense& s, Dense&) {
           s(s.rows - 1, 0) *= -1;
           for (Index i = 0; i < u.rows; ++i) u(i, s.rows - 1) *= -1;
         }},
        {"two triples out of order", [&](Dense& u, Dense& s, Dense& vh) {
           swap_columns(u);
           std::swap(s(0, 0), s(1, 0));
           for (Index j = 0; j < vh.cols; ++j) std::swap(vh(0, j), vh(1, j));
         }}};
    for (const auto& [name, fault] : faults) EXPECT_EQ(status_after(fault), Status::check_failed) << name;
  }
}

TEST_P(CheckSvd, JudgesTheSquareFactorOfAnEmptyMatrix) {
  for (const double scale : {1, 2}) {
    const Case given{{Dense(3, 0), identity(3) * scale, Dense(0, 1), Dense(0, 0)}};
    EXPECT_EQ(run(Trial::of("check_svd", given)).reports[0].status, scale == 1 ? Status::ok : Status::check_failed);
  }
}

VERLA_INSTANTIATE(CheckSvd, targets());

class BrokenSvd : public SvdFixture {
 protected:
  /// From now on, each Job is changed before it runs.
  template <class Job, auto change>
  void bend() const {
    detail::Stream& stream = queue.state().stream();
    static detail::Stream::Implementation<Job> sound;
    sound = stream.implementation<Job>();
    stream.provide<Job>([](detail::Stream& self, const Job& job) { sound(self, change(job)); });
  }

  [[nodiscard]] Trial blocked_call(SvdVectors vectors) {
    force_tuning_down(queue);
    return svd_call(generator.gaussian(effort(50, 12, 7), effort(40, 9, 5)), vectors);
  }
};

TEST_P(BrokenSvd, AStageThatDidNotRunIsCaughtWithAndWithoutVectors) {
  for (const SvdVectors vectors : {SvdVectors::reduced, SvdVectors::none}) {
    const Trial call = blocked_call(vectors).with({.scratch = ScratchFill::zeros});
    for (const char* job : {"FactorPanel", "ChaseToBidiagonal", "SolveSmallSvd", "MergeBidiagonals"}) {
      const Sabotage sabotage(queue, dtype, job);
      EXPECT_TRUE(is_refused(call, run(call))) << job;
    }
  }
}

// The reflectors and B are then right, so without vectors only the Sturm counts can tell.
TEST_P(BrokenSvd, ValuesOfAnotherBidiagonalAreCaught) {
  using Leaves = detail::Tabulate<double, detail::BidiagonalLeaves<double>>;
  bend<Leaves, [](Leaves job) {
    job.rule.bidiagonal.above = job.rule.bidiagonal.diagonal;
    return job;
  }>();
  for (const SvdVectors vectors : {SvdVectors::reduced, SvdVectors::none})
    EXPECT_TRUE(is_told(run(blocked_call(vectors)), Status::check_failed));
}

TEST_P(BrokenSvd, AWrongProductOfSoundFactorsIsCaught) {
  using Product = detail::Multiply<double>;
  bend<Product, [](Product job) {
    job.alpha *= 1 + 1e-9;
    return job;
  }>();
  const Dense a = generator.gaussian(7, 5);  // one job finds its SVD
  for (const Trial& call :
       {Trial::of("polar", polar_case(a, Side::right)), Trial::of("pinv", {{a}}), Trial::of("gelsd", {{a, a}})})
    EXPECT_TRUE(is_told(run(call), Status::check_failed)) << call.describe();
}

TEST_P(BrokenSvd, AWrongColumnOfAFitIsCaughtHoweverSmallItIs) {
  using Product = detail::Multiply<double>;
  const Dense a = generator.gaussian(7, 5);
  Dense b = generator.gaussian(7, 3);
  for (Index i = 0; i < 7; ++i) b(i, 1) *= 1e-200;
  const Trial call = Trial::of("gelsd", {{a, b}});
  EXPECT_EQ(run(call).reports[0].status, Status::ok);
  const AfterEach<Product> fault(queue, [](detail::Stream& stream, const Product& job) {
    if (job.c.cols == 3) nudge_entry(stream, job.c, 0, 1);
  });
  EXPECT_TRUE(is_told(run(call), Status::check_failed));
}

VERLA_INSTANTIATE(BrokenSvd, targets({Dtype::float64}));

}  // namespace
}  // namespace verla::testing
