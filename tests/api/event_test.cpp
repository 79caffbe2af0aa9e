// What events and queues wait for, and what they throw.
#include <cfenv>
#include <chrono>
#include <future>

#include "contract/fixture.hpp"
#include "runtime/queue_state.hpp"
#include "support/events.hpp"

namespace verla::testing {
namespace {

class Events : public Fixture {
 protected:
  /// A call whose member 2 fails, and which is given no reports.
  Operands failing(Index n = 5) {
    Dense a = generator.random(n, 4);
    a(1, 1, 2) = not_a_number;
    return {queue, dtype, heevd_call(a, dtype, {.reports = false})};
  }

  [[nodiscard]] Event late() const { return slow_event(host, std::chrono::milliseconds(100)); }

  const Queue host{Device::cpu()};
};

TEST_P(Events, ADefaultEventIsComplete) {
  EXPECT_TRUE(Event{}.done());
  const Dense a = generator.random(5);
  const Operands problem(queue, dtype, heevd_call(a, dtype));
  problem.launch(queue, {Event{}}).wait();
  EXPECT_TRUE(passes(a, answer_of(problem)));
}

TEST_P(Events, AFailureWithoutReportsIsThrownByEveryWaitOnItsEvent) {
  for (const Index n : both_paths) {
    const Operands problem = failing(n);
    const Event event = problem.launch(queue);
    EXPECT_TRUE(throws<NumericalError>([&] { event.wait(); }, {"heevd", "matrix 2", "non_finite_input"}));
    EXPECT_TRUE(event.done());
    EXPECT_THROW(event.wait(), NumericalError);
    EXPECT_NO_THROW(queue.wait());
    EXPECT_TRUE(all_nan(answer_of(problem).vectors.member(2)));
  }
}

TEST_P(Events, AFailureThatNobodyWaitedForIsThrownOnceByTheQueue) {
  const Operands problem = failing();
  problem.launch(queue);
  EXPECT_TRUE(solves(generator.random(5)));
  EXPECT_TRUE(throws<NumericalError>([&] { queue.wait(); }, {"matrix 2"}));
  EXPECT_NO_THROW(queue.wait());
}

TEST_P(Events, AFailureWithReportsIsNotThrown) {
  const Operands problem(queue, dtype, heevd_call(Dense(5, 5, 1, infinity), dtype));
  EXPECT_NO_THROW(problem.launch(queue).wait());
  EXPECT_NO_THROW(queue.wait());
  EXPECT_TRUE(is_refused(answer_of(problem), Status::non_finite_input));
}

TEST_P(Events, WorkAfterAFailedCallStillRuns) {
  const Operands bad = failing();
  const Dense a = generator.random(5);
  const Operands good(queue, dtype, heevd_call(a, dtype));
  EXPECT_NO_THROW(good.launch(open_queue(backend), {bad.launch(queue)}).wait());
  EXPECT_TRUE(passes(a, answer_of(good)));
}

TEST_P(Events, AnEventOutlivesItsQueue) {
  const Dense a = generator.random(both_paths.back());
  const Operands problem(queue, dtype, heevd_call(a, dtype));
  const Event event = problem.launch(open_queue(backend), {late()});
  event.wait();
  EXPECT_TRUE(passes(a, answer_of(problem)));
}

TEST_P(Events, CallsOnOneQueueRunInOrder) {
  const Dense a = generator.random(both_paths.back());
  const Operands problem(queue, dtype, heevd_call(a * not_a_number, dtype));
  // The source's memory must last until the copy has run, although its arrays do not.
  problem.take_inputs(queue, Operands(queue, dtype, heevd_call(a, dtype)), {{late()}});
  problem.launch(queue);
  EXPECT_TRUE(passes(a, answer_of(problem)));
}

TEST_P(Events, AnObserverSeesTheStagesUntilItIsRemoved) {
  std::vector<std::string> stages;
  queue.observe_stages([&](std::string_view name) { stages.emplace_back(name); });
  const Dense a = generator.random(both_paths.back());
  EXPECT_TRUE(passes(a, solve(a)));
  queue.observe_stages({});
  ASSERT_GE(stages.size(), 2);
  EXPECT_NE(stages.front(), "");
  EXPECT_EQ(stages.back(), "");
  stages.clear();
  EXPECT_TRUE(passes(a, solve(a)));
  EXPECT_TRUE(stages.empty());
}

VERLA_INSTANTIATE(Events, targets({Dtype::float64}));

class CpuEvents : public Events {};

TEST_P(CpuEvents, ACallReturnsBeforeItsWorkCanStart) {
  const Dense a = generator.random(both_paths.back());
  const Operands problem(queue, dtype, heevd_call(a, dtype));
  std::promise<void> gate;
  const auto hold = [opened = gate.get_future().share()](std::byte*) { opened.wait_for(std::chrono::minutes(1)); };
  const Event event = problem.launch(queue, {host.state().submit({}, 0, hold)});
  EXPECT_FALSE(event.done());
  gate.set_value();
  event.wait();
  EXPECT_TRUE(passes(a, answer_of(problem)));
}

TEST_P(CpuEvents, ABlockingQueueFinishesBeforeItReturnsWithTheSameBits) {
  const Queue blocking(Device::cpu(), {.blocking = true});
  for (const Index n : both_paths) {
    const Dense a = generator.random(n, 3);
    const Operands problem(blocking, dtype, heevd_call(a, dtype));
    std::fesetround(FE_UPWARD);
    const bool done = problem.launch(blocking).done();
    const int rounding = std::fegetround();
    std::fesetround(FE_TONEAREST);
    EXPECT_TRUE(done);
    EXPECT_EQ(rounding, FE_UPWARD);
    EXPECT_TRUE(same_bits(answer_of(problem), solve(a)));
  }
}

VERLA_INSTANTIATE(CpuEvents, targets({Dtype::float64}, {Backend::cpu}));

}  // namespace
}  // namespace verla::testing
