// The implicit QL iteration on a tridiagonal matrix, by a team that keeps a basis in its registers.
#pragma once

#include "gpu/kernels/work_group.hpp"
#include "numerics/ql_sweep.hpp"

namespace verla::detail::gpu {

template <int Width, class R>
struct alignas(16) QlMemory {
  struct alignas(2 * sizeof(R)) Turn {
    R c;
    R s;
  };
  struct alignas(2 * sizeof(R)) Entry {
    R d;
    R e;
  };

  Turn turns[Width];
  Entry entries[Width];
};

/// Lane i owns d[i], e[i] and row i of a basis. The rotations of a sweep each depend on the one before, so one lane
/// finds them in a short loop, and then all apply them. Teams of one warp take their sweeps together.
template <int Width, class T>
struct TeamTridiagonal {
  using R = Real<T>;
  using Memory = QlMemory<Width, R>;

  R d = 0;
  R e = 0;  ///< Zero from lane n − 1 on.
  T row[Width];

  VERLA_DEVICE void set_identity(const Team<Width>& team) {
    VERLA_UNROLL
    for (int k = 0; k < Width; ++k) row[k] = make_scalar<T>(k == team.lane() ? 1 : 0);
  }

  /// Leaves the eigenvalues in d, in no order, and the basis times the eigenvectors in `row`. Says if it converged.
  /// The barriers hand the matrix to all lanes, then to the first, and then its rotations to all.
  VERLA_DEVICE bool diagonalize(const Team<Width>& team, Memory& memory, int n) {
    const int i = team.lane();
    memory.entries[i] = {d, e};
    for (int sweeps = 0;; ++sweeps) {
      team.sync();
      d = memory.entries[i].d;
      const bool joined = !is_negligible(memory.entries[i].e, d, memory.entries[lesser(i + 1, Width - 1)].d);
      if (!joined) memory.entries[i].e = 0;
      memory.turns[i] = {1, 0};
      const unsigned joints = team.ballot(joined);
      // The topmost unreduced block; first = last if there is none.
      const int first = joints == 0 ? 0 : lowest_bit(joints);
      const int last = first + lowest_bit(~(joints >> first));
      const unsigned steps = team.ballot_of_any_team(first <= i && i < last);
      if (steps == 0 || sweeps == max_sweeps_per_eigenvalue * n) {
        // Turns by nothing, taken for another team's sake, may have changed the sign of a zero.
        VERLA_UNROLL
        for (T& entry : row) entry += T{};
        return joints == 0;
      }
      team.sync();
      if (i == 0 && first < last) chase(memory, first, last);
      team.sync();
      turn_row(memory, steps);
    }
  }

 private:
  VERLA_DEVICE static void chase(Memory& memory, int first, int last) {
    auto* const entries = memory.entries;
    R d_below = entries[last].d;
    auto here = entries[last - 1];
    QlSweep<R> chain(entries[first].d, entries[first + 1].d, entries[first].e, d_below);
    for (int i = last - 1; i >= first; --i) {
      const auto next = entries[greater(i - 1, 0)];
      const auto step = chain.step(here.d, d_below, here.e);
      entries[i + 1] = {step.diagonal, step.off_diagonal};
      memory.turns[i] = {step.c, step.s};
      d_below = here.d;
      here = next;
    }
    entries[first] = {chain.top_diagonal(d_below), chain.top_off_diagonal()};
    entries[last].e = 0;
  }

  VERLA_DEVICE void turn_row(const Memory& memory, unsigned steps) {
    constexpr int chunk = Width <= 8 ? 4 : 8;
    VERLA_UNROLL
    for (int start = Width - chunk; start >= 0; start -= chunk) {
      if ((steps >> start & ((1U << chunk) - 1)) == 0) continue;
      VERLA_UNROLL
      for (int i = lesser(start + chunk, Width - 1) - 1; i >= start; --i) {
        const auto [c, s] = memory.turns[i];
        const T left = row[i];
        row[i] = c * left - s * row[i + 1];
        row[i + 1] = s * left + c * row[i + 1];
      }
    }
  }
};

}  // namespace verla::detail::gpu
