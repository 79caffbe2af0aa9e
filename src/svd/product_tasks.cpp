#include "svd/product_tasks.hpp"

#include "backends/tasks.hpp"
#include "runtime/crew.hpp"

namespace verla::detail {

template <class T>
template <class Crew>
VERLA_INLINE void MirrorLower<T>::run(const Crew& crew, Index b, Index item) const {
  const Run run = Run(a, item).within(Part::upper);
  const MatrixView<T> own = a.member(b);
  for_own_rows(crew, run.begin, run.end, [&](Index i) {
    own(i, run.col) = i == run.col ? make_scalar<T>(real_part(own(i, i))) : conjugate(own(run.col, i));
  });
}

template <class T>
template <class Crew>
VERLA_INLINE void ColumnLengths<T>::run(const Crew& crew, Index b, Index column) const {
  const VectorView<const T> x = a.member(b).column(column);
  const Scaling<Real<T>> scaling(largest_of_rows(crew, x.size, [&](Index i) { return x[i]; }));
  const Real<T> squares = crew_sum(crew, 0, x.size, [&](Index i) { return squared_modulus(scaling.apply(x[i])); });
  if (crew.lane() == 0) lengths.member(b)[column] = scaling.undo(std::sqrt(squares));
}

template <class T>
template <class Crew>
VERLA_INLINE void MarkUnderflow<T>::run(const Crew& crew, Index b, Index column) const {
  using R = Real<T>;
  const VectorView<const T> wanted = y.member(b).column(column);
  const R size = largest_of_rows(crew, y.rows, [&](Index i) { return wanted[i]; });
  const R lost = largest_of_rows(crew, y.rows, [&](Index i) {
    return spectrum.keeps(b, i) ? wanted[i] - divided.member(b)(i, column) * spectrum.values.member(b)[i] : T{};
  });
  if (crew.lane() == 0 && lost > error_limit<R>(y.rows) * greater(size, smallest_normal<R>))
    lengths.member(b)[column] = INFINITY;
}

template <class R>
template <class Crew>
VERLA_INLINE void ConcludeSteps<R>::run(const Crew& crew, Index b, Index /*item*/) const {
  const Index rank = sum_of_rows(crew, spectrum.values.size, [&](Index i) { return Index{spectrum.keeps(b, i)}; });
  const R longest = largest_of_rows(crew, lengths.size, [&](Index j) { return lengths.member(b)[j]; });
  if (crew.lane() != 0) return;
  const auto beyond_range = [](R largest) { return largest > 0 ? Status::out_of_range : Status::check_failed; };
  Report report = steps[0].reports[b];
  for (int k = 1; k < most_steps && steps[k].reports != nullptr && succeeded(report.status); ++k) {
    const Report next = steps[k].reports[b];
    report.residual = greater_magnitude(magnitude(report.residual), magnitude(next.residual));
    report.status = next.status == Status::non_finite_input && steps[k].computed != nullptr
                        ? beyond_range(steps[k].computed[b].largest)
                        : next.status;
  }
  if (succeeded(report.status) && !is_finite(longest)) report.status = beyond_range(longest);
  reports[b] = report;
  if (ranks.data != nullptr) ranks.member(b)[0] = succeeded(report.status) ? rank : -1;
}

void provide_svd_product_tasks(TaskRunner runner) {
  for_each_scalar([&]<class T>() {
    runner.provide<Tabulate<T, WeightedRows<T>>, Tabulate<T, LevelledColumns<T>>, MirrorLower<T>, ColumnLengths<T>,
                   MarkUnderflow<T>>();
  });
  for_each_real([&]<class R>() { runner.provide<ConcludeSteps<R>>(); });
}

}  // namespace verla::detail
