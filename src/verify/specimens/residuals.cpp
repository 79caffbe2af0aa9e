#include "verify/specimens/residuals.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace verla::specimens {
namespace {

/// Below this many multiplications, starting threads costs more than it saves.
constexpr Index parallel_work = 1 << 20;

/// The rows of a column outside which it is zero, so that banded matrices cost little.
struct Support {
  Index first;
  Index last;
};

Support support_of(const Number* column, Index n) {
  Support rows{0, n};
  while (rows.first < rows.last && column[rows.first] == 0.0) ++rows.first;
  while (rows.first < rows.last && column[rows.last - 1] == 0.0) --rows.last;
  return rows;
}

/// |xᴴ·y − factor·z|. Wide has the range to square any entry, so nothing needs scaling.
template <class Wide, bool complex>
Wide product_error(const Number* x, const Number* y, Support rows, Wide factor, Number z) {
  Wide re = -factor * z.real();
  Wide im = -factor * z.imag();
  for (Index k = rows.first; k < rows.last; ++k) {
    const Wide x_re = x[k].real();
    if constexpr (complex) {
      const Wide x_im = x[k].imag();
      re += x_re * y[k].real() + x_im * y[k].imag();
      im += x_re * y[k].imag() - x_im * y[k].real();
    } else {
      re += x_re * y[k].real();
    }
  }
  return std::sqrt(re * re + im * im);
}

template <class Wide, bool complex>
long double largest_column_gap(const Dense& x, const Dense& y, const Dense& z) {
  const Index depth = x.rows;
  Wide largest = 0;
  const auto column_gap = [&](Index j) {
    const Number* column = y.entries.data() + j * depth;
    const Support rows = support_of(column, depth);
    Wide sum = 0;
    for (Index i = 0; i < z.rows; ++i)
      sum += product_error<Wide, complex>(x.entries.data() + i * depth, column, rows, 1, z(i, j));
    return sum;
  };
#pragma omp parallel for schedule(dynamic) reduction(max : largest) if (depth * z.rows * z.cols > parallel_work)
  for (Index j = 0; j < z.cols; ++j) largest = std::max(largest, column_gap(j));
  return largest;
}

template <class T>
using WideReal = std::conditional_t<std::same_as<Real<T>, float>, double, long double>;

bool is_well_formed(const Dense& values, const Dense& vectors, Index b) {
  const Index n = values.rows;
  const auto finite = [](Number x) { return std::isfinite(x.real()) && std::isfinite(x.imag()); };
  const Number* w = &values(0, 0, b);
  const Number* v = &vectors(0, 0, b);
  return std::all_of(w, w + n, finite) && std::all_of(v, v + vectors.rows * n, finite) &&
         std::is_sorted(w, w + n, [](Number x, Number y) { return x.real() < y.real(); });
}

template <class Wide, bool complex>
double eigh_error(const Dense& a, const Dense& values, const Dense& vectors, Index b) {
  const Index n = a.rows;
  const Index k = values.rows;
  if (k == 0) return 0;
  if (!is_well_formed(values, vectors, b)) return infinity;
  std::vector<Support> bands(n);
  for (Index j = 0; j < n; ++j) bands[j] = support_of(&a(0, j, b), n);

  std::vector<Wide> residuals(k);
  std::vector<double> overlaps(k * k);
  const auto measure_column = [&](Index j) {
    const Number* v = &vectors(0, j, b);
    const Wide value = values(j, 0, b).real();
    // A is Hermitian, so its row i is the conjugate of its column i.
    for (Index i = 0; i < n; ++i) residuals[j] += product_error<Wide, complex>(&a(0, i, b), v, bands[i], value, v[i]);
    const Support rows = support_of(v, n);
    for (Index i = 0; i <= j; ++i) {
      overlaps[j * k + i] = overlaps[i * k + j] = product_error<Wide, complex>(&vectors(0, i, b), v, rows, i == j, 1.0);
    }
  };
  if (a.count == 1 && n * n * k > parallel_work) {
#pragma omp parallel for schedule(dynamic, 2)
    for (Index j = 0; j < k; ++j) measure_column(j);
  } else {
    for (Index j = 0; j < k; ++j) measure_column(j);
  }

  const long double norm = one_norm(a, b);
  auto worst = static_cast<double>(*std::ranges::max_element(residuals) / (norm > 0 ? norm : 1));
  for (auto column = overlaps.begin(); column != overlaps.end(); column += k) {
    worst = std::max(worst, std::accumulate(column, column + k, 0.0));
  }
  return worst;
}

}  // namespace

double error_unit(Index n, Dtype dtype) {
  return static_cast<double>(std::clamp<Index>(n, 1, 1000)) * traits(dtype).epsilon;
}

long double one_norm(const Dense& a, Index b) {
  long double norm = 0;
  for (Index j = 0; j < a.cols; ++j) {
    long double sum = 0;
    for (Index i = 0; i < a.rows; ++i) sum += std::abs(a(i, j, b));
    norm = std::max(norm, sum);
  }
  return norm;
}

long double product_gap(const Dense& x, const Dense& y, const Dense& z, Dtype dtype) {
  return dispatch(dtype, [&]<class T>() { return largest_column_gap<WideReal<T>, is_complex<T>>(x, y, z); });
}

std::vector<double> eigh_errors(const Dense& a, const Dense& values, const Dense& vectors, Dtype dtype) {
  const auto error = dispatch(dtype, []<class T>() { return &eigh_error<WideReal<T>, is_complex<T>>; });
  const double unit = error_unit(a.rows, dtype);
  if (a.count == 1) return {error(a, values, vectors, 0) / unit};
  std::vector<double> errors(a.count);
#pragma omp parallel for schedule(guided) if (a.count * a.rows * a.rows * a.rows > parallel_work)
  for (Index b = 0; b < a.count; ++b) errors[b] = error(a, values, vectors, b) / unit;
  return errors;
}

std::vector<double> spectrum_errors(const Dense& a, const Dense& values, const Dense& expected, Dtype dtype) {
  std::vector<double> errors(a.count);
  for (Index b = 0; b < a.count; ++b) {
    const long double norm = one_norm(a, b);
    for (Index j = 0; j < expected.rows; ++j) {
      const auto error = static_cast<double>(std::abs(values(j, 0, b) - expected(j, 0, b)) / (norm > 0 ? norm : 1));
      const bool ascends = j == 0 || values(j - 1, 0, b).real() <= values(j, 0, b).real();
      errors[b] = std::max(errors[b], ascends && std::isfinite(error) ? error / error_unit(a.rows, dtype) : infinity);
    }
  }
  return errors;
}

}  // namespace verla::specimens
