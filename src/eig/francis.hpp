// The Schur form of a small Hessenberg matrix, by QR sweeps with two implicit shifts (Francis, 1961).
//
// A sweep turns the first column of (H − σ₀)·(H − σ₁) into a bulge, and chases that down with reflectors of three rows.
// Complex matrices take the same sweeps. An entry deflates by the test of Ahues and Tisseur (1997).
#pragma once

#include "eig/quartic.hpp"
#include "numerics/reflector.hpp"

namespace verla::detail {

template <class T>
struct Shifts {
  ComplexFor<T> first;
  ComplexFor<T> second;

  /// Twice the same one, or for a real matrix a conjugate pair.
  VERLA_INLINE static Shifts around(ComplexFor<T> shift) { return {shift, conjugate_if(!is_complex<T>, shift)}; }

  /// `sweep` counts from 1 since the last deflation. The first few of a short real block aim at its own eigenvalues.
  VERLA_INLINE static Shifts usual(const ByColumns<T>& h, int first, int end, int sweep) {
    if constexpr (!is_complex<T>) {
      if (sweep <= 3 && end - first <= 4) {
        T mean = 0;
        for (int k = first; k < end; ++k) mean += h(k, k);
        mean *= end - first == 4 ? T{0.25} : T{1} / 3;
        const auto [linear, constant] = quadratic_factor(h.from(first, first), end - first, mean);
        const T discriminant = linear * linear / 4 - constant;
        const T root = std::sqrt(std::abs(discriminant));
        // Exact shifts would leave the last reflector, and so the order and the signs of the results, to rounding.
        const T offset = (root + std::abs(linear)) * (std::is_same_v<T, float> ? T{0x1p-12} : T{0x1p-30});
        const T centre = mean - linear / 2 + offset;
        if (root < 1 / epsilon<T> && std::abs(centre) < 1 / epsilon<T>)
          return discriminant < 0 ? around({centre, root}) : Shifts{{centre + root, 0}, {centre - root, 0}};
      }
    }
    return around(Block<T>::at(h, end - 2).nearer_eigenvalue());
  }

  /// Shifts that break a cycle: at the distance of the entries that should have vanished, in a direction that varies.
  template <class M>
  VERLA_INLINE static Shifts exceptional(const M& h, int k, int round) {
    using R = Real<T>;
    const R distance = taxicab(h(k, k - 1)) + taxicab(h(k - 1, k - 2));
    const R across = static_cast<R>(round * 7 % 17 - 8) / 11;
    return around(to_complex(h(k, k)) + ComplexFor<T>{across, 1 - std::abs(across)} * distance);
  }
};

/// Three entries of a column.
template <class T>
struct Bulge {
  T head;
  T second;
  T third;

  /// That of a sweep which starts at row k, to some scale. At least three rows are active.
  VERLA_INLINE static Bulge first(const ByColumns<T>& h, int k, const Shifts<T>& shifts) {
    using C = ComplexFor<T>;
    const C from_first = to_complex(h(k, k)) - shifts.first;
    const C from_second = to_complex(h(k, k)) - shifts.second;
    const Real<T> scale = 1 / (taxicab(from_second) + taxicab(h(k + 1, k)) + smallest_normal<Real<T>>);
    const T below = h(k + 1, k) * scale;
    const C product = from_first * (from_second * scale);
    const C sum = from_first + (to_complex(h(k + 1, k + 1)) - shifts.second);
    return {add_product(make_scalar<T>(product.re, product.im), below, h(k, k + 1)),
            below * make_scalar<T>(sum.re, sum.im), below * h(k + 2, k + 1)};
  }

  /// The one that has arrived at row k, where the active rows end at `end`.
  VERLA_INLINE static Bulge at(const ByColumns<T>& h, int k, int end) {
    return {h(k, k - 1), h(k + 1, k - 1), k + 2 < end ? h(k + 2, k - 1) : T{}};
  }
};

/// The reflector I − τ·v·vᴴ with v = (1, second, third) that moves a bulge from row k on.
template <class T>
struct Step {
  using R = Real<T>;

  T tau;
  T second;
  T third;
  R beta;
  int k;
  int last;  ///< k + 2; or at the end k + 1, and then `third` is zero and its update is overwritten.

  VERLA_INLINE static Step of(Bulge<T> x, int k, int end) {
    R unit = 1;
    R squares = squared_modulus(x.second) + squared_modulus(x.third);
    if (squares < smallest_safe_square<R>) {
      const Lift lift(greater(magnitude(x.head), greater(magnitude(x.second), magnitude(x.third))));
      x = {x.head * lift.factor, x.second * lift.factor, x.third * lift.factor};
      unit = lift.unit;
      // A tail is never dropped, however small beside the head: it carries the shifts through a block of small entries.
      if (!is_zero(x.second) || !is_zero(x.third))
        squares = greater(squared_modulus(x.second) + squared_modulus(x.third), smallest_safe_square<R>);
    }
    const Reflector<T> made = make_reflector(x.head, squares);
    return {made.tau, made.tail_factor * x.second, made.tail_factor * x.third, made.beta * unit,
            k,        lesser(k + 2, end - 1)};
  }

  template <class Crew>
  VERLA_INLINE void reflect_columns(const Crew& crew, const ByColumns<T>& h, int end) const {
    const Step own = *this;  // no store can change a local copy
    each(crew, k, end, [&](int j) {
      reflect(conjugate(own.tau), own.second, own.third, h(own.k, j), h(own.k + 1, j), h(own.last, j));
    });
  }

  template <class Crew>
  VERLA_INLINE void reflect_rows(const Crew& crew, const ByColumns<T>& h, int begin, int end) const {
    const Step own = *this;
    each(crew, begin, end, [&](int i) {
      reflect(own.tau, conjugate(own.second), conjugate(own.third), h(i, own.k), h(i, own.k + 1), h(i, own.last));
    });
  }

  /// Leaves what the reflector makes of the bulge itself.
  VERLA_INLINE void clear_bulge(const ByColumns<T>& h) const {
    h(k, k - 1) = make_scalar<T>(beta);
    h(k + 1, k - 1) = h(last, k - 1) = T{};
  }

 private:
  VERLA_INLINE static void reflect(T weight, T v1, T v2, T& x0, T& x1, T& x2) {
    const T old[3] = {x0, x1, x2};
    const T sum = -(weight * add_product(add_product(old[0], conjugate(v1), old[1]), conjugate(v2), old[2]));
    x2 = add_product(old[2], sum, v2);
    x1 = add_product(old[1], sum, v1);
    x0 = old[0] + sum;
  }
};

/// Whether h(k, k − 1) may be set to zero, in a matrix whose largest entry was near 1. The strict test keeps the digits
/// of small eigenvalues. It gives way, after so many `stalls` without a deflation, to tests that are only backward
/// stable.
template <class M>
VERLA_INLINE bool may_deflate(const M& h, int k, int end, int stalls) {
  using R = Real<std::remove_reference_t<decltype(h(0, 0))>>;
  constexpr int strict_stalls = 12;
  constexpr int local_stalls = 32;
  const R below = taxicab(h(k, k - 1));
  if (below <= (stalls > local_stalls ? epsilon<R> : smallest_safe_square<R>)) return true;
  R beside = taxicab(h(k - 1, k - 1)) + taxicab(h(k, k));
  if (beside == 0) beside = (k > 1 ? taxicab(h(k - 1, k - 2)) : 0) + (k + 1 < end ? taxicab(h(k + 1, k)) : 0);
  if (!(below <= epsilon<R> * beside)) return false;
  const R gap = taxicab(h(k - 1, k - 1) - h(k, k));
  return stalls > strict_stalls || below * taxicab(h(k - 1, k)) <= epsilon<R> * taxicab(h(k, k)) * gap;
}

/// The first row of the unreduced block that ends before row `end`.
template <class Crew, class M>
VERLA_INLINE int start_of_block(const Crew& crew, const M& h, int end, int stalls) {
  int k = end - 1 - crew.lane();
  while (k > 0 && !may_deflate(h, k, end, stalls)) k -= crew.width;
  return crew_greatest(crew, greater(k, 0));
}

/// In a step the first lanes own the columns of h and then, after a barrier, its rows. Others own the rows of q.
template <class Crew, class T>
VERLA_INLINE void chase_one_bulge(const Crew& crew, const ByColumns<T>& h, const ByColumns<T>& q, int order, int first,
                                  int end, const Bulge<T>& start) {
  const bool has_work = crew.lane() < order || from_middle(crew).lane() < order;
  for (int k = first; k + 1 < end; ++k) {
    Step<T> step{};
    if (has_work) {
      step = Step<T>::of(k == first ? start : Bulge<T>::at(h, k, end), k, end);
      step.reflect_columns(crew, h, order);
      step.reflect_rows(from_middle(crew), q, 0, order);
    }
    crew.sync();
    if (crew.lane() == 0 && k > first) step.clear_bulge(h);
    step.reflect_rows(crew, h, 0, lesser(k + 4, end));
    crew.sync();
  }
}

/// Turns h into its Schur form from the bottom up, and multiplies q by the same similarity. It calls go_on(row, rows)
/// for each block that has converged, and stops if that says no. Returns false if it has reached its bound.
template <class Crew, class T, class GoOn>
VERLA_INLINE bool find_schur_form(const Crew& crew, const ByColumns<T>& h, const ByColumns<T>& q, int order,
                                  GoOn go_on) {
  constexpr int stalls_per_exception = 10;
  constexpr int most_stalls = 200;
  int stalls = 0;
  for (int end = order; end > 0 && stalls <= most_stalls;) {
    const int first = start_of_block(team_of(crew), h, end, stalls);
    Bulge<T> start{};
    if (end - first > 2) {
      const Shifts<T> shifts = ++stalls % stalls_per_exception == 0 ? Shifts<T>::exceptional(h, end - 1, stalls)
                                                                    : Shifts<T>::usual(h, first, end, stalls);
      start = Bulge<T>::first(h, first, shifts);
    }
    crew.sync();  // all have read h
    if (crew.lane() == 0 && first > 0) h(first, first - 1) = T{};
    if (end - first > 2) {
      chase_one_bulge(crew, h, q, order, first, end, start);
      continue;
    }
    if (end - first == 2) standardize_block(crew, h, q, order, first);
    const int top = starts_pair(h, end, first) ? first : end - 1;
    if (!go_on(top, end - top)) break;
    end = top;
    stalls = 0;
  }
  crew.sync();
  return stalls <= most_stalls;
}

}  // namespace verla::detail
