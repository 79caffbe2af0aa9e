// Applies a short block of float32 reflectors in one kernel, on tensor cores and in double precision.
//
// Those run as fast as float32's own arithmetic, with far fewer loads. The matrix is held transposed, so that a tile
// is 16 of its columns: W = Cᵀ·V, and then Cᵀ −= (W·t)·Vᵀ, with tᵀ for Q itself.
#include "householder/short_block.hpp"

#include "backends/gpu/team_rows.hpp"
#include "backends/gpu/tile_product.hpp"

namespace verla::detail::gpu {
namespace {

constexpr int edge = 8;
constexpr int width = max_qr_panel_width;  ///< Of the block, and of a group's strip of C.
constexpr int halves = width / (2 * edge);
constexpr int tiles = width / edge;
constexpr int slab_rows = 16;  ///< A warp takes so many at a time.

/// Neighbouring rows of a column, which one instruction moves.
template <int Length>
struct alignas(Length * sizeof(float)) RowRun {
  float at[Length];
};

/// A slab of C and one of V, column after column. Lane l brings rows 4·(l % 4) on of columns l / 4 + 8·k, to [k][l].
struct Slabs {
  RowRun<4> c[tiles][warp_size];
  RowRun<4> v[tiles][warp_size];
};

/// A warp's room. Between its two passes it holds the warp's share of W, with each register's entries side by side.
union WarpRoom {
  Slabs slabs;
  float share[width * width];
};

struct GroupRoom {
  float w[width * width];
  RowRun<2> minus_t[width][width / 2 + 1];  ///< Column after column.
};

/// A group's columns. Warps take turns down them, and each fetches its next slab while it works on one. Columns beyond
/// the last hold anything, and affect no other.
class StripUpdate {
 public:
  using Tiles = WarpTile<double>[halves][tiles];

  VERLA_DEVICE StripUpdate(const Group& group, int warps, Slabs& slabs, const MatrixView<const float>& v,
                           const MatrixView<float>& c)
      : group_(group),
        slabs_(slabs),
        v_(v),
        c_(c),
        step_(warps * slab_rows),
        rows_(static_cast<int>(c.rows)),
        cols_(static_cast<int>(c.cols)) {
    const auto is_aligned = [](const auto& a) {
      return (reinterpret_cast<std::uintptr_t>(a.data) | a.col_stride * sizeof(float)) % sizeof(RowRun<4>) == 0;
    };
    whole_rows_ = is_aligned(v) && is_aligned(c) && v.cols == width ? rows_ / slab_rows * slab_rows : 0;
  }

  [[nodiscard]] VERLA_DEVICE int first_slab() const { return warp_of(group_) * slab_rows; }
  [[nodiscard]] VERLA_DEVICE int last_slab() const {
    return first_slab() < rows_ ? first_slab() + (rows_ - 1 - first_slab()) / step_ * step_ : -1;
  }

  /// Starts to bring the slab, if there is one.
  VERLA_DEVICE void fetch(int top) const {
    if (top < 0 || top >= rows_) return;
    const int lane = lane_of(group_);
    const int i = top + lane % 4 * 4;
    if (top < whole_rows_) {
      return for_each_from<tiles>(0, [&](int k) {
        if (has_column(c_, k)) group_.copy_ahead(&slabs_.c[k][lane], own_rows(c_, k, i));
        group_.copy_ahead(&slabs_.v[k][lane], own_rows(v_, k, i));
      });
    }
    VERLA_ROLLED
    for (int k = 0; k < tiles; ++k) {
      RowRun<4> c;
      RowRun<4> v;
      for_each_from<4>(0, [&](int e) {
        c.at[e] = i + e < rows_ && has_column(c_, k) ? own_rows(c_, k, i)[e] : 0;
        v.at[e] = i + e < rows_ && has_column(v_, k) ? own_rows(v_, k, i)[e] : 0;
      });
      slabs_.c[k][lane] = c;
      slabs_.v[k][lane] = v;
    }
  }

  /// This warp's share of W, once its first slab is on the way. Entry e of lane l is for reflector 2·(l % 4) + e.
  VERLA_DEVICE void project(Tiles& w) const {
    VERLA_ROLLED
    for (int top = first_slab(); top < rows_; top += step_) {
      RowRun<4> c[tiles];
      RowRun<4> v[tiles];
      take_slab(top + step_, c, [&] { for_each_from<tiles>(0, [&](int k) { v[k] = slabs_.v[k][lane_of(group_)]; }); });
      for_each_from<2>(0, [&](int parity) {
        TileFactor factors[tiles];
        for_each_from<tiles>(0, [&](int r) { factors[r] = {{v[r].at[parity], v[r].at[2 + parity]}}; });
        for_each_half([&](int half) {
          WarpTile<double> x;
          for_each_entry(x, c + 2 * half, parity, [](double& wide, float entry) { wide = entry; });
          for_each_from<tiles>(0, [&](int r) { add_tile_product(group_, w[half][r], x, factors[r]); });
        });
      });
    }
  }

  /// w = −W·t, in the usual order of a tile.
  VERLA_DEVICE void weigh(const GroupRoom& room, Tiles& w) const {
    const int lane = lane_of(group_);
    VERLA_ROLLED
    for (int k = 0; k < tiles; ++k) {
      TileFactor factors[tiles];
      for_each_from<tiles>(0, [&](int r) {
        const RowRun<2> t = room.minus_t[r * edge + lane / 8 + lane / 4 % 2 * 4][k * edge / 2 + lane % 4];
        factors[r] = {{t.at[0], t.at[1]}};
      });
      for_each_half([&](int half) {
        WarpTile<double> x;
        for_each_from<4>(0, [&](int e) { x[e / 2][e % 2] = room.w[((half * tiles + k) * 4 + e) * warp_size + lane]; });
        for_each_from<tiles>(0, [&](int r) { add_tile_product(group_, w[half][r], x, factors[r]); });
      });
    }
    // A sum and a left factor lie in registers in different orders. Rounding moves it once, and not for each slab.
    for_each_from<halves * tiles * 4>(0, [&](int k) {
      double& entry = w[k / 4 / tiles][k / 4 % tiles][k / 2 % 2][k % 2];
      entry = static_cast<float>(entry);
    });
  }

  /// Once the last slab is on the way. It goes upwards, since the cache still has what was read last.
  VERLA_DEVICE void subtract(const Tiles& w) const {
    const int lane = lane_of(group_);
    const auto* const own = reinterpret_cast<const RowRun<2>*>(slabs_.v) + lane % 4 * slab_rows / 2 + lane / 4;
    VERLA_ROLLED
    for (int top = last_slab(); top >= 0; top -= step_) {
      RowRun<4> c[tiles];
      RowRun<2> v[2 * tiles];
      take_slab(top - step_, c, [&] { for_each_from<2 * tiles>(0, [&](int k) { v[k] = own[k * 2 * slab_rows]; }); });
      for_each_from<2>(0, [&](int parity) {
        TileFactor factors[tiles];
        for_each_from<tiles>(0, [&](int r) { factors[r] = {{v[2 * r].at[parity], v[2 * r + 1].at[parity]}}; });
        for_each_half([&](int half) {
          WarpTile<double> x;
          for_each_entry(x, c + 2 * half, parity, [](double& wide, float entry) { wide = entry; });
          for_each_from<tiles>(0, [&](int r) { add_tile_product(group_, x, w[half][r], factors[r]); });
          for_each_entry(x, c + 2 * half, parity, [](double wide, float& entry) { entry = static_cast<float>(wide); });
        });
      });
      store(top, c);
    }
  }

 private:
  [[nodiscard]] VERLA_DEVICE bool has_both_halves() const { return cols_ > 2 * edge; }

  template <class T>
  [[nodiscard]] VERLA_DEVICE T* own_rows(const MatrixView<T>& a, int k, int i) const {
    const auto stride = static_cast<int>(a.col_stride);
    return a.data + (lane_of(group_) / 4 * stride + i + k * edge * stride);
  }

  template <class T>
  [[nodiscard]] VERLA_DEVICE bool has_column(const MatrixView<T>& a, int k) const {
    return k * edge + lane_of(group_) / 4 < static_cast<int>(a.cols);
  }

  /// The barriers publish the slab, and free its room for the `next`.
  template <class TakeV>
  VERLA_DEVICE void take_slab(int next, RowRun<4> (&c)[tiles], TakeV take_v) const {
    group_.await_copies();
    group_.sync_warp();
    for_each_from<tiles>(0, [&](int k) { c[k] = slabs_.c[k][lane_of(group_)]; });
    take_v();
    group_.sync_warp();
    fetch(next);
  }

  VERLA_DEVICE void store(int top, const RowRun<4> (&c)[tiles]) const {
    const int i = top + lane_of(group_) % 4 * 4;
    const auto for_each_column = [&](auto visit) {
      for_each_from<tiles>(0, [&](int k) {
        if (has_column(c_, k)) visit(own_rows(c_, k, i), c[k]);
      });
    };
    if (top < whole_rows_)
      return for_each_column([](float* to, const RowRun<4>& run) { *reinterpret_cast<RowRun<4>*>(to) = run; });
    for_each_column([&](float* to, const RowRun<4>& run) {
      for_each_from<4>(0, [&](int e) {
        if (i + e < rows_) to[e] = run.at[e];
      });
    });
  }

  template <class Visit>
  VERLA_DEVICE void for_each_half(Visit visit) const {
    visit(0);
    if (has_both_halves()) visit(1);
  }

  /// Half a slab makes two tiles: of its even rows, and of its odd ones.
  template <class Visit>
  VERLA_DEVICE static void for_each_entry(WarpTile<double>& x, RowRun<4>* columns, int parity, Visit visit) {
    for_each_from<4>(0, [&](int k) { visit(x[k / 2][k % 2], columns[k / 2].at[k % 2 * 2 + parity]); });
  }

  const Group& group_;
  Slabs& slabs_;
  MatrixView<const float> v_;
  MatrixView<float> c_;
  int step_;
  int rows_;
  int cols_;
  int whole_rows_;  // that can be moved in runs
};

/// A group owns a strip of c or of the carried matrix. The barriers publish t with the warps' shares of W, and then W.
struct ShortBlockKernel {
  static constexpr int threads = lesser(384, max_group_threads);  ///< So many leave each the 168 registers it needs.
  static constexpr int resident_groups = 1;

  ApplyShortBlock job;
  int warps;
  int own_strips;
  int strips;

  [[nodiscard]] GroupSize size() const {
    return {warps * warp_size, static_cast<int>(warps * sizeof(WarpRoom) + sizeof(GroupRoom))};
  }

  VERLA_DEVICE void operator()(const Group& group, std::byte* shared) const {
    const int b = static_cast<int>(group.index()) / strips;
    const int strip = static_cast<int>(group.index()) % strips;
    const MatrixView<float> c = (strip < own_strips ? job.c : job.carried).member(b);
    const int left = (strip < own_strips ? strip : strip - own_strips) * width;
    auto* const rooms = reinterpret_cast<WarpRoom*>(shared);
    GroupRoom& room = *reinterpret_cast<GroupRoom*>(rooms + warps);
    WarpRoom& own = rooms[warp_of(group)];
    const StripUpdate update(group, warps, own.slabs, job.v.member(b),
                             c.columns(left, lesser<Index>(width, c.cols - left)));

    update.fetch(update.first_slab());
    load_t(group, job.t.member(b), room);
    StripUpdate::Tiles projected = {};
    update.project(projected);
    for_each_from<width * width / warp_size>(0, [&](int k) {
      own.share[k * warp_size + lane_of(group)] =
          static_cast<float>(projected[k / 4 / tiles][k / 4 % tiles][k / 2 % 2][k % 2]);
    });
    group.sync();
    add_shares(group, rooms, room);
    group.sync();
    update.fetch(update.last_slab());
    StripUpdate::Tiles weighted = {};
    update.weigh(room, weighted);
    update.subtract(weighted);
  }

  VERLA_DEVICE void load_t(const Group& group, const MatrixView<const float>& t, GroupRoom& room) const {
    constexpr int burst = 16;
    const int i = lane_of(group);
    VERLA_ROLLED
    for (int first = warp_of(group) * burst; first < width; first += warps * burst) {
      const int present = i < t.rows ? static_cast<int>(t.cols) - first : 0;
      const float* at = t.data + i * t.row_stride + first * t.col_stride;
      float entries[burst];
      VERLA_UNROLL
      for (int k = 0; k < burst; ++k, at += t.col_stride) entries[k] = k < present ? *at : 0;
      for_each_from<burst>(0, [&](int k) {
        const int row = job.transposed ? i : first + k;
        room.minus_t[job.transposed ? first + k : i][row / 2].at[row % 2] = -entries[k];
      });
    }
  }

  VERLA_DEVICE void add_shares(const Group& group, const WarpRoom* rooms, GroupRoom& room) const {
    for (int k = 4 * group.thread(); k < width * width; k += 4 * warps * warp_size) {
      RowRun<4> sum{};
      for (int warp = 0; warp < warps; ++warp) {
        const auto share = *reinterpret_cast<const RowRun<4>*>(rooms[warp].share + k);
        for_each_from<4>(0, [&](int e) { sum.at[e] += share.at[e]; });
      }
      *reinterpret_cast<RowRun<4>*>(room.w + k) = sum;
    }
  }
};

void apply_short_block(Stream& stream, const ApplyShortBlock& job) {
  const auto strips_of = [](const MatrixView<float>& a) { return static_cast<int>(divide_up(a.cols, width)); };
  ShortBlockKernel kernel{job, 1, strips_of(job.c), strips_of(job.c) + strips_of(job.carried)};
  const Index groups = kernel.strips * job.v.count;
  // Each warp multiplies by t for itself, so more of them pay only where they have many rows, or the GPU is idle.
  for (const int more : {2, 4, ShortBlockKernel::threads / warp_size}) {
    const bool idle = groups * more * warp_size <= stream.tuning.busy_threads;
    if (job.v.rows > Index{kernel.warps} * (idle ? 2 : 8) * slab_rows) kernel.warps = more;
  }
  if (groups > 0) launch(stream, groups, kernel.size(), kernel);
}

}  // namespace

void provide_short_block(Stream& stream) { stream.provide(apply_short_block); }

}  // namespace verla::detail::gpu
