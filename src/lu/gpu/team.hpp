// SolveOrdinaryLu with a team of lanes to a matrix. lu/system.hpp has the mathematics.
//
// A lane holds a row while the matrix is factored, and a right side while it is solved. The whole inverse then costs no
// more than one right side, so the condition comes from that. The teams of a warp go through the same barriers whatever
// they find, and one that has left its matrix only stops writing.
#pragma once

#include "lu/gpu/row_elimination.hpp"
#include "lu/ordinary.hpp"

namespace verla::detail::gpu {

template <int Width, class T>
class TeamLu {
 public:
  using R = Real<T>;
  using Line = SharedLine<Width, T>;

  static constexpr int resident_groups = sizeof(T) == 4 && Width == warp_size ? 8 : 0;

  struct Memory {
    Line a[Width];        ///< Ã, by rows.
    Line factors[Width];  ///< By rows. Until they are known, room for the pivot's row and for transposing.
    SharedLine<Width, R> rows;
    SharedLine<Width, R> cols;
    int order[Width];
  };

  VERLA_DEVICE TeamLu(const Group& group, Memory& memory, const LuCall<T>& call, Index b)
      : team_(group),
        memory_(memory),
        call_(call),
        b_(lesser(b, call.a.view.count - 1)),
        n_(static_cast<int>(call.a.view.rows)),
        lane_(team_.lane()),
        place_(lane_),
        kept_(b == b_) {}

  VERLA_DEVICE void run() {
    load();
    const R squares = team_.reduce(own_squares(0));
    R sum = 0;
    each([&](int j) { sum += plain_modulus(row_[j]); });
    const R norm = largest(sum);
    factor();
    kept_ &= team_.reduce(own_squares(place_)) <= squares * static_cast<R>(most_squared_growth * n_) ||
             n_ <= order_without_growth;
    const Report report = call_.solves() ? solve(norm) : conclude_factors(squares);
    if (kept_ && lane_ == 0) call_.reports[b_] = report;
  }

 private:
  template <class Visit>
  VERLA_DEVICE static void each(Visit visit) {
    for_entries<Width>(0, Width, visit);
  }

  [[nodiscard]] VERLA_DEVICE R largest(R x) const { return team_.reduce(x, GreaterMagnitude{}); }
  [[nodiscard]] VERLA_DEVICE R least(R x) const {
    return team_.reduce(lane_ < n_ ? x : largest_finite<R>, [](R p, R q) { return lesser(p, q); });
  }
  [[nodiscard]] VERLA_DEVICE R own_largest() const {
    R found = 0;
    each([&](int j) { found = larger(found, largest_part(row_[j])); });
    return found;
  }
  [[nodiscard]] VERLA_DEVICE R own_squares(int first) const {
    R sum = 0;
    each([&](int j) { sum += j >= first ? squared_modulus(row_[j] * unit_) : R{0}; });
    return sum;
  }

  VERLA_DEVICE void load() {
    load_lines(team_, call_.a.view.member(b_), row_, memory_.factors, [&](int /*i*/, int /*j*/) { return kept_; });
    const bool whole = call_.goal == Goal::factors;
    const R of_row = own_largest();
    range_ = {largest(of_row), least(of_row), 1};
    const R factor = whole ? whole_factor(range_.highest_row) : unit_factor(of_row);
    memory_.rows.at[lane_] = factor;
    each([&](int j) { memory_.a[lane_].at[j] = row_[j] = row_[j] * factor; });
    team_.sync();
    if (whole) {
      unit_ = unit_factor(range_.highest_row * factor);
      return;
    }
    R of_column = 0;
    each([&](int i) { of_column = larger(of_column, largest_part(memory_.a[i].at[lane_])); });
    range_.lowest_column = least(of_column);
    memory_.cols.at[lane_] = unit_factor(of_column);
    team_.sync();
    each([&](int j) { memory_.a[lane_].at[j] = row_[j] = row_[j] * memory_.cols.at[j]; });
    kept_ &= range_.is_safe();
  }

  /// Lane k keeps the exchange of step k.
  VERLA_DEVICE void factor() {
    eliminate_rows(row_, n_, place_, [&](int step, T entry, int live) {
      const auto best =
          static_cast<int>(PivotBid<R>::of(place_ >= step && lane_ < n_, entry, place_).best_of(team_).tag);
      if (place_ == best) publish_row(row_, live, memory_.factors[step % 2]);
      if (lane_ == step) swap_ = best;
      team_.sync();
      return ChosenPivot<T>{best, memory_.factors[step % 2].at};
    });
    team_.sync();
    publish_row(row_, Width, memory_.factors[place_]);
    memory_.order[place_] = lane_;
    team_.sync();
  }

  [[nodiscard]] VERLA_DEVICE Index zero_pivot(T own) const {
    const unsigned zeros = team_.ballot(lane_ < n_ && largest_part(own) == 0);
    return zeros == 0 ? -1 : lowest_bit(zeros);
  }

  /// The exact ‖P·Ã − L·U‖ / ‖Ã‖, with the sums in the opposite order.
  [[nodiscard]] VERLA_DEVICE R factor_error(R squares) {
    each([&](int j) { row_[j] = T{}; });
    each([&](int from_last) {
      const int k = Width - 1 - from_last;
      const T l = k < lane_ ? memory_.factors[lane_].at[k] : make_scalar<T>(k == lane_ ? R{1} : R{0});
      each([&](int j) {
        if (j >= k) row_[j] = add_product(row_[j], l, memory_.factors[k].at[j]);
      });
    });
    each([&](int j) { row_[j] -= memory_.a[memory_.order[lane_]].at[j]; });
    const R residual = team_.reduce(own_squares(0));
    return residual == 0 ? R{0} : std::sqrt(residual / squares);
  }

  [[nodiscard]] VERLA_DEVICE Report conclude_factors(R squares) {
    const R error = call_.check ? factor_error(squares) : R{0};
    const T pivot = memory_.factors[lane_].at[lane_];
    if (call_.goal != Goal::factors) return conclude_determinant(error, pivot);
    const R undo = unit_factor(memory_.rows.at[0]);
    each([&](int j) { row_[j] = memory_.factors[lane_].at[j] * (j >= lane_ ? undo : R{1}); });
    Report report = judge_factors(error, error_limit<R>(n_), zero_pivot(pivot * undo),
                                  is_finite(largest(own_largest())), call_.check);
    if (!is_finite(range_.highest_row)) report = {Status::non_finite_input, NAN, NAN};
    if (kept_ && lane_ < n_) call_.pivots.member(b_)[lane_] = swap_;
    store(call_.x.member(b_), report);
    return report;
  }

  [[nodiscard]] VERLA_DEVICE Report conclude_determinant(R error, T pivot) {
    const bool solid = least(largest_part(pivot)) * harmless_condition<R>(n_) >= 1;
    kept_ &= range_.is_even() || solid;
    const Ranged<T> own = lane_ >= n_
                              ? ranged(make_scalar<T>(1))
                              : ranged(swap_ == lane_ ? pivot : -pivot,
                                       -exponent_of(memory_.rows.at[lane_]) - exponent_of(memory_.cols.at[lane_]));
    const T fraction = team_.reduce(own.fraction, Times{});
    const int exponent = team_.reduce(largest_part(own.fraction) == 0 ? 0 : own.exponent);
    if (!kept_ || lane_ != 0) return {};
    T& value = call_.x.member(b_)(0, 0);
    R* const logarithm = call_.goal == Goal::log_determinant ? call_.logarithms.member(b_).data : nullptr;
    const Report report = judge_factors(error, error_limit<R>(n_), -1,
                                        write_determinant(ranged(fraction, exponent), value, logarithm), call_.check);
    if (!succeeded(report.status)) value = not_a_number<T>();
    if (!succeeded(report.status) && logarithm != nullptr) *logarithm = NAN;
    return report;
  }

  /// Entry i of column j of b̃.
  [[nodiscard]] VERLA_DEVICE T side(int i, int j) const {
    return kept_ && i < n_ && j < call_.x.cols ? call_.b.member(b_)(i, j) * memory_.rows.at[i] : T{};
  }

  /// The first `sides` lanes take their columns of P·b̃, and the others those of P. Each column that has no lane left is
  /// shared out among these with the signs of a Hadamard matrix, so that no null vector can cancel in all of them.
  VERLA_DEVICE void load_sides(int sides) {
    constexpr std::uint32_t odd_parity = 0x96696996;
    const int own = lane_ - sides;
    const R share = 1 / static_cast<R>(Width - sides);

    each([&](int place) {
      const int i = memory_.order[place];
      const int extra = i - (Width - sides);
      const R shared_out = extra < 0 ? R{0} : (odd_parity >> (own & extra & 31) & 1U) != 0 ? -share : share;
      row_[place] = own < 0 ? side(i, lane_) : make_scalar<T>(place >= n_ ? R{0} : i == own ? R{1} : shared_out);
    });
  }

  VERLA_DEVICE void substitute() {
    each([&](int i) {
      if (i >= n_) return;
      each([&](int k) {
        if (k < i) row_[i] = add_product(row_[i], -memory_.factors[i].at[k], row_[k]);
      });
    });
    each([&](int from_last) {
      const int i = Width - 1 - from_last;
      if (i >= n_) return;
      each([&](int from_end) {
        const int k = Width - 1 - from_end;
        if (k > i) row_[i] = add_product(row_[i], -memory_.factors[i].at[k], row_[k]);
      });
      row_[i] = bounded_quotient(row_[i], memory_.factors[i].at[i]);
    });
  }

  /// The largest sum of moduli across these lanes. At each level a lane keeps half of its sums, and hands over the
  /// rest.
  [[nodiscard]] VERLA_DEVICE R largest_row_sum(int first_lane) const {
    R sums[Width];
    each([&](int i) { sums[i] = lane_ < first_lane ? R{0} : plain_modulus(row_[i]); });
    VERLA_UNROLL
    for (int half = Width / 2; half > 0; half /= 2) {
      const bool upper = (lane_ & half) != 0;
      each([&](int k) {
        if (k < half)
          sums[k] = (upper ? sums[k + half] : sums[k]) + team_.from(lane_ ^ half, upper ? sums[k] : sums[k + half]);
      });
    }
    return largest(sums[0]);
  }

  /// Of this lane's column of the identity, which is left as it is: its row's scale goes to x.
  [[nodiscard]] VERLA_DEVICE R residual_of_inverse() const {
    R found = 0;
    VERLA_ROLLED
    for (int i = 0; i < n_; ++i) {
      T sums[2] = {};
      each([&](int j) { sums[j % 2] = add_product(sums[j % 2], memory_.a[i].at[j], row_[j]); });
      found = larger(found, largest_part(make_scalar<T>(i == lane_ ? R{1} : R{0}) - (sums[0] + sums[1])));
    }
    return found;
  }

  /// Of this lane's column of b̃. The columns go one after another, with a lane to each row.
  [[nodiscard]] VERLA_DEVICE R residual_of_solution() {
    team_.sync();
    publish_row(row_, Width, memory_.factors[lane_]);
    team_.sync();
    R found = 0;
    VERLA_ROLLED
    for (int j = 0; j < call_.x.cols; ++j) {
      T sum{};
      each([&](int k) { sum = add_product(sum, memory_.a[lane_].at[k], memory_.factors[j].at[k]); });
      const R of_column = largest(largest_part(side(lane_, j) - sum));
      if (j == lane_) found = of_column;
    }
    return found;
  }

  /// Many right sides leave too few lanes for the inverse, which then goes first.
  [[nodiscard]] VERLA_DEVICE Report solve(R norm) {
    const bool inverts = call_.goal == Goal::inverse;
    const int sides = inverts ? 0 : static_cast<int>(call_.x.cols);
    SolveFindings<R> found{zero_pivot(memory_.factors[lane_].at[lane_]), 0, 0, true};
    R scaled_side = 0;
    const int rounds = sides > Width / 2 ? 2 : 1;
    VERLA_ROLLED
    for (int round = 0; round < rounds; ++round) {
      const int taken = round == rounds - 1 ? sides : 0;
      load_sides(taken);
      scaled_side = own_largest();
      substitute();
      if (round == 0) found.condition = norm * largest_row_sum(taken);
    }
    const bool has_column = lane_ < call_.x.cols;
    R given = scaled_side;
    for (int i = 0; !inverts && scaled_side == 0 && has_column && kept_ && i < n_; ++i)  // it may have underflowed
      given = larger(given, largest_part(call_.b.member(b_)(i, lane_)));
    const R solution = own_largest();
    if (call_.check) {
      const R residual = inverts ? residual_of_inverse() : residual_of_solution();
      found.error = largest(has_column ? ErrorWeight<R>(norm, solution, scaled_side).apply(residual) : R{0});
    }
    const bool ordinary = team_.ballot(!is_ordinary_side(given, scaled_side)) == 0;
    kept_ &= ordinary && (range_.is_even() || found.condition <= harmless_condition<R>(n_));
    const R of_row = inverts ? memory_.rows.at[lane_] : R{1};
    each([&](int i) { row_[i] = (row_[i] * memory_.cols.at[i]) * of_row; });
    found.fits = team_.ballot(has_column && !column_fits(own_largest(), solution)) == 0;
    const Report report = judge_solution(found, error_limit<R>(n_), call_.least_rcond, call_.check);
    store(call_.x.member(b_).transposed(), report);
    return report;
  }

  VERLA_DEVICE void store(MatrixView<T> to, const Report& report) {
    if (!succeeded(report.status)) each([&](int j) { row_[j] = not_a_number<T>(); });
    store_lines(team_, row_, memory_.a, to, kept_);
  }

  Team<Width> team_;
  Memory& memory_;
  const LuCall<T>& call_;
  Index b_;
  int n_;
  int lane_;
  int place_;
  int swap_ = 0;
  bool kept_;
  T row_[Width];
  ScaleRange<R> range_{};
  R unit_ = 1;  // takes the entries of Ã to where their squares are in range
};

}  // namespace verla::detail::gpu
