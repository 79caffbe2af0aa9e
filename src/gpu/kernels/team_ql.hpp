// The implicit QL iteration on a tridiagonal matrix that is spread over a team's registers.
#pragma once

#include "gpu/kernels/work_group.hpp"
#include "numerics/ql_sweep.hpp"

namespace verla::detail::gpu {

/// Lane i owns d[i], e[i] and row i of a basis. Every lane follows the whole chain of rotations, and applies it to
/// its own row. Teams of one warp take their steps together, and a team with nothing to do in a step sits it out.
template <int Width, class T>
struct TeamTridiagonal {
  using R = Real<T>;

  R d = 0;
  R e = 0;  ///< Zero from lane n − 1 on.
  T row[Width];

  VERLA_DEVICE void set_identity(const Team<Width>& team) {
    VERLA_UNROLL
    for (int k = 0; k < Width; ++k) row[k] = make_scalar<T>(k == team.lane() ? 1 : 0);
  }

  /// Leaves the eigenvalues in d, in no order, and the basis times the eigenvectors in `row`. Says if it converged.
  VERLA_DEVICE bool diagonalize(const Team<Width>& team, int n) {
    for (int sweeps = 0;; ++sweeps) {
      const bool joined = !is_negligible(e, d, team.from(team.lane() + 1, d));
      if (!joined) e = 0;
      const unsigned joints = team.ballot(joined);
      // The topmost unreduced block; first = last if there is none.
      const int first = joints == 0 ? 0 : lowest_bit(joints);
      const int last = first + lowest_bit(~(joints >> first));
      const unsigned steps = team.ballot_of_any_team(first <= team.lane() && team.lane() < last);
      if (steps == 0 || sweeps == max_sweeps_per_eigenvalue * n) return joints == 0;
      sweep(team, first, last, steps);
    }
  }

 private:
  VERLA_DEVICE void sweep(const Team<Width>& team, int first, int last, unsigned steps) {
    const R old_d = d;
    const R old_e = e;
    const R d_top = team.from(first, old_d);
    const R d_second = team.from(first + 1, old_d);
    const R e_top = team.from(first, old_e);
    R d_below = team.from(last, old_d);
    QlSweep<R> chain(d_top, d_second, e_top, d_below);
    VERLA_UNROLL
    for (int i = Width - 2; i >= 0; --i) {
      if ((steps >> i & 1U) == 0) continue;
      const R d_here = team.from(i, old_d);
      const R e_here = team.from(i, old_e);
      if (Width < warp_size && (i < first || i >= last)) continue;
      const auto step = chain.step(d_here, d_below, e_here);
      d_below = d_here;
      const T left = row[i];
      row[i] = step.c * left - step.s * row[i + 1];
      row[i + 1] = step.s * left + step.c * row[i + 1];
      if (team.lane() == i + 1) {
        d = step.diagonal;
        e = step.off_diagonal;
      }
    }
    if (team.lane() == last) {
      e = 0;
    } else if (team.lane() == first) {
      d = chain.top_diagonal(old_d);
      e = chain.top_off_diagonal();
    }
  }
};

}  // namespace verla::detail::gpu
