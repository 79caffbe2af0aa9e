#include "householder/blocked_qr.hpp"

#include "householder/joint_panel.hpp"
#include "householder/packing_tasks.hpp"

namespace verla::detail {
namespace {

/// Wide blocks make the update of a large matrix a fast product; in a small one they only add steps.
Index block_width(const Tuning& tuning, Index rows, Index reflectors, Index q_cols) {
  const auto table = tuning.of<HouseholderTuning>();
  const bool tall = q_cols > 0 && rows >= table.tall_rows;
  const Index panels = (tall ? table.block : lesser(table.block, reflectors / table.least_blocks)) / table.panel_width;
  return lesser(reflectors, table.panel_width * greater(Index{1}, panels));
}

}  // namespace

template <class T>
TallPanel<T>::TallPanel(Scratch& scratch, const Tuning& tuning, Index rows, Index width, Index count)
    : most_rows_(greater(tuning.of<HouseholderTuning>().column_bytes / Index{sizeof(T)},
                         3 * width)) {  // so that a stack is shorter
  Index all_levels = 0;
  while (rows > most_rows_ && width > 0) {
    rows = 2 * width + rows / (most_rows_ / width);  // bounds the stack of a narrower panel too
    all_levels += rows;
  }
  stacks_ = scratch.matrices<T>(all_levels, width, count);
  factors_ = scratch.matrices<T>(all_levels, width, count);
}

template <class T>
void TallPanel<T>::factor(Stream& stream, MatrixView<T> a, MatrixView<T> r, VectorView<T> tau, MatrixView<T> t,
                          Index used) const {
  if (a.rows <= most_rows_) return stream.run(FactorPanel<T>{a, r, tau, t});
  // The stacks have more than enough room for the mail.
  const FactorJointly<T> joint{
      {a, r, tau, t}, FactorJointly<T>::rows_in_part(stream.tuning, a), reinterpret_cast<std::uint64_t*>(stacks_.data)};
  if (used == 0 && joint.suits(stream.tuning)) {
    stream.zero_bytes(joint.mail, joint.words_for_member() * a.count * Index{sizeof(std::uint64_t)});
    return stream.run(joint);
  }
  const Index tail = a.rows - a.cols;
  // A chunk takes whole triangles of a stack. Only then do the zeros below their diagonals stay exact in the stack's
  // reflectors, whose tails are mere rounding errors where the panel lacks rank.
  const Index squares = divide_up(tail, a.cols);
  const Index chunk_rows = a.cols * divide_up(squares, divide_up(squares, most_rows_ / a.cols));
  const Index height = a.cols * (1 + divide_up(tail, chunk_rows));
  const ChunkedPanel<T> chunks{a, chunk_rows, stacks_.block(used, 0, height, a.cols),
                               factors_.block(used, 0, height, a.cols)};
  stream.run(FactorChunks<T>{chunks});
  factor(stream, chunks.stack, r, tau, t, used + height);
  stream.run(ExpandChunks<T>{chunks});
}

template <class T>
Householder<T>::Householder(Scratch& scratch, const Tuning& tuning, Index rows, Index cols, Index carried_cols,
                            Index q_cols, Index count)
    : panel_width_(tuning.of<HouseholderTuning>().panel_width),
      reflectors_(lesser(rows, cols)),
      work_(scratch, tuning, block_width(tuning, rows, reflectors_, q_cols), rows,
            greater(carried_cols, greater(cols, q_cols) - block_width(tuning, rows, reflectors_, q_cols)), count),
      panel_(scratch, tuning, rows, lesser(panel_width_, reflectors_), count),
      kept_factors_(scratch.matrices<T>(work_.block(), q_cols > 0 ? reflectors_ : 0, count)) {}

template <class T>
MatrixView<T> Householder<T>::factor_of(Index first, Index width) const {
  return kept_factors_.cols > 0 ? kept_factors_.block(0, first, width, width) : work_.factor(width);
}

template <class T>
void Householder<T>::factor_block(Stream& stream, MatrixView<T> a, MatrixView<T> r, VectorView<T> tau,
                                  MatrixView<T> t) const {
  for_each_block(Apply::q_adjoint, a.cols, panel_width_, [&](Index first, Index width) {
    const auto panel = rows_from(a.columns(first, width), first);
    const auto panel_t = t.block(0, 0, width, width);
    panel_.factor(stream, panel, r.block(first, first, width, width), tau.slice(first, width), panel_t);
    work_.apply(stream, Apply::q_adjoint, {panel, panel_t},
                rows_from(a.columns(first + width, a.cols - first - width), first));
  });
  if (a.cols <= panel_width_) return;
  stream.run(MoveAboveBlocks<T>{a.block(0, 0, a.cols, a.cols), r, panel_width_});
  work_.gather(stream, {a, tau}, t);
}

template <class T>
void Householder<T>::factor(Stream& stream, const Factorization<T>& job) const {
  const MatrixView<T> a = job.a;
  for_each_block(Apply::q_adjoint, reflectors_, work_.block(), [&](Index first, Index width) {
    const auto v = rows_from(a.columns(first, width), first);
    const auto t = factor_of(first, width);
    factor_block(stream, v, job.r.block(first, first, width, width), job.tau.slice(first, width), t);
    work_.apply(stream, Apply::q_adjoint, {v, t}, rows_from(a.columns(first + width, a.cols - first - width), first));
    if (!job.carried.empty()) work_.apply(stream, Apply::q_adjoint, {v, t}, rows_from(job.carried, first));
  });
  if (reflectors_ > work_.block())
    stream.run(MoveAboveBlocks<T>{a.block(0, 0, reflectors_, reflectors_), job.r, work_.block()});
}

template <class T>
void Householder<T>::form_q(Stream& stream, MatrixView<const T> v, MatrixView<T> q) const {
  stream.run(FillDiagonal<T>{q.columns(reflectors_, q.cols - reflectors_), {1, reflectors_}});
  for_each_block(Apply::q, reflectors_, work_.block(), [&](Index first, Index width) {
    work_.form_columns(stream, {rows_from(v.columns(first, width), first), factor_of(first, width)}, first, q);
  });
}

template <class T>
void Householder<T>::apply(Stream& stream, Apply which, MatrixView<const T> v, MatrixView<T> c) const {
  for_each_block(which, reflectors_, work_.block(), [&](Index first, Index width) {
    work_.apply(stream, which, {rows_from(v.columns(first, width), first), factor_of(first, width)},
                rows_from(c, first));
  });
}

#define VERLA_INSTANTIATE(T)   \
  template class TallPanel<T>; \
  template class Householder<T>;
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail
