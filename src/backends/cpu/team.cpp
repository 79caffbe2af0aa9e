#include "backends/cpu/team.hpp"

#include <utility>

namespace verla::detail::cpu {
namespace {

/// A helper sleeps once it has seen no loop for so many spins, which take a few milliseconds.
constexpr int patient_spins = 64;

thread_local Team* led_team = nullptr;

}  // namespace

Team* Team::at_hand() { return led_team; }

void Team::assemble(int threads, Callback<> lead) {
  if (led_team != nullptr) return lead();
  Team team(threads);
  const auto dismiss = [&] {
    led_team = nullptr;
    team.dismissed_ = true;
    team.wake_sleepers();
  };
  run_in_parallel(threads, [&](int thread, int granted) {
    if (thread > 0) return team.stand_by(thread);
    team.size_ = granted;
    led_team = &team;
    try {
      lead();
    } catch (...) {
      dismiss();
      throw;
    }
    dismiss();
  });
}

bool Team::Seat::take() {
  State seen = state.load(std::memory_order_relaxed);
  return seen == State::offered && state.compare_exchange_strong(seen, State::taken, std::memory_order_acquire);
}

void Team::run(int shares, Callback<int, int> work) {
  led_team = nullptr;
  ++loops_;
  for (int share = 1; share < shares; ++share) {
    seats_[share].shares = shares;
    seats_[share].work = &work;
    seats_[share].state.store(State::offered, std::memory_order_release);
  }
  wake_sleepers();
  work(0, shares);
  for (int share = 1; share < shares; ++share) {
    if (!seats_[share].take()) continue;
    work(share, shares);
    seats_[share].state.store(State::idle, std::memory_order_relaxed);
  }
  // No checkpoint: the shares refer to this thread's stack.
  for (int share = 1; share < shares; ++share) {
    while (!spin_until([&] { return seats_[share].state.load(std::memory_order_acquire) == State::idle; })) {
    }
  }
  led_team = this;
}

void Team::stand_by(int thread) {
  Seat& seat = seats_[thread];
  Index seen = 0;
  for (int spins = 0; !dismissed_;) {
    if (spin_until([&] { return seat.state.load(std::memory_order_relaxed) == State::offered || dismissed_; })) {
      if (!seat.take()) continue;
      (*seat.work)(thread, seat.shares);
      seat.state.store(State::idle, std::memory_order_release);
    } else if (const Index loops = loops_; loops != std::exchange(seen, loops)) {
      spins = 0;
    } else if (++spins == patient_spins) {
      std::unique_lock lock(mutex_);
      has_sleepers_ = true;
      if (loops_ == seen && !dismissed_) news_.wait(lock);
      spins = 0;
    }
  }
}

/// A helper says that it will sleep before it looks for news, and the leader writes its news before it looks for
/// sleepers.
void Team::wake_sleepers() {
  if (!has_sleepers_) return;
  const std::lock_guard lock(mutex_);
  has_sleepers_ = false;
  news_.notify_all();
}

}  // namespace verla::detail::cpu
