// Reduces what remains of a matrix to tridiagonal form in one kernel, with the matrix in one group's registers.
//
// The matrix is cut into blocks of 16×16, and thread (r, c) of a 16×16 grid owns entry (r, c) of each block on or below
// the diagonal, so all threads stay equally busy as it shrinks. After every 16 columns the blocks move up and left by
// one: the column in hand is always in the first block column, and registers need no run-time index.
#include "tridiagonal/gpu/resident_reduction.hpp"

#include "backends/gpu/work_group.hpp"
#include "numerics/reflector.hpp"

namespace verla::detail::gpu {
namespace {

constexpr int grid_edge = 16;
constexpr int grid_threads = grid_edge * grid_edge;

/// Vectors count their entries from the first block that is left.
template <int Blocks, class T>
struct ResidentMemory {
  static constexpr int order = Blocks * grid_edge;

  T v[2][order];  ///< Columns take turns, since the next is written while this one is still read.
  T w[order];
  T partials[grid_edge][order + 2];         ///< Of A·v: eight from along the rows, and eight from down the columns.
  Real<T> forms[grid_threads / warp_size];  ///< Each warp's share of vᴴ·A·v.
  T tau;
};

template <int Blocks, class T>
class ResidentMatrix {
 public:
  using R = Real<T>;

  VERLA_DEVICE ResidentMatrix(const Group& group, ResidentMemory<Blocks, T>& memory, const ReducePanel<T>& job)
      : group_(group),
        memory_(memory),
        job_(job),
        matrix_(job.matrix.member(group.index())),
        n_(static_cast<int>(job.matrix.rows)),
        corner_(static_cast<int>(job.first)),
        live_(static_cast<int>(divide_up(job.width, grid_edge))),
        r_(group.thread() % grid_edge),
        c_(group.thread() / grid_edge) {}

  /// The barriers publish, in turn, v, the partial sums of A·v, and w.
  VERLA_DEVICE void reduce() {
    load();
    for (; corner_ < n_; corner_ += grid_edge, --live_) {
      for (int j = 0; j < lesser(grid_edge, n_ - corner_); ++j) {
        T* const v = memory_.v[j % 2];
        if (warp_of(group_) == j / 2) make_column_reflector(j, v);
        group_.sync();
        multiply(v);
        group_.sync();
        finish_column(j, v);
        group_.sync();
        update(v);
      }
      shift();
    }
  }

 private:
  /// Calls visit(i), with i known at compile time, for each block row that is left.
  template <class Visit>
  VERLA_DEVICE void for_live_blocks(Visit visit) const {
    VERLA_UNROLL
    for (int i = 0; i < Blocks; ++i) {
      if (i >= live_) break;
      visit(i);
    }
  }

  VERLA_DEVICE void load() {
    VERLA_UNROLL
    for (int i = 0; i < Blocks; ++i) {
      VERLA_UNROLL
      for (int j = 0; j <= i; ++j) {
        const int row = corner_ + i * grid_edge + r_;
        const int col = corner_ + j * grid_edge + c_;
        const bool mirrored = i == j && r_ < c_;
        const T* const entry =
            matrix_.data + (mirrored ? col + row * matrix_.col_stride : row + col * matrix_.col_stride);
        a_[i][j] = row < n_ && col < n_ ? conjugate_if(mirrored, *entry) : T{};
      }
    }
  }

  /// Half of this warp owns column j. The other half keeps it company on a column of its own, and stores nothing.
  VERLA_DEVICE void make_column_reflector(int j, T* v) {
    const Team<grid_edge> column(group_);
    R squares = 0;
    for_live_blocks([&](int i) { squares += i * grid_edge + r_ > j + 1 ? squared_modulus(a_[i][0]) : R{0}; });
    const T head = column.from(j + 1, j + 1 < grid_edge ? a_[0][0] : live_ > 1 ? a_[1][0] : T{});
    const Reflector<T> reflector = make_reflector(head, column.reduce(squares));
    if (c_ != j) return;
    for_live_blocks([&](int i) {
      const int row = i * grid_edge + r_;
      v[row] = row > j + 1 ? reflector.tail_factor * a_[i][0] : make_scalar<T>(row == j + 1 ? 1 : 0);
    });
    if (r_ != j) return;
    const Tridiagonal<R> t = job_.tridiagonal.member(group_.index());
    t.diagonal[corner_ + j] = real_part(a_[0][0]);
    t.off_diagonal[corner_ + j] = reflector.beta;
    job_.tau.member(group_.index())[corner_ + j] = memory_.tau = reflector.tau;
  }

  /// A block below the diagonal also stands for its mirror image. Neighbouring threads add their sums first.
  VERLA_DEVICE void multiply(const T* v) {
    T v_of_column[Blocks];
    T down[Blocks];
    R form = 0;
    for_live_blocks([&](int i) {
      const T v_of_row = v[i * grid_edge + r_];
      v_of_column[i] = v[i * grid_edge + c_];
      down[i] = T{};
      T along{};
      VERLA_UNROLL
      for (int j = 0; j < i; ++j) {
        along = add_product(along, a_[i][j], v_of_column[j]);
        down[j] = add_product(down[j], conjugate(a_[i][j]), v_of_row);
      }
      const T whole = add_product(along, a_[i][i], v_of_column[i]);
      form += real_part(conjugate(v_of_row) * (along + whole));
      const T pair = whole + group_.shuffle(whole, lane_of(group_) ^ grid_edge);
      if (c_ % 2 == 0) memory_.partials[c_ / 2][i * grid_edge + r_] = pair;
    });
    for_live_blocks([&](int j) {
      const T pair = down[j] + group_.shuffle(down[j], lane_of(group_) ^ 1);
      if (r_ % 2 == 0) memory_.partials[(grid_edge + r_) / 2][j * grid_edge + c_] = pair;
    });
    form = warp_sum(group_, form);
    if (lane_of(group_) == 0) memory_.forms[warp_of(group_)] = form;
  }

  /// A thread owns an entry of w = τ·A·v − ½·|τ|²·(vᴴ·A·v)·v. The reflector goes to the matrix's own column.
  VERLA_DEVICE void finish_column(int j, const T* v) {
    const int i = group_.thread();
    T* const stored = matrix_.column(corner_ + j).data;
    for (int row = i; row < corner_; row += grid_threads) stored[row] = T{};
    if (i >= live_ * grid_edge) return;
    if (corner_ + i < n_) stored[corner_ + i] = v[i];
    T y[2] = {};
    R form = 0;
    VERLA_UNROLL
    for (int k = 0; k < grid_edge; ++k) y[k % 2] += memory_.partials[k][i];
    VERLA_UNROLL
    for (const R share : memory_.forms) form += share;
    memory_.w[i] = i > j ? memory_.tau * (y[0] + y[1]) - (squared_modulus(memory_.tau) * form / 2) * v[i] : T{};
  }

  /// A −= v·wᴴ + w·vᴴ
  VERLA_DEVICE void update(const T* v) {
    T v_of_column[Blocks];
    T w_of_column[Blocks];
    for_live_blocks([&](int i) {
      v_of_column[i] = conjugate(v[i * grid_edge + c_]);
      w_of_column[i] = conjugate(memory_.w[i * grid_edge + c_]);
      const T v_of_row = -v[i * grid_edge + r_];
      const T w_of_row = -memory_.w[i * grid_edge + r_];
      VERLA_UNROLL
      for (int j = 0; j <= i; ++j)
        a_[i][j] = add_product(add_product(a_[i][j], v_of_row, w_of_column[j]), w_of_row, v_of_column[j]);
    });
  }

  VERLA_DEVICE void shift() {
    VERLA_UNROLL
    for (int i = 0; i + 1 < Blocks; ++i) {
      VERLA_UNROLL
      for (int j = 0; j <= i; ++j) a_[i][j] = a_[i + 1][j + 1];
    }
  }

  const Group& group_;
  ResidentMemory<Blocks, T>& memory_;
  const ReducePanel<T>& job_;
  MatrixView<T> matrix_;
  int n_;
  int corner_;  // the first row and column of the first block
  int live_;    // block rows that are left
  int r_;
  int c_;
  T a_[Blocks][Blocks];  // of which only the lower triangle takes registers
};

template <int Blocks, class T>
struct ReduceResident {
  static_assert(Blocks * grid_edge <= grid_threads, "a thread owns at most one entry of w");
  static constexpr int threads = grid_threads;
  /// The blocks and two vectors, and some twenty for the rest.
  static constexpr int registers = (Blocks * (Blocks + 1) / 2 + 2 * Blocks) * sizeof(T) / 4 + 24;
  static constexpr int resident_groups = greater(1, 256 / registers);
  using Shared = ResidentMemory<Blocks, T>;

  ReducePanel<T> job;

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    ResidentMatrix<Blocks, T>(group, shared, job).reduce();
  }
};

/// Fewer blocks take fewer registers, so that more groups share a multiprocessor.
template <int Blocks, class T>
void launch_resident(Stream& stream, const ReducePanel<T>& job) {
  constexpr int most = max_resident_order<T> / grid_edge;
  if constexpr (Blocks < most) {
    if (job.width > Blocks * grid_edge) return launch_resident<lesser(2 * Blocks, most)>(stream, job);
  }
  launch(stream, job.matrix.count, ReduceResident<Blocks, T>{job});
}

}  // namespace

template <class T>
void reduce_resident(Stream& stream, const ReducePanel<T>& job) {
  launch_resident<4>(stream, job);
}

#define VERLA_INSTANTIATE(T) template void reduce_resident(Stream&, const ReducePanel<T>&);
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail::gpu
