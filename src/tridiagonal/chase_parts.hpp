// The bulge chase, some sweeps and steps at a time, for callers who share its work and its reflectors.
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

  /// The numbers that lie before those of a step. Any step past the last gives them all.
  [[nodiscard]] Index stored_before(Index step) const {
    const Index steps = lesser(step, ChaseReflectors<T>::steps(chase.n, 0));
    return count >= chase.n ? ChaseReflectors<T>::stored_before(chase.n, steps) : band_width * count * steps;
  }
  [[nodiscard]] Index stored() const { return stored_before(chase.n); }

  /// Null if there is no such step.
  [[nodiscard]] VERLA_INLINE T* find(Index b, Index sweep, Index step) const {
    if (count >= chase.n) return chase.find(b, sweep, step);
    if (sweep < 0 || sweep >= count || chase.first_row(sweep, step) >= chase.n) return nullptr;
    return chase.packed.member(b).data + band_width * (count * step + sweep);
  }
};

/// What a chase of order n carries from one sweep to the next: two squares for each step, and for one more. Later steps
/// come first, since that is the order in which a thread visits them.
template <class T>
struct ChaseState {
  static constexpr Index step_size = Index{2} * band_width * band_width;

  Index n;
  T* data = nullptr;

  [[nodiscard]] Index last() const { return divide_up(n, band_width); }
  [[nodiscard]] Index size() const { return (last() + 1) * step_size; }
  [[nodiscard]] T* squares(Index step) const { return data + (last() - step) * step_size; }
};

/// A slanted range of steps: sweep j takes those from first − j to end − j − 1, and so needs nothing that lies beyond.
struct Leads {
  Index first = 0;
  Index end = INT64_MAX;
};

/// As ChaseBulges for one matrix, from sweep `first` on. A step changes its own squares and those of the next, and
/// reads the reflector of the step before. The CPU alone has it.
template <class T>
struct ChasePart {
  Band<T> band;  ///< The state starts from it, unless it is empty.
  Index first;
  LeadingSweeps<T> reflectors;
  Leads leads;
  Tridiagonal<Real<T>> tridiagonal;    ///< The first step of a sweep writes its own entry of each.
  VectorView<std::uint32_t> progress;  ///< A word for each sweep, which starts as zero.
  ChaseState<T> state;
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
