// What stands behind a Queue and an Event: the path by which every call reaches its back end.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/jobs.hpp"
#include "runtime/scratch.hpp"
#include "runtime/stream.hpp"
#include "verla/queue.hpp"

namespace verla::detail {

class Call {
 public:
  Call();
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  const char* routine = "";
  std::shared_ptr<Signal> signal;
  std::shared_ptr<Tally> tally;  ///< Null if the caller reads the reports, or there are none.
  Index count = 0;
  std::atomic<bool> told = false;  ///< Whether the caller has waited for it.
  bool on_host = false;
  bool captured = false;

  /// Whether it was made before a fork, and this process cannot see it end.
  [[nodiscard]] bool is_lost() const;

  /// Waits, and throws the call's failure if it has one.
  void finish() const;

 private:
  unsigned forks_;
};

/// A queue-level call that gives a report for each of `count` matrices.
struct CheckedCall {
  const char* routine;
  const std::vector<Event>& after;
  std::span<std::byte> scratch;
  std::span<Report> reports;
  Index count;
  Index work_bytes;     ///< The scratch that the algorithm measured.
  bool throws = false;  ///< Whether the event throws a failure even if there are reports.

  /// That, and room for reports that the caller did not ask for.
  static Index scratch_size(Index work_bytes, Index count);
};

class VERLA_API QueueState {
 public:
  explicit QueueState(std::shared_ptr<Stream> stream);
  QueueState(const QueueState&) = delete;
  QueueState& operator=(const QueueState&) = delete;
  /// Waits for the calls whose tallies are still to be written.
  ~QueueState();

  [[nodiscard]] Stream& stream() const { return *stream_; }

  /// Whether jobs of this queue can use the address.
  [[nodiscard]] bool reaches(const void* address) const;

  /// For an array.
  void* allocate(Index bytes);
  void release(void* memory) noexcept;

  /// Following a captured event makes a queue join that capture, which it must do before it takes memory for the call.
  void join_captures(const std::vector<Event>& after);

  /// Submits work(scratch), with that many bytes from the pool.
  Event submit(const std::vector<Event>& after, Index scratch_bytes, std::function<void(std::byte*)> work);

  /// Submits work(reports, scratch), with every report set to `not_run`.
  Event submit(const CheckedCall& request, std::function<void(Report*, std::byte*)> work);

  void wait();

  static Event event_of(std::shared_ptr<Signal> signal);
  /// Null for an event that was always complete.
  static Signal* signal_of(const Event& event) { return event.call_ != nullptr ? event.call_->signal.get() : nullptr; }

  /// Runs `test` unless one with this number, below 32, has passed on this queue or is what this thread is running.
  void pass_once(int number, const std::function<void()>& test);

 private:
  Event enqueue(std::shared_ptr<Call> call, const std::vector<Event>& after, Index scratch_bytes,
                std::function<void(std::byte*)> work);
  void retire_finished();

  /// Takes the queue over if it was made before a fork, or throws DeviceError.
  void claim() const;

  std::shared_ptr<Stream> stream_;
  mutable std::atomic<unsigned> forks_;
  mutable std::mutex mutex_;
  std::deque<std::shared_ptr<Call>> pending_;
  std::deque<std::shared_ptr<Call>> failed_;  // finished, and perhaps not yet told to the caller
  mutable std::recursive_mutex testing_;
  std::uint32_t passed_ = 0;
};

}  // namespace verla::detail
