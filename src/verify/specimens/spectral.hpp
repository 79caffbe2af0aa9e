// Generalized eigenproblems and matrix functions whose answers are known, and measures of an answer. Every function
// takes single matrices.
#pragma once

#include "verify/specimens/cholesky.hpp"

namespace verla::specimens {

/// a·diag(d)
inline Dense times_diagonal(const Dense& a, const std::function<double(Index)>& d) {
  return tabulate(a.rows, a.cols, [&](Index i, Index j) { return a(i, j) * d(j); });
}

/// The errors of some eigenpairs of a pencil of LAPACK's type 1, 2 or 3, in error units, for a B that is far from
/// singular. Type 3 is measured by its residual, and by Vᴴ·A·V = Λ, which implies its normalization.
inline double pencil_error(const Dense& a, const Dense& b, int type, const Dense& w, const Dense& v, Dtype dtype) {
  const auto value = [&](Index j) { return w(j, 0).real(); };
  if (!all_finite(w) || !all_finite(v)) return infinity;
  for (Index j = 1; j < w.rows; ++j) {
    if (value(j - 1) > value(j)) return infinity;
  }
  if (v.entries.empty()) return 0;
  const auto norm = [](const Dense& x) { return static_cast<double>(one_norm(x)); };
  const Dense scaled = times_diagonal(v, value);
  const Dense av = times(a, v);
  const Dense bv = times(b, v);
  const double size =
      type == 1 ? norm(a) + norm(w.member(0)) / static_cast<double>(w.rows) * norm(b) : norm(a) * norm(b);
  const double residual =
      type == 1 ? distance(av, times(b, scaled)) : distance(type == 2 ? times(a, bv) : times(b, av), scaled);
  const Dense vh = conjugate_transpose(v);
  const double normalization = type == 3 ? distance(times(vh, av), times_diagonal(identity(v.cols), value)) / size
                                         : distance(times(vh, bv), identity(v.cols));
  return std::max(residual == 0 ? 0 : residual / (size * norm(v)), normalization) / error_unit(a.rows, dtype);
}

/// A = Gᴴ·diag(values)·G and B = Gᴴ·G, for whole numbers in G and in `values`, so that both are exact.
struct KnownPencil {
  Dense a;
  Dense b;
  Dense values;  ///< −n/2, and up by ones.

  KnownPencil(Generator& generator, Dtype dtype, Index n) {
    Dense gh = rounded(generator.gaussian(n, n), dtype);
    for (Number& entry : gh.entries) entry = {std::round(entry.real()), std::round(entry.imag())};
    for (Index j = 0; j < n; ++j) gh(j, j) += std::round(8 + 4 * std::sqrt(static_cast<double>(n)));
    values = tabulate(n, 1, [&](Index i, Index) { return static_cast<double>(i - (n >> 1)); });
    a = rounded(times_adjoint(times_diagonal(gh, [&](Index j) { return values(j, 0).real(); }), gh), dtype);
    b = rounded(times_adjoint(gh, gh), dtype);
  }
};

/// H·diag(spectrum)·H for the reflection H in a vector without zeros. It is not rounded.
inline Dense with_known_vectors(Index n, bool complex, const std::function<double(Index)>& spectrum) {
  const auto u = [&](Index i) {
    return std::polar(1.0, complex ? static_cast<double>(i) : 0.0) * (i % 3 == 0 ? 2.0 : -1.0);
  };
  double squares = 0;
  for (Index i = 0; i < n; ++i) squares += std::norm(u(i));
  const Dense h =
      tabulate(n, n, [&](Index i, Index j) { return (i == j ? 1.0 : 0.0) - 2 / squares * u(i) * std::conj(u(j)); });
  return hermitian_part(times_adjoint(times_diagonal(h, spectrum), h));
}

/// ‖x − expected‖₁/‖expected‖₁ in error units. It is infinite unless x is exactly Hermitian.
inline double function_error(const Dense& x, const Dense& expected, Dtype dtype) {
  if (x.entries != conjugate_transpose(x).entries) return infinity;
  const double error = distance(x, expected);
  return error == 0 ? 0 : error / static_cast<double>(one_norm(expected)) / error_unit(x.rows, dtype);
}

}  // namespace verla::specimens
