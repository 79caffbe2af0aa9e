// Memory on a queue's device with canaries before it, after it and in all its padding.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "verify/specimens/dense.hpp"
#include "verla/array.hpp"

namespace verla::testing {

using namespace specimens;

enum class Layout : std::uint8_t {
  column_major,
  row_major,
  padded_columns,  ///< Gaps between columns and between members.
  padded_rows,
  scattered,    ///< No stride is 1.
  reversed,     ///< Every stride is negative.
  interleaved,  ///< The batch stride is 1.
};

inline constexpr std::array all_layouts{Layout::column_major, Layout::row_major, Layout::padded_columns,
                                        Layout::padded_rows,  Layout::scattered, Layout::reversed,
                                        Layout::interleaved};

/// Bytes between two guards. A canary reads as NaN in every type, so reading one spoils the answer too.
class GuardedBytes {
 public:
  static constexpr std::byte canary{0xff};

  /// The contents start `misalignment` bytes past a boundary of 256.
  GuardedBytes(const Queue& queue, const std::vector<std::byte>& contents, Index misalignment = 0);

  [[nodiscard]] std::span<std::byte> span() const { return {buffer_.data + front_, static_cast<std::size_t>(size_)}; }

  /// Copies without waiting; `contents` must live until the event completes.
  Event write(const std::vector<std::byte>& contents, const Ordering& ordering = {}) const;

  /// Waits for the queue. Fails the running test if a guard was overwritten.
  [[nodiscard]] std::vector<std::byte> read() const;

 private:
  Queue queue_;
  Index front_;
  Index size_;
  Buffer buffer_;
};

/// Matrices of a type that is known at run time.
class GuardedArray {
 public:
  GuardedArray(const Queue& queue, Dtype dtype, const Dense& contents, Layout layout = Layout::column_major);

  template <class T>
  [[nodiscard]] MatrixView<T> view() const {
    return view_in<T>(bytes_.span().data());
  }

  /// Replaces the entries, and waits.
  void write(const Dense& contents) const;

  /// Waits for the queue. Fails the running test if a canary was overwritten.
  [[nodiscard]] Dense read() const;

 private:
  /// Strides and extents count elements.
  struct Geometry {
    Geometry(const Dense& shape, Layout layout);

    Index rows, cols, count;
    std::array<Index, 3> strides;
    Index origin = 0;
    Index extent = 0;
  };

  template <class T>
  MatrixView<T> view_in(std::byte* memory) const {
    const auto [row, col, batch] = geometry_.strides;
    return {reinterpret_cast<T*>(memory) + geometry_.origin,
            geometry_.rows,
            geometry_.cols,
            row,
            col,
            geometry_.count,
            batch};
  }

  [[nodiscard]] std::vector<std::byte> image_of(const Dense& contents) const;

  Dtype dtype_;
  Geometry geometry_;
  GuardedBytes bytes_;
};

}  // namespace verla::testing
