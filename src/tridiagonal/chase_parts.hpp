// The bulge chase, some sweeps at a time, for a caller who has no room for all of its reflectors.
//
// The sweeps from number s on are those of a chase of order n − s on the rows from s on, so a part is always the
// leading sweeps of some chase. The whole chase is the part that has them all.
#pragma once

#include "tridiagonal/band_jobs.hpp"

namespace verla::detail {

/// The reflectors of the first `count` sweeps. Unless those are all, each step has room for just so many.
template <class T>
struct LeadingSweeps {
  ChaseReflectors<T> chase;
  Index count;

  [[nodiscard]] static Index stored(Index n, Index count) {
    const Index steps = ChaseReflectors<T>::steps(n, 0);
    return count >= n ? ChaseReflectors<T>::stored_before(n, steps) : band_width * count * steps;
  }

  /// Null if there is no such step.
  [[nodiscard]] VERLA_INLINE T* find(Index b, Index sweep, Index step) const {
    if (count >= chase.n) return chase.find(b, sweep, step);
    if (sweep < 0 || sweep >= count || chase.first_row(sweep, step) >= chase.n) return nullptr;
    return chase.packed.member(b).data + band_width * (count * step + sweep);
  }
};

/// What a chase of order n carries from one part to the next: two squares for each step, and for one more.
inline Index chase_state_size(Index n) { return (divide_up(n, band_width) + 1) * 2 * band_width * band_width; }

/// As ChaseBulges for one matrix, from sweep `first` on. Only the first part reads the band. The CPU alone has it.
template <class T>
struct ChasePart {
  Band<T> band;
  Index first;
  LeadingSweeps<T> reflectors;
  Tridiagonal<Real<T>> tridiagonal;    ///< A sweep writes its own entry of each.
  VectorView<std::uint32_t> progress;  ///< A word for each sweep, which starts as zero.
  T* state;
};

/// As ApplyChase, for the product of these reflectors.
template <class T>
struct ApplyChasePart {
  LeadingSweeps<T> reflectors;
  MatrixView<T> c;
  bool adjoint;
  VectorView<double> work;
};

template <class T>
ApplyChasePart<T> as_part(const ApplyChase<T>& job) {
  return {{job.reflectors, job.reflectors.n}, job.c, job.adjoint, job.work};
}

}  // namespace verla::detail
