// What the tests of least squares share.
#pragma once

#include <cmath>

#include "qr/fixture.hpp"

namespace verla::testing {

/// ‖A·x − b‖ for one right-hand side, in long double.
inline double residual_of(const Dense& a, const Dense& x, const Dense& b) {
  using Wide = std::complex<long double>;
  long double squares = 0;
  for (Index i = 0; i < a.rows; ++i) {
    Wide rest = b(i, 0);
    for (Index j = 0; j < a.cols; ++j) rest -= Wide(a(i, j)) * Wide(x(j, 0));
    squares += std::norm(rest);
  }
  return static_cast<double>(std::sqrt(squares));
}

class LstsqFixture : public QrFixture {
 protected:
  /// Solves one problem, which must pass and have this rank.
  [[nodiscard]] Dense solution(const Dense& a, const Dense& b, Index rank) const {
    const Trial call = fit(a, b);
    const Results answer = run(call);
    EXPECT_TRUE(is_right(call, answer));
    EXPECT_EQ(rank_of(answer), rank) << call.describe();
    return answer["x"];
  }

  Dense orthonormal(Index rows, Index cols) {
    return times_reflectors(householder_qr(gaussian(rows, cols)), leading_identity(rows, cols));
  }

  /// The leading rows of Kahan's matrix, with its diagonal raised so that pivoting moves no column.
  [[nodiscard]] Dense kahan(Index rows, Index n, double angle) const {
    const auto entry = [&](Index i, Index j) {
      const double size = std::pow(std::sin(angle), static_cast<double>(i));
      return i == j ? size + 25 * type.epsilon * static_cast<double>(n - i) : i < j ? -std::cos(angle) * size : 0;
    };
    return rounded(tabulate(rows, n, entry), dtype);
  }

  /// Powers of eight points. The shortest x would take the low powers from differences of the highest.
  [[nodiscard]] Dense many_powers() const {
    const auto entry = [](Index i, Index j) {
      return std::pow(0.375 * static_cast<double>(i + 1), static_cast<double>(j));
    };
    return rounded(tabulate(8, 60, entry), dtype);
  }
};

}  // namespace verla::testing
