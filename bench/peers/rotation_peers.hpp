// The vendor's route to applying a plane rotation on a GPU.
#pragma once

#include <functional>

#include "rig.hpp"

namespace verla::bench {

/// Two contiguous vectors, and the rotation to apply to them.
template <class T>
struct RotationJob {
  VectorView<T> x;
  VectorView<T> y;
  Real<T> c;
  T s;
};

/// Queues cublas?rot on the rig, which is a CudaRig.
template <class T>
std::function<void()> cublas_rotation(Rig& rig, const RotationJob<T>& job);

}  // namespace verla::bench
