#include "cpu/stream.hpp"

#include <atomic>
#include <condition_variable>
#include <cstring>
#include <exception>
#include <mutex>
#include <new>
#include <utility>

namespace verla::detail::cpu {
namespace {

class Completion final : public Signal {
 public:
  void complete(std::exception_ptr failure) {
    {
      const std::lock_guard lock(mutex_);
      failure_ = std::move(failure);
      done_ = true;
    }
    completed_.notify_all();
  }

  void wait() override {
    const auto ready = [this] { return done(); };
    if (!spin_until(ready)) {
      std::unique_lock lock(mutex_);
      completed_.wait(lock, ready);
    }
    if (failure_) std::rethrow_exception(failure_);
  }

  bool done() override { return done_; }

 private:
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

CpuStream::CpuStream(const Processor& processor, const Tuning& table, bool blocking)
    : Stream(Device::cpu(), table), processor_(processor) {
  if (!blocking) worker_.emplace();
}

const Processor& processor_of(const Stream& stream) { return static_cast<const CpuStream&>(stream).processor(); }

std::shared_ptr<Signal> CpuStream::submit(const Signals& after, std::function<void()> work) {
  auto completion = std::make_shared<Completion>();
  std::function<void()> task = [after, work = std::move(work), completion, pool = pool_.get()] {
    std::exception_ptr failure = attempt(after, work);
    pool->end_work();
    completion->complete(std::move(failure));
  };
  pool_->begin_work();
  if (worker_) {
    worker_->post(std::move(task));
  } else {
    const std::lock_guard lock(running_);
    const IeeeMode mode;
    task();
  }
  return completion;
}

std::shared_ptr<Tally> CpuStream::host_tally() {
  return {new (pool_->allocate(sizeof(Tally), Lifetime::array)) Tally{},
          [pool = pool_](Tally* tally) { pool->release(tally); }};
}

void CpuStream::copy_bytes(const void* from, void* to, Index bytes) {
  if (bytes > 0) std::memmove(to, from, bytes);
}

void CpuStream::zero_bytes(void* memory, Index bytes) {
  if (bytes > 0) std::memset(memory, 0, bytes);
}

void CpuStream::for_each_piece(Index pieces, Index workers, const std::function<void(Index, Index)>& work) {
  deal_pieces(pieces, static_cast<int>(lesser(workers, pieces)), work);
}

}  // namespace verla::detail::cpu
