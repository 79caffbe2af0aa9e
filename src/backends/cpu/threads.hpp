// Loops on OpenMP threads. Callers cut their sums into pieces by size alone, and a piece's result never depends
// on the thread that takes it, so the number of threads changes no bit.
#pragma once

#include <thread>

#include "numerics/scalar.hpp"
#include "runtime/host/interruption.hpp"

namespace verla::detail::cpu {

/// Refers to a callable that outlives it. Unlike std::function it never allocates.
template <class... Arguments>
class Callback {
 public:
  template <class F>
  Callback(const F& function)  // NOLINT(google-explicit-constructor): stands for any lambda
      : function_(&function),
        call_([](const void* f, Arguments... arguments) { (*static_cast<const F*>(f))(arguments...); }) {}

  void operator()(Arguments... arguments) const { call_(function_, arguments...); }

 private:
  const void* function_;
  void (*call_)(const void*, Arguments...);
};

/// Leaves the core to its other hardware thread for some tens of nanoseconds.
inline void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

/// Polls `ready` for some tens of microseconds, which is what sleeping and waking would cost, and returns whether it
/// came true. It yields as it goes, because the thread that it waits for may need this core.
template <class Ready>
bool spin_until(Ready ready) {
  constexpr int yields = 24;
  constexpr int polls_per_yield = 64;
  for (int round = 0; round < yields; ++round) {
    for (int poll = 0; poll < polls_per_yield; ++poll) {
      if (ready()) return true;
      relax();
    }
    std::this_thread::yield();
  }
  return false;
}

/// It is a checkpoint, since the thread that it waits for may have stopped at one.
template <class Ready>
void wait_until(Ready ready) {
  while (!spin_until(ready)) checkpoint();
}

/// The number of threads that a job may use. Inside a parallel loop, further loops are serial.
class Threads {
 public:
  explicit Threads(int count) : count_(count) {}

  [[nodiscard]] int count() const { return count_; }

  /// How many are worth starting for work that takes one thread about `cycles`.
  [[nodiscard]] int worthwhile(double cycles) const;

  /// Calls work(piece) for every piece, in any order. Each takes about `cycles`.
  void for_each(Index pieces, double cycles, Callback<Index> work) const;

  /// Calls work(member, first, length) for runs of at most `run` items that cover the `size` items of each member.
  /// An item takes about `cycles`.
  void for_each_run(Index members, Index size, Index run, double cycles, Callback<Index, Index, Index> work) const;

  /// As for_each, for problems with parallel loops of their own: too few to occupy all threads go one at a time.
  void for_each_problem(Index problems, double cycles, Callback<Index> work) const;

 private:
  int count_;
};

/// Calls work(share, shares) for each of at most `wanted` shares, in IEEE mode, and throws what one of them threw. They
/// usually run at once, but one may wait only for work that another has started. Share 0 starts first on this thread.
void run_in_parallel(int wanted, Callback<int, int> work);

/// Calls work(piece, thread) for every piece, on at most `wanted` threads, which take pieces as they become free.
/// Each starts with the same pieces every time. There is a checkpoint before each piece.
void deal_pieces(Index pieces, int wanted, Callback<Index, Index> work);

/// Calls work(round, piece) for every piece in every round. The rounds of one piece follow one another, on any threads,
/// so with more pieces than threads a slow thread holds up nobody.
void deal_rounds(Index rounds, Index pieces, int wanted, Callback<Index, Index> work);

/// This thread's later regions have idle threads, which an earlier one has started, only up to this number in all.
void keep_threads_within(int limit);

/// OpenMP's present limit for this thread.
int default_thread_count();

/// The most that its limit is likely to become.
int most_thread_count();

/// The product of sizes, as an estimate of work.
template <class... Sizes>
double cost(Sizes... sizes) {
  return (static_cast<double>(sizes) * ...);
}

}  // namespace verla::detail::cpu
