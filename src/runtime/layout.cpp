#include "runtime/layout.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

namespace verla::detail {
namespace {

/// Steps of `stride` bytes, taken 0 to `last` times.
struct Axis {
  Index stride;
  Index last;

  friend bool operator==(const Axis&, const Axis&) = default;
};

/// An axis of one element has stride 0, whatever the view says.
std::array<Axis, 3> axes_of(const RawView& view) {
  const MatrixView<std::byte>& a = view.layout;
  const auto axis = [&](Index size, Index stride) {
    return size > 1 ? Axis{stride * view.element_size, size - 1} : Axis{0, 0};
  };
  return {axis(a.rows, a.row_stride), axis(a.cols, a.col_stride), axis(a.count, a.batch_stride)};
}

std::array<Axis, 3> ascending_axes(const RawView& view) {
  auto axes = axes_of(view);
  for (Axis& axis : axes) axis.stride = std::abs(axis.stride);
  std::ranges::sort(axes, {}, &Axis::stride);
  return axes;
}

/// Whether steps along the axes, longest stride first, can add up to `target`. `reach` is the most that they can.
/// Says yes when the budget runs out, which only unrelated strides over the same memory cause.
bool can_reach(std::span<const Axis> axes, Index reach, Index target, Index& budget) {
  if (target < 0 || target > reach) return false;
  if (axes.empty() || --budget < 0) return true;
  const Axis axis = axes.front();
  const Index rest = reach - axis.stride * axis.last;
  for (Index steps = std::min(axis.last, target / axis.stride); steps >= 0 && target - steps * axis.stride <= rest;
       --steps) {
    if (can_reach(axes.subspan(1), rest, target - steps * axis.stride, budget)) return true;
  }
  return false;
}

Index address_of(const RawView& view) { return static_cast<Index>(reinterpret_cast<std::uintptr_t>(view.layout.data)); }

}  // namespace

bool is_addressable(const RawView& view) {
  const MatrixView<std::byte>& a = view.layout;
  if (std::min({a.rows, a.cols, a.count}) < 0) return false;
  if (a.empty()) return true;
  const auto reach = [](Index size, Index stride) {
    return static_cast<double>(size - 1) * std::abs(static_cast<double>(stride));
  };
  const double elements = static_cast<double>(a.rows) * static_cast<double>(a.cols) * static_cast<double>(a.count);
  const double span = reach(a.rows, a.row_stride) + reach(a.cols, a.col_stride) + reach(a.count, a.batch_stride);
  return std::max(elements, span) * static_cast<double>(view.element_size) < 0x1p60;
}

ByteRange byte_range(const RawView& view) {
  ByteRange range{0, view.element_size};
  for (const Axis& axis : axes_of(view)) (axis.stride < 0 ? range.begin : range.end) += axis.stride * axis.last;
  return range;
}

bool is_dense(const RawView& view) {
  const auto [begin, end] = byte_range(view);
  const MatrixView<std::byte>& a = view.layout;
  return has_distinct_elements(view) && end - begin == a.rows * a.cols * a.count * view.element_size;
}

bool has_distinct_elements(const RawView& view) {
  Index covered = view.element_size;
  for (const Axis& axis : ascending_axes(view)) {
    if (axis.last > 0 && axis.stride < covered) return false;
    covered += axis.stride * axis.last;
  }
  return true;
}

bool is_same_view(const RawView& a, const RawView& b) {
  return a.layout.data == b.layout.data && a.element_size == b.element_size && axes_of(a) == axes_of(b);
}

bool overlap(const RawView& a, const RawView& b) {
  if (a.layout.empty() || b.layout.empty()) return false;
  // Walk up from a's lowest byte and down from b's highest: they overlap if the two walks can meet.
  const ByteRange first = byte_range(a);
  const ByteRange second = byte_range(b);
  const Index distance = (address_of(b) + second.end - 1) - (address_of(a) + first.begin);
  const Index reach = (first.end - first.begin - 1) + (second.end - second.begin - 1);
  if (distance < 0 || distance > reach) return false;

  std::vector<Axis> axes{{1, a.element_size + b.element_size - 2}};
  for (const RawView* view : {&a, &b}) {
    for (const Axis& axis : ascending_axes(*view)) {
      if (axis.stride == 0) continue;
      const auto same = std::ranges::find(axes, axis.stride, &Axis::stride);
      if (same == axes.end()) {
        axes.push_back(axis);
      } else {
        same->last += axis.last;
      }
    }
  }
  std::ranges::sort(axes, std::greater{}, &Axis::stride);
  Index budget = Index{1} << 22;
  return can_reach(axes, reach, distance, budget);
}

}  // namespace verla::detail
