// Updates the lower triangle of a Hermitian matrix and multiplies it by a narrow block, in one pass: each square is
// updated, and then used for itself and its mirror image while it is in the cache.
//
// Each strip adds into rows of its own. Threads that would wait, for x or for the last strip, update squares ahead.
#include <atomic>
#include <bit>

#include "backends/cpu/memory_pool.hpp"
#include "backends/cpu/processor.hpp"
#include "backends/cpu/tiles.hpp"
#include "blas/cpu/simd.hpp"
#include "runtime/scratch.hpp"
#include "tridiagonal/band_jobs.hpp"
#include "tridiagonal/cpu/simd.hpp"
#include "tridiagonal/cpu/square_strips.hpp"

namespace verla::detail::cpu {
namespace {

/// Summing the strips' rows then costs a percent or two of the pass.
constexpr Index rows_per_strip = 384;
constexpr Index most_strips = 64;

template <class T>
class HermitianPass {
 public:
  HermitianPass(const Processor& cpu, const UpdateAndMultiply<T>& job, Index b)
      : cpu_(cpu),
        job_{job.a.member(b), job.left.member(b), job.right.member(b), job.x.member(b), job.y.member(b), {}, {}},
        n_(job.a.rows),
        depth_(job.left.cols),
        strips_(n_, static_cast<Index>(std::bit_floor<std::uint64_t>(lesser(most_strips, 2 + n_ / rows_per_strip)))),
        rows_(static_cast<T*>(
            thread_buffer<Use::pass>(checked_product({n_ + square_order, entries_per_row(), sizeof(T)})))),
        left_(reinterpret_cast<R*>(sums(strips_.count(), 0))) {}

  void run(Callback<> make_x) {
    if (depth_ == 0) prepare_x(make_x);
    const double cycles = cost(n_, n_, depth_ + 2 * Index{band_width}, sizeof(T)) / 128;
    run_in_parallel(cpu_.threads.worthwhile(cycles), [&](int thread, int /*threads*/) {
      if (thread == 0 && depth_ > 0) prepare_x(make_x);
      share_work();
    });
    cpu_.threads.for_each_run(1, n_, square_order, cost(band_width, strips_.count(), cycles_per_entry),
                              [&](Index /*member*/, Index top, Index rows) { gather(top, rows); });
  }

 private:
  using R = Real<T>;

  [[nodiscard]] Index packed_per_row() const { return depth_ * parts<T> * parts<T>; }
  [[nodiscard]] Index entries_per_row() const { return depth_ * (1 + parts<T>)+band_width * (1 + strips_.count()); }

  // These are stored by rows, and x as add_row_product takes it, square by square.
  [[nodiscard]] T* right(Index row) const { return rows_ + row * depth_; }
  [[nodiscard]] T* x(Index row) const { return right(n_) + row * band_width; }
  [[nodiscard]] T* sums(Index strip, Index row) const { return x(n_ * (1 + strip) + row); }

  [[nodiscard]] Index side(Index first) const { return lesser(square_order, n_ - first); }
  [[nodiscard]] MatrixView<T> entries_of(Square at) const { return job_.a.block(at.top, at.left, at.rows, at.cols); }

  void prepare_x(Callback<> make_x) {
    try {
      make_x();
    } catch (...) {
      next_strip_ = strips_.count();
      has_x_ = true;  // so that no thread waits for it
      throw;
    }
    for (Index top = 0; top < n_; top += square_order) pack_x(top, side(top));
    has_x_ = true;
  }

  void share_work() {
    for (Index top = 0; (top = next_row_.fetch_add(square_order)) < n_; packed_rows_ += side(top))
      pack_update(top, side(top));
    wait_until([&] { return packed_rows_ == n_; });
    const auto update = [this](Square at) { update_square(at); };
    const auto has_x = [this] { return has_x_.load(); };
    strips_.update_ahead(update, has_x);
    wait_until(has_x);
    for (Index strip = next_strip_++; strip < strips_.count(); strip = next_strip_++) {
      std::fill(sums(strip, strips_.first_column(strip)), sums(strip, n_), T{});
      strips_.walk(strip, update, [&](Square at) { multiply_square(strip, at); });
    }
    strips_.update_ahead(update, [] { return false; });
  }

  void pack_update(Index top, Index rows) const {
    const auto& kernels = cpu_.kernels<BlasKernels<T>>();
    kernels.pack(plain(job_.left.block(top, 0, rows, depth_)), make_scalar<T>(-1), true,
                 left_ + top * packed_per_row());
    kernels.transpose(columns_of(job_.right.block(top, 0, rows, depth_)), {right(top), depth_, rows, depth_});
  }

  void pack_x(Index top, Index rows) const {
    const auto& kernels = cpu_.kernels<BlasKernels<T>>();
    for (Index left = 0, width = cpu_.kernels<ReductionKernels<T>>().row_part; left < band_width; left += width)
      kernels.transpose(columns_of(job_.x.block(top, left, rows, width)), {x(top) + left * rows, width, rows, width});
  }

  void update_square(Square at) const {
    const MatrixView<T> square = entries_of(at);
    const auto& kernels = cpu_.kernels<ProductKernels<R>>();
    const Index tile_rows = kernels.shape.tile_rows / parts<T>;
    for (Index j = 0; j < square.cols && depth_ > 0; j += kernels.shape.tile_cols) {
      const Index width = lesser(kernels.shape.tile_cols, square.cols - j);
      const Index i = at.top == at.left ? j / tile_rows * tile_rows : 0;
      kernels.multiply_strip(left_ + (at.top + i) * packed_per_row(),
                             as_real(column_major<const T>(right(at.left + j), depth_, width)),
                             as_real(square.block(i, j, square.rows - i, width)), true);
    }
  }

  void multiply_square(Index strip, Square at) const {
    const auto add_product = cpu_.kernels<ReductionKernels<T>>().add_row_product;
    const MatrixView<T> square = entries_of(at);
    add_product(adjoint(at.top == at.left ? completed(square) : square), x(at.top), sums(strip, at.left));
    if (at.top != at.left) add_product(plain(square), x(at.left), sums(strip, at.top));
  }

  /// A copy of a diagonal square with both triangles. Its own upper one is not in the cache.
  [[nodiscard]] MatrixView<T> completed(MatrixView<T> square) const {
    const Index order = square.rows;
    const auto whole =
        column_major(static_cast<T*>(thread_buffer<Use::result>(order * order * Index{sizeof(T)})), order, order);
    for (Index j = 0; j < order; ++j) {
      whole(j, j) = make_scalar<T>(real_part(square(j, j)));
      for (Index i = j + 1; i < order; ++i) whole(i, j) = square(i, j);
      for (Index i = j + 1; i < order; ++i) whole(j, i) = conjugate(square(i, j));
    }
    return whole;
  }

  void gather(Index top, Index rows) const {
    T* const total = sums(0, 0);
    for (Index strip = 1; strip < strips_.count(); ++strip) {
      const T* const part = sums(strip, 0);
      for (Index k = greater(top, strips_.first_column(strip)) * band_width; k < (top + rows) * band_width; ++k)
        total[k] += part[k];
    }
    cpu_.kernels<BlasKernels<T>>().transpose({sums(0, top), band_width, rows, band_width},
                                             columns_of(job_.y.block(top, 0, rows, band_width)));
  }

  const Processor& cpu_;
  UpdateAndMultiply<T> job_;
  Index n_;
  Index depth_;
  SquareStrips strips_;
  T* rows_;
  R* left_;
  std::atomic<Index> next_row_ = 0;
  std::atomic<Index> packed_rows_ = 0;
  std::atomic<Index> next_strip_ = 0;
  std::atomic<bool> has_x_ = false;
};

template <class T>
void update_and_multiply(const Processor& cpu, const UpdateAndMultiply<T>& job) {
  if (job.a.count == 1) return HermitianPass<T>(cpu, job, 0).run(job.make_x);
  job.make_x();
  cpu.threads.for_each_problem(job.a.count, cost(job.a.rows, job.a.rows, sizeof(T)),
                               [&](Index b) { HermitianPass<T>(cpu, job, b).run([] {}); });
}

}  // namespace

void provide_hermitian_product(Stream& stream) {
  for_each_scalar([&]<class T>() { provide<UpdateAndMultiply<T>, update_and_multiply<T>>(stream); });
}

}  // namespace verla::detail::cpu
