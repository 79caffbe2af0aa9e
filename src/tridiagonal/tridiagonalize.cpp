#include "tridiagonal/tridiagonalize.hpp"

#include "tridiagonal/grading_tasks.hpp"
#include "tridiagonal/spread.hpp"

namespace verla::detail {
namespace {

Index basis_block(const Tuning& tuning, Index n, bool two_stages) {
  return greater(two_stages ? tuning.of<TridiagonalTuning>().band_delay : 0, reflector_block(tuning, n - 1));
}

}  // namespace

template <class T>
Tridiagonalizer<T>::Tridiagonalizer(Scratch& scratch, const Tuning& tuning, const Reduction<T>& reduction)
    : reduction_(reduction),
      resident_(lesser<Index>(tuning.of<TridiagonalTuning>().resident_order, max_resident_order<T>)),
      cached_bytes_(tuning.cached_bytes) {
  const Index n = reduction.matrix.rows;
  const Index count = reduction.matrix.count;
  if (reduction.two_stages) {
    first_stage_.emplace(scratch, tuning, n, count);
    progress_ = scratch.vectors<std::uint32_t>(n + 1, count);
    mail_ = scratch.vectors<std::uint64_t>(tuning.gpu ? divide_up(n, band_width) * chase_mail_words<T> : 0, count);
  } else {
    panel_ = scratch.matrices<T>(n, 3 * lesser(tuning.of<TridiagonalTuning>().panel_width, divide_up(n, 2)),
                                 n > resident_ ? count : 0);
    columns_ = scratch.matrices<T>(n, panel_work_columns, n > resident_ ? count : 0);
    const bool spreads = n > resident_ && tuning.of<TridiagonalTuning>().spread_columns > 0;
    mail_ = scratch.vectors<std::uint64_t>(spreads ? n * spread_mail_per_row<T> : 0, count);
  }
}

template <class T>
void Tridiagonalizer<T>::run(Stream& stream, const StageNames& stage) const {
  if (!mail_.empty()) stream.zero_bytes(mail_.data, checked_product({mail_.size, mail_.count, sizeof(std::uint64_t)}));
  if (!first_stage_) {
    stage("tridiagonalize");
    return reduce_in_one_stage(stream);
  }
  stage("reduce to band");
  first_stage_->run(stream, reduction_.padded, reduction_.tau);
  stage("chase bulges");
  stream.zero_bytes(progress_.data, checked_product({progress_.size, progress_.count, sizeof(std::uint32_t)}));
  stream.run(ChaseBulges<T>{first_stage_->band, reduction_.chase, reduction_.tridiagonal, progress_, mail_});
}

template <class T>
void Tridiagonalizer<T>::reduce_in_one_stage(Stream& stream) const {
  const MatrixView<T>& a = reduction_.matrix;
  const Index n = a.rows;
  for (Index first = 0, width = 0; first < n; first += width) {
    const bool resident = n - first <= resident_;
    width = resident ? n - first : n - first - resident_;
    if (const auto plan = resident ? std::nullopt : plan_spread<T>(stream.tuning, n - first, resident_, a.count)) {
      stream.run(ReduceSpread<T>{a, first, *plan, reduction_.tridiagonal, reduction_.tau, mail_});
      width = plan->width;
      continue;
    }
    const bool cached = checked_product({n - first, n - first, a.count, sizeof(T)}) <= cached_bytes_;
    if (cached && !resident && resident_ > 0) {  // it needs a column after its last
      stream.run(ReduceColumns<T>{a, first, width, reduction_.tridiagonal, reduction_.tau, columns_});
      continue;
    }
    if (!resident) width = lesser(width, panel_.cols / 3);
    const auto panel = panel_.columns(0, resident ? 0 : 3 * width);
    stream.run(ReducePanel<T>{a, first, width, panel, reduction_.tridiagonal, reduction_.tau, columns_});

    // A −= V·Wᴴ + W·Vᴴ, as the one product [V W]·[W V]ᴴ.
    const Index next = first + width;
    const Index rest = n - next;
    if (rest == 0) break;
    stream.run(Multiply<T>{.a = plain(panel.block(next, 0, rest, 2 * width)),
                           .b = adjoint(panel.block(next, width, rest, 2 * width)),
                           .c = a.block(next, next, rest, rest),
                           .alpha = -1,
                           .beta = 1,
                           .hermitian = true});
  }
}

template <class T>
ReductionBasis<T>::ReductionBasis(Scratch& scratch, const Tuning& tuning, const Reduction<T>& reduction, Index cols)
    : reduction_(reduction),
      unblocked_columns_(reduction.unblocked ? cols : tuning.of<TridiagonalTuning>().few_columns),
      work_(scratch, tuning, basis_block(tuning, reduction.matrix.rows, reduction.two_stages), reduction.matrix.rows,
            cols, cols <= unblocked_columns_ ? 0 : reduction.matrix.count),
      chase_work_(scratch.vectors<double>(reduction.two_stages ? chase_work_size<T>(tuning, reduction.matrix.rows) : 0,
                                          reduction.matrix.count)) {}

template <class T>
void ReductionBasis<T>::apply(Stream& stream, Apply which, MatrixView<T> c, const StageNames& stage) const {
  const Reduction<T>& q = reduction_;
  const bool forward = which == Apply::q;
  if (!forward) stream.run(PermuteRows<T>{q.arrangement, c, true});
  if (q.two_stages && forward) {
    stage("undo the chase");
    stream.run(ApplyChase<T>{q.chase, c, false, chase_work_});
  }
  stage("back-transform");
  const Index top = q.two_stages ? band_width : 1;  // rows that the first stage leaves alone
  const Index rest = c.rows - top;
  if (rest >= 0 && c.cols <= unblocked_columns_) {
    stream.run(ReflectColumns<T>{rows_from(q.matrix, top - 1), q.tau, rows_from(c, top - 1), !forward});
  } else if (rest > 0) {
    work_.apply_all(stream, which, {q.matrix.block(top, 0, rest, rest), q.tau.slice(0, rest)}, rows_from(c, top));
  }
  if (q.two_stages && !forward) stream.run(ApplyChase<T>{q.chase, c, true, chase_work_});
  if (forward) stream.run(PermuteRows<T>{q.arrangement, c, false});
}

#define VERLA_INSTANTIATE(T)         \
  template class Tridiagonalizer<T>; \
  template class ReductionBasis<T>;
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail
