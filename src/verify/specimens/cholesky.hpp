// Hard positive definite matrices, and the measure of a Cholesky factor. Every function takes single matrices.
#pragma once

#include <algorithm>
#include <cmath>

#include "verify/specimens/generators.hpp"
#include "verify/specimens/householder.hpp"
#include "verify/specimens/residuals.hpp"

namespace verla::specimens {

/// A factor passes if its error is below this many error units.
inline constexpr double cholesky_limit = 30;

/// diag(d)·a·diag(d)
inline Dense scaled_on_both_sides(const Dense& a, const std::function<double(Index)>& d) {
  return tabulate(a.rows, a.cols, [&](Index i, Index j) { return a(i, j) * d(std::max(i, j)) * d(std::min(i, j)); });
}

/// ‖D·(A − L·Lᴴ)·D‖₁ / ‖D·A·D‖₁ in error units, where the powers of two in D take the diagonal of A to about 1. It is
/// infinite unless L is finite and lower triangular with a positive diagonal.
inline double cholesky_error(const Dense& a, const Dense& l, Dtype dtype) {
  const auto d = [&](Index i) { return std::ldexp(1.0, -std::ilogb(a(i, i).real()) / 2); };
  const Dense upper = tabulate(l.cols, l.rows, [&](Index i, Index j) { return std::conj(l(j, i)) * d(j); });
  if (!all_finite(l) || upper.entries != upper_part(upper).entries) return infinity;
  for (Index i = 0; i < l.rows; ++i) {
    if (!(l(i, i).real() > 0) || l(i, i).imag() != 0) return infinity;
  }
  if (a.rows == 0) return 0;
  const Dense scaled = scaled_on_both_sides(a, d);
  return static_cast<double>(product_gap(upper, upper, scaled, dtype) / one_norm(scaled)) / error_unit(a.rows, dtype);
}

/// Twenty matrices whose entries are normal numbers or negligible. Many are as near to singular as they can be for
/// rounding never to make them indefinite.
inline std::vector<NamedMatrix> definite_families(Dtype dtype, Index n) {
  const Traits type = traits(dtype);
  Generator generator(dtype);
  const auto real = [](Index i) { return static_cast<double>(i); };
  const double margin = 16 * real(n) * type.epsilon;
  const double turn = type.complex ? 0.7 : 0;
  const auto share = [&](Index i) { return real(i) / real(std::max<Index>(n - 1, 1)); };
  const auto by_rule = [&](const std::function<double(double, double)>& entry) {
    return tabulate(n, n, [&](Index i, Index j) { return entry(real(std::min(i, j)), real(std::max(i, j))); });
  };
  const auto lifted = [&](Dense a) {
    for (Index i = 0; i < n; ++i) a(i, i) *= 1 + margin;
    return a;
  };
  const Dense gram = lifted(generator.low_rank(n, n + 2));
  const Dense unit = scaled_on_both_sides(gram, [&](Index i) { return 1 / std::sqrt(gram(i, i).real()); });
  const double least = std::sqrt(type.tiny / type.epsilon);
  const double most = std::sqrt(type.huge / 8);
  const auto spanning = [&](double t) { return std::pow(most, 1 - t) * std::pow(least, t); };

  std::vector<NamedMatrix> families{
      {"identity", identity(n)},
      {"laplacian", laplacian(n)},
      {"minimum", by_rule([](double i, double /*j*/) { return i + 1; })},
      {"lehmer", lifted(by_rule([](double i, double j) { return (i + 1) / (j + 1); }))},
      {"hilbert", lifted(by_rule([](double i, double j) { return 1 / (i + j + 1); }))},
      {"nearly-ones", lifted(Dense(n, n, 1, 1.0))},
      {"ones-and-identity", Dense(n, n, 1, 1.0) + identity(n)},
      {"kernel", lifted(by_rule([&](double i, double j) { return std::exp(-std::pow(8 * (j - i) / real(n), 2)); }))},
      {"markov", lifted(tabulate(n, n,
                                 [&](Index i, Index j) {
                                   return std::polar(std::pow(0.99, real(std::abs(i - j))), turn * real(i - j));
                                 }))},
      {"arrow", lifted(by_rule([&](double i, double j) { return j == 0             ? real(n)
                                                                : i == 0 || i == j ? 1
                                                                                   : 0; }))},
      {"gram", gram},
      {"nearly-low-rank", lifted(generator.low_rank(n, n / 8 + 1))},
      {"decaying", generator.with_spectrum(n, [&](Index i) { return std::pow(margin, share(i)); })},
      {"one-small-eigenvalue", generator.with_spectrum(n, [&](Index i) { return i == 0 ? margin : 1; })},
      {"diagonal-range", scaled_on_both_sides(identity(n), [&](Index i) { return spanning(share(i)); })},
      {"graded", scaled_on_both_sides(unit, [&](Index i) { return spanning(share(i)); })},
      {"graded-reversed", scaled_on_both_sides(unit, [&](Index i) { return spanning(1 - share(i)); })},
      {"alternating", scaled_on_both_sides(unit, [&](Index i) { return spanning(real(i % 2)); })},
      {"huge", unit * (most * most)},
      {"tiny", unit * (least * least)}};
  for (NamedMatrix& family : families) family.matrix = rounded(hermitian_part(family.matrix), dtype);
  return families;
}

}  // namespace verla::specimens
