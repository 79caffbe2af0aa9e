#include "generalized/pencil_tasks.hpp"

#include "backends/tasks.hpp"

namespace verla::detail {

template <class T>
template <class Crew>
VERLA_INLINE void MarkLargest<T>::run(const Crew& crew, Index b, Index item) const {
  using R = Real<T>;
  const HermitianInput<T> input = from.input.member(b);
  const MirroredTile tile(input.view, item);
  if (tile.is_above()) return;
  R mark = 0;
  tile.go_through(
      crew, true, [&](int i) { return from.exponent_of_row(b, i); },
      [&](int i, int j) { return MirroredEntry<T>::of(input, i, j); },
      [&](int i, int j, int shift, const MirroredEntry<T>& entry) {
        mark = greater(mark, ExponentMark<R>::of(entry.size(i == j), shift));
      });
  mark = crew.reduce(mark, [](R x, R y) { return greater(x, y); });
  if (crew.lane() == 0) crew.raise(from.marks[b], mark);
}

template <class T>
template <class Crew>
VERLA_INLINE void LoadScaled<T>::run(const Crew& crew, Index b, Index item) const {
  using R = Real<T>;
  const MirroredTile tile(to, item);
  const HermitianInput<T> input = from.input.member(b);
  const MatrixView<T> own = to.member(b);
  const int exponent = from.marks != nullptr ? ExponentMark<R>::exponent(from.marks[b]) : 0;
  R sum = 0;
  tile.go_through(
      crew, true, [&](int i) { return from.exponent_of_row(b, i); },
      [&](int i, int j) { return MirroredEntry<T>::of(input, i, j); },
      [&](int i, int j, int shift, const MirroredEntry<T>& entry) {
        const T x = entry.scaled(input.triangle, i == j, ByPowerOfTwo{shift - exponent});
        own(j, i) = conjugate(x);
        own(i, j) = x;
        sum += squared_modulus(x) * (i == j ? R{1} : R{2});
      });
  sum = crew.reduce(sum, [](R x, R y) { return x + y; });
  if (crew.lane() == 0) squares.member(b)(tile.top / MirroredTile::edge, tile.left / MirroredTile::edge) = sum;
}

template <class T>
template <class Crew>
VERLA_INLINE void Symmetrize<T>::run(const Crew& crew, Index b, Index item) const {
  const MatrixView<T> own = m.member(b);
  const MatrixView<T> image = mirror.member(b);
  MirroredTile(m, item).go_through(
      crew, !below, [](int /*i*/) { return 0; },
      [&](int i, int j) { return MirroredEntry<T>{own(i, j), below ? T{} : image(j, i)}; },
      [&](int i, int j, int /*shift*/, const MirroredEntry<T>& entry) {
        const T x = below ? entry.lower : (entry.lower + conjugate(entry.upper)) * Real<T>{0.5};
        image(j, i) = conjugate(x);
        own(i, j) = x;
      });
}

template <class T>
template <class Crew>
VERLA_INLINE void AdmitMetric<T>::run(const Crew& crew, Index b, Index /*item*/) const {
  Status status = Status::ok;
  Index breakdown = n;
  Index rank = n;
  if (breakdowns != nullptr) {
    if (breakdowns[b] != 0) breakdown = breakdowns[b] - 1;
  } else if (factor_surveys != nullptr) {
    status = factor_surveys[b].input_status();
    breakdown = first_row_where(crew, n, [&](Index i) { return !(real_part(factor.view.member(b)(i, i)) > 0); });
  } else {
    const VectorView<const R> sigma = values.member(b);
    const R largest = greater(sigma[n - 1], R{0});
    rank = n - first_row_where(crew, n, [&](Index i) { return sigma[i] > rtol * largest; });
    status = reports[b].status == Status::non_finite_input            ? Status::not_positive_definite
             : !succeeded(reports[b].status)                          ? reports[b].status
             : sigma[0] < -greater(rtol, error_limit<R>(n)) * largest ? Status::not_positive_definite
             : rank < n && !may_drop                                  ? Status::singular
                                                                      : Status::ok;
  }
  if (surveys[b].input_status() != Status::ok) status = surveys[b].input_status();
  if (crew.lane() != 0) return;
  admissions.member(b)[0] = status == Status::ok && breakdown < n
                                ? Admission{Status::not_positive_definite, static_cast<std::int32_t>(breakdown), 0}
                                : Admission{status, -1, static_cast<std::int32_t>(rank)};
}

template <class T>
template <class Crew>
VERLA_INLINE void DeliverVectors<T>::run(const Crew& crew, Index b, Index column) const {
  const VectorView<const T> x = scaled.member(b).column(column);
  const VectorView<const R> d = scales.member(b);
  const bool wanted = first <= column && column < first + to.cols;
  R sum = 0;
  share_out(
      crew, 0, x.size, [&](Index i) { return x[i]; },
      [&](Index i, T entry) {
        sum += squared_modulus(entry);
        if (wanted) to.member(b)(i, column - first) = inverted ? entry / d[i] : entry * d[i];
      });
  sum = crew.reduce(sum, [](R p, R q) { return p + q; });
  if (crew.lane() == 0) lengths.member(b)[column] = sum;
}

template <class T>
template <class Crew>
VERLA_INLINE void ConcludePencil<T>::run(const Crew& crew, Index b, Index /*item*/) const {
  const Index n = lengths.size;
  Admission admitted = admissions.member(b)[0];
  if (surveys[b].input_status() != Status::ok) admitted = {surveys[b].input_status(), -1, 0};
  const Index rank = admitted.rank_within(n);
  const VectorView<const R> lambda = scaled_values.member(b);
  const VectorView<const R> squares = lengths.member(b);
  const auto total = [&](const MatrixView<const R>& tiles) {
    return sum_of_rows(crew, tiles.rows, [&](Index i) {
      return sum_of_rows(Alone{}, i + 1, [&](Index j) { return tiles.member(b)(i, j); });
    });
  };
  PencilJudge<R> judge(kind, Spread<R>(crew, rank, lambda, squares));
  const int exponent = ExponentMark<R>::exponent(marks[b]);
  Report report = judge.unmeasured(admitted, standard_reports[b].status, exponent);
  if (check) {
    const R b_squares = total(seen.b_squares);
    judge.take_norms(total(seen.a_squares), b_squares);
    const bool weighted = kind != PencilKind::b_times_a;
    const auto defect = [&](const MatrixView<const T>& found, bool of_a) {
      return sum_of_rows(crew, rank, [&](Index j) {
        const R weight = weighted ? 1 / std::sqrt(squares[j]) : R{1};
        const R target = weight * (of_a ? lambda[j] : weighted ? R{1} : R{0});
        const R factor = of_a ? weight / judge.scale_of(lambda[j]) : weight;
        return sum_of_rows(Alone{}, found.cols,
                           [&](Index k) {
                             return squared_modulus((found.member(b)(j, k) - target * seen.probes(j, k)) * factor);
                           }) /
               static_cast<R>(found.cols);
      });
    };
    const R residual = defect(seen.of_a, true);
    report = judge.measured(report, n, residual, defect(seen.of_b, false));
    const bool probed = largest_of_rows(crew, n, [&](Index i) { return seen.probes(i, 0); }) > 0;
    const R of_values =
        sum_of_rows(crew, seen.b_values.size, [&](Index j) { return squared_modulus(seen.b_values.member(b)[j]); });
    const bool ranked =
        seen.b_values.size == 0 || magnitude(of_values - b_squares) <= 4 * error_limit<R>(n) * b_squares;
    if (succeeded(report.status) && !(probed && ranked)) report.status = Status::check_failed;
  }
  deliver_values(crew, lambda, exponent, rank, first, succeeded(report.status), values.member(b));
  if (crew.lane() != 0) return;
  reports[b] = report;
  if (ranks.data != nullptr) ranks.member(b)[0] = succeeded(report.status) ? rank : -1;
}

void provide_pencil_tasks(TaskRunner runner) {
  for_each_scalar([&]<class T>() {
    runner.provide<MarkLargest<T>, LoadScaled<T>, Tabulate<T, ScaledFactor<T>>, Symmetrize<T>, AdmitMetric<T>,
                   Tabulate<T, WhiteningBasis<T>>, Tabulate<T, PaddedDiagonal<T>>, DeliverVectors<T>,
                   Tabulate<T, ProbesOverLengths<T>>, ConcludePencil<T>>();
  });
}

}  // namespace verla::detail
