// Updates the lower triangle of a Hermitian matrix and multiplies it by a narrow block, in one pass: each square is
// updated, and then used for itself and its mirror image while it is in the cache.
//
// The triangle is cut into strips of equal area by its order alone, and each adds into rows of its own.
#include <array>
#include <bit>
#include <cmath>

#include "backend/band_jobs.hpp"
#include "backend/scratch.hpp"
#include "cpu/jobs.hpp"
#include "cpu/memory_pool.hpp"
#include "cpu/tiles.hpp"

namespace verla::detail::cpu {
namespace {

/// Holds whole tiles of every kernel.
constexpr Index square_unit = 48;
constexpr Index square_order = 2 * square_unit;

/// Summing the strips' rows then costs a percent or two of the pass.
constexpr Index rows_per_strip = 384;
constexpr Index most_strips = 64;

template <class T>
class HermitianPass {
 public:
  HermitianPass(const Processor& cpu, const UpdateAndMultiply<T>& job, Index b)
      : cpu_(cpu),
        job_{job.a.member(b), job.left.member(b), job.right.member(b), job.x.member(b), job.y.member(b)},
        n_(job.a.rows),
        depth_(job.left.cols),
        strips_(static_cast<Index>(std::bit_floor<std::uint64_t>(lesser(most_strips, 2 + n_ / rows_per_strip)))),
        rows_(static_cast<T*>(
            thread_buffer<Use::pass>(checked_product({n_ + square_unit, entries_per_row(), sizeof(T)})))),
        left_(reinterpret_cast<R*>(sums(strips_, 0))) {}

  void run() const {
    const auto for_each_square = [&](Index entries_in_row, void (HermitianPass::*work)(Index, Index) const) {
      cpu_.threads.for_each_run(1, n_, square_order, cost(entries_in_row, cycles_per_entry),
                                [&](Index /*member*/, Index top, Index rows) { (this->*work)(top, rows); });
    };
    for_each_square(2 * depth_ + band_width, &HermitianPass::pack);
    cpu_.threads.for_each(strips_, cost(n_, n_, depth_ + 2 * Index{band_width}, sizeof(T)) / cost(128, strips_),
                          [&](Index strip) { take_strip(strip); });
    for_each_square(band_width * strips_, &HermitianPass::gather);
  }

 private:
  using R = Real<T>;

  [[nodiscard]] Index packed_per_row() const { return depth_ * parts<T> * parts<T>; }
  [[nodiscard]] Index entries_per_row() const { return depth_ * (1 + parts<T>)+band_width * (1 + strips_); }

  // These are stored by rows.
  [[nodiscard]] T* right(Index row) const { return rows_ + row * depth_; }
  [[nodiscard]] T* x(Index row) const { return right(n_) + row * band_width; }
  [[nodiscard]] T* sums(Index strip, Index row) const { return x(n_ * (1 + strip) + row); }

  [[nodiscard]] Index first_column(Index strip) const {
    const double exact = cost(n_, 1 - std::sqrt(cost(strips_ - strip) / cost(strips_)));
    return strip == strips_ ? n_ : lesser(n_, std::lround(exact / square_unit) * square_unit);
  }

  void pack(Index top, Index rows) const {
    const auto transpose = [&](MatrixView<const T> from, T* to) {
      for (Index i = top; i < top + rows; ++i) {
        for (Index k = 0; k < from.cols; ++k) *to++ = from.data[i + k * from.col_stride];
      }
    };
    cpu_.kernels<T>().pack(plain(job_.left.block(top, 0, rows, depth_)), make_scalar<T>(-1), true,
                           left_ + top * packed_per_row());
    transpose(job_.right, right(top));
    transpose(job_.x, x(top));
  }

  void update(Index top, Index left, MatrixView<T> square) const {
    const RealKernels<R>& kernels = cpu_.real_kernels<R>();
    const Index tile_rows = kernels.shape.tile_rows / parts<T>;
    for (Index j = 0; j < square.cols && depth_ > 0; j += kernels.shape.tile_cols) {
      const Index width = lesser(kernels.shape.tile_cols, square.cols - j);
      const Index i = top == left ? j / tile_rows * tile_rows : 0;
      kernels.multiply_strip(left_ + (top + i) * packed_per_row(),
                             as_real(column_major<const T>(right(left + j), depth_, width)),
                             as_real(square.block(i, j, square.rows - i, width)), true);
    }
  }

  void take_strip(Index strip) const {
    const auto add_product = cpu_.kernels<T>().add_row_product;
    const Index first = first_column(strip);
    const Index end = first_column(strip + 1);
    std::fill(sums(strip, first), sums(strip, n_), T{});
    for (Index left = first; left < end; left += square_order) {
      const Index cols = lesser(square_order, end - left);
      const MatrixView<T> diagonal = job_.a.block(left, left, cols, cols);
      update(left, left, diagonal);
      for (Index j = 0; j < cols; ++j) {
        diagonal(j, j) = make_scalar<T>(real_part(diagonal(j, j)));
        for (Index i = j + 1; i < cols; ++i) diagonal(j, i) = conjugate(diagonal(i, j));
      }
      add_product(adjoint(diagonal), x(left), sums(strip, left));
      for (Index top = left + cols; top < n_; top += square_order) {
        const MatrixView<T> square = job_.a.block(top, left, lesser(square_order, n_ - top), cols);
        update(top, left, square);
        add_product(adjoint(square), x(top), sums(strip, left));
        add_product(plain(square), x(left), sums(strip, top));
      }
    }
  }

  void gather(Index top, Index rows) const {
    T* const total = sums(0, 0);
    for (Index strip = 1; strip < strips_; ++strip) {
      const T* const part = sums(strip, 0);
      for (Index k = greater(top, first_column(strip)) * band_width; k < (top + rows) * band_width; ++k)
        total[k] += part[k];
    }
    for_each_entry(top, top + rows, 0, band_width,
                   [total, y = job_.y](Index i, Index j) { y(i, j) = total[i * band_width + j]; });
  }

  const Processor& cpu_;
  UpdateAndMultiply<T> job_;
  Index n_;
  Index depth_;
  Index strips_;
  T* rows_;
  R* left_;
};

template <class T>
void update_and_multiply(const Processor& cpu, const UpdateAndMultiply<T>& job) {
  cpu.threads.for_each_problem(job.a.count, cost(job.a.rows, job.a.rows, sizeof(T)),
                               [&](Index b) { HermitianPass<T>(cpu, job, b).run(); });
}

}  // namespace

void provide_hermitian_product(Stream& stream) {
  for_each_scalar([&]<class T>() { provide<UpdateAndMultiply<T>, update_and_multiply<T>>(stream); });
}

}  // namespace verla::detail::cpu
