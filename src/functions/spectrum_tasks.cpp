#include "functions/spectrum_tasks.hpp"

#include "backends/tasks.hpp"
#include "runtime/crew.hpp"

namespace verla::detail {

template <class T>
template <class Crew>
VERLA_INLINE void MapSpectrum<T>::run(const Crew& crew, Index b, Index /*item*/) const {
  const VectorView<const R> own = values.member(b);
  const auto ends = function.ends_of(crew, own, a.member(b));
  Image<R> all = Image<R>::of_none();
  for_own_rows(crew, 0, own.size, [&](Index k) {
    const Image<R> image = function(own[k], ends);
    images.member(b)[k] = image.value;
    kept.member(b)[k] = image.is_kept() ? 1 : 0;
    all = all + image;
  });
  all.size = crew.reduce(all.size, [](R x, R y) { return lesser(x, y); });
  all.status = static_cast<Status>(crew.reduce(static_cast<int>(all.status), [](int x, int y) {
    return static_cast<int>(Image<R>::worse(static_cast<Status>(x), static_cast<Status>(y)));
  }));
  if (crew.lane() == 0) reports[b] = function.judge(eigen_reports[b], all, ends);
}

void provide_spectrum_tasks(TaskRunner runner) {
  for_each_scalar([&]<class T>() { runner.provide<Tabulate<T, WeightedColumns<T>>, MapSpectrum<T>>(); });
}

}  // namespace verla::detail
