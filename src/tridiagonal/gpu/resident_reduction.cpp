// Reduces what remains of a matrix to tridiagonal form in one kernel, with the matrix in one group's registers.
//
// The matrix is cut into blocks of Edge × Edge, and thread (r, c) of such a grid owns entry (r, c) of each block on or
// below the diagonal, so all threads stay equally busy as it shrinks. After every Edge columns the blocks move up and
// left by one: the column in hand is always in the first block column, and registers need no run-time index.
#include "tridiagonal/gpu/resident_reduction.hpp"

#include "backends/gpu/team_rows.hpp"
#include "numerics/reflector.hpp"

namespace verla::detail::gpu {
namespace {

/// A loop over the blocks has no branch, or its loads would wait for each other. So it has one form for every few.
constexpr int blocks_in_phase = 4;

/// Vectors count their entries from the first block that is left. Entry r of block i lies at [r].at[i], so that a
/// thread loads its own in wide pieces.
template <int Edge, int Blocks, class T>
struct ResidentMemory {
  using Vector = SharedLine<Blocks, T>[Edge];
  struct Partial {
    Vector sums;
    std::byte padding[16];
  };

  Vector v[2];  ///< Columns take turns, since the next is written while this one is still read.
  Vector w;
  Partial partials[16];                    ///< Of A·v: eight from along the rows, and eight from down the columns.
  Real<T> forms[Edge * Edge / warp_size];  ///< Each warp's share of vᴴ·A·v.
  T tau;
};

template <int Edge, int Blocks, class T>
class ResidentMatrix {
 public:
  using R = Real<T>;
  using Memory = ResidentMemory<Edge, Blocks, T>;
  using Vector = typename Memory::Vector;

  VERLA_DEVICE ResidentMatrix(const Group& group, Memory& memory, const ReducePanel<T>& job)
      : group_(group),
        memory_(memory),
        job_(job),
        matrix_(job.matrix.member(group.index())),
        n_(static_cast<int>(job.matrix.rows)),
        corner_(static_cast<int>(job.first)),
        r_(group.thread() % Edge),
        c_(group.thread() / Edge) {
    load();
  }

  /// Only zeros lie beyond the first `Live` blocks. The barriers publish, in turn, v, the partial sums of A·v, and w.
  template <int Live = Blocks>
  VERLA_DEVICE void reduce() {
    VERLA_ROLLED
    for (; n_ - corner_ > (Live - blocks_in_phase) * Edge; corner_ += Edge) {
      VERLA_ROLLED
      for (int j = 0; j < lesser(Edge, n_ - corner_); ++j) {
        Vector& v = memory_.v[j % 2];
        if (warp_of(group_) == j / (warp_size / Edge)) make_column_reflector<Live>(j, v);
        group_.sync();
        multiply<Live>(v);
        group_.sync();
        finish_column<Live>(j, v);
        group_.sync();
        update<Live>(v);
      }
      shift<Live>();
    }
    if constexpr (Live > blocks_in_phase) reduce<Live - blocks_in_phase>();
  }

 private:
  static constexpr int threads = Edge * Edge;
  static constexpr int sharing = Edge / 8;  // threads add their sums, to leave eight of each kind

  VERLA_DEVICE void load() {
    VERLA_UNROLL
    for (int i = 0; i < Blocks; ++i) {
      VERLA_UNROLL
      for (int j = 0; j <= i; ++j) {
        const int row = corner_ + i * Edge + r_;
        const int col = corner_ + j * Edge + c_;
        const bool mirrored = i == j && r_ < c_;
        const T* const entry =
            matrix_.data + (mirrored ? col + row * matrix_.col_stride : row + col * matrix_.col_stride);
        a_[i][j] = row < n_ && col < n_ ? conjugate_if(mirrored, *entry) : T{};
      }
    }
  }

  /// One team of this warp owns column j. The others keep it company on columns of their own, and store nothing.
  template <int Live>
  VERLA_DEVICE void make_column_reflector(int j, Vector& v) {
    const Team<Edge> column(group_);
    const auto in_tail = [&](int i) { return i > 1 || i * Edge + r_ > j + 1; };
    R squares[2] = {};
    for_each_from<Live>(0, [&](int i) { squares[i % 2] += in_tail(i) ? squared_modulus(a_[i][0]) : R{0}; });
    const T head = column.from(j + 1, j + 1 < Edge ? a_[0][0] : a_[1][0]);
    const Reflector<T> reflector = make_reflector(head, column.reduce(squares[0] + squares[1]));
    if (c_ != j) return;
    for_each_from<Live>(0, [&](int i) {
      v[r_].at[i] = in_tail(i) ? reflector.tail_factor * a_[i][0] : make_scalar<T>(i * Edge + r_ == j + 1 ? 1 : 0);
    });
    if (r_ != j) return;
    const Tridiagonal<R> t = job_.tridiagonal.member(group_.index());
    t.diagonal[corner_ + j] = real_part(a_[0][0]);
    t.off_diagonal[corner_ + j] = reflector.beta;
    job_.tau.member(group_.index())[corner_ + j] = memory_.tau = reflector.tau;
  }

  /// Neighbouring threads, so many lanes apart, may add their sums first.
  template <int Count>
  VERLA_DEVICE void publish_sums(T (&sums)[Count], int apart, int owner, T* to) const {
    if constexpr (sharing > 1)
      for_each_from<Count>(0, [&](int i) { sums[i] += group_.shuffle(sums[i], lane_of(group_) ^ apart); });
    if (owner % sharing == 0) for_each_from<Count>(0, [&](int i) { to[i] = sums[i]; });
  }

  /// A block below the diagonal also stands for its mirror image.
  template <int Live>
  VERLA_DEVICE void multiply(const Vector& v) {
    T v_of_column[Live];
    T down[Live] = {};
    R form = 0;
    for_each_from<Live>(0, [&](int i) { v_of_column[i] = v[c_].at[i]; });
    VERLA_UNROLL
    for (int first = 0; first < Live; first += blocks_in_phase) {
      T whole[blocks_in_phase];
      VERLA_UNROLL
      for (int i = first; i < first + blocks_in_phase; ++i) {
        const T v_of_row = v[r_].at[i];
        T along{};
        VERLA_UNROLL
        for (int j = 0; j < i; ++j) {
          along = add_product(along, a_[i][j], v_of_column[j]);
          down[j] = add_product(down[j], conjugate(a_[i][j]), v_of_row);
        }
        whole[i - first] = add_product(along, a_[i][i], v_of_column[i]);
        form += real_part(conjugate(v_of_row) * (along + whole[i - first]));
      }
      publish_sums(whole, Edge, c_, memory_.partials[c_ / sharing].sums[r_].at + first);
    }
    publish_sums(down, 1, r_, memory_.partials[8 + r_ / sharing].sums[c_].at);
    form = warp_sum(group_, form);
    if (lane_of(group_) == 0) memory_.forms[warp_of(group_)] = form;
  }

  /// A thread owns entries of w = τ·A·v − ½·|τ|²·(vᴴ·A·v)·v. The reflector goes to the matrix's own column.
  template <int Live>
  VERLA_DEVICE void finish_column(int j, const Vector& v) {
    T* const stored = matrix_.column(corner_ + j).data;
    R form = 0;
    VERLA_UNROLL
    for (const R share : memory_.forms) form += share;
    VERLA_UNROLL
    for (int first = 0; first < Live; first += Edge) {
      const int block = first + c_;
      const int i = block * Edge + r_;
      if (block >= Live) continue;
      T y[4] = {};
      for_each_from<16>(0, [&](int k) { y[k % 4] += memory_.partials[k].sums[r_].at[block]; });
      const T own = v[r_].at[block];
      const T w = memory_.tau * ((y[0] + y[1]) + (y[2] + y[3])) - (squared_modulus(memory_.tau) * form / 2) * own;
      memory_.w[r_].at[block] = i > j ? w : T{};
      if (corner_ + i < n_) stored[corner_ + i] = own;
    }
    VERLA_ROLLED
    for (int row = group_.thread(); row < corner_; row += threads) stored[row] = T{};
  }

  /// A −= v·wᴴ + w·vᴴ
  template <int Live>
  VERLA_DEVICE void update(const Vector& v) {
    T v_of_column[Live];
    T w_of_column[Live];
    for_each_from<Live>(0, [&](int i) {
      v_of_column[i] = conjugate(v[c_].at[i]);
      w_of_column[i] = conjugate(memory_.w[c_].at[i]);
      const T v_of_row = -v[r_].at[i];
      const T w_of_row = -memory_.w[r_].at[i];
      VERLA_UNROLL
      for (int j = 0; j <= i; ++j)
        a_[i][j] = add_product(add_product(a_[i][j], v_of_row, w_of_column[j]), w_of_row, v_of_column[j]);
    });
  }

  template <int Live>
  VERLA_DEVICE void shift() {
    VERLA_UNROLL
    for (int i = 0; i < Live; ++i) {
      VERLA_UNROLL
      for (int j = 0; j <= i; ++j) a_[i][j] = i + 1 < Live ? a_[(i + 1) % Live][(j + 1) % Live] : T{};
    }
  }

  const Group& group_;
  Memory& memory_;
  const ReducePanel<T>& job_;
  MatrixView<T> matrix_;
  int n_;
  int corner_;  // the first row and column of the first block
  int r_;
  int c_;
  T a_[Blocks][Blocks];  // of which only the lower triangle takes registers
};

template <int Edge, int Blocks, class T>
struct ReduceResident {
  static constexpr int threads = Edge * Edge;
  /// The blocks and two vectors, and some twenty for the rest.
  static constexpr int registers = (Blocks * (Blocks + 1) / 2 + 2 * Blocks) * sizeof(T) / 4 + 24;
  static constexpr int resident_groups = greater(1, 256 / registers) * 256 / threads;
  using Shared = ResidentMemory<Edge, Blocks, T>;

  ReducePanel<T> job;

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    ResidentMatrix<Edge, Blocks, T>(group, shared, job).reduce();
  }
};

/// Fewer blocks take fewer registers, so that more groups share a multiprocessor.
template <int Edge, class T>
void launch_resident(Stream& stream, const ReducePanel<T>& job) {
  constexpr int few = 8;
  constexpr int most = max_resident_order<T> / 16;
  if (job.width <= Index{few} * Edge) return launch(stream, job.matrix.count, ReduceResident<Edge, few, T>{job});
  launch(stream, job.matrix.count, ReduceResident<Edge, most, T>{job});
}

}  // namespace

/// A small grid spends the least on sums between threads, and a large one is the sooner done on an idle device.
template <class T>
void reduce_resident(Stream& stream, const ReducePanel<T>& job) {
  const bool busy = job.matrix.count * 256 >= stream.tuning.busy_threads;
  (job.width <= (busy ? max_resident_order<T> / 2 : 64) ? launch_resident<8, T> : launch_resident<16, T>)(stream, job);
}

#define VERLA_INSTANTIATE(T) template void reduce_resident(Stream&, const ReducePanel<T>&);
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail::gpu
