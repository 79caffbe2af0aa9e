// Which bytes a strided view covers.
#pragma once

#include "verla/queue.hpp"

namespace verla::detail {

/// The bytes from a view's lowest element to the end of its highest, as offsets from its data pointer.
struct ByteRange {
  Index begin;
  Index end;
};

/// Whether sizes are not negative, and the view spans few enough bytes for the functions below not to overflow.
bool is_addressable(const RawView& view);

ByteRange byte_range(const RawView& view);

/// Whether the elements fill their range, in any order of the axes.
bool is_dense(const RawView& view);

/// Whether each axis steps over all of the shorter-stepped ones, so that no two indices name one element.
bool has_distinct_elements(const RawView& view);

/// Whether every index names the same element in both.
bool is_same_view(const RawView& a, const RawView& b);

/// Whether they share a byte. Views that interleave without touching do not.
bool overlap(const RawView& a, const RawView& b);

}  // namespace verla::detail
