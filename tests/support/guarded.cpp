#include "support/guarded.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

namespace verla::testing {
namespace {

constexpr Index guard_bytes = 1024;

bool only_canaries(std::span<const std::byte> bytes) {
  return std::ranges::all_of(bytes, [](std::byte b) { return b == GuardedBytes::canary; });
}

GuardedArray::Strides strides_of(Layout layout, Index rows, Index cols, Index count) {
  switch (layout) {
    case Layout::row_major:
      return {cols, 1, rows * cols};
    case Layout::padded_columns:
      return {1, rows + 3, (rows + 3) * cols + 5};
    case Layout::padded_rows:
      return {cols + 3, 1, (cols + 3) * rows + 5};
    case Layout::scattered:
      return {2, 2 * rows + 1, (2 * rows + 1) * cols + 7};
    case Layout::reversed:
      return {-1, -(rows + 1), -(rows + 1) * cols};
    case Layout::interleaved:
      return {count, count * rows, 1};
    default:
      return {1, rows, rows * cols};
  }
}

/// Visits the entries in the order in which Dense stores them.
template <class T, class Visitor>
void for_each_entry(MatrixView<T> view, Visitor visit) {
  Index position = 0;
  for (Index b = 0; b < view.count; ++b) {
    for (Index j = 0; j < view.cols; ++j) {
      for (Index i = 0; i < view.rows; ++i) visit(view.member(b)(i, j), position++);
    }
  }
}

}  // namespace

GuardedBytes::GuardedBytes(const Queue& queue, const std::vector<std::byte>& contents, Index misalignment)
    : front_(guard_bytes + misalignment), size_(std::ssize(contents)), buffer_(queue, front_ + size_ + guard_bytes) {
  std::vector<std::byte> image(buffer_.size, canary);
  std::ranges::copy(contents, image.begin() + front_);
  queue.copy<std::byte>(contiguous(image.data(), buffer_.size), buffer_).wait();
}

std::vector<std::byte> GuardedBytes::read() const {
  const std::vector<std::byte> image = buffer_.to_host();
  EXPECT_TRUE(only_canaries(std::span(image).first(front_))) << "memory before a buffer was overwritten";
  EXPECT_TRUE(only_canaries(std::span(image).last(guard_bytes))) << "memory after a buffer was overwritten";
  return {image.begin() + front_, image.end() - guard_bytes};
}

Dense rounded(Dense a, Type type) {
  with_type(type, [&]<class T>() {
    for (Number& x : a.entries) x = static_cast<Computed<T>>(stored_as<T>(x));
  });
  return a;
}

GuardedArray::Geometry::Geometry(const Dense& shape, Strides strides)
    : layout{nullptr, shape.rows, shape.cols, strides[0], strides[1], shape.count, strides[2]} {
  if (shape.entries.empty()) return;
  extent = 1;
  for (const Index reach :
       {(shape.rows - 1) * strides[0], (shape.cols - 1) * strides[1], (shape.count - 1) * strides[2]}) {
    origin += std::max<Index>(0, -reach);
    extent += std::abs(reach);
  }
}

GuardedArray::GuardedArray(const Queue& queue, Type type, const Dense& contents, Strides strides, Index offset)
    : type_(type), geometry_(contents, strides), bytes_(queue, image_of(contents), offset * size_of(type)) {}

GuardedArray::GuardedArray(const Queue& queue, Type type, const Dense& contents, Layout layout)
    : GuardedArray(queue, type, contents, strides_of(layout, contents.rows, contents.cols, contents.count)) {}

AnyView GuardedArray::view_in(std::byte* memory) const {
  AnyView placed{geometry_.layout, type_};
  placed.layout.data = memory + geometry_.origin * size_of(type_);
  return placed;
}

std::vector<std::byte> GuardedArray::image_of(const Dense& contents) const {
  std::vector<std::byte> image(geometry_.extent * size_of(type_), GuardedBytes::canary);
  with_type(type_, [&]<class T>() {
    for_each_entry(view_in(image.data()).as<T>(),
                   [&](T& entry, Index at) { entry = stored_as<T>(contents.entries[at]); });
  });
  return image;
}

Dense GuardedArray::read() const {
  std::vector<std::byte> image = bytes_.read();
  Dense contents(geometry_.layout.rows, geometry_.layout.cols, geometry_.layout.count);
  with_type(type_, [&]<class T>() {
    for_each_entry(view_in(image.data()).as<T>(), [&](T& entry, Index at) {
      contents.entries[at] = static_cast<Computed<T>>(entry);
      std::fill_n(reinterpret_cast<std::byte*>(&entry), sizeof(T), GuardedBytes::canary);
    });
  });
  EXPECT_TRUE(only_canaries(image)) << "padding between entries was overwritten";
  return contents;
}

}  // namespace verla::testing
