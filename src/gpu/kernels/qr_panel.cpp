// QR of panels and of their chunks, each held whole in one group's registers, and the way back from a stack.
#include "backend/qr_jobs.hpp"
#include "gpu/kernels/kernels.hpp"
#include "gpu/kernels/work_group.hpp"
#include "numerics/reflector.hpp"

namespace verla::detail::gpu {
namespace {

constexpr int panel_threads = 256;
constexpr int panel_warps = panel_threads / warp_size;
constexpr int slots = max_qr_panel_width / panel_warps;
static_assert(slots == 4 && max_qr_panel_width == warp_size);

/// Copies a square of at most 32×32, a warp to a column.
template <class T>
VERLA_DEVICE void copy_square(const Group& group, const MatrixView<T>& from, const MatrixView<T>& to) {
  for (int j = warp_of(group); j < to.cols && lane_of(group) < to.rows; j += panel_warps)
    to(lane_of(group), j) = from(lane_of(group), j);
}

template <int Depth, class T>
struct PanelMemory {
  T x[2][Depth][warp_size];  ///< The tail of the column in hand. Two take turns, so that one barrier a step is enough.
  T head[2];
  T gram[warp_size][warp_size + 1];
  T tau[warp_size];
};

/// Warp w owns columns w, w + 8, w + 16 and w + 24, and its lane l their rows l, l + 32, ….
///
/// In each step the owner publishes column j, and after the barrier every warp takes that column's norm and its
/// products with its own columns together, so a step waits for one reduction. Columns that are finished give the
/// Gram matrix of V by the same products. Tails are scaled into reflectors only at the end.
template <int Depth, class T>
class PanelFactor {
 public:
  using R = Real<T>;

  VERLA_DEVICE PanelFactor(const Group& group, PanelMemory<Depth, T>& memory, const MatrixView<T>& a)
      : group_(group),
        memory_(memory),
        a_(a),
        rows_(static_cast<int>(a.rows)),
        width_(static_cast<int>(a.cols)),
        lane_(lane_of(group)) {}

  VERLA_DEVICE void run(const MatrixView<T>& r, VectorView<T> tau, const MatrixView<T>& t) {
    for_each_entry([&](T& entry, int /*slot*/, int i, int j) { entry = i < rows_ && j < width_ ? a_(i, j) : T{}; });
    for (int j = 0; j < width_; ++j) {
      if (warp_of(group_) == j % panel_warps) publish(j);
      group_.sync();
      step(j);
    }
    store(r);
    group_.sync();  // publishes the Gram matrix and τ
    if (tau.data != nullptr && group_.thread() < width_) tau[group_.thread()] = memory_.tau[group_.thread()];
    store_triangular_factor(t);
  }

 private:
  /// Loops down a column run in chunks, and skip those below the panel.
  static constexpr int chunk = Depth < 4 ? Depth : Depth / 4;

  template <class Visit>
  VERLA_DEVICE void for_each_depth(Visit visit) const {
    VERLA_UNROLL
    for (int start = 0; start < Depth; start += chunk) {
      if (start > 0 && start * warp_size >= rows_) break;
      VERLA_UNROLL
      for (int depth = start; depth < start + chunk; ++depth) visit(depth);
    }
  }

  [[nodiscard]] VERLA_DEVICE int column_in(int slot) const { return slot * panel_warps + warp_of(group_); }

  template <class Visit>
  VERLA_DEVICE void for_each_entry(Visit visit) {
    VERLA_UNROLL
    for (int slot = 0; slot < slots; ++slot) {
      VERLA_UNROLL
      for (int depth = 0; depth < Depth; ++depth)
        visit(held_[slot][depth], slot, depth * warp_size + lane_, column_in(slot));
    }
  }

  VERLA_DEVICE void publish(int j) {
    VERLA_UNROLL
    for (int slot = 0; slot < slots; ++slot) {
      if (column_in(slot) != j) continue;
      for_each_depth(
          [&](int depth) { memory_.x[j % 2][depth][lane_] = depth > 0 || lane_ > j ? held_[slot][depth] : T{}; });
      if (lane_ == j) memory_.head[j % 2] = held_[slot][0];
    }
  }

  /// Sums four values over the warp for the price of about two. Lanes 8·s to 8·s + 7 get sum s.
  [[nodiscard]] VERLA_DEVICE T sum_by_slot(const T (&values)[slots]) const {
    const bool high = (lane_ & 16) != 0;
    const bool odd = (lane_ & 8) != 0;
    const T first = (high ? values[2] : values[0]) + group_.shuffle(high ? values[0] : values[2], lane_ ^ 16);
    const T second = (high ? values[3] : values[1]) + group_.shuffle(high ? values[1] : values[3], lane_ ^ 16);
    return group_.template reduce<warp_size / slots>(
        (odd ? second : first) + group_.shuffle(odd ? first : second, lane_ ^ 8), Plus{});
  }

  VERLA_DEVICE void step(int j) {
    constexpr int lanes_per_slot = warp_size / slots;
    T x[Depth];
    T dots[slots] = {};
    R squares = 0;
    for_each_depth([&](int depth) {
      x[depth] = memory_.x[j % 2][depth][lane_];
      squares += squared_modulus(x[depth]);
      VERLA_UNROLL
      for (int slot = 0; slot < slots; ++slot)
        dots[slot] = add_product(dots[slot], conjugate(x[depth]), held_[slot][depth]);
    });

    // From here to the update, each quarter of the warp works for one of its columns.
    const int mine = lane_ / lanes_per_slot;
    T in_row_j{};
    VERLA_UNROLL
    for (int slot = 0; slot < slots; ++slot) {
      const T entry = group_.shuffle(held_[slot][0], j);
      if (slot == mine) in_row_j = entry;
    }
    const T dot = sum_by_slot(dots);
    const Reflector<T> reflector = make_reflector(memory_.head[j % 2], warp_sum(group_, squares));
    const T projection = add_product(in_row_j, conjugate(reflector.tail_factor), dot);
    const int col = column_in(mine);
    if (col == j) tail_factor_ = reflector.tail_factor;
    if (lane_ % lanes_per_slot == 0) {
      if (col < j) memory_.gram[col][j] = conjugate(tail_factor_ * projection);
      if (col == j) memory_.tau[j] = reflector.tau;
    }

    const T my_step = -(conjugate(reflector.tau) * projection);
    VERLA_UNROLL
    for (int slot = 0; slot < slots; ++slot) {
      const T head_step = group_.shuffle(my_step, slot * lanes_per_slot);
      if (column_in(slot) == j && lane_ == j) held_[slot][0] = make_scalar<T>(reflector.beta);
      if (column_in(slot) <= j) continue;
      const T tail_step = head_step * reflector.tail_factor;
      if (lane_ == j) held_[slot][0] += head_step;
      for_each_depth([&](int depth) { held_[slot][depth] = add_product(held_[slot][depth], tail_step, x[depth]); });
    }
  }

  VERLA_DEVICE void store(const MatrixView<T>& r) {
    T factors[slots];
    VERLA_UNROLL
    for (int slot = 0; slot < slots; ++slot) factors[slot] = group_.shuffle(tail_factor_, slot * (warp_size / slots));
    for_each_entry([&](const T& entry, int slot, int i, int j) {
      if (j >= width_) return;
      if (i < width_) r(i, j) = i <= j ? entry : T{};
      if (i < rows_) a_(i, j) = i > j ? factors[slot] * entry : make_scalar<T>(i == j ? 1 : 0);
    });
  }

  /// As FormTriangularFactor. A warp owns the rows of t that match its columns, and a lane one column.
  VERLA_DEVICE void store_triangular_factor(const MatrixView<T>& t) const {
    const T tau = lane_ < width_ ? memory_.tau[lane_] : T{};
    T sums[slots] = {};
    T entries[slots] = {};
    for (int k = 0; k < width_; ++k) {
      const T gram = k < lane_ && lane_ < width_ ? memory_.gram[k][lane_] : T{};
      VERLA_UNROLL
      for (int slot = 0; slot < slots; ++slot) {
        if (k == lane_) entries[slot] = k == column_in(slot) ? tau : T{} - tau * sums[slot];
        sums[slot] = add_product(sums[slot], group_.shuffle(entries[slot], k), gram);
      }
    }
    VERLA_UNROLL
    for (int slot = 0; slot < slots; ++slot) {
      if (column_in(slot) < width_ && lane_ < width_) t(column_in(slot), lane_) = entries[slot];
    }
  }

  Group group_;
  PanelMemory<Depth, T>& memory_;
  MatrixView<T> a_;
  int rows_;
  int width_;
  int lane_;
  T held_[slots][Depth];
  T tail_factor_{};  // of the column that this lane's quarter works for
};

/// A group owns a whole panel, or if `chunks` has any, a part of one.
template <int Depth, class T>
struct PanelKernel {
  static constexpr int threads = panel_threads;
  using Shared = PanelMemory<Depth, T>;

  FactorPanel<T> whole;
  ChunkedPanel<T> chunks;

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    Index b = group.index();
    FactorPanel<T> mine{whole.a.member(b), whole.r.member(b), whole.tau.member(b), whole.t.member(b)};
    if (chunks.a.data != nullptr) {
      const Index part = b % chunks.parts();
      b /= chunks.parts();
      mine = {chunks.rows_of(b, part),
              chunks.square_of(chunks.stack, b, part),
              {},
              chunks.square_of(chunks.factors, b, part)};
      if (part == 0) return copy_square(group, mine.a, mine.r);
    }
    PanelFactor<Depth, T>(group, shared, mine.a).run(mine.r, mine.tau, mine.t);
  }
};

/// Short panels take a kernel with fewer registers, so that more of them run at once.
template <class T>
void launch_panels(Stream& stream, Index groups, Index rows, const FactorPanel<T>& whole,
                   const ChunkedPanel<T>& chunks) {
  constexpr int deep = max_gpu_qr_column_bytes / sizeof(T) / warp_size;
  constexpr int shallow = deep / 4;
  if (rows <= Index{shallow} * warp_size) return launch(stream, groups, PanelKernel<shallow, T>{whole, chunks});
  launch(stream, groups, PanelKernel<deep, T>{whole, chunks});
}

template <class T>
void factor_panel(Stream& stream, const FactorPanel<T>& job) {
  launch_panels<T>(stream, job.a.count, job.a.rows, job, {});
}

template <class T>
void factor_chunks(Stream& stream, const FactorChunks<T>& job) {
  launch_panels<T>(stream, job.a.count * job.parts(), job.chunk_rows, {}, job);
}

/// A group owns a chunk, which becomes [B; 0] − V·M with M = t·V₁ᴴ·B, where V₁ is the top of V. All three factors of
/// M are upper triangular. The barriers publish B with V₁, then V₁ᴴ·B with t, then M, and free each for the next.
/// After that a thread owns whole rows.
template <class T>
struct ExpandKernel {
  static constexpr int threads = panel_threads;
  using Square = T[warp_size][warp_size + 16 / sizeof(T)];
  struct Shared {
    alignas(16) Square left;   ///< [k][i] is entry (i, k)
    alignas(16) Square right;  ///< [j][k] is entry (k, j)
  };

  ChunkedPanel<T> job;

  /// The entries of a square that this thread owns: row `lane` of the warp's four columns.
  VERLA_DEVICE static void load(const Group& group, const MatrixView<T>& from, T (&entries)[slots]) {
    VERLA_UNROLL
    for (int slot = 0; slot < slots; ++slot) {
      const int j = slot * panel_warps + warp_of(group);
      entries[slot] = lane_of(group) < from.rows && j < from.cols ? from(lane_of(group), j) : T{};
    }
  }

  VERLA_DEVICE static void share(const Group& group, const T (&entries)[slots], Square& square) {
    VERLA_UNROLL
    for (int slot = 0; slot < slots; ++slot)
      square[slot * panel_warps + warp_of(group)][lane_of(group)] = entries[slot];
  }

  /// right = left·right
  VERLA_DEVICE static void multiply(const Group& group, Shared& shared, bool conjugated, const T (&left)[slots],
                                    T (&right)[slots]) {
    share(group, left, shared.left);
    share(group, right, shared.right);
    group.sync();
    VERLA_UNROLL
    for (int slot = 0; slot < slots; ++slot) right[slot] = T{};
    for (int k = 0; k < warp_size; ++k) {
      const T entry = conjugate_if(conjugated, shared.left[k][lane_of(group)]);
      VERLA_UNROLL
      for (int slot = 0; slot < slots; ++slot)
        right[slot] = add_product(right[slot], entry, shared.right[slot * panel_warps + warp_of(group)][k]);
    }
    group.sync();
  }

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const Index b = group.index() / job.parts();
    const Index part = group.index() % job.parts();
    const MatrixView<T> v = job.rows_of(b, part);
    const MatrixView<T> stacked = job.square_of(job.stack, b, part);
    if (part == 0) return copy_square(group, stacked, v);

    T top[slots];
    T factor[slots];
    T original[slots];
    T product[slots];
    load(group, v.block(0, 0, lesser(v.rows, v.cols), v.cols).transposed(), top);
    load(group, job.square_of(job.factors, b, part), factor);
    load(group, stacked, original);
    load(group, stacked, product);
    multiply(group, shared, true, top, product);
    multiply(group, shared, false, factor, product);
    share(group, original, shared.left);
    share(group, product, shared.right);
    group.sync();
    for (int i = group.thread(); i < v.rows; i += threads) expand_row(shared, v.block(i, 0, 1, v.cols), i);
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

void provide_qr_panels(Stream& stream) {
  for_each_scalar([&]<class T>() {
    stream.provide(factor_panel<T>);
    stream.provide(factor_chunks<T>);
    stream.provide(expand_chunks<T>);
  });
}

}  // namespace verla::detail::gpu
