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
///   score(l)                  the first column with the highest is the pivot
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
        met_(a_.cols) {}

  void factor() {
    for (Index l = 0; l < rules_.candidates; ++l) rules_.start(l, remainder_of(l));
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

    const R largest = runs_.largest(x + j, a_.rows - j);
    Index row = j;
    while (rules_.swaps_rows && row + 1 < a_.rows && magnitude(x[row]) < largest) ++row;
    for (Index l = 0; l < a_.cols && row != j; ++l) exchange(a_(j, l), a_(row, l));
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
    for (Index i = j + 1, end = a_.rows; i < end; ++i) v[i] = made.tail_factor * scaling.apply(x[i]);
    x[j] = make_scalar<T>(scaling.undo(made.beta));
    return made.tau;
  }

  /// The columns that have met most reflectors cost least, and are the likeliest to raise the bar for the others.
  Index find_pivot() {
    Index best = made_;
    R highest = rules_.score(best);
    for (Index l = made_ + 1; l < rules_.candidates; ++l) {
      if (rules_.score(l) > highest) highest = rules_.score(best = l);
    }
    if (met_[best] == made_) return best;
    update(&best, 1);
    highest = rules_.score(best);
    const auto wins = [&](Index l) { return rules_.score(l) >= highest && (rules_.score(l) > highest || l < best); };
    list_columns(rules_.candidates, wins);
    for (std::size_t next = 0; next < listed_.size();) {
      std::array<Index, most_reflected_columns> alike;
      Index count = 0;
      for (const Index met = met_[listed_[next]];
           next < listed_.size() && met_[listed_[next]] == met && count < most_reflected_columns; ++next) {
        if (wins(listed_[next])) alike[count++] = listed_[next];
      }
      update(alike.data(), count);
      for (Index c = 0; c < count; ++c) {
        if (wins(alike[c])) highest = rules_.score(best = alike[c]);
      }
    }
    return best;
  }

  /// Lists those up to `end` that are wanted and not settled, the most advanced first.
  template <class Wanted>
  void list_columns(Index end, Wanted is_wanted) {
    std::array<Index, most_pending_reflectors + 2> starts{};
    found_.clear();
    for (Index l = made_; l < end; ++l) {
      if (!is_wanted(l) || rules_.is_settled(l)) continue;
      found_.push_back(l);
      ++starts[made_ - met_[l] + 1];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    listed_.resize(found_.size());
    for (const Index l : found_) listed_[starts[made_ - met_[l]]++] = l;
  }

  /// For columns that have met the same reflectors.
  void update(const Index* columns, Index count) {
    const Index from = count > 0 ? met_[columns[0]] : made_;
    if (from == made_ || rules_.is_settled(columns[0])) return;
    SomeColumns<T> x;
    x.count = count;
    for (Index c = 0; c < count; ++c) x.data[c] = &a_(top_of(from), columns[c]);
    const Index done = from - first_;
    cpu_.kernels<PivotKernels<T>>().reflect(
        {reflectors(from, made_), &factors_[done], &gram_[done * (most_pending_reflectors + 1)]}, x);
    for (Index c = 0; c < count; ++c) {
      met_[columns[c]] = made_;
      if (columns[c] < rules_.candidates) rules_.measured(columns[c], from, made_, remainder_of(columns[c]));
    }
  }

  void update_all() {
    list_columns(a_.cols, [](Index /*l*/) { return true; });
    const auto update_run = [&](Index /*member*/, Index first, Index count) {
      const Index* const end = listed_.data() + first + count;
      for (const Index* run = end - count; run < end;) {
        const Index* const next = std::find_if(run, end, [&](Index l) { return met_[l] != met_[*run]; });
        update(run, next - run);
        run = next;
      }
    };
    const double cycles = cost(a_.rows - first_, made_ - first_, parts<T>, sizeof(T)) / 32;
    cpu_.threads.for_each_run(1, std::ssize(listed_), most_reflected_columns, cycles, update_run);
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
  std::vector<Index> met_;  // how many reflectors each column has met
  std::vector<Index> found_;
  std::vector<Index> listed_;
  Index first_ = 0;
  Index made_ = 0;
};

}  // namespace verla::detail::cpu
