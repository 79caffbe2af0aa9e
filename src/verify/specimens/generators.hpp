// Test matrices. Each is exactly Hermitian and already rounded to its type.
#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "verify/specimens/dense.hpp"

namespace verla::specimens {

struct NamedMatrix {
  std::string name;
  Dense matrix;
};

inline constexpr int family_count = 20;

Dense identity(Index n);

/// The (−1, 2, −1) tridiagonal matrix, whose eigenvalue j is 2 − 2·cos(jπ/(n + 1)).
Dense laplacian(Index n);

/// A seeded source of matrices of one type.
class Generator {
 public:
  explicit Generator(Dtype dtype, std::uint64_t seed = 1) : dtype_(dtype), engine_(seed) {}

  /// Gaussian entries, in any shape. It alone is neither Hermitian nor rounded.
  Dense gaussian(Index rows, Index cols, Index count = 1);

  /// Gaussian entries.
  Dense random(Index n, Index count = 1);

  /// D·G·D for Gaussian G, where D falls from 1 to 10^−decades, or rises if `reversed`.
  Dense graded(Index n, double decades, bool reversed);

  /// X·Xᴴ for Gaussian X of `rank` columns, with about this share of its rows set to zero.
  Dense low_rank(Index n, Index rank, double zero_rows = 0);

  /// Q·diag(spectrum)·Qᴴ for a random unitary Q.
  Dense with_spectrum(Index n, const std::function<double(Index)>& spectrum);

  /// Twenty valid but awkward matrices whose entries and eigenvalues all fit in the type.
  std::vector<NamedMatrix> families(Index n);

 private:
  Dense unitary(Index n);
  [[nodiscard]] Dense finish(const Dense& a) const { return rounded(hermitian_part(a), dtype_); }

  Dtype dtype_;
  std::mt19937_64 engine_;
  std::normal_distribution<double> normal_;
  std::uniform_real_distribution<double> uniform_;
};

Dense stack(const std::vector<NamedMatrix>& named);

}  // namespace verla::specimens
