// Jobs whose code is written once for every back end, because they are not worth tuning for each.
//
// Such a job is grid().items independent tasks for each of grid().count matrices. A back end runs each as
// job.run(crew, member, item), where a crew is one CPU thread, a warp or a group, and offers:
//
//   width, lane()        how many work on the task, and which of them this is
//   reduce(value, op)    combines a value from each, for all
//   sync()               lets all see what each has written
//   raise(target, x)     atomically, target = greater_magnitude(target, x)
//
// All of a crew must reach each reduce and sync. Views may be empty, and have any strides.
#pragma once

#include <cstdint>

#include "numerics/scalar.hpp"
#include "numerics/wide_sum.hpp"
#include "verla/view.hpp"

namespace verla::detail {

struct TaskGrid {
  Index items;
  Index count;
  Index length;  ///< About how many entries one task goes through.
};

/// A crew of one thread, which shares its targets with nobody.
struct Alone {
  static constexpr int width = 1;

  [[nodiscard]] VERLA_INLINE static int lane() { return 0; }
  VERLA_INLINE static void sync() {}

  template <class T, class Operation>
  VERLA_INLINE static T reduce(T value, Operation /*operation*/) {
    return value;
  }
};

/// Calls use(i, load(i)) for this lane's share of begin..end − 1. Loads go out a few at a time, ahead of any store.
template <class Crew, class Load, class Use>
VERLA_INLINE void share_out(const Crew& crew, Index begin, Index end, Load load, Use use) {
  constexpr int burst = 4;
  Index i = begin + crew.lane();
  for (; i + Index{burst - 1} * Crew::width < end; i += Index{burst} * Crew::width) {
    const decltype(load(i)) loaded[burst] = {load(i), load(i + Crew::width), load(i + 2 * Crew::width),
                                             load(i + 3 * Crew::width)};
    for (int k = 0; k < burst; ++k) use(i + Index{k} * Crew::width, loaded[k]);
  }
  for (; i < end; i += Crew::width) use(i, load(i));
}

/// The wide sum of term(i), for the whole crew.
template <class Crew, class Term>
VERLA_INLINE auto crew_sum(const Crew& crew, Index begin, Index end, Term term) {
  using T = decltype(term(begin));
  WideSum<T> sum;
  constexpr Index stretch = Index{1024} * Crew::width;
  for (Index first = begin; first < end; first += stretch) {
    if (first > begin) sum.settle();
    share_out(crew, first, lesser(end, first + stretch), term, [&](Index /*i*/, T x) { sum.add(x); });
  }
  return crew.reduce(sum.value(), [](T a, T b) { return a + b; });
}

/// The largest magnitude of entry(i), NaN before all, for the whole crew.
template <class Crew, class Entry>
VERLA_INLINE auto crew_largest(const Crew& crew, Index begin, Index end, Entry entry) {
  using T = decltype(entry(begin));
  using R = Real<T>;
  Bits<R> largest = 0;  // so that a CPU does not move it between two kinds of register for each entry
  share_out(crew, begin, end, entry,
            [&](Index /*i*/, T x) { largest = greater(largest, same_bits<Bits<R>>(magnitude(x))); });
  return crew.reduce(same_bits<R>(largest), [](R a, R b) { return greater_magnitude(a, b); });
}

enum class Part : std::uint8_t {
  all,
  upper,  ///< On and above the diagonal.
  below,  ///< Strictly below it.
};

/// A run of rows in one column: the task of a job that goes through a whole matrix.
struct Run {
  static constexpr Index length = 1024;

  Index col;
  Index number;
  Index begin;
  Index end;

  static constexpr Index in_column(Index rows) { return (rows + length - 1) / length; }

  template <class T>
  static TaskGrid grid(const MatrixView<T>& a) {
    return {in_column(a.rows) * a.cols, a.count, lesser(a.rows, length)};
  }

  /// Neighbouring tasks take neighbouring columns, which share cache lines in a row-major matrix.
  template <class T>
  VERLA_INLINE Run(const MatrixView<T>& a, Index item)
      : col(a.rows <= length ? item : item % a.cols),
        number(a.rows <= length ? 0 : item / a.cols),
        begin(number * length),
        end(lesser(a.rows, begin + length)) {}

  /// The rows of this run that lie in `part`.
  [[nodiscard]] VERLA_INLINE Run within(Part part) const {
    Run run = *this;
    if (part == Part::upper) run.end = greater(begin, lesser(end, col + 1));
    if (part == Part::below) run.begin = lesser(end, greater(begin, col + 1));
    return run;
  }
};

/// to(i, j) = rule(member, i, j).
template <class T, class Rule>
struct Tabulate {
  MatrixView<T> to;
  Rule rule;

  [[nodiscard]] TaskGrid grid() const { return Run::grid(to); }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const {
    const Run run(to, item);
    const VectorView<T> column = to.member(b).column(run.col);
    share_out(
        crew, run.begin, run.end, [&](Index i) { return rule(b, i, run.col); }, [&](Index i, T x) { column[i] = x; });
  }
};

/// The entries of a matrix whose row exceeds their column by `lowest` to `highest`.
struct Diagonals {
  static constexpr Index far = Index{1} << 60;

  Index lowest = -far;
  Index highest = far;

  [[nodiscard]] VERLA_INLINE bool holds(Index i, Index j) const { return lowest <= i - j && i - j <= highest; }
  [[nodiscard]] VERLA_INLINE Diagonals transposed() const { return {-highest, -lowest}; }

  /// Of the block with this corner.
  [[nodiscard]] VERLA_INLINE Diagonals from(Index top, Index left) const {
    return {lowest + left - top, highest + left - top};
  }

  /// Bit k says whether entry (i, first + k·Step) is in it and before column `end`, for k < 32.
  template <int Step>
  [[nodiscard]] VERLA_INLINE std::uint32_t bits_of_row(Index i, Index first, Index end) const {
    const auto bits_before = [&](Index col) {
      return static_cast<std::uint32_t>(
          (Index{1} << divide_up(greater<Index>(0, lesser<Index>(col - first, 32 * Step)), Step)) - 1);
    };
    return bits_before(lesser(end, i - lowest + 1)) & ~bits_before(i - highest);
  }
};

/// to(i, j) = rule(from(i, j), rule.row(i), rule.col(j)) for each member's rule, where `from` counts as zero outside a
/// band. Each matrix is walked along its own memory, and what a whole row or column shares is worked out once.
template <class T, class Rule>
struct Transcribe {
  MatrixView<const T> from;
  Diagonals read;
  MatrixView<T> to;
  Rule rule;
  bool lower_only = false;  ///< What lies above the diagonal need not be written.

  /// Of the first member, if the rule is that member's.
  [[nodiscard]] VERLA_INLINE T entry(Index i, Index j) const {
    return rule(read.holds(i, j) ? from(i, j) : T{}, rule.row(i), rule.col(j));
  }
};

/// Whether the entries of a row are closer together than those of a column.
template <class T>
VERLA_INLINE bool lies_by_rows(const MatrixView<T>& a) {
  return a.cols > 1 && (a.rows == 1 || greater(a.col_stride, -a.col_stride) < greater(a.row_stride, -a.row_stride));
}

}  // namespace verla::detail
