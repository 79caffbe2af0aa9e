// The steps of a blocked eigensolve that backend/hermitian_rows.hpp and backend/arrangement.hpp describe. Only the
// device knows which matrices need them, so they are always launched, and end at once for the others.
#pragma once

#include "backend/arrangement.hpp"
#include "backend/eigen_jobs.hpp"

namespace verla::detail {

/// The rows or columns of one task: so many that a grid which has nothing to do is soon over.
struct Lines {
  static constexpr Index most = 16;

  Index begin;
  Index end;

  template <class T>
  static TaskGrid grid(const MatrixView<T>& square) {
    return {divide_up(square.rows, most), square.count, most * square.rows};
  }

  VERLA_INLINE Lines(Index n, Index item) : begin(item * most), end(lesser(n, begin + most)) {}
};

/// A task owns a matrix, and marks it if it is graded.
template <class T>
struct FindGrading {
  static constexpr bool long_tasks = true;

  HermitianInput<T> input;
  Survey<Real<T>>* surveys;

  [[nodiscard]] TaskGrid grid() const { return {1, input.view.count, Lines::most * input.view.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index /*item*/) const {
    if (surveys[b].input_status() != Status::ok) return;
    bool graded = false;
    for (Index i = crew.lane(); i < input.view.rows && !graded; i += Crew::width)
      graded = is_small_row(input.member(b), i, surveys[b].largest);
    const int finders = crew.reduce(graded ? 1 : 0, [](int x, int y) { return x + y; });
    if (finders > 0 && crew.lane() == 0) surveys[b].grading = Grading::graded;
  }
};

/// Writes the largest entry of each row of the matrices that are graded or in doubt.
template <class T>
struct MeasureRows {
  HermitianInput<T> input;
  const Survey<Real<T>>* surveys;
  VectorView<Real<T>> largest;

  [[nodiscard]] TaskGrid grid() const { return Lines::grid(input.view); }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const {
    if (surveys[b].grading == Grading::even && !is_in_doubt(surveys[b], largest.size)) return;
    const Lines rows(largest.size, item);
    for (Index i = rows.begin; i < rows.end; ++i) {
      const Real<T> found = largest_in_row(crew, input.member(b), i);
      if (crew.lane() == 0) largest.member(b)[i] = found;
    }
  }
};

/// Refuses the matrices in doubt that have a row that is not Hermitian.
template <class T>
struct JudgeRows {
  using R = Real<T>;

  HermitianInput<T> input;
  Survey<R>* surveys;
  VectorView<const R> largest;

  [[nodiscard]] TaskGrid grid() const { return Lines::grid(input.view); }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const {
    if (!is_in_doubt(surveys[b], largest.size)) return;
    const Lines rows(largest.size, item);
    for (Index i = rows.begin; i < rows.end; ++i) {
      if (!is_hermitian_row(crew, input.member(b), largest.member(b).data, i) && crew.lane() == 0)
        crew.raise(surveys[b].asymmetric_row, R{1});
    }
  }
};

/// A task owns a matrix, and arranges it if it is graded.
template <class T>
struct ArrangeRows {
  using R = Real<T>;
  static constexpr bool long_tasks = true;

  HermitianInput<T> input;
  VectorView<const R> largest;
  VectorView<int> rows;  ///< For the Placements.
  Arrangement<R> arrangement;

  [[nodiscard]] TaskGrid grid() const { return {1, rows.count, largest.size * largest.size}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index /*item*/) const {
    Survey<R>& survey = arrangement.surveys[b];
    if (survey.grading == Grading::even || survey.input_status() != Status::ok) return;
    const Arranger<T, int> arranger{input.member(b), largest.member(b).data, {rows.member(b).data, input.view.rows}};
    arranger.arrange(crew, headroom_of_counts<R>);
    for (int i = crew.lane(); i < largest.size; i += Crew::width)
      arrangement.places.member(b)[i] = {arranger.exchanges(i), arranger.exponent_at(i), i};
    if (crew.lane() == 0) survey.grading = Grading::arranged;
  }
};

/// Writes the arranged matrices over what LoadHermitian wrote for them.
template <class T>
struct LoadArranged {
  HermitianInput<T> input;
  const Survey<Real<T>>* surveys;
  VectorView<int> rows;  ///< For the Placements.
  MatrixView<T> matrix;

  [[nodiscard]] TaskGrid grid() const { return Lines::grid(matrix); }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const {
    if (surveys[b].grading != Grading::arranged) return;
    const Arranger<T, int> arranger{input.member(b), nullptr, {rows.member(b).data, input.view.rows}};
    const Lines columns(matrix.cols, item);
    for (Index j = columns.begin; j < columns.end; ++j) {
      for (Index i = crew.lane(); i < matrix.rows; i += Crew::width) matrix.member(b)(i, j) = arranger.entry(i, j);
    }
  }
};

/// A task owns a matrix, and takes the eigenvalues as they were `found` to the caller's scale and to the check's, both
/// ascending. It also takes the tridiagonal matrix to the check's scale.
template <class R>
struct ScaleBack {
  static constexpr bool long_tasks = true;

  Arrangement<R> arrangement;
  VectorView<const R> found;
  Tridiagonal<R> tridiagonal;
  VectorView<R> scaled;
  VectorView<R> values;

  [[nodiscard]] TaskGrid grid() const { return {1, found.count, Lines::most * found.size}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index /*item*/) const {
    const auto n = static_cast<int>(found.size);
    const R largest = arrangement.surveys[b].largest;
    Place* const places = arrangement.of(b);
    if (places == nullptr) {
      for (int i = crew.lane(); i < n; i += Crew::width)
        values.member(b)[i] = Scaling<R>(largest).undo(scaled.member(b)[i] = found.member(b)[i]);
      return;
    }

    const auto restored = [&](R x, int i) { return Eigenvalue<R>::of_block(x, places[i].exponent, largest); };
    const auto eigenvalue = [&](int i) { return restored(found.member(b)[i], i); };
    R* const unsorted = scaled.member(b).data;
    const Tridiagonal<R> t = tridiagonal.member(b);
    for (int i = crew.lane(); i < n; i += Crew::width) {
      unsorted[i] = eigenvalue(i).value;
      t.diagonal[i] = restored(t.diagonal[i], i).scaled;
      t.off_diagonal[i] = restored(t.off_diagonal[i], i).scaled;
    }
    crew.sync();
    for (int i = crew.lane(); i < n; i += Crew::width) {
      const int rank =
          rank_of_eigenvalue(i, n, [&](int k) { return unsorted[k]; }, [&](int k) { return eigenvalue(k).scaled; });
      places[rank].ascending = i;
    }
    crew.sync();
    for (int i = crew.lane(); i < n; i += Crew::width) {
      const Eigenvalue<R> next = eigenvalue(places[i].ascending);
      values.member(b)[i] = next.value;
      scaled.member(b)[i] = next.scaled;
    }
  }
};

/// c = P·c or c = Pᵀ·c for the arranged matrices.
template <class T>
struct PermuteRows {
  Arrangement<Real<T>> arrangement;
  MatrixView<T> c;
  bool transposed;

  [[nodiscard]] TaskGrid grid() const { return {divide_up(c.cols, Lines::most), c.count, Lines::most * c.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const {
    const Place* const places = arrangement.of(b);
    if (places == nullptr) return;
    const Lines columns(c.cols, item);
    const MatrixView<T> x = c.member(b);
    for (int round = 0; round < 2; ++round) {
      for (Index i = crew.lane(); i < x.rows; i += Crew::width) {
        const Index other = (round == 0) != transposed ? places[i].exchanges.first : places[i].exchanges.second;
        for (Index j = columns.begin; i < other && j < columns.end; ++j) exchange(x(i, j), x(other, j));
      }
      crew.sync();
    }
  }
};

}  // namespace verla::detail
