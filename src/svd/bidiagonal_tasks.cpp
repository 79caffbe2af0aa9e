#include "backends/tasks.hpp"
#include "runtime/crew.hpp"
#include "svd/bidiagonal.hpp"

namespace verla::detail {

template <class T>
template <class Crew>
VERLA_INLINE void ReflectChase<T>::run(const Crew& crew, Index b, Index column) const {
  const VectorView<T> x = c.member(b).column(column);
  for (Index turn = 0; turn + 1 < c.rows; ++turn) {
    const Index sweep = adjoint ? turn : c.rows - 2 - turn;
    for (Index step = 0; step < reflectors.steps(c.rows, sweep); ++step) {  // these share no rows
      const T* const stored = reflectors.find(b, sweep, step);
      const Index top = reflectors.first_row(sweep, step);
      const Index rows = lesser<Index>(band_width, c.rows - top);
      const auto v = [&](Index i) { return i == 0 ? make_scalar<T>(1) : stored[i]; };
      const T projection = sum_of_rows(crew, rows, [&](Index i) { return conjugate(v(i)) * x[top + i]; });
      const T change = -(conjugate_if(adjoint, stored[0]) * projection);
      for_own_rows(crew, 0, rows, [&](Index i) { x[top + i] = add_product(x[top + i], change, v(i)); });
    }
    crew.sync();
  }
}

void provide_bidiagonal_tasks(TaskRunner runner) {
  for_each_scalar([&]<class T>() { runner.provide<Tabulate<T, BandOfTriangles<T>>, ReflectChase<T>>(); });
}

}  // namespace verla::detail
