// What the inner loops of the CPU work on. They are gathered in tables of plain function pointers.
// A kernel runs on one thread, and its result does not depend on how its arrays are aligned.
#pragma once

#include "runtime/jobs.hpp"

namespace verla::detail::cpu {

/// The real numbers in a T.
template <class T>
inline constexpr int parts = is_complex<T> ? 2 : 1;

inline constexpr Index cache_line_bytes = 64;

template <class T>
inline constexpr Index line_entries = cache_line_bytes / sizeof(T);

/// A block with a row stride of 1.
template <class T>
struct Columns {
  T* data;
  Index rows;
  Index cols;
  Index stride;
};

/// No matrix of a Bundle has more rows or columns, but for the leaves of divide and conquer.
inline constexpr int max_bundled_order = 32;

/// The same entry of several small matrices. Each part of it fills the widest vector of any instruction set.
template <class T>
struct Bundle {
  static constexpr Index size = 64 / sizeof(Real<T>);

  Real<T> part[parts<T>][size];

  VERLA_INLINE T operator[](Index lane) const { return make_scalar<T>(part[0][lane], part[parts<T> - 1][lane]); }
  VERLA_INLINE void set(Index lane, T x) {
    part[0][lane] = real_part(x);
    if constexpr (is_complex<T>) part[1][lane] = imaginary_part(x);
  }
};

enum class InstructionSet : std::uint8_t { baseline, avx2, avx512 };

/// A folder's cpu/simd.hpp declares its tables, and its cpu/simd.cpp fills them. See simd/tables.hpp.
template <class Table, InstructionSet Set>
const Table& built_table();

}  // namespace verla::detail::cpu
