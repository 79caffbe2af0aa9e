// The vendors' routes to the Hermitian eigenproblem. Each has its workspace before the clock starts.
#pragma once

#include <vector>

#include "race.hpp"

namespace verla::bench {

/// Packed matrices whose lower triangles are read, and which the eigenvectors replace.
template <class T>
struct EigenJob {
  MatrixView<T> a;
  VectorView<Real<T>> w;
  bool with_vectors;
  Index lowest;  ///< How many eigenvalues are wanted.
};

/// None, unless the rig is a CPU with OpenBLAS.
template <class T>
std::vector<Contender> lapack_peers(Rig& rig, const EigenJob<T>& job);

/// The rig is a CudaRig.
template <class T>
std::vector<Contender> cusolver_peers(Rig& rig, const EigenJob<T>& job);

}  // namespace verla::bench
