// A finished event means finished work.
#include "contract/fixture.hpp"
#include "support/events.hpp"

namespace verla::testing {
namespace {

class ContractOrdering : public Contract {};

// One queue writes the input late, a second computes and a third reads, so that only events order them.
TEST_P(ContractOrdering, ACallWaitsForASlowEventAndIsCompleteWithItsOwn) {
  const Queue host(Device::cpu());
  const Queue writer = open_queue(backend);
  const Queue worker = open_queue(backend);
  for (const Trial& trial :
       trials(effort<Shapes>({{0, 0}, {7, 5}, {200, 70}, {1500, 70}}, {{0, 0}, {7, 5}, {40, 6}}, {{34, 3}}))) {
    const Results expected = run(trial);
    EXPECT_TRUE(is_right(trial, expected));
    Trial blank = trial;
    for (Dense& input : blank.given.inputs) input = input * not_a_number;
    const Operands source(queue, dtype, trial);
    const Operands operands(queue, dtype, blank);

    const Event slow = slow_event(host);
    poll(operands.launch(worker, {operands.take_inputs(writer, source, {{slow}})}));
    EXPECT_TRUE(slow.done()) << trial.describe();
    EXPECT_TRUE(same_bits(operands.results(), expected)) << trial.describe();
  }
}

VERLA_INSTANTIATE(ContractOrdering, targets({Dtype::float32}));

}  // namespace
}  // namespace verla::testing
