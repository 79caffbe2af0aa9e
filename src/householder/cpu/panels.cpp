// QR of narrow panels, each by one thread, on a copy that stays in its cache.
#include <array>
#include <bit>
#include <utility>

#include "backends/cpu/memory_pool.hpp"
#include "backends/cpu/processor.hpp"
#include "backends/cpu/tiles.hpp"
#include "blas/cpu/simd.hpp"
#include "householder/jobs.hpp"
#include "numerics/reflector.hpp"

namespace verla::detail::cpu {
namespace {

/// Columns of an expansion that are computed at once, with only those of V that the triangle M does not cancel.
constexpr Index strip_width = 8;

/// Real multiply-adds in a cycle, roughly.
constexpr double panel_products_per_cycle = 4;

/// A copy of one panel, and the small squares that go with it.
template <class T>
class Panel {
 public:
  /// A panel with fewer rows than columns is padded with zeros.
  Panel(const Processor& cpu, MatrixView<T> a, T* memory)
      : kernels_(cpu.kernels<BlasKernels<T>>()),
        a_(a),
        v_{memory, greater(a.rows, a.cols), a.cols, 1, spread_stride<T>(greater(a.rows, a.cols))} {
    copy_matrix(a, v_.block(0, 0, a.rows, a.cols));
    fill(v_.block(a.rows, 0, v_.rows - a.rows, a.cols), T{});
  }

  /// Replaces the panel by V.
  void factor(MatrixView<T> r, MatrixView<T> t) {
    const MatrixView<T> own_t = square(0, v_.cols, v_.cols);
    fill(own_t, T{});
    fill(r, T{});
    factor_columns(0, v_.cols, r, own_t);
    copy_matrix(own_t, t);
    copy_matrix(v_, a_);
  }

  /// Replaces V by [B; 0] + V·M, where M = −t·(Vᴴ·[B; 0]) is a product of upper triangles.
  void expand(MatrixView<T> b, MatrixView<T> t) {
    const Index w = v_.cols;
    const MatrixView<T> operand = square(0, w, w);
    const MatrixView<T> projection = square(1, w, w);
    const MatrixView<T> m = square(2, w, w);
    for_each_entry(0, w, 0, w, [&](Index i, Index j) { operand(i, j) = i <= j ? -b(i, j) : T{}; });
    inner_products(v_.block(0, 0, w, w), operand, projection);
    copy_matrix(t, operand);
    combine(operand, projection, m, Update::assign);

    for (Index first = 0; first < w; first += strip_width) {
      const Index width = lesser(strip_width, w - first);
      const MatrixView<T> strip = v_.block(0, w, a_.rows, width);
      combine(v_.block(0, 0, a_.rows, first + width), m.block(0, first, first + width, width), strip, Update::assign);
      for (Index j = 0; j < width; ++j) {
        for (Index i = 0; i < lesser(first + j + 1, a_.rows); ++i) strip(i, j) += b(i, first + j);
      }
      copy_matrix(strip, a_.columns(first, width));
    }
  }

 private:
  MatrixView<T> square(int which, Index rows, Index cols) {
    return {squares_[which].data(), rows, cols, 1, max_qr_panel_width};
  }

  void inner_products(MatrixInput<T> a, MatrixInput<T> b, MatrixView<T> c) const {
    kernels_.inner_products(columns_of(a), columns_of(b), columns_of(c));
  }

  void combine(MatrixInput<T> a, MatrixInput<T> b, MatrixView<T> c, Update update) const {
    kernels_.combine_columns(columns_of(a), columns_of(b), columns_of(c), update);
  }

  /// Columns from `first`, without the whole cache lines above row `top`, where the reflectors from `top` on are zero.
  [[nodiscard]] MatrixView<T> below(Index top, Index first, Index width) const {
    const Index row = top / line_entries<T> * line_entries<T>;
    return v_.block(row, first, v_.rows - row, width);
  }

  /// Elmroth and Gustavson's recursion, in which nearly all the work is products of blocks.
  void factor_columns(Index first, Index width, MatrixView<T> r, MatrixView<T> t) {
    if (width == 1) {
      t(first, first) = reflect_column(first, r);
      return;
    }
    const auto left = static_cast<Index>(std::bit_floor(static_cast<unsigned>(width - 1)));
    const Index right = width - left;
    const Index middle = first + left;
    const MatrixView<T> t1 = t.block(first, first, left, left);
    const MatrixView<T> x = square(1, left, right);
    const MatrixView<T> y = square(2, left, right);

    // A₂ −= V₁·t₁ᴴ·V₁ᴴ·A₂
    factor_columns(first, left, r, t);
    inner_products(below(first, first, left), below(first, middle, right), x);
    inner_products(t1, x, y);
    combine(below(first, first, left), y, below(first, middle, right), Update::subtract);

    // t₁₂ = −t₁·V₁ᴴ·V₂·t₂
    factor_columns(middle, right, r, t);
    inner_products(below(middle, first, left), below(middle, middle, right), x);
    combine(x, t.block(middle, middle, right, right), y, Update::assign);
    combine(t1, y, t.block(first, middle, left, right), Update::subtract);
  }

  /// Moves column j's part of R out, leaves its reflector in full, and returns τ.
  T reflect_column(Index j, MatrixView<T> r) {
    for (Index i = 0; i < j; ++i) r(i, j) = std::exchange(v_(i, j), T{});
    const T head = std::exchange(v_(j, j), T{});
    const MatrixView<T> tail = below(j, j, 1);
    T squares{};
    inner_products(tail, tail, column_major(&squares, 1, 1));
    const Reflector<T> reflector = make_reflector(head, real_part(squares));
    combine(tail, column_major(&reflector.tail_factor, 1, 1), tail, Update::assign);
    v_(j, j) = make_scalar<T>(1);
    r(j, j) = make_scalar<T>(reflector.beta);
    return reflector.tau;
  }

  const BlasKernels<T>& kernels_;
  MatrixView<T> a_;
  MatrixView<T> v_;  // with room for a strip after its last column
  std::array<std::array<T, Index{max_qr_panel_width} * max_qr_panel_width>, 3> squares_;
};

/// Calls work(index, memory) for `count` panels of at most this size, with memory for a Panel.
template <class T, class Work>
void for_each_panel(const Processor& cpu, Index count, Index rows, Index cols, Work work) {
  const double cycles = cost(rows, cols, cycles_per_entry + cost(cols, parts<T>, parts<T>) / panel_products_per_cycle);
  const Index bytes = spread_stride<T>(greater(rows, cols)) * (cols + strip_width) * Index{sizeof(T)};
  cpu.threads.for_each(count, cycles,
                       [&](Index index) { work(index, static_cast<T*>(thread_buffer<Use::left>(bytes))); });
}

/// Calls top(rows, square of the stack) for each top, and Panel::chunk(square of the stack, t) for each chunk.
template <class T, class Top, class Chunk>
void for_each_part(const Processor& cpu, const ChunkedPanel<T>& job, Top top, Chunk chunk) {
  const Index parts = job.parts();
  for_each_panel<T>(cpu, job.a.count * parts, job.chunk_rows, job.a.cols, [&](Index index, T* memory) {
    const Index b = index / parts;
    const Index part = index % parts;
    if (part == 0) {
      top(job.rows_of(b, part), job.square_of(job.stack, b, part));
    } else {
      Panel<T> panel(cpu, job.rows_of(b, part), memory);
      (panel.*chunk)(job.square_of(job.stack, b, part), job.square_of(job.factors, b, part));
    }
  });
}

template <class T>
void factor_panel(const Processor& cpu, const FactorPanel<T>& job) {
  for_each_panel<T>(cpu, job.a.count, job.a.rows, job.a.cols, [&](Index b, T* memory) {
    const MatrixView<T> t = job.t.member(b);
    Panel<T>(cpu, job.a.member(b), memory).factor(job.r.member(b), t);
    for (Index j = 0; j < t.cols; ++j) job.tau.member(b)[j] = t(j, j);
  });
}

template <class T>
void factor_chunks(const Processor& cpu, const FactorChunks<T>& job) {
  for_each_part(cpu, job, [](MatrixView<T> top, MatrixView<T> square) { copy_matrix(top, square); }, &Panel<T>::factor);
}

template <class T>
void expand_chunks(const Processor& cpu, const ExpandChunks<T>& job) {
  for_each_part(cpu, job, [](MatrixView<T> top, MatrixView<T> square) { copy_matrix(square, top); }, &Panel<T>::expand);
}

}  // namespace

void provide_qr_panels(Stream& stream) {
  for_each_scalar([&]<class T>() {
    provide<FactorPanel<T>, factor_panel<T>>(stream);
    provide<FactorChunks<T>, factor_chunks<T>>(stream);
    provide<ExpandChunks<T>, expand_chunks<T>>(stream);
  });
}

}  // namespace verla::detail::cpu
