// The multishift QR algorithm: one thread works in each window, and all share the products that follow.
#include <vector>

#include "backends/cpu/processor.hpp"
#include "blas/jobs.hpp"
#include "eig/jobs.hpp"
#include "eig/multishift.hpp"

namespace verla::detail::cpu {
namespace {

/// `state.x` is free, and takes each product on its way back.
template <class T>
void spread_window(Stream& stream, const IterateToSchur<T>& job, Index b, QrWindow window) {
  const Index end = window.first + window.size;
  const MatrixView<T> h = job.state.t.member(b);
  const MatrixView<T> u = job.unitary.member(b).block(0, 0, window.size, window.size);
  const auto replace = [&](MatrixView<T> part, bool from_left) {
    if (part.empty()) return;
    const MatrixView<T> old = column_major(job.state.x.member(b).data, part.rows, part.cols);
    for (Index j = 0; j < part.cols; ++j) std::copy_n(&part(0, j), part.rows, &old(0, j));
    stream.run(from_left ? Multiply<T>{adjoint(u), plain(old), part} : Multiply<T>{plain(old), plain(u), part});
  };
  replace(h.block(window.first, end, window.size, h.cols - end), true);
  replace(h.block(0, window.first, window.first, window.size), false);
  replace(job.state.q.member(b).columns(window.first, window.size), false);
}

template <class T>
void iterate_to_schur(Stream& stream, const IterateToSchur<T>& job) {
  std::vector<std::byte> memory(Multishift<T>::bytes_for(job.sizes));
  for (Index b = 0; b < job.state.t.count; ++b) {
    if (job.state.skips(b)) continue;
    Multishift<T> iteration(square_of(job.state.t, b), job.state.size(), job.sizes, memory.data());
    for (;;) {
      checkpoint();
      const QrWindow window = iteration.advance(Alone{}, square_of(job.unitary, b));
      if (window.size == 0) break;
      spread_window(stream, job, b, window);
    }
    job.state.progress[b].has_form = iteration.has_converged() ? 1 : 0;
  }
}

}  // namespace

void provide_schur_iteration(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(iterate_to_schur<T>); });
}

}  // namespace verla::detail::cpu
