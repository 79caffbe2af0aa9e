// The vendor's route to sums and products of a sparse matrix: its product with a vector.
#pragma once

#include <functional>
#include <vector>

#include "race.hpp"
#include "verla/sparse.hpp"

namespace verla::bench {

/// y = A·x or Aᵀ·x, for real CSR with 32-bit indices that count from 0.
struct SparseProduct {
  sparse::View a;
  bool transposed;
  void* x;
  void* y;
};

std::vector<Contender> cusparse_products(Rig& rig, const SparseProduct& job, const std::function<void()>& verify);

}  // namespace verla::bench
