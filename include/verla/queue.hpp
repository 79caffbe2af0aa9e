// In-order queues of work on a device, and the events that order them.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "verla/device.hpp"
#include "verla/view.hpp"

namespace verla {

namespace detail {
class Stream;
class QueueState;
class Call;

/// A view whose element type is reduced to its size. Strides still count elements.
struct RawView {
  MatrixView<std::byte> layout;
  Index element_size;
};

template <class T>
RawView raw(MatrixView<T> a) {
  auto* bytes = reinterpret_cast<std::byte*>(const_cast<std::remove_const_t<T>*>(a.data));
  return {{bytes, a.rows, a.cols, a.row_stride, a.col_stride, a.count, a.batch_stride}, sizeof(T)};
}
}  // namespace detail

/// Completes when all the work of one call has. A default-constructed event is complete.
class VERLA_API Event {
 public:
  Event() = default;

  /// Blocks until the work is done. Throws NumericalError if a matrix failed and the call was given no `reports`.
  void wait() const;

  /// Whether wait() would return, or throw, at once.
  [[nodiscard]] bool done() const;

 private:
  friend class detail::QueueState;
  std::shared_ptr<detail::Call> call_;
};

struct QueueOptions {
  int threads = 0;  ///< For a CPU queue; 0 takes OpenMP's default. The results do not depend on it.

  /// For a CPU queue: each call does its work on the caller's thread before it returns, which saves tiny problems
  /// the change of thread.
  bool blocking = false;
};

struct Ordering {
  std::vector<Event> after{};  ///< Events, of any queue, that must complete before the work starts.
};

/// Runs calls on one device, in the order in which they were made. Copies share the queue, and threads may too.
class VERLA_API Queue {
 public:
  /// Throws DeviceError, with the reason, if the device is missing.
  explicit Queue(Device device, QueueOptions options = {});

  /// A queue over a stream of that device's runtime, for code that lacks the runtime's header. See cuda::wrap.
  static Queue wrap(Device device, void* native_stream);

  /// For back ends: a queue over a stream of their making.
  explicit Queue(std::shared_ptr<detail::Stream> stream);

  [[nodiscard]] Device device() const;

  /// Blocks until all calls so far are done, and throws the first failure that no Event::wait has thrown.
  void wait() const;

  /// Copies between views of one shape and any strides, each in host memory or on this queue's device.
  template <class T>
  Event copy(MatrixInput<T> from, MatrixView<T> to, const Ordering& ordering = {}) const {
    static_assert(std::is_trivially_copyable_v<T>);
    return copy_raw(detail::raw(from), detail::raw(to), ordering);
  }
  template <class T>
  Event copy(VectorInput<T> from, VectorView<T> to, const Ordering& ordering = {}) const {
    return copy<T>(as_columns(from), as_columns(to), ordering);
  }

  /// The same for elements of any size.
  Event copy_raw(detail::RawView from, detail::RawView to, const Ordering& ordering = {}) const;

  /// Calls `observer` with the name of each stage as it starts, possibly on another thread, and with "" when a call
  /// ends. While one is set, GPU calls wait between stages. An empty function removes it. Waits for earlier calls.
  void observe_stages(std::function<void(std::string_view)> observer) const;

  [[nodiscard]] detail::QueueState& state() const { return *state_; }

 private:
  std::shared_ptr<detail::QueueState> state_;
};

}  // namespace verla
