// Calls the eigensolver with matrices of a run-time type, and brings the answer back to the host.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <vector>

#include "support/guarded.hpp"
#include "verla/verla.hpp"

namespace verla::testing {

/// Where a call's scratch comes from: the queue's pool, or the caller, with these contents.
enum class ScratchFill : std::uint8_t { pool, zeros, nan, junk };

struct Request {
  bool vectors = true;
  Triangle triangle = Triangle::both;  ///< If one is named, the other is filled with NaN.
  Layout input = Layout::column_major;
  Layout output = Layout::column_major;
  bool in_place = false;
  ScratchFill scratch = ScratchFill::pool;
  bool reports = true;
  bool check = true;
  std::uint64_t seed = default_seed;
  Subset subset{};  ///< An interval is for the value level alone.
};

struct Answer {
  Dense values;   ///< One column for each member.
  Dense vectors;  ///< No columns if they were not asked for.
  std::vector<Report> reports;

  [[nodiscard]] Answer member(Index b) const;
};

template <class T>
Dense dense_of(const std::vector<T>& entries, Index rows, Index cols, Index count) {
  Dense dense(rows, cols, count);
  EXPECT_EQ(entries.size(), dense.entries.size());
  dense.entries.assign(entries.begin(), entries.end());
  return dense;
}

template <class T>
Dense dense_of(const Matrix<T>& a) {
  return dense_of(a.to_host(), a.rows, a.cols, a.count);
}

template <class T>
Dense dense_of(const Vector<T>& x) {
  return dense_of(x.to_host(), x.size, 1, x.count);
}

/// What the library is given: rounded, with NaN in the triangle that it must not read.
Dense as_given(const Dense& a, Dtype dtype, Triangle triangle);

/// The reverse, for a single matrix: what was not to be read is filled in.
Dense whole_hermitian(const Dense& given);

/// Outputs start finite, so that NaN in them is the library's doing.
inline constexpr double stale_output = 7777;

// These are in contract/fixture.hpp.
struct Trial;
class Operands;

/// A call of the declared routine heevd.
Trial heevd_call(const Dense& a, Dtype dtype, const Request& request = {});

/// What such a call has written. Waits as Operands::results does.
Answer answer_of(const Operands& operands);

/// heevd, heevd_values or heevd_subset. Fails the running test if it changed its input or a canary.
Answer solve(const Queue& queue, Dtype dtype, const Dense& a, const Request& request = {});

/// eigh or eigvalsh, on input in device memory. Fails the running test if that was changed.
Answer solve_by_value(const Queue& queue, Dtype dtype, const Dense& a, const Request& request = {});

/// check_eigh on factors in device memory.
BatchReport check_factors(const Queue& queue, Dtype dtype, const Dense& a, const Answer& factors,
                          const Request& request = {});

Index scratch_size(const Queue& queue, Dtype dtype, Index n, Index count, bool vectors);

}  // namespace verla::testing
