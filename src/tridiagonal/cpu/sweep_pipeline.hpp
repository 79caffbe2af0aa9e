// The order in which threads chase bulges. A thread takes several sweeps down the band together, each a step behind the
// one before, so that they find it in the cache. The next thread follows the last of them.
#pragma once

#include <array>
#include <atomic>

#include "backends/cpu/processor.hpp"
#include "tridiagonal/chase_parts.hpp"

namespace verla::detail::cpu {

/// The first `sweeps` of one matrix of order n, in pieces of `Together`. Each has a State from one step to the next.
template <class T, class State, Index Together>
struct SweepPipeline {
  Index n;
  Index sweeps;
  VectorView<std::uint32_t> progress;  ///< A word for each piece, which starts as zero.
  Leads leads = {};

  /// Calls take_step(state, sweep, step) for every step of the leads. All of them take one thread about `cycles`.
  /// Pieces are taken singly and in order, so the one that a thread waits for has been started.
  template <class TakeStep>
  void run(const Processor& cpu, double cycles, const TakeStep& take_step) const {
    const Index threads = lesser<Index>(cpu.threads.worthwhile(cycles), 1 + ChaseReflectors<T>::steps(n, 0) / Together);
    std::atomic<Index> next = 0;
    run_in_parallel(static_cast<int>(threads), [&](int /*thread*/, int /*threads*/) {
      for (Index piece = next++; piece * Together < sweeps; piece = next++) run_piece(piece, take_step);
    });
  }

 private:
  template <class TakeStep>
  void run_piece(Index piece, const TakeStep& take_step) const {
    checkpoint();
    const Index first = piece * Together;
    const Index count = lesser(Together, sweeps - first);
    const auto steps = [&](Index k) { return greater(Index{1}, ChaseReflectors<T>::steps(n, first + k)); };
    const auto progress_of = [&](Index which) { return std::atomic_ref(progress[which]); };
    std::array<State, Together> states;
    const Index end = lesser(leads.end - first, steps(count - 1) + count - 1);
    for (Index lead = greater(Index{0}, leads.first - first); lead < end; ++lead) {
      if (piece > 0) wait_until([&] { return progress_of(piece - 1).load(std::memory_order_acquire) >= lead + 2; });
      for (Index k = 0; k < count && k <= lead; ++k) {
        if (lead - k < steps(k)) take_step(states[k], first + k, lead - k);
      }
      const Index done = greater(Index{0}, lead + 1 - (count - 1));
      progress_of(piece).store(static_cast<std::uint32_t>(done), std::memory_order_release);
    }
    progress_of(piece).store(~std::uint32_t{0}, std::memory_order_release);
  }
};

}  // namespace verla::detail::cpu
