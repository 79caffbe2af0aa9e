// The routes to the eigenvalues and right eigenvectors of general matrices. They destroy the input.
#pragma once

#include "peers/cpu_rig.hpp"
#include "race.hpp"

namespace verla::bench {

/// All are packed. A real matrix has its vectors in LAPACK's real form.
template <class T>
struct GeevJob {
  MatrixView<T> a;
  VectorView<std::complex<Real<T>>> values;
  MatrixView<T> vectors;
};

class CudaRig;

template <class T>
std::vector<Contender> lapack_geev_peers(const OpenBlas& library, const GeevJob<T>& job);

template <class T>
std::vector<Contender> cusolver_geev_peers(const CudaRig& rig, const GeevJob<T>& job);

}  // namespace verla::bench
