// Threads that stand by to help one leader through many short loops.
//
// An OpenMP region for each loop would cost too much. Its barriers wait for every thread, even one that the system has
// put aside, and beside a second pool of threads GNU OpenMP sleeps at each. Here the leader waits only for shares that
// have been started.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <vector>

#include "backends/cpu/simd/operands.hpp"
#include "backends/cpu/threads.hpp"

namespace verla::detail::cpu {

class Team {
 public:
  /// Calls lead() on this thread. Its parallel loops go to a team of at most `threads`, or to the one that it has.
  static void assemble(int threads, Callback<> lead);

  /// The team that this thread leads, unless it is in one of its loops; or null.
  static Team* at_hand();

  [[nodiscard]] int size() const { return size_; }

  /// As run_in_parallel, for at most size() shares that do not throw. A share goes to the same thread each time, which
  /// so finds its data in the cache. The leader takes those that have not been started when it is done with its own.
  void run(int shares, Callback<int, int> work);

 private:
  enum class State : std::uint8_t { idle, offered, taken };

  /// All that a helper polls and reads. Whoever takes an offer may read the rest.
  struct alignas(2 * cache_line_bytes) Seat {
    std::atomic<State> state = State::idle;
    int shares = 0;
    const Callback<int, int>* work = nullptr;

    bool take();
  };

  explicit Team(int threads) : seats_(threads > 1 ? threads : 0) {}

  void stand_by(int thread);
  void wake_sleepers();

  std::vector<Seat> seats_;
  int size_ = 1;
  alignas(cache_line_bytes) std::atomic<bool> dismissed_ = false;
  alignas(cache_line_bytes) std::atomic<Index> loops_ = 0;
  std::atomic<bool> has_sleepers_ = false;
  std::mutex mutex_;
  std::condition_variable news_;
};

}  // namespace verla::detail::cpu
