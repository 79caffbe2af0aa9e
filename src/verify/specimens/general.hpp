// Hard square matrices without symmetry, and the measures of their Schur forms and eigenvectors. Every function takes
// single matrices. The errors are in error units, and infinite if an output is not finite or has the wrong form.
#pragma once

#include "verify/specimens/singular.hpp"

namespace verla::specimens {

/// An answer passes if its error is below this many error units.
inline constexpr double eig_limit = 30;

inline bool is_zero_below(const Dense& a, Index subdiagonals) {
  for (Index j = 0; j < a.cols; ++j) {
    for (Index i = j + subdiagonals + 1; i < a.rows; ++i) {
      if (a(i, j) != 0.0) return false;
    }
  }
  return true;
}

/// Of A = Q·H·Qᴴ. The product is formed at a size near 1, where it cannot overflow.
inline double hessenberg_error(const Dense& a, const Dense& h, const Dense& q, Dtype dtype) {
  if (!all_finite(h) || !is_zero_below(h, 1)) return infinity;
  return std::max(factors_error(a * 0.25, times(q, h * 0.25), conjugate_transpose(q), dtype),
                  orthogonality_error(q, dtype));
}

/// The blocks of a real T must be standard, and the values must be those of its diagonal.
inline double schur_error(const Dense& a, const Dense& t, const Dense& q, const Dense& values, Dtype dtype) {
  const Traits type = traits(dtype);
  if (!all_finite(values) || !is_zero_below(t, type.complex ? 0 : 1)) return infinity;
  for (Index k = 0; k < t.rows; ++k) {
    if (k + 1 == t.rows || t(k + 1, k) == 0.0) {
      if (values(k, 0) != t(k, k)) return infinity;
      continue;
    }
    const double above = t(k, k + 1).real();
    const double below = t(k + 1, k).real();
    const double imaginary = std::sqrt(std::abs(above)) * std::sqrt(std::abs(below));
    if (t(k, k) != t(k + 1, k + 1) || (above < 0) == (below < 0) || (k + 2 < t.rows && t(k + 2, k + 1) != 0.0) ||
        values(k + 1, 0) != std::conj(values(k, 0)) || values(k, 0).real() != t(k, k).real() ||
        (std::abs(above) > type.tiny && std::abs(below) > type.tiny &&
         std::abs(values(k, 0).imag() - imaginary) > 4 * type.epsilon * imaginary))
      return infinity;
    ++k;
  }
  return hessenberg_error(a, t, q, dtype);
}

/// Whether each value is real with a real vector, or the first of an exact conjugate pair, or the second.
inline bool comes_in_pairs(const Dense& values, const Dense& vectors) {
  for (Index k = 0; k < values.rows; ++k) {
    const Index partner = values(k, 0).imag() > 0 ? k + 1 : k;
    if (partner == values.rows || values(partner, 0) != std::conj(values(k, 0))) return false;
    for (Index i = 0; i < vectors.rows && vectors.cols > 0; ++i) {
      if (vectors(i, partner) != std::conj(vectors(i, k))) return false;
    }
    k = partner;
  }
  return true;
}

/// The worst of ‖A·v − λ·v‖₂/‖A‖₁ and |‖v‖ − 1|. An entry of about the largest modulus must be real and positive.
inline double eigenvectors_error(const Dense& a, const Dense& values, const Dense& vectors, Dtype dtype) {
  if (!all_finite(values) || !all_finite(vectors)) return infinity;
  const Dense image = times(a * 0.25, vectors);
  const long double norm = one_norm(a);
  double worst = 0;
  for (Index k = 0; k < vectors.cols; ++k) {
    long double residual = 0;
    long double length = 0;
    double largest = 0;
    double largest_real = 0;
    for (Index i = 0; i < a.rows; ++i) {
      residual += std::norm(std::complex<long double>(image(i, k) - 0.25 * values(k, 0) * vectors(i, k)));
      length += std::norm(vectors(i, k));
      largest = std::max(largest, std::abs(vectors(i, k)));
      if (vectors(i, k).imag() == 0) largest_real = std::max(largest_real, vectors(i, k).real());
    }
    if (largest_real < largest * (1 - 8 * traits(dtype).epsilon)) return infinity;
    worst = std::max({worst, in_error_units(4 * std::sqrt(residual), norm, a.rows, dtype),
                      in_error_units(std::abs(std::sqrt(length) - 1), 1, a.rows, dtype)});
  }
  return worst;
}

inline double left_eigenvectors_error(const Dense& a, Dense values, const Dense& vectors, Dtype dtype) {
  for (Number& value : values.entries) value = std::conj(value);
  return eigenvectors_error(conjugate_transpose(a), values, vectors, dtype);
}

inline Dense cyclic_shift(Index n) {
  return tabulate(n, n, [=](Index i, Index j) { return i == (j + 1) % n ? 1.0 : 0.0; });
}

inline Dense jordan_block(Index n, double value) {
  return tabulate(n, n, [=](Index i, Index j) { return i == j ? value : i + 1 == j ? 1.0 : 0.0; });
}

/// Q·a·Qᴴ for a random unitary Q.
inline Dense rotated(Generator& generator, const Dense& a) {
  const Dense q = times_reflectors(householder_qr(generator.gaussian(a.rows, a.rows)), identity(a.rows));
  return times_adjoint(times(q, a), q);
}

struct GeneralMatrix {
  std::string name;
  Dense matrix;
  bool has_basis;  ///< Its eigenvectors are far from dependent. The others may be told `defective`.
};

inline std::vector<GeneralMatrix> general_families(Generator& generator, Dtype dtype, Index n) {
  const Traits type = traits(dtype);
  const Dense g = generator.gaussian(n, n);
  const auto from = [=](const std::function<Number(Index, Index)>& entry) { return tabulate(n, n, entry); };
  const auto grade = [&](Index i, double share) {
    return std::pow(type.epsilon, share * static_cast<double>(i) / static_cast<double>(n));
  };
  const auto band = [&](double below, double on, double above) {
    return from([=](Index i, Index j) { return i == j + 1 ? below : i == j ? on : i + 1 == j ? above : 0; });
  };
  std::vector<GeneralMatrix> all{
      {"gaussian", g, true},
      {"zero", Dense(n, n), true},
      {"identity", identity(n), true},
      {"ones", Dense(n, n, 1, 1), true},
      {"near the identity", identity(n) + g * (type.epsilon / 8), true},
      {"low rank", times_adjoint(generator.gaussian(n, n / 4 + 1), generator.gaussian(n, n / 4 + 1)), true},
      {"hermitian", generator.random(n), true},
      {"three values", generator.with_spectrum(n, [](Index i) { return static_cast<double>(i % 3) - 1; }), true},
      {"skew", g + conjugate_transpose(g) * -1, true},
      {"cyclic shift", cyclic_shift(n), true},
      {"rotated shift", rotated(generator, cyclic_shift(n)), true},
      {"equal turns",
       rotated(generator, from([](Index i, Index j) { return (i ^ 1) != j ? 0.0
                                                             : i < j      ? 1.0
                                                                          : -1.0; })), true},
      {"weakly coupled swaps", from([&](Index i, Index j) {
         return (i ^ 1) == j ? 1 : j % 2 == 1 && i == (j + 1) % (n - n % 2) ? std::sqrt(type.epsilon) : 0;
       }),
       true},
      {"skew tridiagonal", band(-1, 0, 1), true},
      {"huge", g * (type.huge / static_cast<double>(16 * n)), true},
      {"tiny", g * type.tiny, true},
      {"badly scaled", from([&](Index i, Index j) { return g(i, j) * (grade(i, 2) / grade(j, 2)); }), true},
      {"graded", from([&](Index i, Index j) { return g(i, j) * (grade(i, 2) * grade(j, 2)); }), false},
      {"graded rows", from([&](Index i, Index j) { return g(i, j) * grade(n - 1 - i, 3); }), false},
      {"lower triangle", from([&](Index i, Index j) { return i >= j ? g(i, j) : 0; }), false},
      {"hessenberg", from([&](Index i, Index j) { return i <= j + 1 ? g(i, j) : 0; }), false},
      {"nearly triangular", from([&](Index i, Index j) { return g(i, j) * (i > j ? type.epsilon * type.epsilon : 1); }),
       false},
      {"lopsided tridiagonal", band(1e-3, 0, 1e3), false},
      {"companion", from([&](Index i, Index j) { return i == 0       ? g(0, j) / grade(j, 1)
                                                        : i == j + 1 ? 1
                                                                     : 0; }), false},
      {"grcar", from([](Index i, Index j) { return i == j + 1             ? -1.0
                                                   : i <= j && j <= i + 3 ? 1.0
                                                                          : 0.0; }), false},
      {"frank", from([=](Index i, Index j) { return i <= j + 1 ? static_cast<double>(n - std::max(i, j)) : 0; }),
       false},
      {"jordan", jordan_block(n, 2), false},
      {"rotated nilpotent", rotated(generator, jordan_block(n, 0)), false},
      {"sparse", from([&](Index i, Index j) { return std::abs(g(j, i)) > 2 ? g(i, j) : 0; }), false},
  };
  for (GeneralMatrix& family : all) family.matrix = rounded(family.matrix, dtype);
  return all;
}

}  // namespace verla::specimens
