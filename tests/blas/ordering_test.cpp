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

  /// What launch(a, b, after) leaves in b, when both are NaN until `after` completes.
  Dense after_late_input(const Dense& a, const Dense& b,
                         const std::function<Event(MatrixView<T>, MatrixView<T>, const Event&)>& launch) const {
    const std::array sources{GuardedArray(queue, dtype, a), GuardedArray(queue, dtype, b)};
    const std::array inputs{GuardedArray(queue, dtype, a * not_a_number), GuardedArray(queue, dtype, b * not_a_number)};
    writer.copy<T>(sources[0].view<T>(), inputs[0].view<T>(), late());
    poll(launch(inputs[0].view<T>(), inputs[1].view<T>(), writer.copy<T>(sources[1].view<T>(), inputs[1].view<T>())));
    return inputs[1].read();
  }

  const Queue host{Device::cpu()};
  const Queue writer = open_queue(backend);
  const Queue worker = open_queue(backend);
  const Index order = effort(200, 34, 34);
};

TEST_P(BlasOrdering, OfEveryVectorRoutineAndRotg) {
  std::vector<Routine> routines = vector_routines();
  routines.push_back(Routine::rotg);
  for (const Routine routine : routines) {
    VectorCall call = gaussian_call(routine, Storage::complex64, effort(100'000, 1100, 1100));
    const VectorOutcome expected = run(call);
    const VectorOperands source(queue, call);
    call.x = call.y = call.x * not_a_number;
    const VectorOperands operands(queue, call);
    poll(operands.launch(worker, {.after = {operands.take_inputs(writer, source, late())}}));
    EXPECT_TRUE(same_bits(operands.read(), expected)) << call.describe();
  }
}

TEST_P(BlasOrdering, OfGemm) {
  const Dense a = integers(order, order);
  const Dense c = integers(order, order);
  const Dense got = after_late_input(a, c, [&](auto left, auto out, const Event& written) {
    return gemm(worker, 1, left, left, 1, out, {.after = {written}, .b = Form::adjoint});
  });
  EXPECT_TRUE(agree(got, times_adjoint(a, a) + c));
}

TEST_P(BlasOrdering, OfTrsm) {
  const Dense ones(order, order, 1, 1);
  const Dense counts = tabulate(order, order, [](Index i, Index) { return static_cast<double>(i + 1); });
  const Dense got = after_late_input(ones, counts, [&](auto a, auto b, const Event& written) {
    return trsm(worker, Triangle::lower, 1, a, b, {.after = {written}});
  });
  EXPECT_TRUE(agree(got, ones));
}

TEST_P(BlasOrdering, OfACallWithNothingToDo) {
  const Ordering slow = late();
  scal(worker, 2, VectorView<T>{}, slow).wait();
  EXPECT_TRUE(slow.after[0].done());
}

VERLA_INSTANTIATE(BlasOrdering, targets({Dtype::complex64}));

}  // namespace
}  // namespace verla::testing
