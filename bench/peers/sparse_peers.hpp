// The vendor's routes for a sparse matrix: its product with a vector, which also gives sums, and its conversion.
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

/// To CSC, from CSR with 32-bit indices that count from 0.
Contender cusparse_conversion(Rig& rig, const sparse::View& a,
                              const std::function<void(const sparse::Matrix&)>& verify);

}  // namespace verla::bench
