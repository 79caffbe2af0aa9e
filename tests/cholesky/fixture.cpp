#include "cholesky/fixture.hpp"

#include <numeric>

namespace verla::testing {

Dense lower_factors(Generator& generator, Dtype dtype, Index n, Index count) {
  Dense l = generator.gaussian(n, n, count) * (0.25 / std::sqrt(static_cast<double>(n + 1)));
  for (Index column = 0; column < n * count; ++column) {
    const Index j = column % n;
    std::fill_n(&l(0, j, column / n), j, 0.0);
    l(j, j, column / n) = 1 + std::abs(l(j, j, column / n));
  }
  return rounded(l, dtype);
}

Dense definite_matrices(Generator& generator, Dtype dtype, Index n, Index count) {
  Dense a = generator.random(n, count);
  for (Index column = 0; column < n * count; ++column)
    a(column % n, column % n, column / n) += 10 + 4 * std::sqrt(static_cast<double>(n));
  return rounded(a, dtype);
}

Dense exact_semidefinite(Generator& generator, Index n, Index rank) {
  Dense g = generator.gaussian(n, rank);
  for (Number& entry : g.entries) entry = {std::round(entry.real()), std::round(entry.imag())};
  for (Index j = 0; j < rank; ++j) g(j, j) += std::round(10 + 4 * std::sqrt(static_cast<double>(rank)));
  return times_adjoint(g, g);
}

double solution_error(const Dense& l, const Dense& b, const Dense& x, Dtype dtype) {
  using Wide = std::complex<long double>;
  const Index n = l.rows;
  long double worst = 0;
  for (Index c = 0; c < b.cols; ++c) {
    std::vector<Wide> z(n);
    std::vector<long double> z_bound(n);
    long double residual = 0;
    long double bound = 0;
    for (Index j = 0; j < n; ++j) {
      for (Index i = j; i < n; ++i) {
        const Wide term = Wide(std::conj(l(i, j))) * Wide(x(i, c));
        z[j] += term;
        z_bound[j] += std::sqrt(std::norm(term));
      }
    }
    for (Index i = 0; i < n; ++i) {
      Wide rest = b(i, c);
      long double terms = 0;
      for (Index j = 0; j <= i; ++j) {
        rest -= Wide(l(i, j)) * z[j];
        terms += std::abs(l(i, j)) * z_bound[j];
      }
      residual = std::max(residual, std::abs(rest) / std::abs(l(i, i)));
      bound = std::max(bound, terms / std::abs(l(i, i)));
    }
    if (residual > 0) worst = std::max(worst, residual / bound);
  }
  return all_finite(x) ? static_cast<double>(worst) / error_unit(n, dtype) : infinity;
}

double pivoted_error(const Dense& a, const Dense& l, const Dense& pivots, Index rank, Dtype dtype) {
  const Index n = a.rows;
  std::vector<Index> order(n);
  std::vector<Index> rows(n);
  std::ranges::transform(pivots.entries, order.begin(), [](Number pivot) { return std::llround(pivot.real()); });
  std::iota(rows.begin(), rows.end(), 0);
  if (!all_finite(l) || rank < 0 || rank > n || !std::ranges::is_permutation(order, rows)) return infinity;
  const Dense upper = conjugate_transpose(l);
  if (upper.entries != upper_part(leading_block(leading_block(upper, rank, n), n, n)).entries) return infinity;
  for (Index j = 0; j < rank; ++j) {
    if (!(l(j, j).real() > 0) || l(j, j).imag() != 0 || (j > 0 && l(j, j).real() > l(j - 1, j - 1).real()))
      return infinity;
  }
  const long double gap =
      product_gap(upper, upper, tabulate(n, n, [&](Index i, Index j) { return a(order[i], order[j]); }), dtype);
  return gap == 0 ? 0 : static_cast<double>(gap / one_norm(a)) / error_unit(n, dtype);
}

Verdict CholeskyFixture::factors(const Dense& a, const Results& results) const {
  for (Index b = 0; b < a.count; ++b) {
    const Report& report = results.reports.at(b);
    const double error = cholesky_error(rounded(a.member(b), dtype), results.outputs.at("factor").member(b), dtype);
    if (report.status == Status::ok && report.index == -1 && error < cholesky_limit) continue;
    return ::testing::AssertionFailure() << "member " << b << ", n = " << a.rows << ": " << to_string(report.status)
                                         << " (residual " << report.residual << ", index " << report.index
                                         << "), and off by " << error << " n·ε";
  }
  return ::testing::AssertionSuccess();
}

double CholeskyFixture::largest_figure(const Results& results, Index n) const {
  const float residual = std::ranges::max(results.reports, {}, &Report::residual).residual;
  return residual / (std::sqrt(static_cast<double>(n)) * type.epsilon);
}

}  // namespace verla::testing
