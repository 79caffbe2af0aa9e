// Brings an operand to where a queue's jobs reach it.
#pragma once

#include <optional>

#include "runtime/arguments.hpp"
#include "verla/array.hpp"

namespace verla::detail {

/// The caller's own memory, or a packed array that stands in for it.
class Staged : public AnyView {
 public:
  enum class Contents : std::uint8_t { read, overwritten };

  /// The caller's memory is the `owner`'s, or the host's. With `always`, there is a stand-in even if it is within
  /// reach.
  Staged(const Queue& queue, const AnyView& callers, Contents contents = Contents::read, bool always = false,
         const Queue* owner = nullptr)
      : AnyView(callers), mover_(owner != nullptr ? *owner : queue), callers_(callers) {
    if (layout.empty() || (!always && is_usable(queue))) return;
    // An input that the whole batch shares stays one, so that a solver sees that it is.
    const bool shared = contents == Contents::read && layout.batch_stride == 0;
    AnyView distinct = callers;
    if (shared) distinct.layout.count = 1;
    const Index count = distinct.layout.count;
    memory_ = allocate(queue, {layout.rows, layout.cols, count, size_of(type)});
    layout = column_major(static_cast<std::byte*>(memory_->get()), layout.rows, layout.cols, count);
    if (contents == Contents::read) mover_.copy_raw(raw(distinct), raw(*this)).wait();
    if (shared) layout.batch_stride = 0;
    layout.count = callers.layout.count;
  }

  /// Gives the caller what the jobs wrote.
  void deliver() const {
    if (memory_) mover_.copy_raw(raw(*this), raw(callers_)).wait();
  }

 private:
  [[nodiscard]] bool is_usable(const Queue& queue) const {
    const bool aligned = reinterpret_cast<std::uintptr_t>(layout.data) % size_of(type) == 0;
    return queue.state().reaches(layout.data) && (aligned || !queue.state().stream().aligns_complex());
  }

  Queue mover_;
  AnyView callers_;
  std::optional<Memory> memory_;
};

}  // namespace verla::detail
