// Takes the caller's matrices of any size to the factors of Ã, which all routines of the family start with.
#pragma once

#include "check/column_tasks.hpp"
#include "cholesky/stages.hpp"
#include "lu/factor_tasks.hpp"
#include "lu/scales.hpp"
#include "lu/stages.hpp"

namespace verla::detail {

template <class T>
class ScaledFactors : public LuState<T> {
 public:
  using R = Real<T>;

  /// `outcome_count` outcomes of each member are cleared with the rest.
  ScaledFactors(Scratch& scratch, const Tuning& tuning, const LuCall<T>& call, Index outcome_count = 0)
      : tuning_(tuning), call_(call), cholesky_(scratch, tuning, call.a.view.rows, call.a.view.count) {
    const auto [data, m, n, row_stride, col_stride, count, batch_stride] = call.a.view;
    const Index equilibrated = call.goal == Goal::factors ? 0 : n;
    const MatrixView<T> memory = scratch.matrices<T>(n, m, count);
    // Cholesky's method goes down the columns.
    this->factors = is(Structure::positive_definite) ? memory : memory.transposed();
    this->room = scratch.vectors<int>(scaling_room * equilibrated, count);
    this->breakdowns = cholesky_.breakdowns;
    cleared_ = scratch.array<std::byte>(0);
    this->a = {call.a, scratch.vectors<int>(m, count), scratch.vectors<int>(n, count)};
    this->surveys = scratch.array<Survey<R>>(count);
    this->summaries = scratch.array<FactorSummary<R>>(count);
    this->determinants = scratch.array<Ranged<T>>(count);

    this->maxima = packed<R>(scratch, equilibrated, 3);
    this->sizes = packed<RowSize<R>>(scratch, m, 2);
    this->swaps = packed<Index>(scratch, lesser(m, n), 2);
    this->orders = packed<Index>(scratch, m, 2);
    mail_ = scratch.vectors<std::uint64_t>(lu_mail_size(tuning, m), count);
    outcomes = scratch.vectors<SideOutcome>(outcome_count, count);
    end_ = scratch.array<std::byte>(0);
  }

  void scale(Stream& stream) const {
    stream.zero_bytes(cleared_, end_ - cleared_);
    survey(stream);
    stream.run(SettleScales<T>{*this, call_.goal});
    load(stream);
    const bool by_columns = transposes(call_.form) || is(Structure::positive_definite);
    stream.run(SizeRows<T>{by_columns ? this->factors.transposed() : this->factors, false, this->summaries,
                           this->sizes.column(0)});
  }

  /// Sets `factors` to Ã, from the caller's memory.
  void load(Stream& stream) const { stream.run(this->a.into(this->factors)); }

  void factor(Stream& stream) const {
    if (is(Structure::positive_definite)) factor_cholesky(stream, tuning_, this->factors, cholesky_);
    if (is(Structure::general)) {
      factor_lu(stream, tuning_, this->factors, this->swaps.column(0), mail_);
      stream.run(SizeRows<T>{this->factors, true, this->summaries, this->sizes.column(1)});
    }
    stream.run(SettleFactors<T>{*this, call_.goal});
    if (is(Structure::general) || is(Structure::factored))
      stream.run(TraceOrder{is(Structure::general) ? this->swaps.column(0) : call_.pivots, this->orders.column(0),
                            is(Structure::general)});
  }

  [[nodiscard]] TriangularPair<T> pair() const {
    if (!is(Structure::positive_definite))
      return TriangularPair<T>::of(this->factors, call_.a.structure).adjoint_if(transposes(call_.form));
    return {plain(this->factors), adjoint(this->factors), FactorKind::stored, FactorKind::stored};
  }

  VectorView<SideOutcome> outcomes;

 private:
  [[nodiscard]] bool is(Structure structure) const { return call_.a.structure == structure; }

  template <class Entry>
  MatrixView<Entry> packed(Scratch& scratch, Index rows, Index cols) const {
    return column_major(scratch.array<Entry>(rows * cols, call_.a.view.count), rows, cols, call_.a.view.count);
  }

  void survey(Stream& stream) const {
    const MatrixView<const T>& given = call_.a.view;
    if (call_.goal == Goal::factors)
      return stream.run(SurveyColumns<T>{lies_by_rows(given) ? given.transposed() : given, this->surveys});
    VectorView<R> rows = this->maxima.column(0);
    if (is(Structure::positive_definite)) return survey_input(stream, call_.a.hermitian(), this->surveys, rows, false);
    stream.run(RaiseRowMaxima<T>{call_.a.masked(), rows});
    if (is(Structure::factored)) {
      stream.run(RaiseRowMaxima<T>{call_.a.unit_lower(), this->maxima.column(2), rows});
      rows = this->maxima.column(2);
    }
    stream.run(RaiseRowMaxima<T>{call_.a.masked().transposed(), this->maxima.column(1), rows, true});
  }

  const Tuning& tuning_;
  LuCall<T> call_;
  CholeskyWork cholesky_;
  VectorView<std::uint64_t> mail_;
  std::byte* cleared_;
  std::byte* end_;
};

}  // namespace verla::detail
