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

/// Deflates `size` poles, which it takes sorted by value, with ‖z‖ = 1 and ρ ≥ 0. Each deflation changes the problem by
/// at most a rounding error of ρ or of its own pole, however large the others are. The poles that remain are within ρ/ε
/// of zero.
template <class R>
struct Deflator {
  Scaling<R> scaling;
  R rho;
  DeflatedProblem<R> out;
  Deflation<R> result;
  int end;                 ///< Of the places that no deflated pole has taken.
  Pole<R> held{0, 0, -1};  ///< The last pole seen that may stay, unless the next is too close to it.

  VERLA_INLINE Deflator(int size, R given_rho, const DeflatedProblem<R>& to)
      : scaling(given_rho), rho(scaling.apply(given_rho)), out(to), result{0, 0, 0, scaling.unit()}, end(size) {}

  [[nodiscard]] VERLA_INLINE Pole<R> scaled(const Pole<R>& given) const {
    return {scaling.apply(given.value), given.coupling, given.row};
  }

  [[nodiscard]] VERLA_INLINE bool is_decoupled(const Pole<R>& given) const {
    return !(rho * std::abs(given.coupling) > epsilon<R> * greater(rho, std::abs(scaled(given).value))) ||
           !is_finite(given.value);
  }

  /// Of scaled poles.
  VERLA_INLINE static bool are_close(const Pole<R>& before, const Pole<R>& next) {
    const R squares = before.coupling * before.coupling + next.coupling * next.coupling;
    const R allowed = epsilon<R> * greater(least_pole<R>, lesser(std::abs(before.value), std::abs(next.value)));
    return before.row >= 0 &&
           std::abs((next.value - before.value) * before.coupling * next.coupling) <= allowed * squares;
  }

  VERLA_INLINE void set_aside(int place, R value, int row) const {
    out.values[place] = value;
    out.rows[place] = row;
  }

  /// Returns its weight.
  [[nodiscard]] VERLA_INLINE R keep(int place, const Pole<R>& pole) const {
    const R weight = rho * pole.coupling * pole.coupling;
    out.values[place] = pole.value;
    out.rows[place] = pole.row;
    out.weights[place] = weight;
    out.couplings[place] = pole.coupling;
    return weight;
  }

  VERLA_INLINE void take(const Pole<R>& given) {
    if (is_decoupled(given)) return set_aside(--end, given.value, given.row);
    Pole<R> next = scaled(given);
    if (are_close(held, next)) {
      const R gap = next.value - held.value;
      const R length = std::sqrt(held.coupling * held.coupling + next.coupling * next.coupling);
      const R c = next.coupling / length;
      const R s = -held.coupling / length;
      out.rotations[result.rotations++] = {c, s, held.row, next.row};
      set_aside(--end, (held.value + gap * s * s) * result.unit, held.row);
      next.value -= gap * s * s;
      next.coupling = length;
    } else {
      keep_held();
    }
    held = next;
  }

  /// Also the last step.
  VERLA_INLINE void keep_held() {
    if (held.row >= 0) result.total_weight += keep(result.active++, held);
  }
};

template <class R>
VERLA_INLINE Deflation<R> deflate(const Pole<R>* sorted, int size, R rho, const DeflatedProblem<R>& out) {
  Deflator<R> deflator(size, rho, out);
  for (int i = 0; i < size; ++i) deflator.take(Pole<R>(sorted[i]));
  deflator.keep_held();
  return deflator.result;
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
