// Full matrices whose exponentials have a closed form.
#pragma once

#include <cmath>

#include "verify/specimens/dense.hpp"

namespace verla::specimens {

/// A = t·H·B·H, where H reflects in a vector without zeros. B has blocks of order 2, by turns a damped rotation and a
/// Jordan block. Its eigenvalues have real parts from −¾·t to 0, and it is neither normal nor diagonalizable.
struct KnownExponential {
  Dense a;  ///< It is not rounded.
  Dense x;

  KnownExponential(Index n, bool complex, double t) : a(n, n), x(n, n) {
    for (Index i = 0; i < n; i += 2) {
      const Number shift = t * Number(-static_cast<double>(i % 8) / 8, complex ? 0.5 : 0);
      const Number growth = std::exp(shift);
      const bool turns = i % 4 == 0 && i + 1 < n;
      for (Index k = i; k < std::min(n, i + 2); ++k) {
        a(k, k) = shift;
        x(k, k) = turns ? growth * std::cos(t) : growth;
      }
      if (i + 1 == n) break;
      a(i, i + 1) = turns ? 2 * t : t;
      x(i, i + 1) = growth * (turns ? 2 * std::sin(t) : t);
      a(i + 1, i) = turns ? -t / 2 : 0;
      x(i + 1, i) = growth * (turns ? -std::sin(t) / 2 : 0);
    }
    a = reflected(a, complex);
    x = reflected(x, complex);
  }

  /// H·m·H
  static Dense reflected(const Dense& m, bool complex) {
    const Index n = m.rows;
    const Dense u = tabulate(n, 1, [&](Index i, Index) {
      return std::polar(i % 3 == 0 ? 2.0 : 1.0, complex ? static_cast<double>(i) : 0.0);
    });
    double squares = 0;
    for (const Number entry : u.entries) squares += std::norm(entry);
    // (given·H)ᴴ
    const auto turned = [&](const Dense& given) {
      const Dense along = times_adjoint(given, tabulate(1, n, [&](Index, Index j) { return std::conj(u(j, 0)); }));
      return tabulate(n, n, [&](Index i, Index j) {
        return std::conj(given(j, i)) - 2 / squares * std::conj(along(j, 0)) * u(i, 0);
      });
    };
    return turned(turned(m));
  }
};

}  // namespace verla::specimens
