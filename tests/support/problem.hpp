// Calls the eigensolver with matrices of a run-time type, and brings the answer back to the host.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <optional>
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
  Dense vectors;  ///< Empty if they were not asked for.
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

/// Outputs start finite, so that NaN in them is the library's doing.
inline constexpr double stale_output = 7777;

/// The reports and the scratch of one call, between canaries. Each is null unless the request has the caller bring it.
class CallMemory {
 public:
  CallMemory(const Queue& queue, const Request& request, Index count, Index scratch_bytes);

  [[nodiscard]] std::span<Report> reports() const;
  [[nodiscard]] std::span<std::byte> scratch() const { return scratch_ ? scratch_->span() : std::span<std::byte>{}; }

  /// Waits for the queue, and returns the reports. Fails the running test if a canary was overwritten.
  [[nodiscard]] std::vector<Report> read() const;

 private:
  std::optional<GuardedBytes> reports_;
  std::optional<GuardedBytes> scratch_;
};

/// The device memory of one queue-level call, all of it between canaries.
class Problem {
 public:
  Problem(const Queue& queue, Dtype dtype, const Dense& a, const Request& request = {});

  /// Calls heevd, heevd_values or heevd_subset on any queue of the same device, without waiting.
  Event launch(const Queue& queue, const std::vector<Event>& after = {}) const;

  /// Waits for the queue that the problem was made on. Fails the running test if a canary was overwritten.
  [[nodiscard]] Answer answer() const;

  [[nodiscard]] const GuardedArray& input() const { return input_; }

 private:
  Dtype dtype_;
  Request request_;
  GuardedArray input_;
  GuardedArray values_;
  std::optional<GuardedArray> vectors_;
  CallMemory memory_;
};

/// One queue-level call. Fails the running test if it changed its input or a canary.
Answer solve(const Queue& queue, Dtype dtype, const Dense& a, const Request& request = {});

/// eigh or eigvalsh, on input in device memory. Fails the running test if that was changed.
Answer solve_by_value(const Queue& queue, Dtype dtype, const Dense& a, const Request& request = {});

/// check_eigh on factors in device memory.
BatchReport check_factors(const Queue& queue, Dtype dtype, const Dense& a, const Answer& factors,
                          const Request& request = {});

Index scratch_size(const Queue& queue, Dtype dtype, Index n, Index count, bool vectors);

}  // namespace verla::testing
