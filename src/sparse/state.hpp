// What stands behind a sparse::Matrix, and what the sparse routines share.
#pragma once

#include <vector>

#include "runtime/arguments.hpp"
#include "runtime/reports.hpp"
#include "sparse/folds.hpp"

namespace verla::detail::sparse {

class MatrixState {
 public:
  /// Validates the arrays and plans the walk over them. `owned` is their memory, unless they are borrowed.
  MatrixState(const char* routine, const Queue& queue, const View& arrays, std::vector<Memory> owned);

  /// Declares the arrays as inputs of a call on `queue`.
  void declare(Arguments& arguments, const Queue& queue) const;

  View view;
  Pattern pattern;

 private:
  void plan(const char* routine, const Queue& queue);
  void plan_lines(const Queue& queue, const Boundaries& boundaries, Index entries);
  void plan_merging(const Queue& queue);

  /// Returns carve(scratch), in memory that lives as long as the matrix.
  template <class Carve>
  auto keep(const Queue& queue, Carve carve);

  std::vector<Memory> memory_;
  Device device_;
};

inline bool is_compressed(Format format) { return format == Format::csr || format == Format::csc; }

inline Indices indices_of(const Span& span, int base) {
  return {span.size == 0 ? nullptr : const_cast<void*>(span.data), span.type == Type::int64, base};
}

/// Rejects sizes, lengths, types and a base that cannot be right, without reading the arrays.
void expect_consistent(const char* routine, const View& arrays);

void reads(Arguments& arguments, const char* name, DenseInput input);

/// Whether the matrix has duplicates of int32 to add. Calls that keep that type have to check their sums.
bool sums_may_not_fit(const verla::sparse::Matrix& a);

/// An event that fails as `out_of_range` unless those sums fit.
Event check_sums(const char* routine, const Queue& queue, const verla::sparse::Matrix& a,
                 const std::vector<Event>& after);

/// Waits for the queue, and returns a number from its device.
Index read_back(const Queue& queue, const Index* number);

/// Calls use(stream, carve(scratch)) on the queue, with scratch from its pool, and waits.
template <class Carve, class Use>
void run_now(const Queue& queue, Carve carve, Use use) {
  Scratch measured;
  carve(measured);
  const auto work = [&](std::byte* memory) {
    Scratch scratch(memory);
    use(queue.state().stream(), carve(scratch));
  };
  queue.state().submit({}, measured.size(), work).wait();
}

}  // namespace verla::detail::sparse
