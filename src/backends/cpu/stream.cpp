#include "backends/cpu/stream.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <exception>
#include <mutex>
#include <new>
#include <tuple>
#include <utility>

#include "runtime/host/forks.hpp"
#include "runtime/jobs.hpp"

namespace verla::detail::cpu {
namespace {

class Completion final : public Signal {
 public:
  explicit Completion(std::shared_ptr<StopFlag> stop) : stop_(std::move(stop)) {}

  void complete(std::exception_ptr failure) {
    {
      const std::lock_guard lock(mutex_);
      failure_ = std::move(failure);
      done_ = true;
    }
    completed_.notify_all();
  }

  /// Even if it is interrupted, the work has ended when this does.
  void await() {
    if (spin_until([this] { return done(); })) return;
    try {
      while (!sleep_a_while()) poll_for_interruption();
    } catch (...) {
      *stop_ = true;
      while (!sleep_a_while()) {
      }
      *stop_ = false;
      throw;
    }
  }

  void wait() override {
    await();
    if (failure_) std::rethrow_exception(failure_);
  }

  bool done() override { return done_; }

 private:
  bool sleep_a_while() {
    constexpr std::chrono::milliseconds poll_interval{50};
    std::unique_lock lock(mutex_);
    return completed_.wait_for(lock, poll_interval, [this] { return done(); });
  }

  std::shared_ptr<StopFlag> stop_;
  std::mutex mutex_;
  std::condition_variable completed_;
  std::exception_ptr failure_;
  std::atomic<bool> done_ = false;
};

/// Work whose prerequisite threw does not run, since its input was never made, and fails in the same way.
std::exception_ptr attempt(const Signals& after, const std::function<void()>& work) {
  try {
    for (const auto& signal : after) {
      if (signal) signal->wait();
    }
    work();
  } catch (const std::bad_alloc&) {
    return std::make_exception_ptr(OutOfMemory("out of memory on cpu: a job could not get its small work arrays"));
  } catch (...) {
    return std::current_exception();
  }
  return nullptr;
}

}  // namespace

CpuStream::CpuStream(InstructionSet instructions, const Tuning& table, const QueueOptions& options)
    : Stream(Device::cpu(), table), options_(options), processor_{Threads(1), instructions} {
  start_worker();
}

/// In a forked child, GNU OpenMP would wait for the team that the caller's thread had in the parent. A new thread has
/// none, so there even a blocking queue takes one.
void CpuStream::start_worker() {
  if (!options_.blocking || (fork_count() > 0 && options_.threads != 1)) worker_ = std::make_unique<Worker>();
}

bool CpuStream::resume_after_fork() {
  if (!pool_->is_at_rest() || !is_unlocked(running_)) return false;
  std::ignore = worker_.release();  // its thread is not there to be joined
  start_worker();
  return true;
}

const Processor& processor_of(const Stream& stream) { return static_cast<const CpuStream&>(stream).processor(); }

std::shared_ptr<Signal> CpuStream::submit(const Signals& after, std::function<void()> work) {
  auto completion = std::make_shared<Completion>(stop_);
  const Threads threads(options_.threads > 0 ? options_.threads : default_thread_count());
  std::function<void()> task = [this, after, work = std::move(work), completion, threads, pool = pool_.get()] {
    processor_.threads = threads;
    if (threads.count() > 1) keep_threads_within(threads.count());
    const StopScope scope(stop_.get());
    std::exception_ptr failure = attempt(after, work);
    pool->end_work();
    completion->complete(std::move(failure));
  };
  pool_->begin_work();
  if (worker_) {
    worker_->post(std::move(task));
    if (options_.blocking) completion->await();
  } else {
    const std::lock_guard lock(running_);
    task();
  }
  return completion;
}

std::shared_ptr<Tally> CpuStream::host_tally() {
  return {new (pool_->allocate(sizeof(Tally), Lifetime::array)) Tally{},
          [pool = pool_, forks = fork_count()](Tally* tally) {
            if (forks == fork_count()) pool->release(tally);
          }};
}

void CpuStream::copy_bytes(const void* from, void* to, Index bytes) {
  if (bytes > 0) std::memmove(to, from, bytes);
}

void CpuStream::zero_bytes(void* memory, Index bytes) {
  if (bytes > 0) std::memset(memory, 0, bytes);
}

void CpuStream::for_each_piece(Index pieces, Index workers, const std::function<void(Index, Index)>& work) {
  deal_pieces(pieces, static_cast<int>(lesser<Index>(workers, processor_.threads.count())), work);
}

}  // namespace verla::detail::cpu
