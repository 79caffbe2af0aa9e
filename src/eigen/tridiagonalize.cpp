#include "eigen/tridiagonalize.hpp"

#include "backend/basic_jobs.hpp"

namespace verla::detail {

template <class T>
void tridiagonalize(Stream& stream, const Reduction<T>& reduction, const ReductionWork<T>& work) {
  const Index n = reduction.matrix.rows;
  const Index full_width = work.panel.cols / 3;
  for (Index first = 0, width = 0; first < n; first += width) {
    const bool resident = n - first <= work.resident;
    width = resident ? n - first : lesser(full_width, n - first - work.resident);
    const auto panel = work.panel.columns(0, resident ? 0 : 3 * width);
    stream.run(
        ReducePanel<T>{reduction.matrix, first, width, panel, reduction.tridiagonal, reduction.tau, work.columns});

    // A −= V·Wᴴ + W·Vᴴ, as the one product [V W]·[W V]ᴴ.
    const Index next = first + width;
    const Index rest = n - next;
    if (rest == 0) break;
    stream.run(Multiply<T>{.a = plain(panel.block(next, 0, rest, 2 * width)),
                           .b = adjoint(panel.block(next, width, rest, 2 * width)),
                           .c = reduction.matrix.block(next, next, rest, rest),
                           .alpha = -1,
                           .beta = 1,
                           .hermitian = true});
  }
}

#define VERLA_INSTANTIATE(T) template void tridiagonalize(Stream&, const Reduction<T>&, const ReductionWork<T>&);
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail
