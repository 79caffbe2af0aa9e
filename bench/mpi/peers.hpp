// ScaLAPACK's and ELPA's eigensolvers, loaded at run time, so that the benchmark builds without them.
#pragma once

#include <functional>
#include <string>

#include "verla/mpi.hpp"

namespace verla::bench {

/// Both matrices have one layout, and lie by columns. A peer destroys `a`.
struct Eigenproblem {
  const mpi::Grid& grid;
  int grid_rows;
  int grid_cols;
  mpi::BlockCyclic<double> a;
  VectorView<double> w;
  mpi::BlockCyclic<double> v;
};

// Each sets up its handles and workspace, and returns the call to be timed.

std::function<void()> prepare_pdsyevd(const Eigenproblem& problem);
std::function<void()> prepare_elpa(const Eigenproblem& problem, int stages);

}  // namespace verla::bench
