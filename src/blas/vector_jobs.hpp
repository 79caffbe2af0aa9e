// Jobs on batches of vectors with any strides. S is one of the seven stored types.
#pragma once

#include "numerics/rotation.hpp"
#include "numerics/vector_totals.hpp"
#include "numerics/vector_updates.hpp"
#include "verla/view.hpp"

namespace verla::detail {

/// Calls update(x[i], y[i]) for every entry, and touches each vector only as the update declares.
template <class Update>
struct UpdateEntries {
  using S = typename Update::Stored;

  Update update;
  VectorView<S> x;
  VectorView<S> y;
};

/// For each i, the rotation that takes (a[i], b[i]) to (r[i], 0). r may be a.
template <class S>
struct MakeRotations {
  using T = Widened<S>;

  VectorView<const S> a;
  VectorView<const S> b;
  VectorView<Real<T>> c;
  VectorView<T> s;
  VectorView<S> r;

  VERLA_INLINE void make(Index member, Index i) const {
    const Givens<T> givens = make_givens(widen(a.member(member)[i]), widen(b.member(member)[i]));
    c.member(member)[i] = givens.c;
    s.member(member)[i] = givens.s;
    r.member(member)[i] = narrow<S>(givens.r);
  }
};

// A reduction is a tree whose shape depends on the length alone. Each level totals runs of the level below, so the
// bits are repeatable and rounding errors grow only with the logarithm of the length.

/// The entries in a run: enough for each lane of a warp to have eight 16-byte loads in flight.
template <class S>
inline constexpr int entries_per_run = 4096 / sizeof(S);

/// The totals in a run of a higher level.
inline constexpr int totals_per_run = 512;

/// Where one level of the tree goes. The last, which has one run for each member, gives the results.
template <class Total>
struct RunTotals {
  VectorView<Total> totals;  ///< An entry for each run. Has no memory on the last level.
  VectorView<typename Total::Result> results;

  VERLA_INLINE void store(Index member, Index run, Total total) const {
    if (totals.size == 1) {
      results[member] = total.result();
    } else {
      totals.member(member)[run] = total;
    }
  }
};

/// Totals each run of entries. Vectors may have no entries, which makes one empty run.
template <class Total, class S>
struct TotalEntries {
  VectorView<const S> x;
  VectorView<const S> y;  ///< The same as x, unless the total reads it.
  bool conjugate_x;
  RunTotals<Total> to;

  VERLA_INLINE void add(Total& total, S x_entry, S y_entry, Index i) const {
    total.add(conjugate_if(Total::reads_y && conjugate_x, widen(x_entry)), widen(y_entry), i);
  }

  /// Adds entry i of a member.
  VERLA_INLINE void add(Total& total, Index member, Index i) const {
    add(total, x.member(member)[i], Total::reads_y ? y.member(member)[i] : S{}, i);
  }
};

/// Totals each run of the totals of a lower level.
template <class Total>
struct JoinTotals {
  VectorView<const Total> from;
  RunTotals<Total> to;
};

/// Calls `visit.template operator()<Update>()` for every update of S.
template <class S, class Visitor>
void for_each_update(Visitor visit) {
  visit.template operator()<Rotate<S>>();
  visit.template operator()<AddMultiple<S>>();
  visit.template operator()<Rescale<S>>();
  visit.template operator()<Assign<S>>();
  visit.template operator()<Exchange<S>>();
}

/// Calls `visit.template operator()<Total>()` for every total of S.
template <class S, class Visitor>
void for_each_total(Visitor visit) {
  using R = Real<Widened<S>>;
  visit.template operator()<ProductTotal<Widened<S>>>();
  visit.template operator()<SizeTotal<R>>();
  visit.template operator()<SquareTotal<R>>();
  visit.template operator()<LargestEntry<R>>();
}

}  // namespace verla::detail
