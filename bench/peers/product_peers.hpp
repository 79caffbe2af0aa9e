// The vendor's route to a matrix product on a GPU.
#pragma once

#include <functional>

#include "rig.hpp"

namespace verla::bench {

/// c = a·b for packed matrices, with either factor perhaps conjugate-transposed.
template <class T>
struct ProductJob {
  MatrixView<T> a;
  bool adjoint_a;
  MatrixView<T> b;
  bool adjoint_b;
  MatrixView<T> c;
};

/// Queues cublas?gemm on the rig, which is a CudaRig.
template <class T>
std::function<void()> cublas_product(Rig& rig, const ProductJob<T>& job);

}  // namespace verla::bench
