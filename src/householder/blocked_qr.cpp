#include "householder/blocked_qr.hpp"

#include "householder/joint_panel.hpp"
#include "householder/packing_tasks.hpp"
#include "householder/short_block.hpp"

namespace verla::detail {
namespace {

/// Wide blocks make the update of a large matrix a fast product; in a small one they only add steps.
Index block_width(const Tuning& tuning, Index rows, Index reflectors, Index q_cols) {
  const auto table = tuning.of<HouseholderTuning>();
  const bool tall = q_cols > 0 && rows >= table.tall_rows;
  const Index panels = (tall ? table.block : lesser(table.block, reflectors / table.least_blocks)) / table.panel_width;
  return lesser(reflectors, table.panel_width * greater(Index{1}, panels));
}

/// A GPU's panels leave it nearly idle, which is worth a second block's scratch if there are many blocks.
bool may_look_ahead(const Tuning& tuning, Index reflectors, Index block) {
  return tuning.gpu && reflectors > block * (block > tuning.of<HouseholderTuning>().panel_width ? 2 : 8);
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
  if (used == 0 && joint.suits(stream.tuning)) return stream.run(joint);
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
      ahead_(may_look_ahead(tuning, reflectors_, work_.block())
                 ? std::optional<ReflectorWork<T>>({scratch, tuning, work_.block(), rows, work_.block(), count})
                 : std::nullopt),
      panel_(scratch, tuning, rows, lesser(panel_width_, reflectors_), count),
      kept_factors_(scratch.matrices<T>(work_.block(), q_cols > 0 ? reflectors_ : 0, count)) {}

/// Unless all are kept, neighbouring blocks have their own t only if they are worked on at once.
template <class T>
MatrixView<T> Householder<T>::factor_of(Index first) const {
  const Index width = lesser(work_.block(), reflectors_ - first);
  if (kept_factors_.cols > 0) return kept_factors_.block(0, first, width, width);
  return (ahead_ && first / work_.block() % 2 == 1 ? *ahead_ : work_).factor(width);
}

template <class T>
BlockReflector<T> Householder<T>::block_at(MatrixView<const T> v, Index first) const {
  const MatrixView<T> t = factor_of(first);
  return {rows_from(v.columns(first, t.cols), first), t};
}

template <class T>
void Householder<T>::factor_block(Stream& stream, const ReflectorWork<T>& work, const Factorization<T>& job,
                                  Index first) const {
  const MatrixView<T> t = factor_of(first);
  const auto a = rows_from(job.a.columns(first, t.cols), first);
  const auto r = job.r.block(first, first, t.cols, t.cols);
  const auto tau = job.tau.slice(first, t.cols);
  for_each_block(Apply::q_adjoint, a.cols, panel_width_, [&](Index left, Index width) {
    const auto panel = rows_from(a.columns(left, width), left);
    const auto panel_t = t.block(0, 0, width, width);
    panel_.factor(stream, panel, r.block(left, left, width, width), tau.slice(left, width), panel_t);
    work.apply(stream, Apply::q_adjoint, {panel, panel_t},
               rows_from(a.columns(left + width, a.cols - left - width), left));
  });
  if (a.cols <= panel_width_) return;
  stream.run(MoveAboveBlocks<T>{a.block(0, 0, a.cols, a.cols), r, panel_width_});
  work.gather(stream, {a, tau}, t);
}

/// Applies the block at `first` to the columns from `left` on, and to what is carried.
template <class T>
void Householder<T>::update(Stream& stream, const Factorization<T>& job, Index first, Index left) const {
  const BlockReflector<T> block = block_at(job.a, first);
  const auto rest = rows_from(job.a.columns(left, job.a.cols - left), first);
  const auto carried = job.carried.empty() ? MatrixView<T>{} : rows_from(job.carried, first);
  if constexpr (std::is_same_v<T, float>) {
    const ApplyShortBlock both{block.v, block.t, true, rest, carried};
    if (both.suits(stream.tuning)) return stream.run(both);
  }
  work_.apply(stream, Apply::q_adjoint, block, rest);
  work_.apply(stream, Apply::q_adjoint, block, carried);
}

/// Whether the update by the block at `first` takes longer than the further launches that would hide it. Those of a
/// narrow block cost too much, unless one kernel applies it.
template <class T>
bool Householder<T>::looks_ahead(const Tuning& tuning, MatrixView<T> a, Index first) const {
  constexpr Index least_terms = Index{100} << 20;            // about 10 µs of an H100
  const Index most_idle_panels = tuning.busy_threads / 512;  // more would fill the GPU by themselves
  const Index block = work_.block();
  if (!ahead_ || first + block >= reflectors_ || a.count > most_idle_panels) return false;
  const Index terms = (a.rows - first) * (a.cols - first) * block * a.count;
  if (terms < tuning.size(least_terms, 0)) return false;
  if constexpr (std::is_same_v<T, float>) {
    const BlockReflector<T> own = block_at(a, first);
    if (ApplyShortBlock{own.v, own.t, true, a}.suits(tuning)) return true;
  }
  return block > panel_width_;
}

template <class T>
void Householder<T>::factor(Stream& stream, const Factorization<T>& job) const {
  bool is_factored = false;
  for_each_block(Apply::q_adjoint, reflectors_, work_.block(), [&](Index first, Index width) {
    const Index next = first + width;
    if (!is_factored) factor_block(stream, work_, job, first);
    is_factored = looks_ahead(stream.tuning, job.a, first);
    if (!is_factored) return update(stream, job, first, next);
    const Index end = lesser(next + width, reflectors_);
    stream.side_by_side(
        [&] {
          ahead_->apply(stream, Apply::q_adjoint, block_at(job.a, first),
                        rows_from(job.a.columns(next, end - next), first));
          factor_block(stream, *ahead_, job, next);
        },
        [&] { update(stream, job, first, end); });
  });
  if (reflectors_ > work_.block())
    stream.run(MoveAboveBlocks<T>{job.a.block(0, 0, reflectors_, reflectors_), job.r, work_.block()});
}

template <class T>
void Householder<T>::form_q(Stream& stream, MatrixView<const T> v, MatrixView<T> q) const {
  stream.run(FillDiagonal<T>{q.columns(reflectors_, q.cols - reflectors_), {1, reflectors_}});
  for_each_block(Apply::q, reflectors_, work_.block(),
                 [&](Index first, Index /*width*/) { work_.form_columns(stream, block_at(v, first), first, q); });
}

template <class T>
void Householder<T>::apply(Stream& stream, Apply which, MatrixView<const T> v, MatrixView<T> c) const {
  for_each_block(which, reflectors_, work_.block(), [&](Index first, Index /*width*/) {
    work_.apply(stream, which, block_at(v, first), rows_from(c, first));
  });
}

#define VERLA_INSTANTIATE(T)   \
  template class TallPanel<T>; \
  template class Householder<T>;
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail
