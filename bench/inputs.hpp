// Matrices to time. They come from a counter-based generator, so they are the same in every run.
#pragma once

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

}  // namespace verla::bench
