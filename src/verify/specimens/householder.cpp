#include "verify/specimens/householder.hpp"

#include <algorithm>
#include <cmath>

#include "verify/specimens/residuals.hpp"

namespace verla::specimens {
namespace {

using WideNumber = std::complex<long double>;

/// Of column j, from row `first` on.
long double tail_norm(const Dense& a, Index j, Index first = 0) {
  long double squares = 0;
  for (Index i = first; i < a.rows; ++i) squares += std::norm(WideNumber(a(i, j)));
  return std::sqrt(squares);
}

/// Multiplies column l of c by I − τ·v·vᴴ, where v has its 1 in row j and its tail below `tails`(j, j).
void reflect_column(const Dense& tails, Index j, Number tau, Dense& c, Index l) {
  Number step = c(j, l);
  for (Index i = j + 1; i < c.rows; ++i) step += std::conj(tails(i, j)) * c(i, l);
  if (step == 0.0) return;
  step *= tau;
  c(j, l) -= step;
  for (Index i = j + 1; i < c.rows; ++i) c(i, l) -= step * tails(i, j);
}

bool is_triangular_factor(const Dense& r) { return all_finite(r) && r.entries == upper_part(r).entries; }

double in_units(long double error, long double size, Index rows, Dtype dtype) {
  return error == 0 ? 0 : static_cast<double>(error / size) / error_unit(rows, dtype);
}

}  // namespace

Dense conjugate_transpose(const Dense& a) {
  return tabulate(a.cols, a.rows, [&](Index i, Index j) { return std::conj(a(j, i)); });
}

Dense times(const Dense& a, const Dense& b) { return times_adjoint(a, conjugate_transpose(b)); }

Dense leading_block(const Dense& a, Index rows, Index cols) {
  return tabulate(rows, cols, [&](Index i, Index j) { return i < a.rows && j < a.cols ? a(i, j) : 0.0; });
}

Dense upper_part(const Dense& a) {
  return tabulate(a.rows, a.cols, [&](Index i, Index j) { return i <= j ? a(i, j) : 0.0; });
}

Dense leading_identity(Index rows, Index cols) {
  return tabulate(rows, cols, [](Index i, Index j) { return i == j ? 1.0 : 0.0; });
}

bool all_finite(const Dense& a) {
  return std::ranges::all_of(a.entries, [](Number x) { return std::isfinite(x.real()) && std::isfinite(x.imag()); });
}

double distance(const Dense& a, const Dense& b) {
  if (a.rows != b.rows || a.cols != b.cols || !all_finite(a) || !all_finite(b)) return infinity;
  return static_cast<double>(one_norm(a + b * -1));
}

PackedQr householder_qr(Dense a) {
  Dense tau(std::min(a.rows, a.cols), 1);
  for (Index j = 0; j < tau.rows; ++j) {
    const Number head = a(j, j);
    if (tail_norm(a, j, j + 1) == 0 && head.imag() == 0) continue;
    const double beta = -std::copysign(static_cast<double>(tail_norm(a, j, j)), head.real());
    tau(j, 0) = (beta - head) / beta;
    for (Index i = j + 1; i < a.rows; ++i) a(i, j) /= head - beta;
    a(j, j) = beta;
    for (Index l = j + 1; l < a.cols; ++l) reflect_column(a, j, std::conj(tau(j, 0)), a, l);
  }
  return {std::move(a), std::move(tau)};
}

Dense times_reflectors(const PackedQr& packed, Dense c, bool adjoint) {
  const Index k = packed.tau.rows;
  for (Index l = 0; l < c.cols; ++l) {
    for (Index step = 0; step < k; ++step) {
      const Index j = adjoint ? step : k - 1 - step;
      reflect_column(packed.a, j, adjoint ? std::conj(packed.tau(j, 0)) : packed.tau(j, 0), c, l);
    }
  }
  return c;
}

double qr_error(const Dense& a, const Dense& q, const Dense& r, Dtype dtype) {
  if (!all_finite(q) || !is_triangular_factor(r)) return infinity;
  return std::max(in_units(product_gap(conjugate_transpose(q), r, a, dtype), one_norm(a), a.rows, dtype),
                  in_units(product_gap(q, q, leading_identity(q.cols, q.cols), dtype), 1, a.rows, dtype));
}

double gram_error(const Dense& a, const Dense& r, Dtype dtype) {
  if (!is_triangular_factor(r)) return infinity;
  const auto above_r = [&](double sign) {
    return tabulate(a.rows + r.rows, a.cols,
                    [&](Index i, Index j) { return i < a.rows ? a(i, j) : sign * r(i - a.rows, j); });
  };
  const long double gap = product_gap(above_r(1), above_r(-1), Dense(a.cols, a.cols), dtype);
  return in_units(gap, one_norm(a) * one_norm(conjugate_transpose(a)), a.rows, dtype);
}

double pivoting_error(const Dense& r, Index rows, Dtype dtype) {
  const Traits type = traits(dtype);
  const long double spacing = std::sqrt(2.0L * rows) * type.tiny * type.epsilon;
  double worst = 0;
  for (Index l = 0; l < r.cols; ++l) {
    long double squares = 0;
    for (Index j = std::min(l, r.rows - 1); j >= 0; --j) {
      squares += std::norm(WideNumber(r(j, l)));
      const long double remains = std::sqrt(squares);
      worst = std::max(worst, in_units(std::max(0.0L, remains - std::abs(r(j, j)) - spacing), remains, rows, dtype));
    }
  }
  return worst;
}

double least_squares_error(const Dense& a, const Dense& b, const Dense& x, const Dense& residual_norms, Dtype dtype) {
  if (!all_finite(x) || !all_finite(residual_norms)) return infinity;
  double worst = 0;
  for (Index l = 0; l < b.cols; ++l) {
    std::vector<WideNumber> residual(b.entries.begin() + l * b.rows, b.entries.begin() + (l + 1) * b.rows);
    long double size = tail_norm(b, l);
    for (Index j = 0; j < a.cols; ++j) {
      size += tail_norm(a, j) * std::abs(x(j, l));
      for (Index i = 0; i < a.rows; ++i) residual[i] -= WideNumber(a(i, j)) * WideNumber(x(j, l));
    }
    long double squares = 0;
    for (const WideNumber& entry : residual) squares += std::norm(entry);
    long double error = std::abs(std::sqrt(squares) - residual_norms(l, 0).real());
    for (Index j = 0; j < a.cols; ++j) {
      WideNumber slope = 0;
      for (Index i = 0; i < a.rows; ++i) slope += std::conj(WideNumber(a(i, j))) * residual[i];
      if (slope != 0.0L) error = std::max(error, std::abs(slope) / tail_norm(a, j));
    }
    worst = std::max(worst, in_units(error, size, std::max(a.rows, a.cols), dtype));
  }
  return worst;
}

}  // namespace verla::specimens
