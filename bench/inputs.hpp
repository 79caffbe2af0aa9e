// Matrices to time. They come from a counter-based generator, so they are the same in every run.
#pragma once

#include <cmath>
#include <cstdint>

#include "case.hpp"

namespace verla::bench {

/// Packed matrices of independent Gaussian entries, on the queue's device.
template <class T>
Matrix<T> gaussian_matrices(const Queue& queue, Index rows, Index cols, Index count, std::uint64_t seed);

/// Packed matrices on the queue's device, of the kind that the case's input names.
template <class T>
Matrix<T> general_matrices(const Queue& queue, const Case& wanted, Index rows, Index cols, Index count);

/// Packed Hermitian matrices on the queue's device, of the kind that the case's input names.
template <class T>
Matrix<T> hermitian_matrices(const Queue& queue, const Case& wanted, Index n, Index count);

/// A Gaussian Hermitian matrix, with more on its diagonal than the radius of its spectrum, which is about 2·√n.
template <class T>
Matrix<T> definite_matrices(const Queue& queue, const Case& wanted, Index n, Index count) {
  std::vector<T> host = hermitian_matrices<T>(Queue(Device::cpu()), wanted, n, count).to_host();
  const auto a = column_major(host.data(), n, n, count);
  for (Index b = 0; b < count; ++b) {
    for (Index i = 0; i < n; ++i) a.member(b)(i, i) += 8 + 3 * std::sqrt(static_cast<Real<T>>(n));
  }
  return {queue, a};
}

template <class T>
Matrix<T> identity_matrices(const Queue& queue, Index n, Index count) {
  std::vector<T> host(n * n * count);
  for (Index at = 0; at < n * count; ++at) host[at * n + at % n] = 1;
  return {queue, column_major(host.data(), n, n, count)};
}

}  // namespace verla::bench
