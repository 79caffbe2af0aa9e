// Hard matrices of any shape, and the measures of an SVD and of what follows from it. Every function takes single
// matrices. The errors are in error units, and infinite if an output is not finite.
#pragma once

#include <algorithm>
#include <cmath>

#include "verify/specimens/generators.hpp"
#include "verify/specimens/householder.hpp"
#include "verify/specimens/residuals.hpp"

namespace verla::specimens {

/// An answer passes if its error is below this many error units.
inline constexpr double svd_limit = 30;

/// A gap in the 1-norm, as a share of `norm` and in error units. A subnormal number may be off by its spacing.
inline double in_error_units(long double gap, long double norm, Index size, Dtype dtype) {
  const Traits type = traits(dtype);
  const long double floor = static_cast<long double>(type.tiny) * static_cast<long double>(size);
  return gap == 0 ? 0 : static_cast<double>(gap / std::max(norm, floor)) / error_unit(size, dtype);
}

/// ‖Qᴴ·Q − I‖₁, or that of Qᴴ if it is wide.
inline double orthogonality_error(const Dense& q, Dtype dtype) {
  if (q.rows < q.cols) return orthogonality_error(conjugate_transpose(q), dtype);
  return all_finite(q) ? in_error_units(product_gap(q, q, identity(q.cols), dtype), 1, q.rows, dtype) : infinity;
}

/// ‖A − left·right‖₁/‖A‖₁
inline double factors_error(const Dense& a, const Dense& left, const Dense& right, Dtype dtype) {
  if (!all_finite(left) || !all_finite(right)) return infinity;
  return in_error_units(product_gap(conjugate_transpose(left), right, a, dtype), one_norm(a), std::max(a.rows, a.cols),
                        dtype);
}

inline bool descends_to_zero(const Dense& s) {
  for (Index i = 0; i < s.rows; ++i) {
    if (!(s(i, 0).real() >= (i + 1 < s.rows ? s(i + 1, 0).real() : 0))) return false;
  }
  return all_finite(s);
}

/// The largest of the residual and the two losses of orthogonality, for reduced or full factors.
inline double svd_error(const Dense& a, const Dense& u, const Dense& s, const Dense& vh, Dtype dtype) {
  if (!descends_to_zero(s)) return infinity;
  const Dense weighted = tabulate(s.rows, a.cols, [&](Index i, Index j) { return s(i, 0).real() * vh(i, j); });
  return std::max({factors_error(a, leading_block(u, a.rows, s.rows), weighted, dtype), orthogonality_error(u, dtype),
                   orthogonality_error(vh, dtype)});
}

/// The largest difference between two lists of the singular values of `a`, beside the largest.
inline double singular_values_error(const Dense& a, const Dense& s, const Dense& expected, Dtype dtype) {
  if (s.rows != expected.rows || !descends_to_zero(s)) return infinity;
  double gap = 0;
  for (Index i = 0; i < s.rows; ++i) gap = std::max(gap, std::abs(s(i, 0) - expected(i, 0)));
  return gap == 0 ? 0 : in_error_units(gap, expected(0, 0).real(), std::max(a.rows, a.cols), dtype);
}

/// Of A = U·P, or on the left of A = P·U. P must be exactly Hermitian. With its trace that of Σ, which is the sum of
/// the moduli of its eigenvalues, it is semidefinite.
inline double polar_error(const Dense& a, const Dense& u, const Dense& p, const Dense& s, bool on_right, Dtype dtype) {
  if (p.entries != conjugate_transpose(p).entries || !descends_to_zero(s)) return infinity;
  long double excess = 0;
  long double sum = 0;
  for (Index i = 0; i < p.rows; ++i) excess += p(i, i).real();
  for (const Number value : s.entries) sum += value.real();
  return std::max({on_right ? factors_error(a, u, p, dtype) : factors_error(a, p, u, dtype),
                   orthogonality_error(u, dtype),
                   in_error_units(std::abs(excess - sum), sum, std::max(a.rows, a.cols), dtype)});
}

/// Twenty matrices of one shape, whose entries and singular values all fit in the type.
inline std::vector<NamedMatrix> singular_families(Dtype dtype, Index rows, Index cols) {
  const Traits type = traits(dtype);
  Generator generator(dtype);
  const Index k = std::min(rows, cols);
  const auto real = [](Index i) { return static_cast<double>(i); };
  const auto share = [&](Index i, Index of) { return real(i) / real(std::max<Index>(of - 1, 1)); };
  const auto basis = [&](Index height) {
    return times_reflectors(householder_qr(generator.gaussian(height, k)), leading_identity(height, k));
  };
  const Dense u = basis(rows);
  const Dense v = basis(cols);
  const auto with_values = [&](const std::function<double(Index)>& value) {
    return times_adjoint(tabulate(rows, k, [&](Index i, Index j) { return u(i, j) * value(j); }), v);
  };
  const Dense g = generator.gaussian(rows, cols);
  const auto weighted = [&](const std::function<double(Index, Index)>& weight) {
    return tabulate(rows, cols, [&](Index i, Index j) { return g(i, j) * weight(i, j); });
  };
  const auto spanning = [&](double t) {
    return std::pow(type.huge / 64 / real(rows + cols), 1 - t) * std::pow(type.tiny, t);
  };
  const Index rank = k / 8 + 1;

  std::vector<NamedMatrix> families{
      {"gaussian", g},
      {"zero", Dense(rows, cols)},
      {"ones", Dense(rows, cols, 1, 1.0)},
      {"identity", leading_identity(rows, cols)},
      {"orthonormal", with_values([](Index) { return 1.0; })},
      {"low-rank", times(generator.gaussian(rows, rank), generator.gaussian(rank, cols))},
      {"sparse-rank-one",
       tabulate(rows, cols, [&](Index i, Index j) { return i % 5 == 1 && j % 4 == 0 ? g(i, 0) * g(0, j) : 0; })},
      {"decaying", with_values([&](Index i) { return std::pow(type.epsilon, share(i, k)); })},
      {"clustered", with_values([&](Index i) { return real(1 + i % 3) + std::sqrt(type.epsilon) * share(i, k); })},
      {"ulps-apart", with_values([&](Index i) { return 1 + 3 * type.epsilon * real(i); })},
      {"hilbert", tabulate(rows, cols, [&](Index i, Index j) { return 1 / real(i + j + 1); })},
      {"kahan", tabulate(rows, cols,
                         [&](Index i, Index j) { return std::pow(0.3, real(i)) * (i == j  ? 1
                                                                                  : i < j ? -0.95
                                                                                          : 0); })},
      {"shift", weighted([](Index i, Index j) { return j == i + 1 ? 1 : 0; })},
      {"glued-bidiagonal",
       tabulate(rows, cols,
                [&](Index i, Index j) {
                  return i == j ? real(1 + std::abs(i % 7 - 3)) : j != i + 1 ? 0 : j % 7 == 0 ? 10 * type.epsilon : 1;
                })},
      {"diagonal-range", weighted([&](Index i, Index j) { return i == j ? spanning(share(i * 7 % k, k)) : 0; })},
      {"graded-columns", weighted([&](Index, Index j) { return spanning(1 - share(j, cols)); })},
      {"graded-rows", weighted([&](Index i, Index) { return spanning(share(i, rows)); })},
      {"graded-both",
       weighted([&](Index i, Index j) { return std::pow(type.epsilon, share(i, rows) + share(j, cols)); })},
      {"huge", g * spanning(0)},
      {"subnormal", g * (type.tiny / 1024)}};
  for (NamedMatrix& family : families) family.matrix = rounded(family.matrix, dtype);
  return families;
}

}  // namespace verla::specimens
