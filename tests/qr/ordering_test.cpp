// A chain of calls that only events order, and each instruction set.
#include "backends/cpu/module.hpp"
#include "qr/fixture.hpp"

namespace verla::testing {
namespace {

class QrOrdering : public QrFixture {
 protected:
  /// Copy, factor and form Q, chained by events alone, with scratch that is freed as soon as each call is made.
  void expect_twice_the_identity_factored(Index n, Index repeats, const Queue& factoring, const Queue& forming) const {
    std::vector<float> unit(n * n);
    std::vector<float> twice(n * n);
    for (Index j = 0; j < n; ++j) std::tie(unit[j * n + j], twice[j * n + j]) = std::pair(1.0F, 2.0F);
    const Matrix<float> a(queue, n, n);
    const Vector<float> tau(queue, n);
    for (Index repeat = 0; repeat < repeats; ++repeat) {
      std::vector<float> q(n * n, stale_output);
      std::vector<float> r(n * n, stale_output);
      Event step = forming.copy<float>(column_major(twice.data(), n, n), a);
      step = geqrf<float>(factoring, a, tau,
                          {.after = {step}, .scratch = Buffer(factoring, geqrf_scratch_size<float>(factoring, n, n))});
      step = forming.copy<float>(a, column_major(r.data(), n, n), {{step}});
      step = ungqr<float>(forming, a, tau,
                          {.after = {step}, .scratch = Buffer(forming, ungqr_scratch_size<float>(forming, n, n, n))});
      factoring.copy<float>(a, column_major(q.data(), n, n), {{step}}).wait();
      ASSERT_TRUE(q == unit && r == twice) << "n = " << n << ", repeat " << repeat;
    }
  }

  void expect_fault_four_absent(const Queue& factoring, const Queue& forming) const {
    expect_twice_the_identity_factored(effort(256, 40, 34), effort(100, 3, 2), factoring, forming);
    expect_twice_the_identity_factored(effort(1024, 130, 3), effort(backend == Backend::cuda ? 100 : 10, 1, 1),
                                       factoring, forming);
  }

  const Queue first = open_queue(backend);
  const Queue second = open_queue(backend);
};

// oneMath's QR on CUDA was right the first time and wrong the second.
TEST_P(QrOrdering, TwiceTheIdentityIsFactoredEveryTime) { expect_fault_four_absent(first, first); }

TEST_P(QrOrdering, TwiceTheIdentityIsFactoredEveryTimeAcrossTwoQueues) { expect_fault_four_absent(first, second); }

VERLA_INSTANTIATE(QrOrdering, targets({Dtype::float32}));

class QrProcessor : public QrFixture {};

TEST_P(QrProcessor, EveryInstructionSetThatItHasPasses) {
  using detail::cpu::InstructionSet;
  for (const InstructionSet set : {InstructionSet::baseline, InstructionSet::avx2, InstructionSet::avx512}) {
    if (set > detail::cpu::best_instruction_set()) break;
    SCOPED_TRACE(static_cast<int>(set));
    queue = Queue(detail::cpu::open_stream({}, set));
    for (const Shape shape : effort<Shapes>({{8, 8}, {32, 19}, {13, 30}, {67, 45}}, {}, both_qr_paths)) {
      EXPECT_TRUE(factors(stack(cut_families(generator, shape))));
    }
    force_tuning_down(queue);
    EXPECT_TRUE(factors(gaussian(90, 7)));
  }
}

VERLA_INSTANTIATE(QrProcessor, targets({all_dtypes.begin(), all_dtypes.end()}, {Backend::cpu}));

}  // namespace
}  // namespace verla::testing
