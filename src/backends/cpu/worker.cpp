#include "backends/cpu/worker.hpp"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <utility>

#include "backends/cpu/threads.hpp"
#include "runtime/host/ieee_mode.hpp"
#include "runtime/host/memory_limits.hpp"
#include "verla/error.hpp"

namespace verla::detail::cpu {

class Worker::Inbox {
 public:
  void add(std::function<void()> task) {
    {
      const std::lock_guard lock(mutex_);
      tasks_.push_back(std::move(task));
      has_news_ = true;
    }
    changed_.notify_one();
  }

  void close() {
    {
      const std::lock_guard lock(mutex_);
      closed_ = true;
      has_news_ = true;
    }
    changed_.notify_one();
  }

  /// Runs tasks until the inbox is closed and empty.
  void serve() {
    while (const std::function<void()> task = next()) task();
  }

 private:
  std::function<void()> next() {
    const auto ready = [this] { return has_news_.load(); };
    spin_until(ready);
    std::unique_lock lock(mutex_);
    changed_.wait(lock, ready);
    if (tasks_.empty()) return {};
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    has_news_ = closed_ || !tasks_.empty();
    return task;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> tasks_;
  bool closed_ = false;
  std::atomic<bool> has_news_ = false;  // closed or not empty; written under the mutex
};

Worker::Worker() : inbox_(std::make_shared<Inbox>()) {
  try {
    thread_ = std::thread([inbox = inbox_] {
      const IeeeMode mode;
      inbox->serve();
    });
  } catch (const std::system_error& error) {
    if (!has_room_for_threads(1)) refuse_memory(thread_stack_bytes());
    throw DeviceError(std::string("cpu cannot start a thread: ") + error.what());
  }
}

Worker::~Worker() {
  inbox_->close();
  if (std::this_thread::get_id() == thread_.get_id()) {
    inbox_->serve();
    thread_.detach();
  } else {
    thread_.join();
  }
}

void Worker::post(std::function<void()> task) { inbox_->add(std::move(task)); }

}  // namespace verla::detail::cpu
