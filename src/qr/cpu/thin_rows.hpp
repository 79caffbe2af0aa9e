// Passes over a very tall matrix of few columns. Each does all that it can with a chunk of rows while that is in the
// cache. The top rows, which hold the triangles, are a chunk of their own.
#pragma once

#include <array>
#include <bit>
#include <vector>

#include "backends/cpu/memory_pool.hpp"
#include "backends/cpu/processor.hpp"
#include "backends/cpu/tasks.hpp"
#include "blas/cpu/simd.hpp"
#include "check/cpu/simd.hpp"
#include "qr/cpu/simd.hpp"
#include "qr/thin_jobs.hpp"

namespace verla::detail::cpu {

inline constexpr Index top_rows = max_thin_cols;

template <class T>
inline constexpr Index chunk_rows = 2048 / sizeof(T);

/// Of a pass.
inline constexpr Index most_sums = 2 * max_thin_cols * (max_thin_cols + 1) + 2;

/// What one thread takes at once.
template <class T>
inline constexpr Index stretch_rows = 16 * chunk_rows<T>;

/// The order of a pass. One that goes against the last starts with what that has left in the cache.
enum class Walk : std::uint8_t { down, up };

template <class T>
ChunkColumns<T> side_by_side(MatrixView<const T> a, MatrixView<const T> b = {}) {
  static_assert(max_thin_cols + 2 <= most_chunk_cols);
  ChunkColumns<T> all{{}, a.rows, a.cols + b.cols};
  for (Index j = 0; j < all.count; ++j) all.data[j] = j < a.cols ? &a(0, j) : &b(0, j - a.cols);
  return all;
}

/// Room for a chunk, which may be longer if it has fewer columns.
template <class T>
struct alignas(cache_line_bytes) ThinChunk {
  std::array<T, (chunk_rows<T> + line_entries<T>)*max_thin_cols> entries;

  static Index most_rows(Index cols) {
    return chunk_rows<T> * std::bit_floor<std::uint64_t>(max_thin_cols / greater<Index>(cols, 2));
  }

  MatrixView<T> view(Index rows, Index cols) {
    return {entries.data(), rows, cols, 1, most_rows(cols) + line_entries<T>};
  }
};

template <class T>
class ThinRows {
 public:
  using R = Real<T>;

  ThinRows(const Processor& cpu, const ThinState<T>& state, Index b, Index rows)
      : blas(cpu.kernels<BlasKernels<T>>()),
        runs(cpu.kernels<RunKernels<T>>()),
        own(cpu.kernels<ThinKernels<T>>()),
        cpu_(cpu),
        state_(state),
        b_(b),
        rows_(rows) {}

  /// The sums over all chunks of the `size` numbers that visit(top, rows, numbers, spare chunks) writes. They start as
  /// zeros, and it writes the same ones each time.
  template <class Visit>
  [[nodiscard]] std::vector<T> sum(Walk walk, Index first_row, Index chunk, Index size, Index cols, Visit visit) const {
    constexpr Index stretch = stretch_rows<T>;
    const Index stretches = divide_up(rows_ - top_rows, stretch);
    std::vector<T> sums((stretches + 1) * size);
    cpu_.threads.for_each(stretches + 1, cost(stretch, cols), [&](Index turn) {
      const Index number = walk == Walk::down ? turn : stretches - turn;
      auto* const spare = static_cast<ThinChunk<T>*>(thread_buffer<Use::pass>(3 * sizeof(ThinChunk<T>)));
      T* const total = sums.data() + number * size;
      if (number == 0) return visit(first_row, top_rows - first_row, total, spare);
      std::array<T, most_sums> numbers;
      std::fill_n(numbers.data(), size, T{});
      const Index end = lesser(rows_, top_rows + number * stretch);
      for (Index top = top_rows + (number - 1) * stretch; top < end; top += chunk) {
        visit(top, lesser(chunk, end - top), numbers.data(), spare);
        for (Index at = 0; at < size; ++at) total[at] += numbers[at];
      }
    });
    for (Index at = 0; at < size; ++at)
      sums[at] = crew_sum(Alone{}, 0, stretches + 1, [&](Index number) { return sums[at + number * size]; });
    return sums;
  }

  [[nodiscard]] Scaling<R> scaling(Index j) const { return Scaling<R>(state_.scales.largest.member(b_)[j]); }
  [[nodiscard]] Scaling<R> whole_scaling() const { return Scaling<R>(state_.scales.surveys[b_].largest); }

  /// Takes the scaled column j to the scale of the whole.
  [[nodiscard]] R weight(Index j) const { return whole_scaling().apply(scaling(j).unit()); }

  /// Copies a chunk of the caller's matrix, scaled.
  MatrixView<T> load(MatrixView<const T> from, MatrixView<T> to, bool conjugated = false) const {
    if (from.row_stride != 1) copy_matrix(from, to);
    for (Index j = 0; j < to.cols; ++j)
      runs.scale(from.row_stride == 1 ? &from(0, j) : &to(0, j), &to(0, j), to.rows, scaling(j), conjugated);
    return to;
  }

  /// A chunk of V in full: where it lies, or a copy.
  static MatrixView<const T> reflectors(MatrixView<const T> packed, Index top, Index rows, ThinChunk<T>& spare) {
    const MatrixView<const T> given = packed.block(top, 0, rows, packed.cols);
    if (top > 0 && given.row_stride == 1) return given;
    const MatrixView<T> v = spare.view(rows, packed.cols);
    for_each_entry(0, rows, 0, v.cols,
                   [&](Index i, Index j) { v(i, j) = top + i > j ? given(i, j) : make_scalar<T>(i == j ? 1 : 0); });
    return v;
  }

  /// Takes a chunk of column j through a step. Of `squares`, it writes entry j for what was before, and a row of S
  /// further on that for what is missed.
  void step(Index j, const ColumnStep<T>& step, T* squares) const {
    const StepSquares<R> found = own.step(step);
    if (step.writes && !is_finite(found.missed)) survey_output(step.after, step.v.rows);
    squares[j] = make_scalar<T>(found.before);
    squares[state_.steps.cols + j] = make_scalar<T>(found.missed);
  }

  [[nodiscard]] ColumnStep<T> plan(Index j, MatrixView<const T> v, const T* before, T* after, T* back) const {
    return {columns_of(v), &state_.steps.member(b_)(0, j), before, after, back, scaling(j)};
  }

  /// Replaces Vᴴ·x by the steps that Q or Qᴴ takes from x.
  static void find_steps(Apply which, MatrixView<const T> gram, VectorView<const T> tau, MatrixView<T> x) {
    const bool forward = which == Apply::q_adjoint;
    for (Index j = 0; j < x.cols; ++j) {
      for (Index turn = 0; turn < x.rows; ++turn) {
        const Index k = forward ? turn : x.rows - 1 - turn;
        T sum = x(k, j);
        for (Index i = forward ? 0 : k + 1; i < (forward ? k : x.rows); ++i)
          sum = add_product(sum, forward ? conjugate(gram(i, k)) : gram(k, i), x(i, j));
        x(k, j) = -(conjugate_if(forward, tau[k]) * sum);
      }
    }
  }

  /// The squares by which the steps back from a result miss those that led there. `back` is Vᴴ times that result.
  static R missed_steps(Apply which, MatrixView<const T> gram, VectorView<const T> tau, MatrixView<const T> steps,
                        MatrixView<T> back) {
    find_steps(inverse(which), gram, tau, back);
    R missed = 0;
    for (Index k = 0; k < back.rows; ++k)
      missed += greater(real_part(gram(k, k)), R{1}) * squared_modulus(back(k, 0) + steps(k, 0));
    return missed;
  }

  /// From Vᴴ times the result, the totals of `step`, and those of other rows in the scale of the whole.
  void conclude(Apply which, MatrixView<const T> gram, VectorView<const T> tau, MatrixView<T> back, const T* squares,
                StepSquares<R> all = {}) const {
    for (Index j = 0; j < back.cols; ++j) {
      const R missed = real_part(squares[back.cols + j]) +
                       missed_steps(which, gram, tau, state_.steps.member(b_).columns(j, 1), back.columns(j, 1));
      all.before += real_part(squares[j]) * weight(j) * weight(j);
      all.missed += missed * weight(j) * weight(j);
    }
    record(gram, all.before, all.missed);
  }

  void record(MatrixView<const T> gram, R norm_squares, R residual_squares) const {
    for (Index k = 0; k < gram.rows; ++k)
      state_.tail_squares.member(b_)(0, k) = greater(real_part(gram(k, k)) - 1, R{0});
    state_.norm_squares.member(b_)(0, 0) = norm_squares;
    state_.residual_squares.member(b_)(0, 0) = residual_squares;
  }

  /// Lets an overflow show, in numbers that are in the caller's scale.
  void survey_output(const T* x, Index size) const {
    if (const R largest = runs.largest(x, size); !is_finite(largest))
      ThreadCrew::raise(state_.scales.outputs[b_].largest, largest);
  }

  const BlasKernels<T>& blas;
  const RunKernels<T>& runs;
  const ThinKernels<T>& own;

 private:
  const Processor& cpu_;
  const ThinState<T>& state_;
  Index b_;
  Index rows_;
};

}  // namespace verla::detail::cpu
