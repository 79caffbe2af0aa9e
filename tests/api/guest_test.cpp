// Living in somebody's process: forks, OpenMP's limit, and the caller's floating-point mode.
#include <omp.h>

#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <future>
#include <set>
#include <thread>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "blas/jobs.hpp"
#include "support/events.hpp"
#include "support/fixture.hpp"
#include "verla/verla.h"

namespace verla::testing {
namespace {

class Guest : public Fixture {
 protected:
  void TearDown() override { omp_set_num_threads(limit_); }

  const Dense shared_out = generator.random(130);  // large enough for several threads

 private:
  int limit_ = omp_get_max_threads();
};

#ifndef _WIN32
/// Whether `test` returns true in a forked child, and in time.
Verdict holds_in_a_child(const std::function<bool()>& test) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    try {
      _exit(test() ? 0 : 1);
    } catch (const std::exception&) {
      _exit(2);
    }
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0 ? ::testing::AssertionSuccess() : ::testing::AssertionFailure() << "wait status " << status;
}

TEST_P(Guest, OldAndNewQueuesWorkAfterAFork) {
  for (const bool blocking : {false, true}) {
    const QueueOptions options{.threads = 2, .blocking = blocking};
    std::optional<Queue> used(std::in_place, Device::cpu(), options);
    std::optional<Queue> unused(std::in_place, Device::cpu(), options);
    const Answer expected = testing::solve(*used, dtype, shared_out, {});
    EXPECT_TRUE(holds_in_a_child([&] {
      const bool right = same_bits(testing::solve(*used, dtype, shared_out, {}), expected) &&
                         same_bits(testing::solve(Queue(Device::cpu(), options), dtype, shared_out, {}), expected);
      used.reset();
      unused.reset();
      return right;
    }));
  }
}

TEST_P(Guest, AQueueThatWasAtWorkAtTheForkIsRefused) {
  std::promise<void> latch;
  std::promise<void> started;
  const Event held = queue.state().submit({}, 0, [&started, opened = latch.get_future().share()](std::byte*) {
    started.set_value();
    opened.wait();
  });
  started.get_future().wait();  // a child would inherit the lock of ASan's allocator from a worker that is starting
  EXPECT_TRUE(holds_in_a_child([&] {
    const Queue fresh(Device::cpu());
    return held.done() && throws<DeviceError>([&] { held.wait(); }, {"fork"}) &&
           throws<DeviceError>([&] { queue.wait(); }, {"fork"}) &&
           throws<DeviceError>([&] { fresh.state().submit({held}, 0, [](std::byte*) {}); }, {"fork"});
  }));
  latch.set_value();
  EXPECT_TRUE(solves(shared_out));
}

TEST_P(Guest, AQueueOfCWorksAfterAFork) {
  verla_queue* own = nullptr;
  ASSERT_EQ(verla_queue_create("cpu", nullptr, &own), VERLA_SUCCESS);
  EXPECT_TRUE(holds_in_a_child([&] {
    std::array<double, 2> numbers{3, 0};
    const verla_view from = verla_column_major(numbers.data(), VERLA_FLOAT64, 1, 1);
    const verla_view to = verla_column_major(&numbers[1], VERLA_FLOAT64, 1, 1);
    const verla_status status = verla_copy(own, &from, &to);
    verla_queue_destroy(own);
    return status == VERLA_SUCCESS && numbers[1] == 3;
  }));
  verla_queue_destroy(own);
}
#endif

TEST_P(Guest, EachCallTakesThePresentLimitOfThreads) {
  const auto team_of = [](const Queue& on) {
    constexpr Index many = 64;
    std::atomic<int> size = 0;
    const auto note = [&](Index /*piece*/, Index /*worker*/) { size = omp_get_num_threads(); };
    on.state().submit({}, 0, [&](std::byte*) { on.state().stream().for_each_piece(many, many, note); }).wait();
    return size.load();
  };
  const Queue fixed(Device::cpu(), {.threads = 2});
  const Answer expected = solve(shared_out);
  for (const int limit : {1, 3, 2}) {
    omp_set_num_threads(limit);
    EXPECT_EQ(team_of(queue), limit);
    EXPECT_EQ(team_of(fixed), 2);
    EXPECT_TRUE(mentions(describe(Device::cpu()).description, {std::to_string(limit) + " thread"}));
    EXPECT_TRUE(same_bits(solve(shared_out), expected));
  }
}

TEST_P(Guest, OneTeamServesAllJobsOfALargeMatrixAndNoneASmallOne) {
  const Queue threaded(Device::cpu(), {.threads = 3});
  for (const auto& [order, expected] : {std::pair(128, 3), std::pair(127, 1)}) {
    std::set<int> sizes;
    threaded.state().stream().admits = [&](std::type_index job) {
      if (job == typeid(detail::Multiply<double>)) sizes.insert(omp_get_num_threads());
      return true;
    };
    EXPECT_EQ(testing::solve(threaded, dtype, generator.random(order), {}).reports[0].status, Status::ok);
    EXPECT_EQ(sizes, std::set{expected});
  }
}

TEST_P(Guest, ATeamThatFellAsleepGoesOnOrEndsWithAJobThatThrows) {
  const Queue threaded(Device::cpu(), {.threads = 3});
  const Answer expected = solve(shared_out);
  for (const bool fails : {true, false}) {
    threaded.state().stream().admits = [fails, products = 0](std::type_index job) mutable {
      if (job != typeid(detail::Multiply<double>) || ++products != 2) return true;
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      return fails ? throw DeviceError("a broken job") : true;
    };
    const auto run = [&] { return testing::solve(threaded, dtype, shared_out, {}); };
    EXPECT_TRUE(fails ? throws<DeviceError>(run, {"a broken job"}) : same_bits(run(), expected));
  }
}

VERLA_INSTANTIATE(Guest, targets({Dtype::float64}, {Backend::cpu}));

#ifdef __x86_64__
class FlushingThread : public Fixture {
 protected:
  /// Returns work(), from a thread that takes subnormal numbers for zero. The work must leave that mode on.
  template <class Work>
  static auto flushing(const Work& work) {
    const auto run = [&] {
      constexpr unsigned both_flags = 0x8040;
      _mm_setcsr(_mm_getcsr() | both_flags);
      auto result = work();
      EXPECT_EQ(_mm_getcsr() & both_flags, both_flags);
      return result;
    };
    return std::async(std::launch::async, run).get();
  }

  static constexpr float tiny = 1e-39F;
};

TEST_P(FlushingThread, FindsASubnormalEigenvalueInAnInterval) {
  const std::array entries{2 * tiny, tiny, tiny, 2 * tiny};
  const auto system =
      flushing([&] { return eigh(queue, column_major(entries.data(), 2, 2), {.subset = ValueInterval{0, 2e-39}}); });
  ASSERT_EQ(system.eigenvalues.size, 1);
  EXPECT_NEAR(system.eigenvalues.to_host()[0], tiny, 1e-44);
}

TEST_P(FlushingThread, KeepsSubnormalCoefficients) {
  const float large = 0x1p60F;
  const Matrix<float> a(queue, column_major(&large, 1, 1));
  const Matrix<float> c(queue, 1, 1);
  flushing([&] { return gemm<float>(queue, tiny, a, a, 0, c); }).wait();
  EXPECT_FLOAT_EQ(c.to_host()[0], tiny * large * large);
  EXPECT_EQ(flushing([] { return rotg(0.0F, tiny); }).r, tiny);
}

VERLA_INSTANTIATE(FlushingThread, targets({Dtype::float32}));
#endif

}  // namespace
}  // namespace verla::testing
