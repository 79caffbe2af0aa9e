// A thread that runs tasks in the order in which they were posted.
#pragma once

#include <functional>
#include <memory>
#include <thread>

namespace verla::detail::cpu {

class Worker {
 public:
  Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  /// Finishes every task first. A task itself may destroy the worker, by dropping the last reference to its owner.
  ~Worker();

  /// Any thread may call this. The task runs in IEEE mode, and must not throw.
  void post(std::function<void()> task);

 private:
  class Inbox;

  std::shared_ptr<Inbox> inbox_;
  std::thread thread_;
};

}  // namespace verla::detail::cpu
