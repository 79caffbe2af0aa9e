// Threads that stand by to help one leader through many short loops.
//
// A barrier waits for every thread, so one that the system has put aside stalls all the others, thousands of times in
// a reduction. Here the leader waits only for pieces that have been started, and does the rest itself.
#pragma once

#include <array>
#include <atomic>

#include "backends/cpu/threads.hpp"

namespace verla::detail::cpu {

class Team {
 public:
  static constexpr Index max_pieces = 64;

  /// Calls lead(team) on this thread, with at most threads − 1 others standing by.
  static void assemble(int threads, Callback<Team&> lead);

  /// Calls work(piece) for every piece; it must not throw. A thread starts with the same share of the pieces each
  /// time, so that it finds their data in its cache, and then helps with the others.
  void share(Index pieces, Callback<Index> work);

 private:
  static constexpr int cache_line_bytes = 64;
  struct alignas(cache_line_bytes) Slot {
    std::atomic<bool> open = false;
  };

  void stand_by(int thread, int threads);
  void take_pieces(int thread, int threads);

  bool alone_ = true;
  const Callback<Index>* work_ = nullptr;  // valid for whoever has closed a slot, until the piece is counted as done
  std::atomic<Index> pieces_ = 0;
  std::atomic<Index> round_ = 0;
  std::atomic<bool> dismissed_ = false;
  alignas(cache_line_bytes) std::atomic<Index> done_ = 0;
  std::array<Slot, max_pieces> slots_;
};

}  // namespace verla::detail::cpu
