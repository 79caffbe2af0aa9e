// SolveOrdinaryFits for one matrix in each lane of T: Householder QR of the scaled [A B], back substitution, and the
// check of lstsq/verdict_tasks.hpp for a matrix of full rank.
//
// A team shares the rows. It has lane(), width(), sync() and reduce(value, op), as a crew has. Nothing branches on a
// value, so the teams of a warp stay in step, and no matrix affects another.
#pragma once

#include "lstsq/call.hpp"
#include "runtime/lane_members.hpp"

namespace verla::detail {

/// The room that OrdinaryFit needs, in entries.
constexpr Index ordinary_fit_entries(Index rows, Index cols, Index sides) {
  return ((rows | 1) + 2) * (cols + sides) + cols * (sides + 1) + sides;
}

template <class T, class Team>
class OrdinaryFit {
  using V = Real<T>;
  using R = LaneReal<T>;
  using Entry = LaneScalar<T>;

 public:
  VERLA_INLINE OrdinaryFit(const FitCall<Entry>& call, const Team& team, const LaneMembers<T>& members, T* memory)
      : call_(call),
        team_(team),
        members_(members),
        m_(static_cast<int>(call.a.rows)),
        n_(static_cast<int>(call.a.cols)),
        sides_(static_cast<int>(call.b.cols)),
        ab_(memory),
        x_(ab_ + (m_ | 1) * (n_ + sides_)),
        factors_(reinterpret_cast<V*>(x_ + n_ * (sides_ + 1))),
        weights_(factors_ + n_ + sides_),
        side_norms_(weights_ + n_),
        residuals_(side_norms_ + sides_) {}

  /// Leaves R and Qᴴ·B.
  VERLA_INLINE void factor() {
    load();
    for (int j = 0; j < n_ + sides_; ++j) scale(j);
    for (int k = 0; k < n_; ++k) eliminate(k);
    team_.sync();
  }

  VERLA_INLINE void finish() {
    const V share = least_share();
    for (int l = 0; l < sides_; ++l) {
      const V left_over = lane_root(squares_from(n_, n_ + l));
      if (team_.lane() == 0) residuals_[l] = left_over;
    }
    for (int l = team_.lane(); l < sides_ + (call_.check ? 1 : 0); l += team_.width()) substitute(l);
    team_.sync();
    load();
    const Rows rows = subtract_products();
    members_.keep_if(share > choose(rows.lightness > 0, all(RowRule<R>::harmless_share), all(plain_share())) &&
                     share > 2 * call_.rule.share && rows.drowned <= RowRule<R>::most_drowned);
    Verdict verdict{call_.check ? choose(is_independent(rows.weak_squares), all(1), V{}) : V{}, V{}};
    for (int l = 0; l < sides_; ++l) judge_side(l, verdict);
    team_.sync();
    members_.for_each_kept([&](int lane, Index b) { deliver(lane, b, verdict); });
  }

  /// Of [A B], or what has become of it.
  [[nodiscard]] VERLA_INLINE T& at(int i, int j) const { return ab_[i + j * (m_ | 1)]; }

 private:
  /// Sums over the rows.
  struct Rows {
    V lightness;     ///< Positive if they are uneven.
    V drowned;       ///< The shares of the columns' squares that drowned rows hold.
    V weak_squares;  ///< Of A times the witness.
  };

  struct Verdict {
    V right;  ///< Or zero.
    V slope;
  };

  VERLA_INLINE static V all(R x) { return in_all_lanes<V>(x); }
  VERLA_INLINE static V or_one(V x) { return choose(x == 0, all(1), x); }

  /// Column `sides_` is the weak witness.
  [[nodiscard]] VERLA_INLINE T& x(int j, int l) const { return x_[j + l * n_]; }

  template <class N>
  [[nodiscard]] VERLA_INLINE N total(N own) const {
    return team_.reduce(own, [](N a, N b) { return a + b; });
  }

  [[nodiscard]] VERLA_INLINE V greatest(V own) const {
    return team_.reduce(own, [](V a, V b) { return larger(a, b); });
  }

  template <class Visit>
  VERLA_INLINE void own_rows(int first, int end, Visit visit) const {
    for (int i = first + team_.lane(); i < end; i += team_.width()) visit(i);
  }

  template <int Count, class Visit>
  VERLA_INLINE static void each(Visit visit) {
    LaneLoops<Count>::each(0, Count, visit);
  }

  /// sums[c] = add(sums[c], i, c) over the rows from `first`, in short runs, since equal terms round alike.
  template <int Count, class N, class Add>
  VERLA_INLINE void sum_rows(int first, N (&sums)[Count], Add add) const {
    each<Count>([&](int c) { sums[c] = N{}; });
    for (const int run = short_sum_length * team_.width(); first < m_; first += run) {
      N parts[Count] = {};
      own_rows(first, lesser(m_, first + run),
               [&](int i) { each<Count>([&](int c) { parts[c] = add(parts[c], i, c); }); });
      each<Count>([&](int c) { sums[c] += parts[c]; });
    }
    each<Count>([&](int c) { sums[c] = total(sums[c]); });
  }

  [[nodiscard]] VERLA_INLINE V squares_from(int first, int j, V factor = all(1)) const {
    V squares[1];
    sum_rows(first, squares, [&](V sum, int i, int) { return sum + squared_modulus(at(i, j) * factor); });
    return squares[0];
  }

  [[nodiscard]] VERLA_INLINE V largest_of(int j) const {
    V largest{};
    own_rows(0, m_, [&](int i) { largest = larger(largest, largest_part(at(i, j))); });
    return greatest(largest);
  }

  /// Neighbours in the team read neighbours in memory.
  VERLA_INLINE void load_block(const MatrixView<const Entry>& from, int left) {
    const auto cols = static_cast<int>(from.cols);
    const bool by_rows = from.col_stride == 1 && cols > 1;
    const int length = by_rows ? cols : m_;
    const int lines_on = team_.width() / length;
    const int places_on = team_.width() % length;
    int line = team_.lane() / length;
    int place = team_.lane() % length;
    own_rows(0, m_ * cols, [&](int) {
      const int i = by_rows ? line : place;
      const int j = by_rows ? place : line;
      at(i, left + j) = members_.load(from, i, j);
      const bool wraps = place + places_on >= length;
      place += wraps ? places_on - length : places_on;
      line += wraps ? lines_on + 1 : lines_on;
    });
  }

  VERLA_INLINE void load() {
    load_block(call_.a, 0);
    load_block(call_.b, n_);
    team_.sync();
  }

  /// Within this reach, x and its products with A stay far from both ends of the range.
  VERLA_INLINE void scale(int j) {
    const R reach = power_of_two<R>(exponent_bias<R> / 3);
    const V largest = largest_of(j);
    members_.keep_if(or_one(largest) <= reach && or_one(largest) * reach >= 1);
    if (j < n_) heaviest_ = larger(heaviest_, largest);
    const V factor = unit_factor(or_one(largest));
    own_rows(0, m_, [&](int i) { at(i, j) = at(i, j) * factor; });
    const V norm = lane_root(squares_from(0, j));
    if (team_.lane() != 0) return;
    factors_[j] = factor;
    if (j < n_) weights_[j] = factor / norm;
    if (j >= n_) side_norms_[j - n_] = norm;
  }

  /// By I − τ·v·vᴴ, where v is column k with its head raised by the norm. A column that is reduced stays as it is.
  VERLA_INLINE void eliminate(int k) {
    team_.sync();
    const T head = at(k, k);
    const V tail = squares_from(k + 1, k);
    const V norm = lane_root(squared_modulus(head) + tail);
    const T phase = phase_of(head);
    const V tau = choose(tail == 0, V{}, 1 / (norm * (norm + real_part(conjugate(phase) * head))));
    team_.sync();  // all have read the head
    if (team_.lane() == 0) at(k, k) = head + phase * norm;
    int j = k + 1;
    for (; j + 3 <= n_ + sides_; j += 3) reflect<3>(k, tau, j);
    for (; j < n_ + sides_; ++j) reflect<1>(k, tau, j);
    if (team_.lane() == 0) at(k, k) = choose(tail == 0, head, -(phase * norm));
  }

  template <int Count>
  VERLA_INLINE void reflect(int k, V tau, int first) {
    T steps[Count];
    sum_rows(k, steps, [&](T sum, int i, int c) { return add_product(sum, conjugate(at(i, k)), at(i, first + c)); });
    each<Count>([&](int c) { steps[c] = -(steps[c] * tau); });
    own_rows(k, m_, [&](int i) {
      const T v = at(i, k);
      each<Count>([&](int c) { at(i, first + c) = add_product(at(i, first + c), v, steps[c]); });
    });
  }

  /// The least share of a column that remains beside all the others. Row j of R⁻¹ has the norm 1/(that remainder),
  /// and takes the place of reflector j.
  VERLA_INLINE V least_share() {
    V worst{};
    own_rows(0, n_, [&](int j) {
      const T first = bounded_quotient(make_scalar<T>(all(1)), at(j, j));
      V squares = squared_modulus(first);
      for (int l = j + 1; l < n_; ++l) {
        T sum = first * at(j, l);
        for (int k = j + 1; k < l; ++k) sum = add_product(sum, at(k, j), at(k, l));
        at(l, j) = -bounded_quotient(sum, at(l, l));
        squares += squared_modulus(at(l, j));
      }
      worst = larger(worst, absolute_value(squares * squared_modulus(factors_[j] / weights_[j])));
    });
    return 1 / lane_root(greatest(worst));
  }

  /// With this share, the least singular value is twice what any combination may leave and count as dependent, and
  /// stays far above the errors of so few rows.
  [[nodiscard]] VERLA_INLINE R plain_share() const {
    const R needed = 2 * RankRule<R>::longest_combination * lane_root(static_cast<R>(n_)) + static_cast<R>(m_);
    return lesser(RankRule<R>::plain_share, needed * call_.rule.rounding);
  }

  /// The witness leaves what remains of the last column, and a little of every other row.
  [[nodiscard]] VERLA_INLINE T target(int i, int l) const {
    constexpr unsigned irregular_signs = 0x9e3779b9U;
    if (l < sides_) return at(i, n_ + l);
    const R little = (irregular_signs >> i & 1U) != 0 ? R{0.21} : R{-0.29};
    return make_scalar<T>(all(i == n_ - 1 ? 1 : little));
  }

  /// One lane finds a column of x, in the caller's scale.
  VERLA_INLINE void substitute(int l) {
    for (int i = n_ - 1; i >= 0; --i) {
      T rest = target(i, l);
      for (int j = i + 1; j < n_; ++j) rest = add_product(rest, -at(i, j), x(j, l));
      x(i, l) = bounded_quotient(rest, at(i, i));
    }
    const V unit = l < sides_ ? unit_factor(factors_[n_ + l]) : all(1);
    for (int j = 0; j < n_; ++j) x(j, l) = x(j, l) * (factors_[j] * unit);
  }

  /// Row i of A times a column of x. `bulk` gets the sum of the terms' sizes.
  VERLA_INLINE T product(int i, int l, V& bulk) const {
    T sum{};
    for (int j = 0; j < n_; ++j) {
      sum = add_product(sum, at(i, j), x(j, l));
      bulk += largest_part(at(i, j)) * largest_part(x(j, l));
    }
    return sum;
  }

  /// Replaces row i of B by its residuals, and returns 1 if they drown, as in WeighRows. They do not if their terms
  /// are large, and only cancel. The factors take a largest entry to below 2, so the shares are doubled.
  VERLA_INLINE V subtract_row(int i, V share_of_a) {
    constexpr R large_terms = 0x1p-6;
    V largest{};
    V least = all(1);
    V least_bulk = all(1);
    for (int l = 0; l < sides_; ++l) {
      const T side = at(i, n_ + l);
      const V share = largest_part(side) * factors_[n_ + l];
      V bulk{};
      at(i, n_ + l) = side - product(i, l, bulk);
      largest = larger(largest, share);
      least = choose(largest_part(side) == 0, least, lesser(least, share));
      least_bulk = lesser(least_bulk, bulk * factors_[n_ + l]);
    }
    const V size = choose(least < 2 * epsilon<R>, V{}, choose(largest > 0, largest, 2 * share_of_a));
    return choose(size < 2 * RowRule<R>::drowned_share && least_bulk < large_terms, all(1), V{});
  }

  VERLA_INLINE Rows subtract_products() {
    using Rule = RowRule<R>;
    const auto rows = static_cast<R>(m_);
    const V per_heaviest = 1 / heaviest_;
    Rows own{};
    own_rows(0, m_, [&](int i) {
      V size{};
      for (int j = 0; j < n_; ++j) size = larger(size, largest_part(at(i, j)));
      const V share = choose(size > 0, size * per_heaviest, all(1));
      own.lightness += choose(share < Rule::light_share, choose(share * rows < Rule::light_share, all(rows), all(1)),
                              choose(share < Rule::middling_share, all(-1 / Rule::light_rarity), V{}));
      const V drowned = subtract_row(i, share);
      if (lane_count<T> > 1 || in_lane(drowned, 0) != 0) own.drowned += drowned * squared_shares(i);
      V bulk{};
      if (call_.check) own.weak_squares += squared_modulus(product(i, sides_, bulk));
    });
    return {total(own.lightness), total(own.drowned), total(own.weak_squares)};
  }

  /// What row i holds of the columns' squares.
  [[nodiscard]] VERLA_INLINE V squared_shares(int i) const {
    V sum{};
    for (int j = 0; j < n_; ++j) sum += squared_modulus(at(i, j) * weights_[j]);
    return sum;
  }

  /// √Σ‖aⱼ‖²·|xⱼ|², times a factor.
  [[nodiscard]] VERLA_INLINE V terms_of(int l, V factor) const {
    V squares{};
    own_rows(0, n_, [&](int j) { squares += squared_modulus(x(j, l) * (factor / weights_[j])); });
    return lane_root(total(squares));
  }

  [[nodiscard]] VERLA_INLINE auto is_independent(V weak_squares) const {
    return lane_root(weak_squares * static_cast<R>(4 * (n_ + 1))) / terms_of(sides_, all(1)) >= plain_share();
  }

  /// Also replaces what R leaves of the side by the norm of its residual.
  VERLA_INLINE void judge_side(int l, Verdict& verdict) {
    const V unit = unit_factor(largest_of(n_ + l));
    const V norm = lane_root(squares_from(0, n_ + l, unit)) / unit;
    const V least = residuals_[l];
    team_.sync();  // all have read it
    if (team_.lane() == 0) residuals_[l] = norm;
    if (!call_.check) return;

    const V factor = factors_[n_ + l];
    V steepest{};
    for (int j = 0; j < n_; ++j) {
      T slope[1];
      sum_rows(0, slope, [&](T sum, int i, int) { return add_product(sum, conjugate(at(i, j)), at(i, n_ + l)); });
      steepest = larger(steepest, largest_part(slope[0]) * weights_[j]);
    }
    const R limit = lane_root(static_cast<R>(m_)) * (limit_factor * epsilon<R>);
    const V side = side_norms_[l];
    const V terms = terms_of(l, factor);
    const V slope = steepest * factor / or_one(side + terms);
    const V allowed = lesser(least + lesser(limit * terms, side / 2), side + side / 64) + limit * side;
    verdict.right = choose(norm * factor <= allowed && slope <= limit, verdict.right, V{});
    verdict.slope = larger(verdict.slope, absolute_value(slope));
  }

  VERLA_INLINE void deliver(int lane, Index b, const Verdict& verdict) const {
    const bool solved = !call_.check || in_lane(verdict.right, lane) != 0;
    for (int l = 0; l < sides_; ++l) {
      own_rows(0, n_,
               [&](int j) { members_.at(call_.x, b, j, l) = solved ? in_lane(x(j, l), lane) : not_a_number<Entry>(); });
    }
    const VectorView<R>& norms = call_.residual_norms;
    own_rows(0, sides_, [&](int l) {
      norms.data[b * norms.batch_stride + l * norms.stride] = solved ? in_lane(residuals_[l], lane) : R{NAN};
    });
    if (team_.lane() != 0) return;
    call_.ranks.data[b * call_.ranks.batch_stride] = solved ? n_ : -1;
    call_.reports[b] = call_.check ? Report{solved ? Status::ok : Status::check_failed,
                                            static_cast<float>(in_lane(verdict.slope, lane)), 0}
                                   : Report{Status::unchecked, NAN, NAN};
  }

  const FitCall<Entry>& call_;
  Team team_;
  LaneMembers<T> members_;
  int m_;
  int n_;
  int sides_;
  T* ab_;
  T* x_;
  V* factors_;     // by which the columns of [A B] are scaled
  V* weights_;     // 1/‖column‖ of A, as it was given
  V* side_norms_;  // of the scaled B
  V* residuals_;   // for each side
  V heaviest_{};   // the largest entry of A
};

}  // namespace verla::detail
