// Matrices whose SVD a well-known library has got wrong, with their singular values.
#pragma once

#include "verify/specimens/singular.hpp"

namespace verla::specimens {

struct KnownSpectrum {
  std::string name;
  Dense matrix;
  Dense values;
};

/// The entries go row by row, and the rest are zero.
inline Dense listed(Index rows, Index cols, const std::vector<double>& entries) {
  return tabulate(rows, cols,
                  [&](Index i, Index j) { return i * cols + j < std::ssize(entries) ? entries[i * cols + j] : 0; });
}

/// u·vᴴ, for u and v that are mostly zeros, and whose other six and four entries have size 1.
inline KnownSpectrum sparse_of_rank_one(bool complex) {
  const auto entry = [&](Index i, Index j) -> Number {
    if (i % 5 != 0 || j % 4 != 0) return 0;
    return complex ? std::polar(1.0, static_cast<double>(i - j)) : i % 2 == 0 ? 1 : -1;
  };
  return {"sparse-rank-one", tabulate(26, 13, entry), listed(13, 1, {std::sqrt(24.0)})};
}

/// Q + Q·X·diag(2, 1)·Xᴴ, for a unitary Q and two orthonormal columns X.
inline KnownSpectrum orthogonal_plus_rank_two(Dtype dtype, Index n) {
  const PackedQr reflectors = householder_qr(Generator(dtype).gaussian(n, n));
  const Dense q = times_reflectors(reflectors, identity(n));
  const Dense x = leading_block(q, n, 2);
  return {"orthogonal-plus-rank-two", q + times_adjoint(times(q, times(x, listed(2, 2, {2, 0, 0, 1}))), x),
          tabulate(n, 1, [](Index i, Index) { return static_cast<double>(std::max<Index>(3 - i, 1)); })};
}

inline std::vector<KnownSpectrum> singular_faults(Dtype dtype) {
  const double root = std::sqrt(10.0);
  std::vector<KnownSpectrum> faults{
      {"ones", Dense(3, 5, 1, 1.0), listed(3, 1, {std::sqrt(15.0)})},
      {"double-value", listed(3, 3, {1, 2, 2, 2, -1, -1, 2, 1, -1}), listed(3, 1, {root, root, 1})},
      {"singular-diagonal", listed(3, 3, {1, 0, 0, 0, 2}), listed(3, 1, {2, 1})},
      {"zero", Dense(3, 3), Dense(3, 1)},
      sparse_of_rank_one(traits(dtype).complex)};
  if (!traits(dtype).complex) faults.push_back(orthogonal_plus_rank_two(dtype, 256));
  for (KnownSpectrum& fault : faults) fault.matrix = rounded(fault.matrix, dtype);
  return faults;
}

}  // namespace verla::specimens
