// Every routine waits for a slow event of another queue, and its result is complete when its own event is.

#include "blas/routines.hpp"
#include "support/events.hpp"

namespace verla::testing {
namespace {

/// One queue writes the input late, a second computes and a third reads, so that only events order them.
class BlasOrdering : public BlasFixture {
 protected:
  using T = std::complex<float>;

  [[nodiscard]] Ordering late() const { return {{slow_event(host)}}; }

  const Queue host{Device::cpu()};
  const Queue writer = open_queue(backend);
  const Queue worker = open_queue(backend);
};

TEST_P(BlasOrdering, OfEveryVectorRoutineAndRotg) {
  std::vector<Routine> routines = vector_routines();
  routines.push_back(Routine::rotg);
  for (const Routine routine : routines) {
    VectorCall call = gaussian_call(routine, Type::complex64, effort(100'000, 1100, 1100));
    const VectorOutcome expected = run(call);
    const VectorOperands source(queue, call);
    call.x = call.y = call.x * not_a_number;
    const VectorOperands operands(queue, call);
    poll(operands.launch(worker, {.after = {operands.take_inputs(writer, source, late())}}));
    EXPECT_TRUE(same_bits(operands.read(), expected)) << call.describe();
  }
}

TEST_P(BlasOrdering, OfACallWithNothingToDo) {
  const Ordering slow = late();
  scal(worker, 2, VectorView<T>{}, slow).wait();
  EXPECT_TRUE(slow.after[0].done());
}

VERLA_INSTANTIATE(BlasOrdering, targets({Dtype::complex64}));

}  // namespace
}  // namespace verla::testing
