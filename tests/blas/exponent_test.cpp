// The kernels' own exponent arithmetic gives the bits of the C library's.
#include "numerics/exponent.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

namespace verla::testing {
namespace {

template <class R>
void expect_the_librarys_exponents() {
  using Limits = std::numeric_limits<R>;
  constexpr int span = 3 * Limits::max_exponent;
  const R eps = Limits::epsilon();
  for (const R fraction : {R{1}, 1 + eps, R{1.5} - eps, R{1.5}, R{1.5} + eps, 2 - eps}) {
    for (int from = Limits::max_exponent - 1; from >= Limits::min_exponent - Limits::digits; from -= 3) {
      const R x = std::ldexp(fraction, from);
      ASSERT_EQ(detail::exponent_of(x), std::ilogb(x)) << x;
      for (int by = -span; by <= span; ++by) {
        if (detail::times_power_of_two(-x, by) != std::ldexp(-x, by)) FAIL() << x << " times 2^" << by;
      }
    }
  }
}

TEST(Exponents, AreTheLibrarysInSinglePrecision) { expect_the_librarys_exponents<float>(); }
TEST(Exponents, AreTheLibrarysInDoublePrecision) { expect_the_librarys_exponents<double>(); }

}  // namespace
}  // namespace verla::testing
