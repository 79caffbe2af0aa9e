#include "lu/stages.hpp"

#include "blas/triangular_solve.hpp"
#include "lu/jobs.hpp"

namespace verla::detail {
namespace {

template <class T>
struct BlockedLu {
  Stream& stream;
  LuTuning tuning;
  MatrixView<T> a;
  VectorView<Index> pivots;
  VectorView<std::uint64_t> mail;

  void run() const {
    const Index steps = pivots.size;
    const auto end_of = [&](Index first) {
      return lesser(first + tuning.panel_width * (steps - first >= tuning.wide_order ? 2 : 1), steps);
    };
    factor_panel(0, end_of(0));
    for (Index first = 0; first < steps; first = end_of(first)) {
      const Index end = end_of(first);
      const auto rest = [&] { update(first, end, 0, end_of(end), a.cols); };
      if (end == steps) return rest();
      stream.side_by_side(
          [&] {
            update(first, end, end, end, end_of(end));
            factor_panel(end, end_of(end));
          },
          rest);
    }
  }

  /// A tall one goes by halves, since a leaf's update of many columns would be bound by memory.
  void factor_panel(Index left, Index right) const {
    if (right - left > tuning.panel_width / 2 && pivots.size - left >= tuning.wide_order) {
      const Index middle = (left + right) / 2;
      factor_panel(left, middle);
      update(left, middle, left, middle, right);
      factor_panel(middle, right);
      return update(middle, right, left, right, right);
    }
    const Index leaf = lesser<Index>(tuning.leaf_width, max_lu_leaf_width<T>);
    for (Index first = left; first < right; first += leaf) {
      const Index width = lesser(leaf, right - first);
      const VectorView<Index> own = pivots.slice(first, width);
      stream.run(FactorLuLeaf<T>{a.block(first, first, a.rows - first, width), first, own, mail, tuning.group_rows});
      if (width == right - left) return;
      stream.run(
          ExchangeRows<T>{a.block(first, left, a.rows - first, right - left), first, own, first - left, width, true});
      subtract_product(first, first + width, first + width, right);
    }
  }

  /// Applies the panel first..end − 1 to columns left..right − 1. Its exchanges also go to columns `earlier`..first
  /// − 1.
  void update(Index first, Index end, Index earlier, Index left, Index right) const {
    const Index before = greater(Index{0}, first - earlier);
    if (before == 0 && left == right) return;
    stream.run(ExchangeRows<T>{a.block(first, earlier, a.rows - first, right - earlier), first,
                               pivots.slice(first, end - first), before, left - earlier - before});
    solve_triangular<T>(stream, Triangle::lower, plain(a.block(first, first, end - first, end - first)), true,
                        a.block(first, left, end - first, right - left));
    subtract_product(first, end, left, right);
  }

  void subtract_product(Index first, Index end, Index left, Index right) const {
    if (end == a.rows || left == right) return;
    stream.run(Multiply<T>{plain(a.block(end, first, a.rows - end, end - first)),
                           plain(a.block(first, left, end - first, right - left)),
                           a.block(end, left, a.rows - end, right - left), -1, 1});
  }
};

}  // namespace

Index lu_mail_size(const Tuning& tuning, Index rows) {
  const Index groups = divide_up(rows, tuning.of<LuTuning>().group_rows);
  return groups > 1 ? lesser(2 * groups, tuning.together_groups) * lu_mail_words : 0;
}

template <class T>
void factor_lu(Stream& stream, const Tuning& tuning, MatrixView<T> a, VectorView<Index> pivots,
               VectorView<std::uint64_t> mail) {
  const auto sizes = tuning.of<LuTuning>();
  if (a.empty()) return;
  if (tuning.gpu && sizes.fused_order > 0 && greater(a.rows, a.cols) <= max_resident_lu_order<T>)
    return stream.run(FactorResidentLu<T>{a, pivots});
  BlockedLu<T>{stream, sizes, a, pivots, mail}.run();
}

template <class T>
void solve_pair(Stream& stream, const TriangularPair<T>& pair, MatrixView<T> y, bool staircase) {
  const Index n = y.rows;
  const Index strip = staircase ? greater(stream.tuning.size(256, 7), divide_up(n, 256) * 32) : y.cols;
  for (Index top = 0, left = 0; left < y.cols && pair.lower_kind != FactorKind::absent; top += strip) {
    const Index width = lesser(y.cols, top + strip + (staircase ? y.cols - n : 0)) - left;
    solve_triangular<T>(stream, Triangle::lower,
                        {pair.lower.view.block(top, top, n - top, n - top), pair.lower.conjugated},
                        pair.lower_kind == FactorKind::unit_diagonal, y.block(top, left, n - top, width));
    left += width;
  }
  if (pair.upper_kind != FactorKind::absent)
    solve_triangular(stream, Triangle::upper, pair.upper, pair.upper_kind == FactorKind::unit_diagonal, y);
}

#define VERLA_INSTANTIATE(T)                                                                                    \
  template void factor_lu(Stream&, const Tuning&, MatrixView<T>, VectorView<Index>, VectorView<std::uint64_t>); \
  template void solve_pair(Stream&, const TriangularPair<T>&, MatrixView<T>, bool);
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail
