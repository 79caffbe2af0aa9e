// Hard matrices for elimination, and the measures of its answers. Every function takes single matrices.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "verify/specimens/generators.hpp"
#include "verify/specimens/householder.hpp"
#include "verify/specimens/residuals.hpp"

namespace verla::specimens {

/// Factors and solutions pass if their error is below this many error units.
inline constexpr double lu_limit = 30;

/// Ones on the diagonal and in the last column, and `below` under the diagonal. With −1, partial pivoting doubles the
/// last column at each step.
inline Dense wilkinson(Index n, double below = -1) {
  return tabulate(n, n, [&](Index i, Index j) { return i == j || j == n - 1 ? 1 : i > j ? below : 0; });
}

inline Dense hilbert(Index n) {
  return tabulate(n, n, [](Index i, Index j) { return 1 / static_cast<double>(i + j + 1); });
}

/// The order of the rows after these exchanges, which count from 0; or nothing if one goes up or names no row.
inline std::vector<Index> order_after(const Dense& pivots, Index rows) {
  std::vector<Index> order(rows);
  std::iota(order.begin(), order.end(), Index{0});
  for (Index k = 0; k < pivots.rows; ++k) {
    const Index other = std::llround(pivots(k, 0).real());
    if (other < k || other >= rows) return {};
    std::swap(order[k], order[other]);
  }
  return order;
}

inline Dense unit_lower_part(const Dense& lu) {
  return tabulate(lu.rows, std::min(lu.rows, lu.cols), [&](Index i, Index j) {
    return i > j ? lu(i, j) : i == j ? 1 : 0;
  });
}

inline Dense upper_rows(const Dense& lu) {
  return tabulate(std::min(lu.rows, lu.cols), lu.cols, [&](Index i, Index j) { return i <= j ? lu(i, j) : 0; });
}

/// ‖P·A − L·U‖₁ / ‖A‖₁ in error units, less what rounding U to subnormal numbers explains.
inline double lu_error(const Dense& a, const Dense& lu, const std::vector<Index>& order, Dtype dtype) {
  if (a.entries.empty()) return 0;
  if (!all_finite(lu) || std::ssize(order) != a.rows) return infinity;
  const Dense permuted = tabulate(a.rows, a.cols, [&](Index i, Index j) { return a(order[i], j); });
  const long double spacing = static_cast<long double>(traits(dtype).tiny) * traits(dtype).epsilon * a.rows * a.rows;
  const long double gap = product_gap(conjugate_transpose(unit_lower_part(lu)), upper_rows(lu), permuted, dtype);
  return gap <= spacing ? 0 : static_cast<double>((gap - spacing) / one_norm(a)) / error_unit(a.rows, dtype);
}

/// The largest ‖b − A·x‖ / (‖A‖·‖x‖ + ‖b‖) of a column, in the ∞-norm and in error units.
inline double system_error(const Dense& a, const Dense& b, const Dense& x, Dtype dtype) {
  if (!all_finite(x)) return infinity;
  using Wide = std::complex<long double>;
  const long double norm = one_norm(conjugate_transpose(a));
  long double worst = 0;
  for (Index k = 0; k < x.cols; ++k) {
    long double residual = 0;
    long double solution = 0;
    long double side = 0;
    for (Index i = 0; i < a.rows; ++i) {
      Wide rest = b(i, k);
      for (Index j = 0; j < a.cols; ++j) rest -= Wide(a(i, j)) * Wide(x(j, k));
      residual = std::max(residual, std::abs(rest));
      solution = std::max(solution, std::abs(Wide(x(i, k))));
      side = std::max(side, std::abs(Wide(b(i, k))));
    }
    if (residual > 0) worst = std::max(worst, residual / (norm * solution + side));
  }
  return worst == 0 ? 0 : static_cast<double>(worst) / error_unit(a.rows, dtype);
}

/// Square matrices that are far from singular once they are scaled, and whose inverses are in range.
inline std::vector<NamedMatrix> regular_families(Dtype dtype, Index n) {
  const Traits type = traits(dtype);
  Generator generator(dtype);
  const auto real = [](Index i) { return static_cast<double>(i); };
  const auto share = [&](Index i) { return real(i) / real(std::max<Index>(n - 1, 1)); };
  const Dense noise = generator.gaussian(n, n);
  const Dense reflection = generator.with_spectrum(n, [](Index i) { return i % 2 == 0 ? 1 : -1; });
  const Dense dense = tabulate(n, n, [&](Index i, Index j) { return reflection((i + 1) % n, j); });
  const double most = std::sqrt(type.huge) / 16;
  const auto graded = [&](double by_rows, double by_columns) {
    return tabulate(n, n, [&](Index i, Index j) {
      return dense(i, j) * std::pow(most, by_rows * share(i) + by_columns * share(j));
    });
  };
  const auto wave = [&](Index i, Index j) {
    const double angle = std::numbers::pi * real((i + 1) * (j + 1)) / real(n + 1);
    return type.complex ? std::polar(1.0, 2 * std::numbers::pi * real(i * j % n) / real(n)) : std::sin(angle);
  };
  std::vector<NamedMatrix> families{
      {"identity", identity(n)},
      {"reversal", tabulate(n, n, [&](Index i, Index j) { return i + j == n - 1 ? 1 : 0; })},
      {"tiny-diagonal", tabulate(n, n, [&](Index i, Index j) { return i == (j + 1) % n ? 1
                                                                      : i == j         ? 1e-20
                                                                                       : 0; })},
      {"laplacian", laplacian(n) + identity(n) * 0.01},
      {"ones-and-identity", Dense(n, n, 1, 1.0) + identity(n)},
      {"triangle-of-ones", tabulate(n, n, [](Index i, Index j) { return i >= j ? 1 : 0; })},
      {"unitary", dense},
      {"fourier", tabulate(n, n, wave)},
      {"gaussian", noise + dense * (2 * std::sqrt(real(n)))},
      {"decaying",
       generator.with_spectrum(n, [&](Index i) { return std::pow(100 * real(n) * type.epsilon, share(i) / 2); })},
      {"wilkinson", wilkinson(n)},
      {"wilkinson-without-ties", wilkinson(n, -0.9)},
      {"graded-rows", graded(1, 0)},
      {"graded-columns", graded(0, -1)},
      {"graded-both-ways", graded(-1, 1)},
      {"huge", dense * (type.huge / 16 / real(n))},
      {"tiny", dense * (type.tiny * 16)}};
  for (NamedMatrix& family : families) family.matrix = rounded(family.matrix, dtype);
  return families;
}

}  // namespace verla::specimens
