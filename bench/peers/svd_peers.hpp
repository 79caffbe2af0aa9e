// The vendor's routes to a reduced SVD. They destroy the input.
#pragma once

#include "peers/cpu_rig.hpp"
#include "race.hpp"

namespace verla::bench {

/// All are packed, and `a` is at least as tall as wide. `v` is square.
template <class T>
struct SvdJob {
  MatrixView<T> a;
  MatrixView<T> u;
  VectorView<Real<T>> s;
  MatrixView<T> v;
  bool with_vectors;
};

class CudaRig;

template <class T>
std::vector<Contender> lapack_svd_peers(const OpenBlas& library, const SvdJob<T>& job);

template <class T>
std::vector<Contender> cusolver_svd_peers(const CudaRig& rig, const SvdJob<T>& job);

}  // namespace verla::bench
