// Updates the lower triangle of a Hermitian matrix and multiplies it by a narrow block, in one pass: each square is
// updated, and then used for itself and its mirror image while it is in the cache.
//
// The squares, column after column, are cut into strips of equal area by the order alone, and each strip adds into
// rows of its own.
#include <array>
#include <bit>

#include "backend/band_jobs.hpp"
#include "backend/scratch.hpp"
#include "cpu/jobs.hpp"
#include "cpu/memory_pool.hpp"
#include "cpu/tiles.hpp"

namespace verla::detail::cpu {
namespace {

/// Holds whole tiles of every kernel.
constexpr Index square_order = 96;

/// Summing the strips' rows then costs a percent or two of the pass.
constexpr Index rows_per_strip = 384;
constexpr Index most_strips = 64;

struct Corner {
  Index top;
  Index left;

  bool operator==(const Corner&) const = default;
};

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
            thread_buffer<Use::pass>(checked_product({n_ + square_order, entries_per_row(), sizeof(T)})))),
        left_(reinterpret_cast<R*>(sums(strips_, 0))) {
    cut_strips();
  }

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

  // These are stored by rows, and x as add_row_product takes it, square by square.
  [[nodiscard]] T* right(Index row) const { return rows_ + row * depth_; }
  [[nodiscard]] T* x(Index row) const { return right(n_) + row * band_width; }
  [[nodiscard]] T* sums(Index strip, Index row) const { return x(n_ * (1 + strip) + row); }

  [[nodiscard]] Index side(Index first) const { return lesser(square_order, n_ - first); }

  [[nodiscard]] Corner after(Corner at) const {
    const Index right = at.left + side(at.left);
    return at.top + square_order < n_ ? Corner{at.top + square_order, at.left} : Corner{right, right};
  }

  void cut_strips() {
    starts_.fill({n_, n_});
    Index strip = 0;
    double before = 0;
    for (Corner at{0, 0}; at.left < n_; at = after(at)) {
      const double area = cost(side(at.top), side(at.left)) / (at.top == at.left ? 2 : 1);
      while (cost(strip, n_, n_) <= cost(strips_, 2 * before + area)) starts_[strip++] = at;
      before += area;
    }
  }

  void pack(Index top, Index rows) const {
    const ScalarKernels<T>& kernels = cpu_.kernels<T>();
    kernels.pack(plain(job_.left.block(top, 0, rows, depth_)), make_scalar<T>(-1), true,
                 left_ + top * packed_per_row());
    kernels.transpose(columns_of(job_.right.block(top, 0, rows, depth_)), {right(top), depth_, rows, depth_});
    for (Index left = 0, width = kernels.row_part; left < band_width; left += width)
      kernels.transpose(columns_of(job_.x.block(top, left, rows, width)), {x(top) + left * rows, width, rows, width});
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
    std::fill(sums(strip, starts_[strip].left), sums(strip, n_), T{});
    for (Corner at = starts_[strip]; at != starts_[strip + 1]; at = after(at)) {
      const auto [top, left] = at;
      const MatrixView<T> square = job_.a.block(top, left, side(top), side(left));
      update(top, left, square);
      add_product(adjoint(top == left ? completed(square) : square), x(top), sums(strip, left));
      if (top != left) add_product(plain(square), x(left), sums(strip, top));
    }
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
    for (Index strip = 1; strip < strips_; ++strip) {
      const T* const part = sums(strip, 0);
      for (Index k = greater(top, starts_[strip].left) * band_width; k < (top + rows) * band_width; ++k)
        total[k] += part[k];
    }
    cpu_.kernels<T>().transpose({sums(0, top), band_width, rows, band_width},
                                columns_of(job_.y.block(top, 0, rows, band_width)));
  }

  const Processor& cpu_;
  UpdateAndMultiply<T> job_;
  Index n_;
  Index depth_;
  Index strips_;
  T* rows_;
  R* left_;
  std::array<Corner, most_strips + 1> starts_;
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
