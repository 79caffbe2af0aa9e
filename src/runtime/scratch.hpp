// Carves a call's scratch into arrays. Given no memory, the same code measures how much it would need.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>

#include "numerics/scalar.hpp"
#include "verla/error.hpp"
#include "verla/view.hpp"

namespace verla::detail {

/// The product of sizes. Throws OutOfMemory if it is beyond any machine, which leaves room for sums of such products.
inline Index checked_product(std::initializer_list<Index> sizes) {
  constexpr Index beyond_any_memory = Index{1} << 56;
  Index product = 1;
  for (const Index size : sizes) {
    if (size == 0) return 0;
  }
  for (const Index size : sizes) {
    if (__builtin_mul_overflow(product, size, &product) || product > beyond_any_memory) {
      throw OutOfMemory("out of memory: the call needs more than 2^56 bytes");
    }
  }
  return product;
}

class Scratch {
 public:
  /// Scratch starts on this boundary, so results do not depend on how the caller's is aligned. So does every array but
  /// a short one, for which the padding would count.
  static constexpr Index alignment = 256;

  /// Measures.
  Scratch() = default;

  /// Carves `memory`, which has at least the measured size.
  explicit Scratch(std::byte* memory)
      : base_(memory +
              (alignment - static_cast<Index>(reinterpret_cast<std::uintptr_t>(memory) % alignment)) % alignment) {}

  /// The size of memory, however it is aligned, that holds everything taken so far.
  [[nodiscard]] Index size() const { return peak_ == 0 ? 0 : peak_ + alignment; }

  template <class T>
  T* array(Index length, Index count = 1) {
    const Index bytes = checked_product({length, count, sizeof(T)});
    const Index boundary = bytes < 16 * alignment ? 16 : alignment;
    used_ = divide_up(used_, boundary) * boundary;
    T* const taken = base_ == nullptr ? nullptr : reinterpret_cast<T*>(base_ + used_);
    used_ += bytes;
    peak_ = greater(peak_, used_);
    return taken;
  }

  template <class T>
  VectorView<T> vectors(Index size, Index count) {
    return contiguous(array<T>(size, count), size, count);
  }

  /// Column-major. Long columns start on cache lines, and are not a multiple of 1 KiB apart, which would crowd the
  /// entries of a row into a few cache sets.
  template <class T>
  MatrixView<T> matrices(Index rows, Index cols, Index count) {
    constexpr Index line = 64 / sizeof(T);
    Index stride = rows < 16 * line ? rows : divide_up(rows, line) * line;
    if (stride % (16 * line) == 0) stride += line;
    const Index member = checked_product({stride, cols});
    return {array<T>(member, count), rows, cols, 1, stride, count, member};
  }

  /// Carves a Work, and lets later arrays reuse its memory: for a stage that ends before they are used.
  template <class Work, class... Arguments>
  Work transient(const Arguments&... arguments) {
    const Index mark = used_;
    const Work work(*this, arguments...);
    used_ = mark;
    return work;
  }

 private:
  std::byte* base_ = nullptr;
  Index used_ = 0;
  Index peak_ = 0;
};

/// The bytes that a Work carves when it is made from these arguments.
template <class Work, class... Arguments>
Index measure(const Arguments&... arguments) {
  Scratch scratch;
  scratch.transient<Work>(arguments...);
  return scratch.size();
}

}  // namespace verla::detail
