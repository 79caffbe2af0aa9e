// One crew takes a small matrix through every stage, and checks it exactly.
#pragma once

#include "eig/defects.hpp"
#include "eig/francis.hpp"
#include "eig/reduction.hpp"
#include "eig/substitution.hpp"

namespace verla::detail {

/// It fills the outputs of a matrix that fails with NaN.
template <class T>
struct SolveSmallEig {
  EigCall<T> call;
  Report* reports;
  bool check;
  T* spill;  ///< Null, or for each member the two squares that do not fit in a GPU's shared memory.
};

/// The memory of a crew.
template <class T>
struct SmallEigLayout {
  using R = Real<T>;

  int order;
  int stride;  ///< Odd where lanes own columns, so that they are in different banks.

  static constexpr SmallEigLayout of_group(Index order) {
    return {static_cast<int>(order), static_cast<int>(order) | 1};
  }

  /// That of the vectors has two rows more, for two triangles.
  [[nodiscard]] constexpr int square() const { return order * stride; }
  [[nodiscard]] constexpr int spilled() const { return 2 * square() + 2 * order; }
  [[nodiscard]] constexpr int entries(bool spills) const { return (square() + (spills ? 0 : spilled()) + 1) / 2 * 2; }

  /// An odd multiple of the alignment, so that neighbouring threads start in different banks.
  [[nodiscard]] constexpr int bytes(bool spills) const {
    const int used = entries(spills) * int{sizeof(T)} + order * int{4 * sizeof(R) + sizeof(int) + sizeof(Exponent)};
    constexpr int alignment = 2 * sizeof(R);
    return ((used + alignment - 1) / alignment | 1) * alignment;
  }
};

template <class T>
class SmallEig {
 public:
  using R = Real<T>;
  using C = ComplexFor<T>;

  VERLA_INLINE SmallEig(const SolveSmallEig<T>& job, Index member, const SmallEigLayout<T>& layout, std::byte* memory)
      : job_(job), b_(member), n_(layout.order), a_(job.call.a.member(member)) {
    t_ = {reinterpret_cast<T*>(memory), layout.stride};
    q_ = {job.spill != nullptr ? job.spill + member * layout.spilled() : t_.data + layout.square(), layout.stride};
    x_ = {q_.data + layout.square(), layout.stride + 2};
    values_ = reinterpret_cast<C*>(t_.data + layout.entries(job.spill != nullptr));
    weights_ = reinterpret_cast<R*>(values_ + n_);
    noise_ = weights_ + n_;
    int* const order = reinterpret_cast<int*>(noise_ + n_);
    frame_ = {order, reinterpret_cast<Exponent*>(order + n_), n_};
  }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew) {
    const EigCall<T>& call = job_.call;
    Report report{Status::non_finite_input, NAN, NAN};
    for (bool is_second = false;; is_second = true) {
      scales_ = Balancer<T>(a_, frame_, reinterpret_cast<int*>(x_.data)).run(crew, call.balancing(is_second));
      if (!scales_.is_finite) break;
      Findings<R> findings;
      const Report form = find_form(crew, findings);
      if (call.goal == EigGoal::eigenvectors) find_vectors(crew, findings);
      report = findings.report(call, form);
      crew.sync();
      if (!findings.is_spoiled(scales_, n_)) break;
    }
    deliver(crew, !succeeded(report.status));
    if (crew.lane() == 0) job_.reports[b_] = report;
  }

 private:
  template <class Crew>
  VERLA_INLINE Report find_form(const Crew& crew, Findings<R>& findings) const {
    const EigGoal goal = job_.call.goal;
    each_entry(crew, n_, n_, [&](int i, int j) {
      x_(i, j) = t_(i, j) = frame_.balanced(a_, scales_, i, j);
      q_(i, j) = make_scalar<T>(i == j ? 1 : 0);
    });
    crew.sync();
    each(crew, 0, n_, [&](int i) { weights_[i] = weight_of_row(Alone{}, x_, n_, i); });
    reduce_to_hessenberg(crew, t_, q_, n_, n_);
    if (goal != EigGoal::hessenberg)
      findings.converged = find_schur_form(crew, t_, q_, n_, [](int, int) { return true; });

    R largest = 0;
    each(crew, 0, n_, [&](int k) {
      values_[k] = goal == EigGoal::hessenberg ? C{} : eigenvalue_at(t_, n_, k);
      largest = greater(largest, magnitude(values_[k]));
    });
    if (goal != EigGoal::eigenvectors)
      each_entry(crew, n_, n_, [&](int i, int j) { largest = greater(largest, magnitude(t_(i, j))); });
    findings.in_range = is_finite(times_power_of_two(crew_greatest(crew, largest), scales_.balanced));
    return job_.check ? check_form(crew) : Report{Status::unchecked, NAN, NAN};
  }

  /// B·Q against Q·T, and Q·Qᴴ against I. x holds B.
  template <class Crew>
  VERLA_INLINE Report check_form(const Crew& crew) const {
    Measurement<R> measured{0, 0, 0, static_cast<R>(n_), 1, 0};
    each_entry(crew, n_, n_, [&](int i, int j) {
      T residual{};
      T drift = make_scalar<T>(i == j ? 1 : 0);
      for (int k = 0; k < n_; ++k) {
        const T own = q_(i, k);
        residual += add_product(x_(i, k) * q_(k, j), -own, t_(k, j));
        drift = add_product(drift, -own, conjugate(q_(j, k)));
      }
      measured.matrix += squared_modulus(x_(i, j));
      measured.residual += squared_modulus(residual);
      measured.orthogonality += squared_modulus(drift);
    });
    measured.matrix = crew_total(crew, measured.matrix);
    measured.residual = crew_total(crew, measured.residual);
    measured.orthogonality = crew_total(crew, measured.orthogonality);
    Survey<R> survey{};
    survey.largest = 1;
    return judge(survey, measured, n_, n_, true);
  }

  /// x takes both triangles, then q the right vectors and t the left ones, and then x the caller's matrix.
  template <class Crew>
  VERLA_INLINE void find_vectors(const Crew& crew, Findings<R>& findings) const {
    const ByColumns<T> y = x_.from(1, 0);
    const int sides = job_.call.needs_left() ? 2 : 1;
    each(crew, 0, n_, [&](int j) { noise_[j] = noise_of_column(Alone{}, q_, weights_, n_, j); });
    crew.sync();
    each(crew, 0, 2 * n_, [&](int at) { substitute(at >= n_, at >= n_ ? at - n_ : at); });
    crew.sync();
    R* const overlaps = weights_;
    each(crew, 0, n_, [&](int k) { overlaps[k] = overlap_of(Alone{}, x_, y, n_, place_of(k)); });
    each(crew, 0, n_, [&](int i) {
      for (int j = 0; sides == 2 && j < n_; ++j) t_(i, j) = row_times(i, y, j, j, n_);
      for (int j = n_ - 1; j >= 0; --j) q_(i, j) = row_times(i, x_, j, 0, j + 1);
    });
    crew.sync();
    each(crew, 0, sides * n_, [&](int at) { normalize(at >= n_, at >= n_ ? at - n_ : at); });
    crew.sync();
    Separation<T, ByColumns<T>>{a_, {frame_, scales_, t_, q_, values_}, overlaps, noise_}.judge(crew, findings);
    if (!job_.check && !scales_.is_uneven) return;
    R norm = 0;
    each_entry(crew, n_, n_, [&](int i, int j) {
      x_(i, j) = frame_.permuted(a_, scales_, i, j);
      norm += squared_modulus(x_(i, j));
    });
    crew.sync();
    R residual = 0;
    for (int side = 0; side < sides; ++side) residual = greater_magnitude(residual, vector_residual(crew, side == 1));
    norm = crew_total(crew, norm);
    findings.vector_residual = residual == 0 ? 0 : std::sqrt(residual / norm);
  }

  [[nodiscard]] VERLA_INLINE ByColumns<T> vectors(bool left) const { return {left ? +t_.data : +q_.data, t_.stride}; }
  [[nodiscard]] VERLA_INLINE PackedVector place_of(int k) const { return PackedVector::of<T>(values_, n_, k); }

  VERLA_INLINE void substitute(bool left, int k) const {
    const auto problem = TriangularProblem<T>::of({t_.data, n_, n_, 1, t_.stride},
                                                  {x_.data + (left ? 1 : 0), n_, n_, 1, x_.stride}, noise_, left);
    if (starts_pair(problem, n_, k - 1)) return;
    R largest = 1;
    Substitution<T>(problem, k).solve(0, n_, largest, [](int, int) { return T{}; });
  }

  [[nodiscard]] VERLA_INLINE T row_times(int i, const ByColumns<T>& triangle, int j, int begin, int end) const {
    T sum{};
    for (int k = begin; k < end; ++k) sum = add_product(sum, q_(i, k), triangle(k, j));
    return sum;
  }

  VERLA_INLINE void normalize(bool left, int k) const {
    const PackedVector place = place_of(k);
    if (k > place.first) return;
    normalize_vector(Alone{}, vectors(left), n_, place, scales_.is_uneven,
                     [&](int i) { return (left ? -1 : 1) * frame_.exponents[frame_.row(i)]; });
  }

  /// The squares of A·V − V·Λ, or for the left vectors of Aᴴ·V − V·Λᴴ. A pair's columns mix.
  template <class Crew>
  VERLA_INLINE R vector_residual(const Crew& crew, bool left) const {
    const ByColumns<T> v = vectors(left);
    const int down = left ? x_.stride : 1;
    const int across = left ? 1 : x_.stride;
    R squares = 0;
    each_by_team(crew, 0, n_, [&](int j) {
      const PackedVector place = place_of(j);
      const C value = conjugate_if(left, times_power_of_two(values_[j], scales_.balanced - scales_.original));
      each(team_of(crew), 0, n_, [&](int i) {
        T sum = -(make_scalar<T>(value.re, value.im) * v(i, j));
        if (place.last > place.first) sum += value.im * v(i, place.first + place.last - j);
        for (int k = 0; k < n_; ++k)
          sum = add_product(sum, conjugate_if(left, x_.data[i * down + k * across]), v(k, j));
        squares += squared_modulus(sum) * static_cast<R>(1 + place.last - place.first);
      });
    });
    return crew_total(crew, squares);
  }

  template <class Crew>
  VERLA_INLINE void deliver(const Crew& crew, bool failed) const {
    const EigCall<T>& call = job_.call;
    const EigSolution<T, ByColumns<T>> solution{frame_, scales_, t_, q_, values_};
    each_entry(crew, n_, n_, [&](int i, int j) { solution.deliver(call, b_, i, j, failed); });
    each(crew, 0, static_cast<int>(call.values.size), [&](int k) {
      call.values.member(b_)[k] = failed ? not_a_number<C>() : solution.value(k);
      if (call.conditions.size > 0)
        call.conditions.member(b_)[k] = failed ? NAN : condition_of(Alone{}, q_, t_, n_, place_of(k));
    });
  }

  const SolveSmallEig<T>& job_;
  Index b_;
  int n_;
  MatrixView<const T> a_;
  ByColumns<T> t_{};
  ByColumns<T> q_{};
  ByColumns<T> x_{};
  C* values_;
  R* weights_;
  R* noise_;
  Frame frame_{};
  Scales scales_{};
};

}  // namespace verla::detail
