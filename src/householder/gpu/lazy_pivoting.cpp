#include "householder/lazy_pivoting.hpp"

#include "backends/gpu/tasks.hpp"

namespace verla::detail {

template <class T>
template <class Crew>
VERLA_INLINE void EnrolColumns<T>::run(const Crew& crew, Index b, Index item) const {
  const Index col = block.first + item;
  const Real<T> own = block.score(b, col);
  Index higher = 0;
  for (Index l = block.first + crew.lane(); l < block.state.a.cols; l += Crew::width)
    higher += block.score(b, l) > own ? 1 : 0;
  higher = crew.reduce(higher, gpu::Plus{});
  if (crew.lane() != 0) return;
  block.bound(b, col) = higher < most ? block.enrolled : own;
  if (std::isnan(own)) block.state.a.member(b)(block.first, col) = not_a_number<T>();
}

/// The first sync lets all read the bound before it changes, and the others publish the column.
template <class T>
template <class Crew>
VERLA_INLINE void AdvanceColumns<T>::run(const Crew& crew, Index b, Index item) const {
  const Index col = j + 1 + item;
  const Real<T> bound = block.bound(b, col);
  Real<T>& best = block.best.member(b)[j];
  if (late ? bound < best : bound != block.enrolled) {
    if (!late && crew.lane() == 0) block.state.norms.member(b)[col] = j + 1 < block.end ? 0 : NAN;
    return;
  }
  for (Index step = late ? block.first : j; step <= j; ++step) {
    crew.sync();
    ApplyPivot<T>{block.state, step}.run(crew, b, col - step - 1);
  }
  if (crew.lane() != 0) return;
  block.bound(b, col) = block.enrolled;
  if (!late) gpu::WarpCrew::raise(best, block.score(b, col));
}

/// As ApplyPivot, it drops a remainder that has become subnormal.
template <class T>
template <class Crew>
VERLA_INLINE void MeasureStaleColumns<T>::run(const Crew& crew, Index b, Index item) const {
  const Index end = block.end;
  const Index col = end + item;
  if (block.bound(b, col) == block.enrolled) return;
  const VectorView<T> x = block.state.a.member(b).column(col);
  const Real<T> norm = column_norm(crew, x, end);
  const bool drops = norm < smallest_normal<Real<T>>;
  for (Index i = end + crew.lane(); drops && i < x.size; i += Crew::width) x[i] = T{};
  if (crew.lane() == 0) block.state.norms.member(b)[col] = drops ? 0 : norm;
}

namespace gpu {

void provide_lazy_pivoting(Stream& stream) {
  for_each_scalar([&]<class T>() {
    TaskRunner(stream)
        .provide<EnrolColumns<T>, AdvanceColumns<T>, Tabulate<T, UnlessEnrolled<T>>, MeasureStaleColumns<T>>();
  });
}

}  // namespace gpu
}  // namespace verla::detail
