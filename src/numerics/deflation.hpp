// Deflation of diag(d) + ρ·z·zᵀ: sets aside the eigenpairs that are known already, and leaves a secular equation
// whose poles are well apart and whose weights are far from underflow.
// See Dongarra and Sorensen, A fully parallel algorithm for the symmetric eigenvalue problem (1987).
#pragma once

#include "numerics/scaling.hpp"

namespace verla::detail {

/// One entry of d and z, and the row of the problem that it belongs to.
template <class R>
struct Pole {
  R value;
  R coupling;
  int row;
};

/// The rotation that moved all the coupling of row `freed` into row `kept`.
template <class R>
struct DeflatingRotation {
  R c;
  R s;
  int freed;
  int kept;
};

template <class R>
struct Deflation {
  int active;  ///< Poles that remain in the secular equation.
  int rotations;
  R total_weight;
  R unit;  ///< The active poles, their weights and so the roots are multiples of this.
};

/// Where `deflate` writes. The active poles come first in `values` and `rows`, ascending, and then the deflated ones.
template <class R>
struct DeflatedProblem {
  R* values;
  int* rows;
  R* weights;    ///< ρ·zᵢ² of the active poles.
  R* couplings;  ///< Their zᵢ.
  DeflatingRotation<R>* rotations;
};

/// Poles are told apart to a rounding error of their own size, down to this multiple of ρ. With less, the slopes of the
/// secular equation, of up to 1/(ε²·least_pole)², could overflow.
template <class R>
inline constexpr R least_pole = sizeof(R) == 4 ? 0x1p-12 : 0x1p-52;

/// Deflates `size` poles, sorted by value, with ‖z‖ = 1 and ρ ≥ 0. Each deflation changes the problem by at most a
/// rounding error of ρ or of its own pole, however large the others are. The poles that remain are within ρ/ε of zero.
template <class R>
VERLA_INLINE Deflation<R> deflate(const Pole<R>* sorted, int size, R rho, const DeflatedProblem<R>& out) {
  const Scaling<R> scaling(rho);
  rho = scaling.apply(rho);
  Deflation<R> result{0, 0, 0, scaling.unit()};
  int end = size;
  const auto set_aside = [&](R value, int row) {
    out.values[--end] = value;
    out.rows[end] = row;
  };
  const auto keep = [&](const Pole<R>& pole) {
    const R weight = rho * pole.coupling * pole.coupling;
    out.values[result.active] = pole.value;
    out.rows[result.active] = pole.row;
    out.weights[result.active] = weight;
    out.couplings[result.active++] = pole.coupling;
    result.total_weight += weight;
  };

  Pole<R> held{0, 0, -1};  // the last pole seen that may stay, unless the next is too close to it
  for (int i = 0; i < size; ++i) {
    Pole<R> next = sorted[i];
    const R given = next.value;
    next.value = scaling.apply(given);
    if (!(rho * std::abs(next.coupling) > epsilon<R> * greater(rho, std::abs(next.value))) || !is_finite(given)) {
      set_aside(given, next.row);
      continue;
    }
    const R gap = next.value - held.value;
    const R squares = held.coupling * held.coupling + next.coupling * next.coupling;
    const R allowed = epsilon<R> * greater(least_pole<R>, lesser(std::abs(held.value), std::abs(next.value)));
    if (held.row >= 0 && std::abs(gap * held.coupling * next.coupling) <= allowed * squares) {
      const R length = std::sqrt(squares);
      const R c = next.coupling / length;
      const R s = -held.coupling / length;
      out.rotations[result.rotations++] = {c, s, held.row, next.row};
      set_aside((held.value + gap * s * s) * result.unit, held.row);
      next.value -= gap * s * s;
      next.coupling = length;
    } else if (held.row >= 0) {
      keep(held);
    }
    held = next;
  }
  if (held.row >= 0) keep(held);
  return result;
}

/// Takes an eigenvector of the deflated problem back through the rotations, last first. `unit_row` is the row where
/// it is 1 if it belongs to a deflated pole, and otherwise −1; so a freed row is known without reading it.
template <class R>
VERLA_INLINE void undo_rotations(const DeflatingRotation<R>* rotations, int count, int unit_row, R* vector) {
  int carried_row = -1;
  R carried = 0;
  for (int r = count - 1; r >= 0; --r) {
    const DeflatingRotation<R> rotation = rotations[r];
    const R freed = rotation.freed == unit_row ? 1 : 0;
    const R kept = rotation.kept == carried_row ? carried : vector[rotation.kept];
    carried_row = rotation.freed;
    carried = rotation.c * freed - rotation.s * kept;
    vector[rotation.kept] = rotation.s * freed + rotation.c * kept;
    vector[rotation.freed] = carried;
  }
}

}  // namespace verla::detail
