#include "views.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <limits>

namespace verla::lapack {
namespace {

Wide size_of(std::int32_t type) {
  return with_type(type, []<class T>(T) { return Wide{sizeof(T)}; });
}

/// Only an exponent of all ones carries into the sign. That is gathered, and not sought, so the loop takes vectors.
template <class R>
[[gnu::always_inline]] inline bool has_no_carry(const R* numbers, Wide size) {
  using Bits = std::conditional_t<sizeof(R) == 4, std::int32_t, std::int64_t>;
  using Unsigned = std::make_unsigned_t<Bits>;
  constexpr auto exponent = std::bit_cast<Unsigned>(std::numeric_limits<R>::infinity());
  constexpr auto lowest = std::bit_cast<Unsigned>(std::numeric_limits<R>::min());
  const auto carry = [&](Wide i) { return (std::bit_cast<Unsigned>(numbers[i]) & exponent) + lowest; };
  const Wide part = size / 4;  // a single chain would wait for each step
  Unsigned carries = 0;
  for (Wide i = 0; i < part; ++i) carries |= (carry(i) | carry(i + part)) | (carry(i + 2 * part) | carry(i + 3 * part));
  for (Wide i = 4 * part; i < size; ++i) carries |= carry(i);
  return static_cast<Bits>(carries) >= 0;
}

#ifdef __x86_64__
template <class R>
[[gnu::target("avx2")]] bool has_no_carry_by_avx2(const R* numbers, Wide size) {
  return has_no_carry(numbers, size);
}
#endif

template <class R>
bool are_finite(const R* numbers, Wide size) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return has_no_carry_by_avx2(numbers, size);
#endif
  return has_no_carry(numbers, size);
}

}  // namespace

verla_view matrix(verla_type type, void* data, Integer rows, Integer cols, Integer leading) {
  return {data, type, rows, cols, 1, leading, 1, 0};
}

verla_view block(const verla_view& a, Wide i, Wide j, Wide rows, Wide cols) {
  return {
      static_cast<char*>(a.data) + (i + j * a.col_stride) * size_of(a.type), a.type, rows, cols, 1, a.col_stride, 1, 0};
}

bool are_entangled(const verla_view& a, const verla_view& b) {
  const auto begins_before_end = [](const verla_view& x, const verla_view& y) {
    return y.rows > 0 && y.cols > 0 && std::less{}(x.data, block(y, y.rows, y.cols - 1, 0, 0).data);
  };
  return begins_before_end(a, b) && begins_before_end(b, a);
}

Wide finite_columns(const verla_view& a) {
  return with_type(a.type, [&]<class T>(T) {
    for (Wide j = 0; j < a.cols; ++j) {
      using R = decltype(std::real(T{}));
      const auto* const parts = reinterpret_cast<const R*>(&at<T>(a, 0, j));
      if (!are_finite(parts, a.rows * Wide{sizeof(T)} / Wide{sizeof(R)})) return j;
    }
    return a.cols;
  });
}

Integer zero_on_diagonal(const verla_view& a) {
  return with_type(a.type, [&]<class T>(T) {
    for (Integer k = 0; k < std::min(a.rows, a.cols); ++k) {
      if (at<T>(a, k, k) == T{}) return k + 1;
    }
    return 0;
  });
}

void fill_with_nan(const verla_view& a) {
  with_type(a.type, [&]<class T>(T) {
    for (Wide j = 0; j < a.cols; ++j) std::fill_n(&at<T>(a, 0, j), a.rows, T(NAN) * T(NAN));  // in both parts
  });
}

void fill_with_zeros(const verla_view& a) {
  with_type(a.type, [&]<class T>(T) {
    for (Wide j = 0; j < a.cols; ++j) std::fill_n(&at<T>(a, 0, j), a.rows, T{});
  });
}

void fill_with_identity(const verla_view& a) {
  fill_with_zeros(a);
  with_type(a.type, [&]<class T>(T) {
    for (Wide k = 0; k < std::min(a.rows, a.cols); ++k) at<T>(a, k, k) = 1;
  });
}

void copy(const verla_view& from, const verla_view& to) {
  for (Wide j = 0; j < from.cols && from.rows > 0; ++j)
    std::memcpy(block(to, 0, j, 0, 0).data, block(from, 0, j, 0, 0).data, from.rows * size_of(from.type));
}

Temporary::Temporary(std::int32_t type, Wide rows, Wide cols)
    : memory(std::malloc(std::max<Wide>(rows * cols * size_of(type), 1)), std::free),
      view{memory.get(), type, rows, cols, 1, std::max<Wide>(rows, 1), 1, 0} {}

Copy::Copy(const verla_view& a) : Temporary(a.type, a.rows, a.cols) {
  if (memory != nullptr) copy(a, view);
}

}  // namespace verla::lapack
