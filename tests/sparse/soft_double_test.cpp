// The doubles that SYCL's sparse kernels make from integers, against the processor's.
#include <gtest/gtest.h>

#include <random>
#include <utility>

#include "numerics/soft_functions.hpp"

namespace verla::testing {
namespace {

namespace soft = detail::soft;

soft::Double softened(double x) { return std::bit_cast<soft::Double>(x); }
double hardened(soft::Double x) { return std::bit_cast<double>(x); }

template <class R>
bool is_same_number(R a, R b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

/// The edges of both ranges, and random numbers. Those with few bits make ties, and those near 1 cancel.
std::vector<double> awkward_doubles(int count) {
  std::vector<double> all{
      0, 1, 3, 0.5, 709.78, 745.1, 0x1p-150, 0x1.ffffffp127, 0x1.6ac5b262ca1ffp849 /* nearest to k·π/2 */};
  all.insert(all.end(), {DBL_TRUE_MIN, DBL_MIN, DBL_MAX, FLT_TRUE_MIN, FLT_MIN, FLT_MAX, INFINITY, NAN});
  for (const double x : std::vector(all)) all.insert(all.end(), {std::nextafter(x, 0.0), std::nextafter(x, 2 * x)});
  for (const double x : std::vector(all)) all.push_back(-x);
  std::mt19937_64 random(count);
  while (std::ssize(all) < count) {
    const std::uint64_t kept = ~std::uint64_t{0} << (random() % 2 == 0 ? 0 : random() % 63);
    const auto significand = static_cast<double>(static_cast<Index>(random() & kept));
    const int reach = std::array{2, 12, 64, 160, 1080}.at(all.size() % 5);
    all.push_back(std::ldexp(significand, std::uniform_int_distribution(-reach, reach)(random) - 63));
  }
  return all;
}

bool is_within_two_units(soft::Double got, long double exact) {
  const auto nearest = static_cast<double>(exact);
  if (nearest == 0 || !std::isfinite(nearest)) return is_same_number(hardened(got), nearest);
  return std::abs(hardened(got) - exact) <= 2 * std::max(std::ldexp(DBL_EPSILON, std::ilogb(nearest)), DBL_TRUE_MIN);
}

TEST(SoftDouble, ArithmeticAndOrderAreTheProcessors) {
  const std::vector<double> numbers = awkward_doubles(600);
  for (const double a : numbers) {
    for (const double b : numbers) {
      const soft::Double x = softened(a), y = softened(b);
      ASSERT_TRUE(is_same_number(hardened(x + y), a + b)) << std::hexfloat << a << " + " << b;
      ASSERT_TRUE(is_same_number(hardened(x - y), a - b)) << std::hexfloat << a << " - " << b;
      ASSERT_TRUE(is_same_number(hardened(x * y), a * b)) << std::hexfloat << a << " * " << b;
      ASSERT_TRUE(is_same_number(hardened(x / y), a / b)) << std::hexfloat << a << " / " << b;
      ASSERT_EQ((std::array{x == y, x < y, x <= y}), (std::array{a == b, a < b, a <= b})) << a << " and " << b;
    }
  }
}

TEST(SoftDouble, RootsAndConversionsAreTheProcessors) {
  for (const double a : awkward_doubles(50000)) {
    const auto single = static_cast<float>(a);
    const auto integer = std::bit_cast<Index>(a);
    ASSERT_TRUE(is_same_number(hardened(sqrt(softened(a))), std::sqrt(a))) << std::hexfloat << a;
    ASSERT_TRUE(is_same_number(static_cast<float>(softened(a)), single)) << std::hexfloat << a;
    ASSERT_TRUE(is_same_number<double>(hardened(single), single)) << std::hexfloat << single;
    ASSERT_EQ(hardened(integer), static_cast<double>(integer));
    if (!(std::abs(a) < 0x1p63)) continue;
    ASSERT_EQ(static_cast<Index>(softened(a)), static_cast<Index>(a));
  }
}

TEST(SoftDouble, FunctionsAreWithinTwoUnits) {
  for (long double before = 1; const double a : awkward_doubles(20000)) {
    const long double x = a;
    ASSERT_TRUE(is_within_two_units(exp(softened(a)), std::exp(x))) << std::hexfloat << a;
    ASSERT_TRUE(is_within_two_units(sin(softened(a)), std::sin(x))) << std::hexfloat << a;
    ASSERT_TRUE(is_within_two_units(cos(softened(a)), std::cos(x))) << std::hexfloat << a;
    for (const long double b : {x, std::exchange(before, x)}) {
      ASSERT_TRUE(is_within_two_units(hypot(softened(a), softened(static_cast<double>(b))), std::hypot(x, b)))
          << std::hexfloat << a << " and " << b;
    }
  }
}

}  // namespace
}  // namespace verla::testing
