#include "backends/cpu/team.hpp"

namespace verla::detail::cpu {

void Team::assemble(int threads, Callback<Team&> lead) {
  Team team;
  run_in_parallel(threads, [&](int thread, int granted) {
    if (thread > 0) {
      team.stand_by(thread, granted);
      return;
    }
    team.alone_ = granted == 1;
    try {
      lead(team);
    } catch (...) {
      team.dismissed_ = true;
      throw;
    }
    team.dismissed_ = true;
  });
}

void Team::share(Index pieces, Callback<Index> work) {
  if (alone_ || pieces <= 1) {
    for (Index piece = 0; piece < pieces; ++piece) work(piece);
    return;
  }
  work_ = &work;
  done_.store(0, std::memory_order_relaxed);
  pieces_.store(pieces, std::memory_order_relaxed);
  for (Index piece = 0; piece < pieces; ++piece) slots_[piece].open.store(true, std::memory_order_release);
  round_.fetch_add(1, std::memory_order_release);
  take_pieces(0, 1);
  // No checkpoint: the pieces refer to this thread's stack.
  while (!spin_until([&] { return done_.load(std::memory_order_acquire) == pieces; })) {
  }
  work_ = nullptr;
}

void Team::stand_by(int thread, int threads) {
  Index seen = 0;
  while (true) {
    wait_until([&] { return dismissed_ || round_.load(std::memory_order_acquire) != seen; });
    if (dismissed_) return;
    seen = round_.load(std::memory_order_acquire);
    take_pieces(thread, threads);
  }
}

void Team::take_pieces(int thread, int threads) {
  const Index pieces = pieces_.load(std::memory_order_relaxed);
  const Index own = thread * pieces / threads;
  Index taken = 0;
  for (Index step = 0; step < pieces; ++step) {
    const Index piece = (own + step) % pieces;
    std::atomic<bool>& open = slots_[piece].open;
    if (open.load(std::memory_order_relaxed) && open.exchange(false, std::memory_order_acquire)) {
      (*work_)(piece);
      ++taken;
    }
  }
  if (taken > 0) done_.fetch_add(taken, std::memory_order_release);
}

}  // namespace verla::detail::cpu
