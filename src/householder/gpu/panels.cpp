// QR of panels and of their chunks, each held whole in one group's registers.
#include "backends/gpu/mail.hpp"
#include "backends/gpu/team_rows.hpp"
#include "householder/joint_panel.hpp"
#include "numerics/reflector.hpp"

namespace verla::detail::gpu {
namespace {

constexpr int slots = 4;
constexpr int team_width = max_qr_panel_width / slots;
static_assert(max_qr_panel_width == warp_size);

constexpr int most_warps = 8;
constexpr int most_in_cluster = 16;

/// The most rows that a thread holds.
template <class T>
constexpr int deepest = max_gpu_qr_column_bytes / sizeof(T) / warp_size;

/// A group's place among those that factor one panel jointly. The first has the top rows.
struct JointPart {
  std::uint64_t* mail;  ///< Null in a cluster.
  int part;
  int parts;
};

/// A team of eight lanes owns every `teams`-th row, and each lane four columns of those rows, eight apart. Teams
/// interleave within a warp, so that neighbouring lanes have neighbouring rows.
///
/// In step j a team takes the products of column j with all columns, over its own rows. The first barrier publishes
/// the warps' sums, and row j, which leaves the registers for good. Warp 0 then makes the reflector, while warp 1
/// adds the previous one to t; the products with finished columns are the Gram matrix that this needs. The second
/// barrier publishes the multiple of column j that each column gets. Tails are scaled only at the end.
template <int Warps, int Depth, bool Joint, class T>
class PanelFactor {
 public:
  static constexpr int teams = Warps * slots;

  struct Memory {
    SharedLine<Depth, T> x[teams];
    T sums[Warps][warp_size];
    T top[warp_size][warp_size + 1];  ///< The finished rows: R, and below it the unscaled tails.
    T t[warp_size][warp_size];        ///< Column after column.
    alignas(16) T gram[2][warp_size];
    T steps[warp_size];
    T tail_factors[warp_size];
    T tau[warp_size];
    std::uint64_t
        mail[Joint ? 2 * (most_in_cluster + 1) * Mailbox<T>::words * warp_size : 1];  ///< Only a cluster has it.
  };

  VERLA_DEVICE PanelFactor(const Group& group, Memory& memory, const MatrixView<T>& a, const JointPart& joint)
      : group_(group),
        memory_(memory),
        a_(a),
        joint_(joint),
        rows_(static_cast<int>(a.rows)),
        width_(static_cast<int>(a.cols)),
        lane_(lane_of(group)),
        team_(warp_of(group) * slots + lane_ % slots) {}

  VERLA_DEVICE void run(const MatrixView<T>& r, VectorView<T> tau, const MatrixView<T>& t) {
    for_each_entry<false>([&](T& entry, Index at, int i, int slot) { entry = holds(i, slot) ? a_.data[at] : T{}; });
    for (int j = warp_of(group_); j < warp_size; j += Warps) memory_.t[j][lane_] = T{};
    if (is_in_cluster()) {
      for (int k = group_.thread(); k < 2 * (joint_.parts + 1) * Mailbox<T>::words * warp_size; k += Warps * warp_size)
        memory_.mail[k] = 0;
      sync_cluster(group_);
    }
    VERLA_UNROLL
    for (int slot = 0; slot < slots; ++slot) {  // unrolled, so that column j and row j are in known registers
      for (int j = slot * team_width; j < lesser(width_, (slot + 1) * team_width); ++j) step(slot, j);
    }
    if (warp_of(group_) == 1) extend_t(width_ - 1, warp_size);
    T factors[slots];
    VERLA_UNROLL
    for (int slot = 0; slot < slots; ++slot) factors[slot] = tail_factor_of(column_in(slot));
    for_each_entry<true>([&](const T& entry, Index at, int i, int slot) {
      if ((i >= width_ || !has_top()) && holds(i, slot)) a_.data[at] = factors[slot] * entry;
    });
    group_.sync();  // publishes t
    if (has_top()) store_top(r, tau, t);
  }

 private:
  [[nodiscard]] VERLA_DEVICE bool has_top() const { return !Joint || joint_.part == 0; }
  [[nodiscard]] VERLA_DEVICE bool is_in_cluster() const { return Joint && joint_.mail == nullptr; }
  [[nodiscard]] VERLA_DEVICE int column_in(int slot) const { return slot * team_width + lane_ / slots; }
  [[nodiscard]] VERLA_DEVICE bool holds(int i, int slot) const { return i < rows_ && column_in(slot) < width_; }
  [[nodiscard]] VERLA_DEVICE T tail_factor_of(int j) const { return memory_.tail_factors[j]; }

  /// Loading goes down and storing up, or the compiler would keep every address in a register in between.
  template <bool Upwards, class Visit>
  VERLA_DEVICE void for_each_entry(Visit visit) {
    constexpr int start = Upwards ? Depth - 1 : 0;
    constexpr int step = Upwards ? -1 : 1;
    VERLA_UNROLL
    for (int slot = 0; slot < slots; ++slot) {
      Index at = (start * teams + team_) * a_.row_stride + column_in(slot) * a_.col_stride;
      VERLA_UNROLL
      for (int depth = start; depth != start + step * Depth; depth += step, at += step * teams * a_.row_stride)
        visit(held_[slot][depth], at, depth * teams + team_, slot);
    }
  }

  /// Loops down a column run in quarters, and skip those below the panel.
  template <class Visit>
  VERLA_DEVICE void for_each_depth(Visit visit) const {
    VERLA_UNROLL
    for (int start = 0; start < Depth; start += Depth / 4) {
      if (start >= Depth / 2 && start * teams >= rows_) break;
      VERLA_UNROLL
      for (int depth = start; depth < start + Depth / 4; ++depth) visit(depth);
    }
  }

  /// Column j is in slot `active`.
  VERLA_DEVICE void step(int active, int j) {
    if (team_ == j % teams && has_top()) retire_row(j, active * team_width / teams);
    T x[Depth];
    share_column(active, j, x);
    T dots[slots] = {};
    for_each_depth([&](int depth) {
      VERLA_UNROLL
      for (int slot = 0; slot < slots; ++slot)
        dots[slot] = add_product(dots[slot], conjugate(x[depth]), held_[slot][depth]);
    });
    memory_.sums[warp_of(group_)][column_in(lane_ % slots)] = sum_over_teams(dots);
    group_.sync();
    if constexpr (Joint) is_in_cluster() ? trade_sums<true>(j) : trade_sums<false>(j);
    if (warp_of(group_) == 0) reflect(j);
    if (warp_of(group_) == 1 && j > 0) extend_t(j - 1, (active + 1) * team_width);
    group_.sync();

    T steps[slots];
    VERLA_UNROLL
    for (int slot = active; slot < slots; ++slot) steps[slot] = memory_.steps[column_in(slot)];
    for_each_depth([&](int depth) {
      VERLA_UNROLL
      for (int slot = active; slot < slots; ++slot)
        held_[slot][depth] = add_product(held_[slot][depth], steps[slot], x[depth]);
    });
  }

  VERLA_DEVICE void retire_row(int j, int depth) {
    VERLA_UNROLL
    for (int slot = 0; slot < slots; ++slot) {
      memory_.top[j][column_in(slot)] = held_[slot][depth];
      held_[slot][depth] = T{};
    }
  }

  VERLA_DEVICE void share_column(int slot, int j, T (&x)[Depth]) {
    if (column_in(slot) == j) {
      VERLA_UNROLL
      for (int depth = 0; depth < Depth; ++depth) memory_.x[team_].at[depth] = held_[slot][depth];
    }
    group_.sync_warp();
    VERLA_UNROLL
    for (int depth = 0; depth < Depth; ++depth) x[depth] = memory_.x[team_].at[depth];
  }

  /// Sums four values over the warp's four teams in three shuffles. Team s gets sum s.
  [[nodiscard]] VERLA_DEVICE T sum_over_teams(const T (&values)[slots]) const {
    const bool high = (lane_ & 2) != 0;
    const bool odd = (lane_ & 1) != 0;
    const T first = (high ? values[2] : values[0]) + group_.shuffle(high ? values[0] : values[2], lane_ ^ 2);
    const T second = (high ? values[3] : values[1]) + group_.shuffle(high ? values[1] : values[3], lane_ ^ 2);
    return (odd ? second : first) + group_.shuffle(odd ? first : second, lane_ ^ 1);
  }

  /// Lane l gets the sum for column l.
  [[nodiscard]] VERLA_DEVICE T sum_over_warps() const {
    T sums[Warps];
    VERLA_UNROLL
    for (int warp = 0; warp < Warps; ++warp) sums[warp] = memory_.sums[warp][lane_];
    VERLA_UNROLL
    for (int distance = 1; distance < Warps; distance *= 2) {
      VERLA_UNROLL
      for (int warp = 0; warp < Warps; warp += 2 * distance) sums[warp] += sums[warp + distance];
    }
    return sums[0];
  }

  /// Replaces the warps' sums with as many shares of the sums of all groups, and gives every group the top row. All
  /// then make the same reflector. The barriers free the sums, and publish the new ones.
  template <bool InCluster>
  VERLA_DEVICE void trade_sums(int j) {
    constexpr int turns = (InCluster ? most_in_cluster : FactorJointly<T>::most_parts) / Warps;
    const int warp = warp_of(group_);
    const bool moves_top = warp == Warps - 1;
    // This lane's for column j. Box number `parts` is for the top row.
    const auto box = [&](int number) {
      const int place = (j % 2 * (joint_.parts + 1) + number) * Mailbox<T>::words * warp_size + lane_;
      return Mailbox<T, InCluster>{(InCluster ? memory_.mail : joint_.mail) + place, warp_size,
                                   static_cast<std::uint32_t>(j + 1)};
    };
    if constexpr (InCluster) {
      const T sum = sum_over_warps();
      for (int part = warp; part < joint_.parts; part += Warps) {
        box(joint_.part).send(sum, part);
        if (has_top()) box(joint_.parts).send(memory_.top[j][lane_], part);
      }
    } else {
      if (warp == 0) box(joint_.part).send(sum_over_warps());
      if (moves_top && has_top()) box(joint_.parts).send(memory_.top[j][lane_]);
    }
    group_.sync();
    T shares[turns] = {};
    T top{};
    for (bool arrived = false; !arrived;) {
      arrived = !moves_top || box(joint_.parts).look(top);
      for_each_from<turns>(0, [&](int k) {
        if (k * Warps + warp < joint_.parts) arrived &= box(k * Warps + warp).look(shares[k]);
      });
    }
    if (moves_top) memory_.top[j][lane_] = top;
    for_each_from<turns>(1, [&](int k) { shares[0] += shares[k]; });
    memory_.sums[warp][lane_] = shares[0];
    group_.sync();
  }

  /// Lane l works for column l.
  VERLA_DEVICE void reflect(int j) {
    const T sum = sum_over_warps();
    const T entry = memory_.top[j][lane_];
    const T earlier_factor = lane_ < j ? tail_factor_of(lane_) : T{};
    const Reflector<T> reflector = make_reflector(group_.shuffle(entry, j), group_.shuffle(real_part(sum), j));
    const T projection = add_product(entry, conjugate(reflector.tail_factor), sum);
    const T head_step = lane_ > j ? -(conjugate(reflector.tau) * projection) : T{};
    memory_.steps[lane_] = head_step * reflector.tail_factor;
    memory_.top[j][lane_] = lane_ == j ? make_scalar<T>(reflector.beta) : entry + head_step;
    memory_.gram[j % 2][lane_] = conjugate(earlier_factor * projection);
    if (lane_ != j) return;
    memory_.tail_factors[j] = reflector.tail_factor;
    memory_.tau[j] = reflector.tau;
  }

  /// Column j of t, as FormTriangularFactor defines it. Lane l owns row l. From `bound` on, columns are still zero.
  VERLA_DEVICE void extend_t(int j, int bound) {
    T sums[2] = {};
    VERLA_UNROLL
    for (int k = 0; k < bound; ++k) sums[k % 2] = add_product(sums[k % 2], memory_.t[k][lane_], memory_.gram[j % 2][k]);
    const T tau = memory_.tau[j];
    if (lane_ <= j) memory_.t[j][lane_] = lane_ == j ? tau : T{} - tau * (sums[0] + sums[1]);
  }

  /// Lane l owns row l.
  VERLA_DEVICE void store_top(const MatrixView<T>& r, VectorView<T> tau, const MatrixView<T>& t) const {
    const int i = lane_;
    if (i >= width_) return;
    if (tau.data != nullptr && warp_of(group_) == 0) tau[i] = memory_.tau[i];
    for (int j = warp_of(group_); j < width_; j += Warps) {
      const T entry = memory_.top[i][j];
      r(i, j) = i <= j ? entry : T{};
      t(i, j) = memory_.t[j][i];
      if (i < rows_) a_(i, j) = i > j ? tail_factor_of(j) * entry : make_scalar<T>(i == j ? 1 : 0);
    }
  }

  Group group_;
  Memory& memory_;
  MatrixView<T> a_;
  JointPart joint_;
  int rows_;
  int width_;
  int lane_;
  int team_;
  T held_[slots][Depth];
};

/// A group owns a whole panel, or if `chunks` has any, a part of one.
template <int Warps, int Depth, class T>
struct PanelKernel {
  using Factor = PanelFactor<Warps, Depth, false, T>;
  static constexpr int threads = Warps * warp_size;
  static constexpr int resident_groups = Depth * sizeof(T) <= 64 && sizeof(T) <= 8 ? 16 / Warps : 1;  // 128 registers

  FactorPanel<T> whole;
  ChunkedPanel<T> chunks;

  VERLA_DEVICE void operator()(const Group& group, std::byte* shared) const {
    Index b = group.index();
    FactorPanel<T> mine{whole.a.member(b), whole.r.member(b), whole.tau.member(b), whole.t.member(b)};
    if (chunks.a.data != nullptr) {
      const Index part = b % chunks.parts();
      b /= chunks.parts();
      mine = {chunks.rows_of(b, part),
              chunks.square_of(chunks.stack, b, part),
              {},
              chunks.square_of(chunks.factors, b, part)};
      if (part == 0) return copy_square<threads>(group, mine.a, mine.r);
    }
    Factor(group, *reinterpret_cast<typename Factor::Memory*>(shared), mine.a, {}).run(mine.r, mine.tau, mine.t);
  }

  /// Groups that start early crowd into the multiprocessors that come free first, unless they leave each other no room.
  void launch_evenly(Stream& stream, Index groups) const {
    const Tuning& device = stream.tuning;
    const Index fair_share = device.together_groups > 0 ? divide_up(groups, device.together_groups) : resident_groups;
    const bool may_crowd = groups > 1 && fair_share < resident_groups;
    const Index bytes = may_crowd ? device.group_bytes / (fair_share + 1) + 1024 : 0;
    launch(stream, groups, {threads, static_cast<int>(greater<Index>(bytes, sizeof(typename Factor::Memory)))}, *this);
  }
};

/// A group owns some of the rows of a panel.
template <int Depth, class T>
struct JointKernel {
  using Factor = PanelFactor<most_warps, Depth, true, T>;
  static constexpr int threads = most_warps * warp_size;
  static constexpr int resident_groups = 1;

  FactorJointly<T> job;
  int parts;
  bool in_clusters;

  VERLA_DEVICE void operator()(const Group& group, std::byte* shared) const {
    const int b = static_cast<int>(group.index()) / parts;
    const JointPart joint{in_clusters ? nullptr : job.mail + b * job.words_for_member(),
                          static_cast<int>(group.index()) % parts, parts};
    const FactorPanel<T>& panel = job.panel;
    const Index top = joint.part * job.part_rows;
    const auto own = panel.a.member(b).block(top, 0, lesser(job.part_rows, panel.a.rows - top), panel.a.cols);
    Factor(group, *reinterpret_cast<typename Factor::Memory*>(shared), own, joint)
        .run(panel.r.member(b), panel.tau.member(b), panel.t.member(b));
  }
};

/// Short panels take kernels with fewer registers and threads, so that more of them run at once.
template <class T>
void launch_panels(Stream& stream, Index groups, Index rows, const FactorPanel<T>& whole,
                   const ChunkedPanel<T>& chunks) {
  constexpr int deep = deepest<T>;
  constexpr Index rows_in_warp = slots * deep / 2;
  if (rows <= 2 * rows_in_warp) return PanelKernel<2, deep / 2, T>{whole, chunks}.launch_evenly(stream, groups);
  if (rows <= most_warps * rows_in_warp)
    return PanelKernel<most_warps, deep / 2, T>{whole, chunks}.launch_evenly(stream, groups);
  PanelKernel<most_warps, deep, T>{whole, chunks}.launch_evenly(stream, groups);
}

template <class T>
void factor_panel(Stream& stream, const FactorPanel<T>& job) {
  launch_panels<T>(stream, job.a.count, job.a.rows, job, {});
}

template <class T, int Depth = deepest<T> / 2>
void factor_jointly(Stream& stream, const FactorJointly<T>& job) {
  using Kernel = JointKernel<Depth, T>;
  if constexpr (Depth < deepest<T>) {
    if (job.part_rows > Index{Kernel::Factor::teams} * Depth) return factor_jointly<T, 2 * Depth>(stream, job);
  }
  const auto parts = static_cast<int>(job.parts());
  const Index groups = job.panel.a.count * parts;
  using Memory = typename Kernel::Factor::Memory;
  if (parts <= most_in_cluster &&
      try_clusters(stream, groups, parts, {Kernel::threads, sizeof(Memory)}, Kernel{job, parts, true}))
    return;
  stream.zero_bytes(job.mail, job.words_for_member() * job.panel.a.count * Index{sizeof(std::uint64_t)});
  static_assert(offsetof(Memory, mail) <= max_shared_bytes);
  launch_together(stream, groups, {Kernel::threads, offsetof(Memory, mail)}, Kernel{job, parts, false});
}

template <class T>
void factor_chunks(Stream& stream, const FactorChunks<T>& job) {
  launch_panels<T>(stream, job.a.count * job.parts(), job.chunk_rows, {}, job);
}

}  // namespace

void provide_qr_panels(Stream& stream) {
  for_each_scalar([&]<class T>() {
    stream.provide(factor_panel<T>);
    stream.provide(factor_jointly<T>);
    stream.provide(factor_chunks<T>);
  });
}

}  // namespace verla::detail::gpu
