// A member that has no answer, and a device that leaves a job out.
#include <set>

#include "contract/fixture.hpp"

namespace verla::testing {
namespace {

class ContractFailure : public Contract {
 protected:
  /// The first, a middle and the last entry of a member that are read.
  static std::vector<Number*> places_in(Dense& input, Index b) {
    std::vector<Number*> read;
    for (Index at = 0; at < input.rows * input.cols; ++at) {
      Number& entry = input.entries[b * input.rows * input.cols + at];
      if (!std::isnan(entry.real())) read.push_back(&entry);
    }
    return {read.front(), read[read.size() / 2], read.back()};
  }

  void admit(std::function<bool(std::type_index)> rule) const { queue.state().stream().admits = std::move(rule); }
};

TEST_P(ContractFailure, OneEntryThatIsNotFiniteIsRefusedWithAndWithoutTheCheck) {
  std::size_t round = 0;
  for (Trial trial : trials(small_and_large)) {
    // A judge says of bad factors only that they are wrong.
    const std::size_t inputs = trial.routine().kind == detail::Kind::judge ? 1 : trial.given.inputs.size();
    for (std::size_t i = 0; i < inputs; ++i) {
      if (trial.routine().parameters[i].entries == detail::Entries::indices) continue;
      Dense& input = trial.given.inputs[i];
      for (Number* place : places_in(input, 0)) {
        const bool imaginary = ++round % 3 == 0 && place->imag() != 0;
        const Number kept = std::exchange(*place, imaginary        ? Number(1, infinity)
                                                  : round % 3 == 1 ? not_a_number
                                                                   : -infinity);
        const Results results = run(trial.with({.check = round % 2 == 0}));
        EXPECT_EQ(results.reports[0].status, Status::non_finite_input) << trial.describe();
        EXPECT_TRUE(is_refused(trial, results));
        *place = kept;
      }
    }
  }
}

TEST_P(ContractFailure, OneBadMemberIsNamedAndTheOthersPass) {
  std::size_t round = 0;
  for (Trial trial : trials(small_and_large, 3)) {
    trial.request = {.input = Layout::interleaved, .output = all_layouts[round++ % all_layouts.size()]};
    *places_in(trial.given.inputs[0], 1)[1] = not_a_number;
    const Results results = run(trial);
    for (const Index b : {0, 2}) EXPECT_TRUE(is_right(trial.member(b), results.member(b)));
    EXPECT_EQ(results.reports[1].status, Status::non_finite_input) << trial.describe();
    EXPECT_TRUE(is_refused(trial, results.member(1)));
    if (trial.routine().kind == detail::Kind::plain) continue;
    EXPECT_TRUE(throws<NumericalError>([&] { std::ignore = run(trial.with({.reports = false})); },
                                       {trial.example->routine, "matrix 1"}));
  }
}

TEST_P(ContractFailure, AJobThatDidNotRunIsCaughtUnlessItChangesNothing) {
  for (const bool tiny : {false, true}) {
    if (tiny) force_tuning_down(queue);
    for (const Trial& trial : trials(tiny ? Shape{effort(45, 28, 13), 9} : Shape{8, 8})) {
      if (trial.routine().kind != detail::Kind::checked) continue;
      std::set<std::type_index> jobs;
      admit([&](std::type_index job) { return jobs.insert(job), true; });
      const Results sound = run(trial);
      jobs.erase(typeid(detail::CopyStrided));  // it also delivers what has been checked
      for (const std::type_index left_out : jobs) {
        admit([=](std::type_index job) { return job != left_out; });
        for (const ScratchFill fill : {ScratchFill::zeros, ScratchFill::junk}) {
          if (is_light_run() && fill == ScratchFill::zeros) continue;  // only junk can lead a job out of bounds
          const Results results = run(trial.with({.scratch = fill}));
          EXPECT_TRUE(!succeeded(results.reports[0].status) || same_bits({results.outputs, sound.reports}, sound) ||
                      is_right(trial, results))
              << trial.describe() << " without " << left_out.name() << ", scratch " << static_cast<int>(fill);
        }
      }
      admit({});
    }
  }
}

TEST_P(ContractFailure, RecoverySolvesAgainOnlyTheMembersThatFailed) {
  for (Trial trial : trials(small_and_large, 3)) {
    if (trial.routine().kind != detail::Kind::checked) continue;
    const Operands operands(queue, dtype, trial);
    operands.launch(queue).wait();
    const Results first = operands.results();
    const Report failed{Status::check_failed};
    queue.copy<Report>(contiguous(&failed, 1), contiguous(&operands.reports()[1], 1)).wait();
    // Another member, if it were solved again, would now fail.
    Dense& a = trial.given.inputs[0];
    a = stack({a.member(0) * not_a_number, a.member(1), a.member(2) * not_a_number});
    operands.take_inputs(queue, Operands(queue, dtype, trial)).wait();

    const std::vector<Report> reports = detail::recover(queue, operands.request, operands.reports());
    const Results second{operands.results().outputs, reports};
    for (const Index b : {0, 2}) EXPECT_TRUE(same_bits(second.member(b), first.member(b))) << trial.describe();
    EXPECT_EQ(reports[1].status, Status::recovered) << trial.describe();
    EXPECT_LT(trial.example->error(trial.given.member(1), second.member(1).outputs, dtype), 1) << trial.describe();
  }
}

TEST_P(ContractFailure, WhatADeviceDidNotSolveAtAllIsNoSuccessAndIsRecovered) {
  for (const Trial& trial : trials(Shape{7, 5}, 2)) {
    if (trial.routine().kind != detail::Kind::checked) continue;
    const Operands operands(queue, dtype, trial);
    admit([](std::type_index job) { return job == typeid(detail::CopyStrided); });
    for (const Report& report : run(trial).reports) EXPECT_EQ(report.status, Status::not_run) << trial.describe();
    EXPECT_THROW(std::ignore = run(trial.with({.scratch = ScratchFill::junk, .reports = false})), NumericalError)
        << trial.describe();
    const std::vector<Report> reports = detail::complete(queue, operands.request);
    admit({});
    const Results results{operands.results().outputs, reports};
    for (const Index b : {0, 1}) {
      EXPECT_EQ(reports[b].status, Status::recovered) << trial.describe();
      EXPECT_LT(trial.example->error(trial.given.member(b), results.member(b).outputs, dtype), 1) << trial.describe();
    }
  }
}

VERLA_INSTANTIATE(ContractFailure, targets());

}  // namespace
}  // namespace verla::testing
