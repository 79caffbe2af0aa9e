// Queue::copy: strided copies on a device, and between it and host memory that its jobs cannot reach.
#include <cstring>

#include "runtime/arguments.hpp"
#include "runtime/layout.hpp"
#include "runtime/modules.hpp"

namespace verla {
namespace {

using detail::RawView;
using detail::Stream;

void copy_on_host(const RawView& from, const RawView& to) {
  const auto element = [](const RawView& view, Index b, Index i, Index j) {
    const MatrixView<std::byte>& a = view.layout;
    return a.data + (b * a.batch_stride + i * a.row_stride + j * a.col_stride) * view.element_size;
  };
  for (Index b = 0; b < to.layout.count; ++b) {
    for (Index j = 0; j < to.layout.cols; ++j) {
      for (Index i = 0; i < to.layout.rows; ++i) {
        std::memcpy(element(to, b, i, j), element(from, b, i, j), static_cast<std::size_t>(to.element_size));
      }
    }
  }
}

Index packed_bytes(const RawView& view) {
  return view.layout.rows * view.layout.cols * view.layout.count * view.element_size;
}

std::byte* lowest_byte(const RawView& view) { return view.layout.data + detail::byte_range(view).begin; }

/// A dense stand-in for `view` in `memory`: with the same strides if it is dense itself, so that bytes copy as they
/// are.
RawView stand_in(const RawView& view, std::byte* memory) {
  RawView image = view;
  if (detail::is_dense(view)) {
    image.layout.data = memory - detail::byte_range(view).begin;
  } else {
    image.layout = column_major(memory, view.layout.rows, view.layout.cols, view.layout.count);
  }
  return image;
}

/// The host reads the source, so earlier work, which may write it, has to end first.
void upload(Stream& stream, const RawView& from, std::byte* memory) {
  stream.drain();
  if (detail::is_dense(from)) return stream.copy_bytes(lowest_byte(from), memory, packed_bytes(from));
  std::vector<std::byte> packed(static_cast<std::size_t>(packed_bytes(from)));
  copy_on_host(from, stand_in(from, packed.data()));
  stream.copy_bytes(packed.data(), memory, packed_bytes(from));
  stream.drain();
}

void download(Stream& stream, const std::byte* memory, const RawView& to) {
  if (detail::is_dense(to)) return stream.copy_bytes(memory, lowest_byte(to), packed_bytes(to));
  std::vector<std::byte> packed(static_cast<std::size_t>(packed_bytes(to)));
  stream.copy_bytes(memory, packed.data(), packed_bytes(to));
  stream.drain();
  copy_on_host(stand_in(to, packed.data()), to);
}

/// Whether the view has to go through the device's scratch.
bool needs_staging(const detail::QueueState& queue, const char* name, const RawView& view) {
  if (queue.reaches(view.layout.data)) return false;
  if (detail::is_hidden_from_host(view.layout.data)) {
    detail::reject("copy", name + (" in host memory or on " + queue.stream().device().name()),
                   "another device's memory");
  }
  if (queue.stream().is_recording()) {
    detail::reject("copy", std::string(name) + " in device or pinned memory during a graph capture", "pageable memory");
  }
  return true;
}

}  // namespace

Event Queue::copy_raw(RawView from, RawView to, const Ordering& ordering) const {
  detail::expect_valid("copy", "the source", from);
  detail::expect_shape("copy", "the destination", to, from.layout.rows, from.layout.cols, from.layout.count);
  if (to.layout.empty() || detail::is_same_view(from, to)) return state_->submit(ordering.after, 0, [](std::byte*) {});
  if (!detail::has_distinct_elements(to) || detail::overlap(from, to)) {
    detail::reject("copy", "the destination to be apart from itself and from the source", "an overlap");
  }

  state_->join_captures(ordering.after);
  const bool stage_from = needs_staging(*state_, "the source", from);
  const bool stage_to = needs_staging(*state_, "the destination", to);
  Stream& stream = state_->stream();
  const Index bytes = packed_bytes(to);
  if (detail::is_dense(from) && detail::is_dense(to) && detail::is_same_view(stand_in(from, lowest_byte(to)), to)) {
    return state_->submit(ordering.after, 0, [=, &stream](std::byte*) {
      if (stage_from) return upload(stream, from, lowest_byte(to));
      stream.copy_bytes(lowest_byte(from), lowest_byte(to), bytes);
    });
  }

  const Index from_bytes = stage_from ? bytes : 0;
  return state_->submit(ordering.after, from_bytes + (stage_to ? bytes : 0), [=, &stream](std::byte* scratch) {
    if (stage_from) upload(stream, from, scratch);
    stream.run(detail::CopyStrided{stage_from ? stand_in(from, scratch) : from,
                                   stage_to ? stand_in(to, scratch + from_bytes) : to});
    if (stage_to) download(stream, scratch + from_bytes, to);
  });
}

}  // namespace verla
