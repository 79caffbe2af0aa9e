// Applies the reflectors of a reduction one by one to columns that stay in registers.
#include "backend/eigen_jobs.hpp"
#include "gpu/kernels/kernels.hpp"
#include "gpu/kernels/team_rows.hpp"

namespace verla::detail::gpu {
namespace {

constexpr int rows_per_lane = 16;

/// A team of `Width` lanes owns a few columns, and a lane every Width-th row of them. Teams share nothing but the
/// cache.
template <int Width, class T>
struct ReflectInTeams {
  static constexpr int columns = 16 / sizeof(T);
  static constexpr int columns_per_warp = columns * warp_size / Width;
  static constexpr int chunk = 4;
  using Block = T[columns][rows_per_lane];

  ReflectColumns<T> job;

  /// c −= τ·v·vᴴ·c, where v is zero before row `first`.
  VERLA_DEVICE static void reflect(const Team<Width>& team, const T* v, T tau, int first, int n, Block& c) {
    const int begin = first / Width;
    const int end = (n + Width - 1) / Width;
    T mine[rows_per_lane];
    T steps[columns] = {};
    for_entries<rows_per_lane, chunk>(begin, end, [&](int i) {
      const int row = i * Width + team.lane();
      mine[i] = row < n ? v[row] : T{};
    });
    for_entries<rows_per_lane, chunk>(begin, end, [&](int i) {
      VERLA_UNROLL
      for (int k = 0; k < columns; ++k) steps[k] = add_product(steps[k], conjugate(mine[i]), c[k][i]);
    });
    VERLA_UNROLL
    for (T& step : steps) step = -(tau * team.reduce(step));
    for_entries<rows_per_lane, chunk>(begin, end, [&](int i) {
      VERLA_UNROLL
      for (int k = 0; k < columns; ++k) c[k][i] = add_product(c[k][i], mine[i], steps[k]);
    });
  }

  /// Calls visit(register, address) for this lane's entries; the address is null outside the matrix.
  template <class Visit>
  VERLA_DEVICE static void for_own_entries(const Team<Width>& team, MatrixView<T> from, Index left, Block& c,
                                           Visit visit) {
    VERLA_UNROLL
    for (int k = 0; k < columns; ++k) {
      VERLA_UNROLL
      for (int i = 0; i < rows_per_lane; ++i) {
        const int row = i * Width + team.lane();
        visit(c[k][i], row < from.rows && left + k < from.cols ? &from(row, left + k) : nullptr);
      }
    }
  }

  VERLA_DEVICE void operator()(const Group& group, Index b, Index item) const {
    constexpr int ahead = 2;
    constexpr int line_entries = 128 / sizeof(T);
    const Team<Width> team(group);
    const MatrixView<const T> reflectors = job.reflectors.member(b);
    const T* const tau = job.tau.member(b).data;
    const auto n = static_cast<int>(reflectors.rows);
    const Index left = item * columns_per_warp + lane_of(group) / Width * columns;

    Block c;
    for_own_entries(team, job.c.member(b), left, c, [](T& held, const T* at) { held = at != nullptr ? *at : T{}; });
    const auto column_at = [&](int turn) { return job.adjoint ? turn : n - 2 - turn; };
    for (int turn = 0; turn + 1 < n; ++turn) {
      if (turn + ahead + 1 < n && lane_of(group) * line_entries < n)
        prefetch(reflectors.column(column_at(turn + ahead)).data + lane_of(group) * line_entries);
      const int j = column_at(turn);
      reflect(team, reflectors.column(j).data, conjugate_if(job.adjoint, tau[j]), j + 1, n, c);
    }
    for_own_entries(team, job.c.member(b), left, c, [](const T& held, T* at) {
      if (at != nullptr) *at = held;
    });
  }
};

template <class T, int Width = 4>
void reflect_columns(Stream& stream, const ReflectColumns<T>& job) {
  if constexpr (Width * rows_per_lane < max_unblocked_order) {
    if (job.c.rows > Width * rows_per_lane) return reflect_columns<T, 2 * Width>(stream, job);
  }
  using Body = ReflectInTeams<Width, T>;
  launch_warp_per_item(stream, divide_up(job.c.cols, Body::columns_per_warp), job.c.count, Body{job});
}

}  // namespace

void provide_reflect_columns(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(reflect_columns<T>); });
}

}  // namespace verla::detail::gpu
