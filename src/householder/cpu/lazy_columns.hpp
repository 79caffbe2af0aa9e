// QR with column pivoting, in blocks and with exact norms.
//
// What remains of a column only shrinks, so an old score bounds its present one. A column is therefore brought up to
// date only when its old score would make it the pivot. All others take a block of reflectors at once, by products
// that run from the cache. The pivots are those of the unblocked method, and no norm is downdated.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "backends/cpu/memory_pool.hpp"
#include "backends/cpu/processor.hpp"
#include "backends/cpu/tiles.hpp"
#include "check/cpu/simd.hpp"
#include "householder/cpu/column_kernels.hpp"
#include "householder/pivot_tasks.hpp"

namespace verla::detail::cpu {

/// For the one matrix `a` of some Rules, which has a row stride of 1. They also have:
///
///   candidates, unit          the leading columns that may be pivots, and about their largest entry
///   swaps_rows                whether the largest entry of each pivot column goes to the top
///   keeps_reflectors          whether the tails below the diagonal are of use, and so follow those exchanges
///   score(l)                  never negative; the first column with the highest is the pivot
///   is_settled(l)             no reflector changes it any more
///   start(l, norm)            hears the norm of a candidate
///   measured(l, from, to, norm)   hears that it has met those reflectors, and what remains of it
///   accept(j, l)              says whether column l is to be pivot j, and if so exchanges what goes with the two
///   record(j, row, tau, v)    hears the row that went to the top, and the reflector
template <class T, class Rules>
class LazyColumns {
 public:
  LazyColumns(const Processor& cpu, const Rules& rules, Index steps)
      : cpu_(cpu),
        runs_(cpu.kernels<RunKernels<T>>()),
        rules_(rules),
        a_(rules.a),
        scaling_(rules.unit),
        steps_(steps),
        stride_(spread_stride<T>(a_.rows)),
        block_(lesser(greater<Index>(4, steps / 4), most_pending_reflectors)),
        v_(aligned_array<T>(stride_ * lesser(block_, steps))),
        met_(a_.cols),
        scores_(rules.candidates),
        found_(a_.cols),
        listed_(a_.cols) {}

  void factor() {
    for (Index l = 0; l < rules_.candidates; ++l) {
      rules_.start(l, remainder_of(l));
      scores_[l] = rules_.score(l);
    }
    while (made_ < steps_ && take_step()) {
      if (made_ - first_ == block_) update_all();
    }
    update_all();
  }

 private:
  using R = Real<T>;

  [[nodiscard]] T* reflector(Index j) const { return v_.get() + (j - first_) * stride_; }

  /// Reflectors from..end − 1, without the whole cache lines above their ones.
  [[nodiscard]] Columns<const T> reflectors(Index from, Index end) const {
    return {reflector(from) + top_of(from), a_.rows - top_of(from), end - from, stride_};
  }

  static Index top_of(Index j) { return j / line_entries<T> * line_entries<T>; }

  [[nodiscard]] R squares_of(const T* x, Index size, const Scaling<R>& scaling) const {
    constexpr Index run = 256;
    if (size <= run) return runs_.squares(x, size, scaling, nullptr, 0);
    WideSum<R> sum;
    for (Index i = 0; i < size; i += run) {
      sum.add(runs_.squares(x + i, lesser(run, size - i), scaling, nullptr, 0));
      sum.settle();
    }
    return sum.value();
  }

  [[nodiscard]] R remainder_of(Index l) const {
    const T* const x = &a_(0, l) + made_;
    const Index size = a_.rows - made_;
    const R squares = squares_of(x, size, scaling_);
    if (squares >= smallest_safe_square<R> && is_finite(squares)) return rules_.unit * std::sqrt(squares);
    const Scaling<R> own(runs_.largest(x, size));
    return own.undo(std::sqrt(squares_of(x, size, own)));
  }

  bool take_step() {
    const Index j = made_;
    const Index pivot = find_pivot();
    if (!rules_.accept(j, pivot)) return false;
    T* const x = &a_(0, j);
    if (pivot != j) std::swap_ranges(x, x + a_.rows, &a_(0, pivot));
    met_[pivot] = met_[j];
    scores_[pivot] = scores_[j];

    const R largest = runs_.largest(x + j, a_.rows - j);
    Index row = j;
    while (rules_.swaps_rows && row + 1 < a_.rows && magnitude(x[row]) < largest) ++row;
    raised_rows_[j - first_] = row;
    exchange(x[j], x[row]);
    for (Index k = first_; k < j; ++k) exchange(reflector(k)[j], reflector(k)[row]);

    const T tau = reflect(j, Scaling<R>(largest));
    rules_.record(j, row, tau, reflector(j));
    factors_[j - first_] = -conjugate(tau);
    std::array<T, most_pending_reflectors * most_reflected_columns> products;
    cpu_.kernels<PivotKernels<T>>().project(reflectors(first_, j), {{reflector(j) + top_of(first_)}, 1},
                                            products.data());
    for (Index i = 0; i < j - first_; ++i)
      gram_[i + (j - first_) * most_pending_reflectors] = conjugate(products[i * most_reflected_columns]);
    ++made_;
    return true;
  }

  /// As ChoosePivot, but it leaves the tail of the column as it is. Returns τ.
  T reflect(Index j, const Scaling<R>& scaling) {
    T* const x = &a_(0, j);
    T* const v = reflector(j);
    const Index tail = a_.rows - j - 1;
    const R squares = squares_of(x + j + 1, tail, scaling);
    const bool faint = squares < smallest_safe_square<R> && runs_.largest(x + j + 1, tail) > 0;
    const Reflector<T> made = make_reflector(scaling.apply(x[j]), faint ? smallest_safe_square<R> : squares);
    std::fill(v + top_of(first_), v + j, T{});
    v[j] = make_scalar<T>(1);
    runs_.scale(x + j + 1, v + j + 1, tail, scaling, false);
    for (Index i = j + 1, end = a_.rows; i < end; ++i) v[i] = made.tail_factor * v[i];
    x[j] = make_scalar<T>(scaling.undo(made.beta));
    return made.tau;
  }

  /// The columns that have met most reflectors cost least, and are the likeliest to raise the bar for the others.
  Index find_pivot() {
    const R* const scores = scores_.data();
    R highest = cpu_.kernels<RunKernels<R>>().largest(scores + made_, rules_.candidates - made_);
    Index best = std::find(scores + made_, scores + rules_.candidates - 1, highest) - scores;
    if (met_[best] == made_) return best;
    update(&best, 1);
    highest = scores[best];
    const auto wins = [&](Index l) { return l < best ? scores[l] >= highest : scores[l] > highest; };
    const Index listed = list_columns(rules_.candidates, wins);
    for (Index next = 0; next < listed;) {
      std::array<Index, most_reflected_columns> alike;
      Index count = 0;
      for (const Index met = met_[listed_[next]];
           next < listed && met_[listed_[next]] == met && count < most_reflected_columns; ++next) {
        alike[count] = listed_[next];
        count += wins(listed_[next]) ? 1 : 0;
      }
      update(alike.data(), count);
      for (Index c = 0; c < count; ++c) {
        if (wins(alike[c])) highest = scores[best = alike[c]];
      }
    }
    return best;
  }

  /// Lists those up to `end` that are wanted and not settled, the most advanced first, and returns their number. The
  /// first loop has no branch, which would be taken at random.
  template <class Wanted>
  Index list_columns(Index end, Wanted is_wanted) {
    Index* const found = found_.data();
    Index* last = found;
    for (Index l = made_; l < end; ++l) {
      *last = l;
      last += is_wanted(l) ? 1 : 0;
    }
    last = std::remove_if(found, last, [&](Index l) { return rules_.is_settled(l); });
    std::array<Index, most_pending_reflectors + 2> starts{};
    const auto lag = [made = made_, met = met_.data()](Index l) { return made - met[l]; };
    for (const Index* l = found; l < last; ++l) ++starts[lag(*l) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (const Index* l = found; l < last; ++l) listed_[starts[lag(*l)]++] = *l;
    return last - found;
  }

  /// A column meets the exchanges of rows when it is in the cache anyway.
  void exchange_rows(Index l, Index from) const {
    T* const x = &a_(0, l);
    for (Index j = from; j < made_ && rules_.swaps_rows; ++j) exchange(x[j], x[raised_rows_[j - first_]]);
  }

  /// For columns that have met the same reflectors.
  void update(const Index* columns, Index count) {
    const Index from = count > 0 ? met_[columns[0]] : made_;
    if (from == made_ || rules_.is_settled(columns[0])) return;
    SomeColumns<T> x;
    x.count = count;
    for (Index c = 0; c < count; ++c) {
      exchange_rows(columns[c], from);
      x.data[c] = &a_(top_of(from), columns[c]);
    }
    const Index done = from - first_;
    cpu_.kernels<PivotKernels<T>>().reflect(
        {reflectors(from, made_), &factors_[done], &gram_[done * (most_pending_reflectors + 1)]}, x);
    for (Index c = 0; c < count; ++c) {
      met_[columns[c]] = made_;
      if (columns[c] >= rules_.candidates) continue;
      rules_.measured(columns[c], from, made_, remainder_of(columns[c]));
      scores_[columns[c]] = rules_.score(columns[c]);
    }
  }

  void update_all() {
    const Index listed = list_columns(a_.cols, [](Index /*l*/) { return true; });
    const auto update_run = [&](Index /*member*/, Index first, Index count) {
      const Index* const end = listed_.data() + first + count;
      for (const Index* run = end - count; run < end;) {
        const Index* const next = std::find_if(run, end, [&](Index l) { return met_[l] != met_[*run]; });
        update(run, next - run);
        run = next;
      }
    };
    const double cycles = cost(a_.rows - first_, made_ - first_, parts<T>, sizeof(T)) / 32;
    cpu_.threads.for_each_run(1, listed, most_reflected_columns, cycles, update_run);
    for (Index l = 0; l < made_ && Rules::keeps_reflectors; ++l) exchange_rows(l, greater(first_, l + 1));
    first_ = made_;
  }

  const Processor& cpu_;
  const RunKernels<T>& runs_;
  const Rules& rules_;
  MatrixView<T> a_;
  Scaling<R> scaling_;
  Index steps_;
  Index stride_;
  Index block_;
  AlignedArray<T> v_;  // reflectors first_..made_ − 1
  std::array<T, most_pending_reflectors> factors_;
  std::array<T, most_pending_reflectors * most_pending_reflectors> gram_;
  std::array<Index, most_pending_reflectors> raised_rows_;
  std::vector<Index> met_;  // how many reflectors each column has met
  std::vector<R> scores_;
  std::vector<Index> found_;
  std::vector<Index> listed_;
  Index first_ = 0;
  Index made_ = 0;
};

}  // namespace verla::detail::cpu
