// A·v = λ·B·v for small pairs: one job before the eigensolver, and one after it. A team that is not `live` repeats
// another's work without writing.
#pragma once

#include "generalized/small_steps.hpp"

namespace verla::detail {

template <class T>
struct SmallPencils {
  HermitianInput<T> a;
  HermitianInput<T> b;
  MatrixView<T> standard;  ///< The lower triangle of L⁻¹·Ã·L⁻ᴴ, and later its eigenvectors.
  MatrixView<T> lower;     ///< The conjugate of L, with reciprocals on its diagonal.
  Admission* admissions;
  Real<T>* marks;  ///< Of the largest entry of D·A·D.

  [[nodiscard]] TaskGrid grid() const {
    return {1, standard.count, 3 * standard.rows * standard.rows * (standard.rows + 8)};
  }
};

/// Surveys, scales, factors and reduces.
template <class T>
struct ReduceSmallPencils : SmallPencils<T> {
  using R = Real<T>;

  MatrixView<const T> factor;         ///< Null unless the caller has it.
  const Admission* common = nullptr;  ///< If not null, that of one B for the whole batch, whose factor is in `lower`.

  template <class Steps>
  VERLA_INLINE void run(const Steps& steps, Index b, bool live = true) const {
    const Index n = this->standard.rows;
    const auto& crew = steps.crew();
    auto& work = steps.work();
    steps.will_read(this->a.view.member(b));
    steps.will_read(this->b.view.member(b));
    steps.find_scales(this->b.view.member(b));
    Status status = Status::ok;
    R mark = 0;
    steps.rolled(0,
                 common != nullptr        ? 1
                 : factor.data != nullptr ? 3
                                          : 2,
                 1, [&](int input) {
                   auto& square = input == 0 ? work.other : work.metric;
                   const HermitianInput<T> given = input == 0   ? transposed(this->a)
                                                   : input == 1 ? this->b
                                                                : HermitianInput<T>{factor, Triangle::lower};
                   const auto fetched = steps.fetch(given.member(b), square);
                   const Status found = steps.inspect(fetched);
                   if (status == Status::ok) status = found;
                   if (input == 0) mark = steps.mark(fetched);
                   if (input < 2) steps.scale(fetched, input == 0 ? ExponentMark<R>::exponent(mark) : 0, square);
                 });
    int breakdown = -1;
    if (common != nullptr) {
      steps.copy({this->lower, Triangle::lower}, work.metric);
      if constexpr (is_complex<T>) {
        steps.each_line(
            [&](int i) { steps.rolled(0, i, 1, [&](int j) { work.metric(i, j) = conjugate(work.metric(i, j)); }); });
      }
    } else if (factor.data != nullptr) {
      steps.copy({factor.member(b), Triangle::lower}, work.metric);
      breakdown = steps.adopt();
    } else {
      breakdown = steps.factor();
    }
    steps.rolled(0, 2, 1, [&](int side) {
      if (side == 1) steps.take_adjoint();
      steps.template substitute<false>();
    });

    const MatrixView<T> standard = this->standard.member(b);
    const MatrixView<T> lower = this->lower.member(b);
    steps.each_line([&](int i) {
      steps.along(live ? static_cast<int>(lesser<Index>(n, (i | (sector - 1)) + 1)) : 0, [&](int j) {
        standard(i, j) = (work.other(j, i) + conjugate(work.other(i, j))) * R{0.5};
        if (common == nullptr) lower(i, j) = conjugate(work.metric(i, j));
      });
    });
    if (!live || crew.lane() != 0) return;
    this->admissions[b] = status == Status::ok && breakdown >= 0
                              ? Admission{Status::not_positive_definite, breakdown, 0}
                              : Admission{status, -1, static_cast<std::int32_t>(n)};
    if (status == Status::ok && common != nullptr) this->admissions[b] = *common;
    this->marks[b] = mark;
  }

 private:
  /// Writing less than this many entries of a column would make a GPU read the others first.
  static constexpr int sector = 32 / sizeof(T);

  VERLA_INLINE static HermitianInput<T> transposed(const HermitianInput<T>& m) {
    const Triangle other = m.triangle == Triangle::lower ? Triangle::upper : Triangle::lower;
    return {m.view.transposed(), m.triangle == Triangle::both ? m.triangle : other};
  }
};

/// Transforms the vectors back, checks them exactly against B and then A, and writes all that the caller gets.
template <class T>
struct FinishSmallPencils : SmallPencils<T> {
  using R = Real<T>;

  VectorView<const R> scaled_values;
  const Report* standard_reports;
  Index first;
  VectorView<R> values;
  MatrixView<T> vectors;  ///< It may be `standard`.
  bool check;
  Report* reports;

  template <class Steps>
  VERLA_INLINE void run(const Steps& steps, Index b, bool live = true) const {
    const Index n = this->standard.rows;
    const auto& crew = steps.crew();
    auto& work = steps.work();
    steps.will_read(this->standard.member(b));
    steps.will_read(this->lower.member(b));
    if (check) steps.will_read(this->a.view.member(b));
    steps.will_read(this->b.view.member(b));
    const Admission admitted = this->admissions[b];
    const Status solved = standard_reports[b].status;
    const R mark = this->marks[b];
    steps.each_line([&](int j) { work.values[j] = scaled_values.member(b)[j]; });
    steps.find_scales(this->b.view.member(b));
    steps.copy({this->standard.member(b).transposed(), Triangle::both}, work.other);
    steps.copy({this->lower.member(b).transposed(), Triangle::upper}, work.metric);
    steps.template substitute<true>();

    const int exponent = ExponentMark<R>::exponent(mark);
    const VectorView<const R> lambda{work.values, n};
    PencilJudge<R> judge(PencilKind::a_over_b, Spread<R>(crew, n, lambda, {work.notes, n}));
    Report report = judge.unmeasured(admitted, solved, exponent);
    steps.each_line([&](int j) { work.notes[j] = 1 / work.notes[j]; });
    R b_squares = 0;
    R of_b = 0;
    steps.rolled(0, check ? 2 : 0, 1, [&](int input) {
      const bool is_a = input == 1;
      const R squares =
          steps.scale(steps.fetch((is_a ? this->a : this->b).member(b), work.metric), is_a ? exponent : 0, work.metric);
      if (is_a) judge.take_norms(squares, b_squares);
      const R found = steps.defect([&](int j) { return is_a ? lambda[j] : R{1}; },
                                   [&](int j) { return is_a ? judge.scale_of(lambda[j]) : R{1}; });
      if (is_a) report = judge.measured(report, n, found, of_b);
      b_squares = squares;
      of_b = found;
    });

    const bool good = succeeded(report.status);
    const MatrixView<T> to = vectors.member(b);
    steps.each_line([&](int i) {
      const R d = power_of_two<R>(work.exponents[i]);
      steps.along(live ? static_cast<int>(to.cols) : 0,
                  [&](int j) { to(i, j) = good ? work.other(static_cast<int>(first) + j, i) * d : not_a_number<T>(); });
    });
    if (!live) return;
    deliver_values(crew, lambda, exponent, n, first, good, values.member(b));
    if (crew.lane() == 0) reports[b] = report;
  }
};

}  // namespace verla::detail
