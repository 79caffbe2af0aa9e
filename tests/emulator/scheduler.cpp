#include "emulator/scheduler.hpp"

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstring>
#include <memory>
#include <numeric>
#include <random>
#include <vector>

#include "emulator/barriers.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace verla::testing {
namespace {

namespace context = boost::context;
using Body = std::function<void(Thread&)>;

/// A fiber's first frames never return, so the sanitizer's marks on them would outlive the stack.
struct FiberStacks : context::protected_fixedsize_stack {
  using context::protected_fixedsize_stack::protected_fixedsize_stack;

  void deallocate(context::stack_context& stack) noexcept {
#ifdef __SANITIZE_ADDRESS__
    __asan_unpoison_memory_region(static_cast<char*>(stack.sp) - stack.size, stack.size);
#endif
    context::protected_fixedsize_stack::deallocate(stack);
  }
};

/// Runs one thread of one group after another. Between them it rests, so its stack is made only once.
class Fiber final : public Thread {
 public:
  Fiber() {
    constexpr std::size_t stack_bytes = std::size_t{256} << 10U;  // the sanitizers make frames large
    self_ = context::fiber(std::allocator_arg, FiberStacks(stack_bytes), [this](context::fiber&& caller) {
      scheduler_ = std::move(caller);
      while (body != nullptr) {
        (*body)(*this);
        pause(Pause::end);
      }
      return std::move(scheduler_);
    });
  }

  /// A resting fiber is let run out. One that was left inside a kernel is unwound by Boost.
  ~Fiber() override {
    body = nullptr;
    if (reason_ == Pause::end) resume();
  }

  void pause(Pause reason) override {
    reason_ = reason;
    scheduler_ = std::move(scheduler_).resume();
  }

  Pause resume() {
    self_ = std::move(self_).resume();
    return reason_;
  }

  const Body* body = nullptr;

 private:
  context::fiber scheduler_;
  context::fiber self_;
  Pause reason_ = Pause::end;
};

template <class Number>
std::vector<Number> shuffled_range(Number size, std::minstd_rand& random) {
  std::vector<Number> order(static_cast<std::size_t>(size));
  std::iota(order.begin(), order.end(), Number{0});
  std::ranges::shuffle(order, random);
  return order;
}

class Launch {
 public:
  Launch(std::uint64_t seed, int threads, const Body& body)
      : random_(static_cast<std::minstd_rand::result_type>(seed)),
        lane_order_(shuffled_range(lanes_in_warp, random_)),
        warp_order_(shuffled_range(threads / lanes_in_warp, random_)),
        exchanges_(2 * warp_order_.size()) {
    while (std::ssize(fibers) < threads) fibers.push_back(std::make_unique<Fiber>());
    for (int index = 0; index < threads; ++index) {
      Fiber& fiber = *fibers[index];
      fiber.body = &body;
      fiber.index = index;
      fiber.exchanges = &exchanges_[std::size_t{2} * (index / lanes_in_warp)];
      fiber.collectives = 0;
      fiber.copies.clear();
    }
  }

  void run(Index groups, std::span<std::byte> shared) {
    for (const Index group : shuffled_range(groups, random_)) {
      std::memset(shared.data(), 0xff, shared.size());  // NaN as a number, and −1 as an index
      for (const auto& fiber : std::span(fibers).first(warp_order_.size() * lanes_in_warp)) fiber->group = group;
      while (run_warps() != Pause::end) {
        if (at_emulated_barrier) at_emulated_barrier(shared);
      }
    }
  }

 private:
  Pause run_warps() {
    std::ranges::shuffle(warp_order_, random_);
    const Pause reason = run_warp(warp_order_.front());
    for (const int warp : std::span(warp_order_).subspan(1)) {
      if (run_warp(warp) != reason) fail("a warp ended while another waits at a group barrier");
    }
    return reason;
  }

  Pause run_warp(int warp) {
    const std::span lanes(fibers.begin() + std::ptrdiff_t{warp} * lanes_in_warp, lanes_in_warp);

    while (true) {
      const auto twist = static_cast<int>(random_() % lanes_in_warp);
      const Pause reason = lanes[lane_order_.front() ^ twist]->resume();
      for (const int lane : std::span(lane_order_).subspan(1)) {
        if (lanes[lane ^ twist]->resume() != reason) fail("the lanes of a warp are at different collectives");
      }
      if (reason == Pause::group_barrier || reason == Pause::end) return reason;
    }
  }

  [[noreturn]] static void fail(const std::string& what) {
    fibers.clear();
    throw DeviceError("emulator: " + what);
  }

  static inline thread_local std::vector<std::unique_ptr<Fiber>> fibers;

  std::minstd_rand random_;
  std::vector<int> lane_order_;
  std::vector<int> warp_order_;
  std::vector<Exchange> exchanges_;
};

}  // namespace

void run_groups(std::uint64_t seed, Index groups, int threads, std::span<std::byte> shared, const Body& body) {
  if (groups <= 0) throw DeviceError("emulator: a launch has no groups");
  Launch(seed, threads, body).run(groups, shared);
}

}  // namespace verla::testing
