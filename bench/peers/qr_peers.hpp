// The vendors' routes to the QR factorization. Each has its workspace before the clock starts.
#pragma once

#include <vector>

#include "race.hpp"

namespace verla::bench {

/// Packed matrices to factor in place. If `r` is not null, it gets their first rows before Q replaces their first
/// columns. What lies below its diagonal is not cleared, which is in the peer's favour.
template <class T>
struct QrJob {
  MatrixView<T> a;
  VectorView<T> tau;
  MatrixView<T> r;
  bool pivots;  ///< Which only LAPACK can do.

  [[nodiscard]] bool forms_q() const { return r.data != nullptr; }
};

template <class T>
inline constexpr const char* forming_name = is_complex<T> ? "ungqr" : "orgqr";

/// None, unless the rig is a CPU with OpenBLAS.
template <class T>
std::vector<Contender> lapack_peers(Rig& rig, const QrJob<T>& job);

/// The rig is a CudaRig.
template <class T>
std::vector<Contender> cusolver_peers(Rig& rig, const QrJob<T>& job);

}  // namespace verla::bench
