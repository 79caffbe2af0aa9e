// The vendors' routes to least squares. Each has its workspace before the clock starts.
#pragma once

#include <vector>

#include "race.hpp"

namespace verla::bench {

/// Packed matrices with one right-hand side each, which a peer overwrites. `b` has room for the solution too.
template <class T>
struct FitJob {
  MatrixView<T> a;
  MatrixView<T> b;
  bool full_rank;  ///< Otherwise, the routes that assume it are no peers.
};

/// None, unless the rig is a CPU with OpenBLAS.
template <class T>
std::vector<Contender> lapack_peers(Rig& rig, const FitJob<T>& job);

/// The rig is a CudaRig. All of these assume full column rank.
template <class T>
std::vector<Contender> cusolver_peers(Rig& rig, const FitJob<T>& job);

}  // namespace verla::bench
