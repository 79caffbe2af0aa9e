// A finished event means finished work, and the same input gives the same bits.
#include <future>

#include "backends/cpu/module.hpp"
#include "qr/fixture.hpp"
#include "support/events.hpp"

namespace verla::testing {
namespace {

class QrOrdering : public QrFixture {
 protected:
  /// One queue writes the input late, a second computes and a third reads, so that only events order them.
  void expect_ordered(const QrCall& call) const {
    const QrAnswer expected = run(call);
    EXPECT_TRUE(is_right(call, expected));
    QrCall blank = call;
    for (Dense* input : {&blank.a, &blank.tau, &blank.b}) *input = *input * not_a_number;
    const QrProblem source(queue, dtype, call);
    const QrProblem problem(queue, dtype, blank);

    const Event slow = slow_event(host);
    const Event finished = problem.launch(second, {problem.take_inputs(first, source, {{slow}})});
    poll(finished);
    EXPECT_TRUE(slow.done()) << call.describe();
    EXPECT_TRUE(same_bits(problem.answer(), expected)) << call.describe();
  }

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

  const Queue host{Device::cpu()};
  const Queue first = open_queue(backend);
  const Queue second = open_queue(backend);
};

TEST_P(QrOrdering, EveryRoutineWaitsForASlowEventAndIsCompleteWithItsOwn) {
  for (const QrShape shape : effort<QrShapes>({{0, 0}, {7, 5}, {1500, 70}}, {{0, 0}, {7, 5}, {40, 6}}, {{34, 3}})) {
    for (const QrRoutine routine : all_qr_routines) expect_ordered(gaussian_call(routine, shape));
  }
}

// oneMath's QR on CUDA was right the first time and wrong the second.
TEST_P(QrOrdering, TwiceTheIdentityIsFactoredEveryTime) { expect_fault_four_absent(first, first); }

TEST_P(QrOrdering, TwiceTheIdentityIsFactoredEveryTimeAcrossTwoQueues) { expect_fault_four_absent(first, second); }

VERLA_INSTANTIATE(QrOrdering, targets({Dtype::float32}));

class QrSameBits : public QrFixture {
 protected:
  void expect_serial_bits(const Queue& first, const Queue& second) {
    const std::array calls{gaussian_call(QrRoutine::factor_qr, {9, 9}, 5),
                           gaussian_call(QrRoutine::geqrf, {effort(90, 34, 34), effort(70, 5, 3)}),
                           gaussian_call(QrRoutine::factor_qr, {effort(1100, 40, 33), 4}),
                           gaussian_call(QrRoutine::gelsy, {8, 3}, 2)};
    std::vector<QrAnswer> serial;
    for (const QrCall& call : calls) {
      serial.push_back(run(call));
      EXPECT_TRUE(is_right(call, serial.back()));
    }
    const auto work = [&](const Queue& own, std::size_t start) {
      for (std::size_t step = start; step < start + effort(100, 4, 4); ++step) {
        const std::size_t k = step % calls.size();
        ASSERT_TRUE(same_bits(run_call(own, dtype, calls[k]), serial[k])) << "step " << step;
      }
    };
    auto other = std::async(std::launch::async, work, second, 1);
    work(first, 0);
    other.get();
  }
};

// Each new emulator queue runs the threads of a kernel in another order.
TEST_P(QrSameBits, OnEveryRunWhateverRanBefore) {
  for (const QrShape shape : effort<QrShapes>({{7, 5}, {32, 32}, {130, 70}, {2500, 9}}, {{7, 5}, {40, 6}}, {{34, 3}})) {
    for (const QrRoutine routine : all_qr_routines) {
      const QrCall call = gaussian_call(routine, shape, shape.rows <= 32 ? effort(20, 3, 1) : 1);
      const QrAnswer expected = run(call);
      EXPECT_EQ(expected.reports[0].status, Status::ok);
      for (Index repeat = 0; repeat < effort(backend == Backend::cuda ? 20 : 3, 1, 1); ++repeat) {
        ASSERT_TRUE(same_bits(run_call(repeat == 0 ? open_queue(backend) : queue, dtype, call), expected))
            << call.describe();
      }
    }
  }
}

TEST_P(QrSameBits, WhateverTheOtherMembersHold) {
  for (const auto& [m, n] :
       effort<QrShapes>({{3, 3}, {7, 5}, {32, 32}, {90, 40}, {2500, 5}}, {{7, 5}, {35, 4}}, {{7, 5}})) {
    for (const QrRoutine routine : {QrRoutine::factor_qr, QrRoutine::geqrf, QrRoutine::geqp3, QrRoutine::gelsy}) {
      QrCall call = gaussian_call(routine, {m, n}, 5);
      const QrAnswer expected = run(call).member(2);
      EXPECT_EQ(expected.reports[0].status, Status::ok);
      call.a = stack({Dense(m, n, 1, not_a_number), Dense(m, n, 1, 1.0), call.a.member(2),
                      gaussian(m, n) * (type.huge / 8), gaussian(m, n) * type.tiny});
      EXPECT_TRUE(same_bits(run(call).member(2), expected)) << call.describe();
    }
  }
}

TEST_P(QrSameBits, WhateverTheSeedOfTheCheck) {
  for (const QrRoutine routine : {QrRoutine::factor_qr, QrRoutine::geqrf, QrRoutine::ungqr, QrRoutine::unmqr}) {
    const QrCall call = gaussian_call(routine, {40, 9});
    const QrAnswer usual = run(call);
    const QrAnswer reseeded = run(call.with({.seed = 12345}));
    EXPECT_TRUE(is_right(call, reseeded));
    EXPECT_TRUE(same_bits({reseeded.outputs, usual.reports}, usual));
    EXPECT_NE(reseeded.reports[0].residual, usual.reports[0].residual) << call.describe();
  }
}

TEST_P(QrSameBits, FromTwoThreadsOnOneQueue) { expect_serial_bits(queue, queue); }

TEST_P(QrSameBits, FromTwoThreadsOnTwoQueues) { expect_serial_bits(queue, open_queue(backend)); }

VERLA_INSTANTIATE(QrSameBits, targets());

class QrProcessor : public QrFixture {};

TEST_P(QrProcessor, OneTwoAndThreeThreadsGiveTheSameBits) {
  using Problems = std::vector<std::pair<QrShape, Index>>;
  for (const auto& [shape, count] :
       effort<Problems>({{{8, 8}, 301}, {{40, 35}, 11}, {{330, 270}, 1}, {{20'000, 9}, 1}}, {}, {{{40, 35}, 3}})) {
    for (const QrRoutine routine : all_qr_routines) {
      const QrCall call = gaussian_call(routine, shape, count);
      const auto run_on = [&](int threads) {
        return run_call(Queue(Device::cpu(), {.threads = threads}), dtype, call);
      };
      const QrAnswer serial = run_on(1);
      EXPECT_EQ(serial.reports[0].status, Status::ok);
      for (const int threads : {2, 3})
        EXPECT_TRUE(same_bits(run_on(threads), serial)) << call.describe() << " on " << threads;
    }
  }
}

TEST_P(QrProcessor, EveryInstructionSetThatItHasPasses) {
  using detail::cpu::InstructionSet;
  for (const InstructionSet set : {InstructionSet::baseline, InstructionSet::avx2, InstructionSet::avx512}) {
    if (set > detail::cpu::best_instruction_set()) break;
    SCOPED_TRACE(static_cast<int>(set));
    queue = Queue(detail::cpu::open_stream({}, set));
    for (const QrShape shape : effort<QrShapes>({{8, 8}, {32, 19}, {13, 30}, {67, 45}}, {}, both_qr_paths)) {
      EXPECT_TRUE(factors(stack(cut_families(generator, shape))));
    }
    force_tuning_down(queue);
    EXPECT_TRUE(factors(gaussian(90, 7)));
  }
}

VERLA_INSTANTIATE(QrProcessor, targets({all_dtypes.begin(), all_dtypes.end()}, {Backend::cpu}));

}  // namespace
}  // namespace verla::testing
