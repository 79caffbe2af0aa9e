// The vendors' routes to the generalized eigenproblem and to a matrix function. Each has its workspace before the clock
// starts. Where a vendor has no routine, each of its eigensolvers is tried between the other steps.
#pragma once

#include "peers/eigen_peers.hpp"

namespace verla::bench {

/// The lower triangles of `b` are read, and replaced by the factors.
template <class T>
struct PencilJob {
  EigenJob<T> eigen;
  MatrixView<T> b;
};

/// A peer finds V and multiplies V·Vᴴ into x. No vendor has a routine that scales by f(Λ), so that is left out, in
/// their favour.
template <class T>
struct FunctionJob {
  EigenJob<T> eigen;
  MatrixView<T> x;
};

inline Contender in_turn(const std::string& name, const std::vector<Contender>& steps) {
  return {name,
          [steps] {
            for (const Contender& step : steps) step.run();
          },
          [steps] {
            for (const Contender& step : steps) {
              if (step.verify) step.verify();
            }
          }};
}

// These give none, unless the rig is a CPU with OpenBLAS.
template <class T>
std::vector<Contender> lapack_pencil_peers(Rig& rig, const PencilJob<T>& job);
template <class T>
std::vector<Contender> lapack_function_peers(Rig& rig, const FunctionJob<T>& job);

// For these the rig is a CudaRig.
template <class T>
std::vector<Contender> cusolver_pencil_peers(Rig& rig, const PencilJob<T>& job);
template <class T>
std::vector<Contender> cusolver_function_peers(Rig& rig, const FunctionJob<T>& job);

}  // namespace verla::bench
