// A device as the benchmark sees it: a queue, a clock, and the vendor's libraries.
#pragma once

#include <functional>
#include <string>
#include <utility>

#include "verla/verla.hpp"

namespace verla::bench {

class Rig {
 public:
  explicit Rig(Queue queue) : queue_(std::move(queue)) {}
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  virtual ~Rig() = default;

  [[nodiscard]] const Queue& queue() const { return queue_; }

  [[nodiscard]] virtual std::string describe_device() const { return describe(queue_.device()).description; }
  [[nodiscard]] virtual std::string describe_peers() const = 0;

  /// The seconds from the start of `work` until everything that it queued is done.
  virtual double time(const std::function<void()>& work) = 0;

  /// Waits until the last contender no longer disturbs the next.
  virtual void settle() {}

  /// How long a contender's turn lasts, unless one run takes longer.
  [[nodiscard]] virtual double turn_seconds() const = 0;

 private:
  Queue queue_;
};

}  // namespace verla::bench
