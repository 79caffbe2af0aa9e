// Arrays that own memory on a queue's device. They move but do not copy, and start uninitialised.
//
// Any queue of that device may use one at once. Its memory is freed after the calls already made on its own queue,
// so keep it alive only for work on other queues.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <vector>

#include "verla/queue.hpp"

namespace verla {

namespace detail {
struct VERLA_API Release {
  Queue queue;
  void operator()(void* memory) const noexcept;
};
using Memory = std::unique_ptr<void, Release>;

/// Allocates the product of `extents` bytes. Throws InvalidArgument if one is negative, or OutOfMemory.
VERLA_API Memory allocate(const Queue& queue, std::initializer_list<Index> extents);
}  // namespace detail

/// A batch of packed, column-major matrices. It is its own view.
template <class T>
class Matrix : public MatrixView<T> {
 public:
  Matrix(const Queue& queue, Index height, Index width, Index number = 1)
      : memory_(detail::allocate(queue, {height, width, number, sizeof(T)})) {
    static_cast<MatrixView<T>&>(*this) = column_major(static_cast<T*>(memory_.get()), height, width, number);
  }

  /// A finished copy of `source`, which is in host memory or on the queue's device.
  Matrix(const Queue& queue, MatrixInput<T> source) : Matrix(queue, source.rows, source.cols, source.count) {
    queue.copy<T>(source, *this).wait();
  }

  /// Waits for the queue, and returns the entries in column-major order, one member after another.
  [[nodiscard]] std::vector<T> to_host() const {
    std::vector<T> host(static_cast<std::size_t>(this->rows * this->cols * this->count));
    memory_.get_deleter()
        .queue.template copy<T>(*this, column_major(host.data(), this->rows, this->cols, this->count))
        .wait();
    return host;
  }

 private:
  detail::Memory memory_;
};

template <class T>
Matrix(const Queue&, MatrixView<T>) -> Matrix<std::remove_const_t<T>>;

/// A batch of packed vectors. It is its own view, and converts to a span of all its entries.
template <class T>
class Vector : public VectorView<T> {
 public:
  Vector(const Queue& queue, Index length, Index number = 1) : storage_(queue, length, 1, number) {
    static_cast<VectorView<T>&>(*this) = contiguous(storage_.data, length, number);
  }

  /// A finished copy of `source`, which is in host memory or on the queue's device.
  Vector(const Queue& queue, VectorInput<T> source) : Vector(queue, source.size, source.count) {
    queue.copy<T>(source, *this).wait();
  }

  /// Waits for the queue, and returns the entries, one member after another.
  [[nodiscard]] std::vector<T> to_host() const { return storage_.to_host(); }

  operator std::span<T>() const { return {this->data, static_cast<std::size_t>(this->size * this->count)}; }

 private:
  Matrix<T> storage_;
};

template <class T>
Vector(const Queue&, VectorView<T>) -> Vector<std::remove_const_t<T>>;

/// Bytes, as for a call's `scratch`.
using Buffer = Vector<std::byte>;

}  // namespace verla
