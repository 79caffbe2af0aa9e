// The update and the product of the reduction to a band, from plain products. A GPU keeps both triangles.
#include "backends/gpu/tasks.hpp"
#include "blas/jobs.hpp"
#include "tridiagonal/band_jobs.hpp"

namespace verla::detail::gpu {
namespace {

/// A rule for Transcribe.
struct Conjugated {
  [[nodiscard]] VERLA_INLINE Conjugated member(Index /*b*/) const { return {}; }
  [[nodiscard]] VERLA_INLINE static char row(Index /*i*/) { return 0; }
  [[nodiscard]] VERLA_INLINE static char col(Index /*j*/) { return 0; }

  template <class T>
  VERLA_INLINE T operator()(T entry, char /*row*/, char /*col*/) const {
    return conjugate(entry);
  }
};

/// By halves: the block below the diagonal is a product, and the one above is copied from it.
template <class T>
void update_hermitian(Stream& stream, MatrixView<T> a, MatrixView<const T> left, MatrixView<const T> right) {
  const Index least_half = stream.tuning.size(1024, 40);  // a smaller product leaves much of a GPU idle
  const Index grain = stream.tuning.size(128, 8);
  const auto rows = [](MatrixView<const T> x, Index first, Index count) { return x.block(first, 0, count, x.cols); };
  if (a.rows < 2 * least_half) return stream.run(Multiply<T>{plain(left), adjoint(right), a, -1, 1});
  const Index half = divide_up(a.rows, 2 * grain) * grain;
  const Index rest = a.rows - half;
  const MatrixView<T> below = a.block(half, 0, rest, half);
  update_hermitian(stream, a.block(0, 0, half, half), rows(left, 0, half), rows(right, 0, half));
  stream.run(Multiply<T>{plain(rows(left, half, rest)), adjoint(rows(right, 0, half)), below, -1, 1});
  run_tasks(stream, Transcribe<T, Conjugated>{below.transposed(), {}, a.block(0, half, half, rest), {}});
  update_hermitian(stream, a.block(half, half, rest, rest), rows(left, half, rest), rows(right, half, rest));
}

template <class T>
void update_and_multiply(Stream& stream, const UpdateAndMultiply<T>& job) {
  if (job.left.cols > 0) {
    stream.side_by_side(job.make_x, [&] { update_hermitian(stream, job.a, job.left, job.right); });
  } else {
    job.make_x();
  }
  stream.run(Multiply<T>{plain(job.a), plain(job.x), job.y});
}

}  // namespace

void provide_hermitian_product(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(update_and_multiply<T>); });
}

}  // namespace verla::detail::gpu
