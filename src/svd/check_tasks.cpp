#include "svd/check_tasks.hpp"

#include "backends/tasks.hpp"
#include "runtime/crew.hpp"

namespace verla::detail {

template <class R>
template <class Crew>
VERLA_INLINE void InspectValues<R>::run(const Crew& crew, Index b, Index /*item*/) const {
  const VectorView<const R> s = values.member(b);
  const R largest = largest_of_rows(crew, s.size, [&](Index i) { return s[i]; });
  const Index misplaced =
      first_row_where(crew, s.size, [&](Index i) { return !(s[i] >= (i + 1 < s.size ? s[i + 1] : 0)); });
  if (crew.lane() != 0) return;
  if (misplaced < s.size) surveys[b].misplaced = 1;
  if (outputs == nullptr || is_finite(largest) || !is_finite(outputs[b].largest)) return;
  if (largest > 0) {
    outputs[b].largest = largest;
  } else {
    surveys[b].unconverged = 1;
  }
}

void provide_svd_check_tasks(TaskRunner runner) {
  for_each_scalar([&]<class T>() { runner.provide<MultiplyBidiagonal<T>>(); });
  for_each_real([&]<class R>() { runner.provide<InspectValues<R>, Tabulate<R, GolubKahanColumns<R>>>(); });
}

}  // namespace verla::detail
