// The way back from a stack of TSQR to the reflectors of the whole panel.
#include "backends/gpu/work_group.hpp"
#include "householder/jobs.hpp"

namespace verla::detail::gpu {
namespace {

constexpr int warps = 8;
constexpr int warp_columns = max_qr_panel_width / warps;
static_assert(max_qr_panel_width == warp_size);

/// A group owns a chunk, which becomes [B; 0] − V·M with M = t·V₁ᴴ·B, where V₁ is the top of V. All three factors of
/// M are upper triangular. The barriers publish B with V₁, then V₁ᴴ·B with t, then M, and free each for the next.
/// After that a thread owns whole rows.
template <class T>
struct ExpandKernel {
  static constexpr int threads = warps * warp_size;
  static constexpr int resident_groups = sizeof(T) <= 8 ? 2 : 1;
  using Square = T[warp_size][warp_size + 16 / sizeof(T)];
  struct Shared {
    alignas(16) Square left;   ///< [k][i] is entry (i, k)
    alignas(16) Square right;  ///< [j][k] is entry (k, j)
  };

  ChunkedPanel<T> job;

  /// The entries of a square that this thread owns: row `lane` of the warp's four columns.
  VERLA_DEVICE static void load(const Group& group, const MatrixView<T>& from, T (&entries)[warp_columns]) {
    VERLA_UNROLL
    for (int slot = 0; slot < warp_columns; ++slot) {
      const int j = slot * warps + warp_of(group);
      entries[slot] = lane_of(group) < from.rows && j < from.cols ? from(lane_of(group), j) : T{};
    }
  }

  VERLA_DEVICE static void share(const Group& group, const T (&entries)[warp_columns], Square& square) {
    VERLA_UNROLL
    for (int slot = 0; slot < warp_columns; ++slot)
      square[slot * warps + warp_of(group)][lane_of(group)] = entries[slot];
  }

  /// right = left·right
  VERLA_DEVICE static void multiply(const Group& group, Shared& shared, bool conjugated, const T (&left)[warp_columns],
                                    T (&right)[warp_columns]) {
    share(group, left, shared.left);
    share(group, right, shared.right);
    group.sync();
    VERLA_UNROLL
    for (T& entry : right) entry = T{};
    for (int k = 0; k < warp_size; ++k) {
      const T entry = conjugate_if(conjugated, shared.left[k][lane_of(group)]);
      VERLA_UNROLL
      for (int slot = 0; slot < warp_columns; ++slot)
        right[slot] = add_product(right[slot], entry, shared.right[slot * warps + warp_of(group)][k]);
    }
    group.sync();
  }

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const Index b = group.index() / job.parts();
    const Index part = group.index() % job.parts();
    const MatrixView<T> v = job.rows_of(b, part);
    const MatrixView<T> stacked = job.square_of(job.stack, b, part);
    if (part == 0) return copy_square<threads>(group, stacked, v);

    T top[warp_columns];
    T factor[warp_columns];
    T original[warp_columns];
    T product[warp_columns];
    load(group, v.block(0, 0, lesser(v.rows, v.cols), v.cols).transposed(), top);
    load(group, job.square_of(job.factors, b, part), factor);
    load(group, stacked, original);
    load(group, stacked, product);
    prefetch_rows(group, v.block(0, 0, lesser<Index>(v.rows, threads), v.cols));
    multiply(group, shared, true, top, product);
    multiply(group, shared, false, factor, product);
    share(group, original, shared.left);
    share(group, product, shared.right);
    group.sync();
    for (int i = group.thread(); i < v.rows; i += threads) expand_row(shared, v.block(i, 0, 1, v.cols), i);
  }

  /// So that they arrive while M is being made. More than one row for each thread would be evicted before its use.
  VERLA_DEVICE static void prefetch_rows(const Group& group, const MatrixView<T>& v) {
    constexpr int in_sector = 32 / sizeof(T);
    for (int j = warp_of(group); j < v.cols; j += warps) {
      for (int i = lane_of(group) * in_sector; i < v.rows; i += warp_size * in_sector) prefetch(&v(i, j));
    }
  }

  VERLA_DEVICE static void expand_row(const Shared& shared, const MatrixView<T>& row, int i) {
    const auto width = static_cast<int>(row.cols);
    T entries[warp_size];
    VERLA_UNROLL
    for (int k = 0; k < warp_size; ++k) entries[k] = k < width ? -row(0, k) : T{};
    VERLA_UNROLL
    for (int j = 0; j < warp_size; ++j) {
      T sum = i < warp_size ? shared.left[j][i] : T{};
      VERLA_UNROLL
      for (int k = 0; k <= j; ++k) sum = add_product(sum, entries[k], shared.right[j][k]);
      if (j < width) row(0, j) = sum;
    }
  }
};

template <class T>
void expand_chunks(Stream& stream, const ExpandChunks<T>& job) {
  launch(stream, job.a.count * job.parts(), ExpandKernel<T>{job});
}

}  // namespace

void provide_qr_expansion(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(expand_chunks<T>); });
}

}  // namespace verla::detail::gpu
