// Applies the reflectors of a reduction one by one to columns that stay in registers.
#include "backends/gpu/team_rows.hpp"
#include "tridiagonal/jobs.hpp"

namespace verla::detail::gpu {
namespace {

constexpr int rows_per_lane = 16;

/// A team of `Width` lanes owns a few columns, and a lane one 16-byte run of rows in every `Width`. The group brings a
/// slab of reflectors at a time into shared memory, between a barrier that frees it and one that publishes it.
template <int Width, class T>
struct ReflectInTeams {
  static constexpr int height = Width * rows_per_lane;
  static constexpr int run = 16 / sizeof(T);
  static constexpr int columns = run;
  static constexpr int threads = lesser(128, height / columns * Width);
  static constexpr int columns_per_group = threads / Width * columns;
  static constexpr int slab = lesser<int>(32, threads * 256 / (height * sizeof(T)));
  static constexpr int chunk = 4;
  static constexpr int resident_groups = 512 / threads;
  using Block = T[columns][rows_per_lane];

  struct Shared {
    alignas(16) T vectors[slab][height];
    T tau[slab];
  };

  ReflectColumns<T> job;

  [[nodiscard]] VERLA_INLINE Index groups_in_member() const { return divide_up(job.c.cols, columns_per_group); }

  VERLA_DEVICE static int row_of(const Team<Width>& team, int i) {
    return (i / run * Width + team.lane()) * run + i % run;
  }

  /// Whole chunks that the matrix does not need lie above it, where the reflectors are zero anyway.
  [[nodiscard]] VERLA_DEVICE int padding() const {
    return (height - static_cast<int>(job.c.rows)) / (chunk * Width) * (chunk * Width);
  }

  /// c −= τ·v·vᴴ·c, where v is zero above row `first`. A loop down v has no branch, so it has a form for each chunk.
  template <int Start = 0>
  VERLA_DEVICE static void reflect(const Team<Width>& team, const T* v, T tau, int first, Block& c) {
    if constexpr (Start + chunk < rows_per_lane) {
      if (first >= (Start + chunk) * Width) return reflect<Start + chunk>(team, v, tau, first, c);
    }
    const auto for_rows = [&](auto visit) {
      for_each_from<rows_per_lane>(Start, [&](int i) {
        const T entry = v[row_of(team, i)];
        VERLA_UNROLL
        for (int k = 0; k < columns; ++k) visit(entry, c[k][i], k);
      });
    };
    T steps[columns] = {};
    for_rows([&](T entry, const T& held, int k) { steps[k] = add_product(steps[k], conjugate(entry), held); });
    if constexpr (sizeof(T) > 8) team.sync();  // or the compiler would keep v, for which there are no registers
    VERLA_UNROLL
    for (int distance = Width / 2; distance > 0; distance /= 2) {  // sums of sums are the same in every lane
      VERLA_UNROLL
      for (T& step : steps) step += team.from(team.lane() ^ distance, step);
    }
    VERLA_UNROLL
    for (T& step : steps) step = -(tau * step);
    for_rows([&](T entry, T& held, int k) { held = add_product(held, entry, steps[k]); });
  }

  /// Calls visit(register, whether it is in the matrix, address) for this lane's entries. Loading goes down and storing
  /// up, or the compiler would keep every address in a register in between.
  template <bool Upwards, class Visit>
  VERLA_DEVICE void for_own_entries(const Team<Width>& team, MatrixView<T> from, Index left, Block& c,
                                    Visit visit) const {
    constexpr int start = Upwards ? rows_per_lane - 1 : 0;
    constexpr int step = Upwards ? -1 : 1;
    VERLA_UNROLL
    for (int k = 0; k < columns; ++k) {
      const unsigned rows = left + k < from.cols ? static_cast<unsigned>(from.rows) : 0;
      T* at = from.data + (row_of(team, start) - padding()) * from.row_stride + (left + k) * from.col_stride;
      VERLA_UNROLL
      for (int turn = 0; turn < rows_per_lane; ++turn) {
        const int i = start + step * turn;
        visit(c[k][i], static_cast<unsigned>(row_of(team, i) - padding()) < rows, at);
        at += (turn % run == run - 1 ? step * (run * Width - run + 1) : step) * from.row_stride;
      }
    }
  }

  /// Reflectors first..first + count − 1, padded with zeros. The loads go out in bursts.
  VERLA_DEVICE void load_slab(const Group& group, Index b, int first, int count, Shared& shared) const {
    constexpr int burst = lesser<int>(slab, 32 / sizeof(T));
    static_assert(slab % burst == 0);
    const MatrixView<const T> from = job.reflectors.member(b);
    VERLA_ROLLED
    for (int i = group.thread(); i < height - padding(); i += threads) {
      const T* at = from.data + i + first * from.col_stride;
      const int present = i < static_cast<int>(from.rows) ? count : 0;
      VERLA_ROLLED
      for (int start = 0; start < count; start += burst) {
        T entries[burst];
        VERLA_UNROLL
        for (int k = 0; k < burst; ++k, at += from.col_stride) entries[k] = start + k < present ? *at : T{};
        VERLA_UNROLL
        for (int k = 0; k < burst; ++k) shared.vectors[start + k][padding() + i] = entries[k];
      }
    }
    if (group.thread() < count)
      shared.tau[group.thread()] = conjugate_if(job.adjoint, job.tau.member(b)[first + group.thread()]);
  }

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const Team<Width> team(group);
    const Index b = group.index() / groups_in_member();
    const Index left = group.index() % groups_in_member() * columns_per_group + group.thread() / Width * columns;
    const bool warp_works = left - lane_of(group) / Width * columns < job.c.cols;
    const auto n = static_cast<int>(job.c.rows);

    Block c;
    for_own_entries<false>(team, job.c.member(b), left, c,
                           [](T& held, bool exists, const T* at) { held = exists ? *at : T{}; });
    for (int done = 0; done < n - 1; done += slab) {
      const int count = lesser(int{slab}, n - 1 - done);
      const int first = job.adjoint ? done : n - 1 - done - count;
      group.sync();
      load_slab(group, b, first, count, shared);
      group.sync();
      for (int turn = 0; warp_works && turn < count; ++turn) {
        const int k = job.adjoint ? turn : count - 1 - turn;
        reflect(team, shared.vectors[k], shared.tau[k], padding() + first + k + 1, c);
      }
    }
    for_own_entries<true>(team, job.c.member(b), left, c, [](const T& held, bool exists, T* at) {
      if (exists) *at = held;
    });
  }
};

template <class T, int Width = 4>
void reflect_columns(Stream& stream, const ReflectColumns<T>& job) {
  using Kernel = ReflectInTeams<Width, T>;
  if constexpr (Kernel::height < max_unblocked_order) {
    if (job.c.rows > Kernel::height) return reflect_columns<T, 2 * Width>(stream, job);
  }
  const Kernel kernel{job};
  launch(stream, kernel.groups_in_member() * job.c.count, kernel);
}

}  // namespace

void provide_reflect_columns(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(reflect_columns<T>); });
}

}  // namespace verla::detail::gpu
