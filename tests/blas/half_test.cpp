// The 16-bit types, for every bit pattern.
#include <bit>

#include "blas/routines.hpp"

namespace verla::testing {
namespace {

static_assert(std::is_trivially_copyable_v<Float16> && sizeof(Float16) == 2);
static_assert(std::is_trivially_copyable_v<BFloat16> && sizeof(BFloat16) == 2);
static_assert(std::is_trivially_copyable_v<Complex32> && sizeof(Complex32) == 4);

/// The value of bits with no sign, by IEEE 754's formula. Infinity's give the next power of two.
double value_of(int bits, int fraction_bits) {
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const int exponent = bits >> fraction_bits;
  const int significand = bits % (1 << fraction_bits) + (exponent > 0 ? 1 << fraction_bits : 0);
  return std::ldexp(significand, std::max(exponent, 1) - bias - fraction_bits);
}

template <class Half>
void expect_conversions(int fraction_bits) {
  constexpr int sign = 0x8000;
  const int infinite = sign - (1 << fraction_bits);
  const auto widened = [](int bits) {
    return static_cast<float>(std::bit_cast<Half>(static_cast<std::uint16_t>(bits)));
  };
  for (int bits = 0; bits < infinite; ++bits) {
    const auto value = static_cast<float>(value_of(bits, fraction_bits));
    const auto tie = static_cast<float>((value_of(bits, fraction_bits) + value_of(bits + 1, fraction_bits)) / 2);
    ASSERT_TRUE(widened(bits) == value && widened(bits | sign) == -value) << bits;
    ASSERT_TRUE(Half(value).bits == bits && Half(-value).bits == (bits | sign)) << bits;
    ASSERT_EQ(Half(std::nextafter(tie, 0.0F)).bits, bits);
    ASSERT_EQ(Half(tie).bits, bits + bits % 2);
    ASSERT_EQ(Half(std::nextafter(tie, HUGE_VALF)).bits, bits + 1);
  }
  EXPECT_EQ(widened(infinite), HUGE_VALF);
  EXPECT_EQ(Half(-HUGE_VALF).bits, infinite | sign);
  EXPECT_EQ(Half(std::numeric_limits<float>::max()).bits, infinite);
  EXPECT_EQ(Half(std::numeric_limits<float>::denorm_min()).bits, 0);
  for (int bits = infinite + 1; bits < sign; ++bits) ASSERT_TRUE(std::isnan(widened(bits))) << bits;
  for (const std::uint32_t nan : {0x7f800001U, 0x7fc00000U, 0xffffffffU}) {
    EXPECT_TRUE(std::isnan(static_cast<float>(Half(std::bit_cast<float>(nan)))));
  }
}

TEST(Half, Float16ConvertsExactlyAndRoundsToNearestEven) { expect_conversions<Float16>(10); }
TEST(Half, BFloat16ConvertsExactlyAndRoundsToNearestEven) { expect_conversions<BFloat16>(7); }

class HalfKernels : public BlasFixture {};

// A GPU converts by instructions of its own. Times 1.5 makes ties, subnormal results and overflows.
TEST_P(HalfKernels, RoundEveryFiniteNumberAsTheHostDoes) {
  for (const auto& [storage, fraction_bits] : {std::pair(Type::float16, 10), std::pair(Type::bfloat16, 7)}) {
    const Dense x = tabulate(0x8000 - (1 << fraction_bits), 1, [digits = fraction_bits](Index bits, Index) {
      return value_of(static_cast<int>(bits), digits);
    });
    for (const double factor : {1.5, -0.5}) EXPECT_TRUE(is_right({Routine::scal, storage, x, x, 0, factor}));
  }
}

VERLA_INSTANTIATE(HalfKernels, targets({Dtype::float32}));

}  // namespace
}  // namespace verla::testing
