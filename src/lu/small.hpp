// Any call of the LU family for a matrix that one crew holds in fast memory, whatever its structure and its scales.
// lu/system.hpp has the mathematics. Quicker kernels take the ordinary matrices first, and leave it the rest.
#pragma once

#include "cholesky/small_factor.hpp"
#include "lu/elimination.hpp"
#include "lu/scales.hpp"
#include "lu/system.hpp"
#include "lu/tuning.hpp"

namespace verla::detail {

template <class T>
struct SmallLuWork {
  static constexpr int order = max_small_lu_order;
  static constexpr int stride = order + 1;  ///< So that a column does not crowd into one bank of shared memory.

  T scaled[order * stride];
  T factors[order * stride];
  T y[order];
  T side[order];
  T between[order];
  Index swaps[2][order];  ///< Of the rows, and of the columns.
  Index orders[2][order];
  Real<T> row_largest[order];
  int exponents[2][order];
  int room[scaling_room * order];
};

/// For a call of one member.
template <class Crew, class T>
class SmallLu {
 public:
  using R = Real<T>;

  VERLA_INLINE SmallLu(const Crew& crew, const LuCall<T>& call, SmallLuWork<T>& work)
      : crew_(crew),
        call_(call),
        work_(work),
        m_(call.a.view.rows),
        n_(call.a.view.cols),
        a_{call.a, {work.exponents[0], m_}, {work.exponents[1], n_}},
        scaled_{work.scaled, m_, n_, SmallLuWork<T>::stride, 1},
        factors_{work.factors, m_, n_, SmallLuWork<T>::stride, 1} {}

  VERLA_INLINE void run() {
    scale();
    const Index breakdown = factor();
    const Report report = call_.solves() ? solve(breakdown) : conclude_factors();
    crew_.sync();
    if (crew_.lane() == 0) *call_.reports = report;
    if (succeeded(report.status)) return;
    for (Index j = 0; j < call_.x.cols; ++j)
      for_own_rows(crew_, 0, call_.x.rows, [&](Index i) { call_.x(i, j) = not_a_number<T>(); });
    if (crew_.lane() == 0 && call_.goal == Goal::log_determinant) call_.logarithms[0] = NAN;
  }

 private:
  [[nodiscard]] VERLA_INLINE bool is(Structure structure) const { return call_.a.structure == structure; }

  VERLA_INLINE void scale() {
    if (is(Structure::positive_definite)) {
      survey_ = survey_square(crew_, call_.a.hermitian(), work_.row_largest);
      equilibrate_definite(crew_, a_);
    } else {
      survey_.largest = largest_entry(crew_, call_.a);
      if (call_.goal == Goal::factors) {
        unit_ = scale_as_a_whole(crew_, a_, survey_.largest);
      } else {
        equilibrate(crew_, a_, work_.room);
      }
    }
    crew_.sync();
    for (Index j = 0; j < n_; ++j)
      for_own_rows(crew_, 0, m_, [&](Index i) { scaled_(i, j) = a_.into(scaled_).entry(i, j); });
  }

  [[nodiscard]] VERLA_INLINE R squares(MatrixView<const T> a, bool upper) const {
    return sum_of_rows(crew_, m_, [&](Index i) {
      R sum = 0;
      for (Index j = upper ? i : 0; j < n_; ++j) sum += squared_modulus(a(i, j) * unit_);
      return sum;
    });
  }

  /// Returns the first pivot of a positive definite matrix that is not positive, or −1.
  VERLA_INLINE Index factor() {
    const Index steps = lesser(m_, n_);
    for_own_rows(crew_, 0, steps, [&](Index k) {
      work_.swaps[0][k] = is(Structure::factored) ? call_.pivots[k] : k;
      work_.swaps[1][k] = k;
    });
    squares_ = squares(scaled_, false);
    Index taken = steps;
    for (PivotRule rule = is(Structure::general) ? PivotRule::partial : PivotRule::diagonal;;
         rule = call_.goal == Goal::factors ? PivotRule::weighted : PivotRule::rook) {
      for (Index j = 0; j < n_; ++j) for_own_rows(crew_, 0, m_, [&](Index i) { factors_(i, j) = scaled_(i, j); });
      if (!is(Structure::general) && !is(Structure::positive_definite)) break;
      taken = eliminate(crew_, factors_, rule, work_.swaps[0], work_.swaps[1]);
      if (rule != PivotRule::partial ||
          !(squares(factors_, true) > static_cast<R>(most_squared_growth * m_) * squares_))
        break;
    }
    crew_.sync();
    for (int axis = 0; axis < 2; ++axis) {
      const Index size = axis == 0 ? m_ : n_;
      for_own_rows(crew_, 0, size,
                   [&](Index i) { work_.orders[axis][i] = row_in_place({work_.swaps[axis], steps}, size, i); });
    }
    crew_.sync();
    return taken < steps ? taken : -1;
  }

  /// The exact ‖P·Ã·Q − L·U‖ / ‖Ã‖.
  [[nodiscard]] VERLA_INLINE R factor_error() const {
    const R residual = sum_of_rows(crew_, m_, [&](Index i) {
      R sum = 0;
      for (Index j = 0; j < n_; ++j) {
        T product = i <= j ? factors_(i, j) : T{};
        for (Index k = lesser(i - 1, j); k >= 0; --k) product = add_product(product, factors_(i, k), factors_(k, j));
        sum += squared_modulus((scaled_(work_.orders[0][i], work_.orders[1][j]) - product) * unit_);
      }
      return sum;
    });
    return residual == 0 ? R{0} : std::sqrt(residual / squares_);
  }

  [[nodiscard]] VERLA_INLINE Report conclude_factors() const {
    const R error = call_.check ? factor_error() : R{0};
    Index zero_pivot = -1;
    bool fits = true;
    if (call_.goal == Goal::factors) {
      for_own_rows(crew_, 0, call_.pivots.size, [&](Index k) { call_.pivots[k] = work_.swaps[0][k]; });
      fits = is_finite(largest_of_rows(crew_, m_, [&](Index i) {
        return largest_of_rows(Alone{}, n_, [&](Index j) {
          return call_.x(i, j) = times_power_of_two(factors_(i, j), i <= j ? a_.rows[i] : 0);
        });
      }));
      zero_pivot = first_zero_pivot(crew_, call_.x);
    } else {
      const bool own =
          crew_.lane() != 0 || write_determinant(determinant_from<T>(a_, factors_, work_.swaps[0], work_.swaps[1]),
                                                 call_.x(0, 0), call_.logarithms.data);
      fits = crew_.reduce(own ? 1 : 0, [](int x, int y) { return lesser(x, y); }) != 0;
    }
    if (!is_finite(survey_.largest)) return {Status::non_finite_input, NAN, NAN};
    return judge_factors(error, error_limit<R>(m_), zero_pivot, fits, call_.check);
  }

  /// The first sync publishes the entry that is divided next, and the second lets all read it before it changes.
  VERLA_INLINE void substitute(const TriangularPair<T>& pair) const {
    for (int half = 0; half < 2; ++half) {
      const Operand<T>& a = half == 0 ? pair.lower : pair.upper;
      const FactorKind kind = half == 0 ? pair.lower_kind : pair.upper_kind;
      for (Index step = 0; step < n_ && kind != FactorKind::absent; ++step) {
        const Index k = half == 0 ? step : n_ - 1 - step;
        const auto entry = [&](Index i) { return conjugate_if(a.conjugated, a.view(i, k)); };
        crew_.sync();
        const T solved = kind == FactorKind::stored ? quotient(work_.y[k], entry(k)) : work_.y[k];
        crew_.sync();
        if (crew_.lane() == 0) work_.y[k] = solved;
        for_own_rows(crew_, half == 0 ? k + 1 : 0, half == 0 ? n_ : k,
                     [&](Index i) { work_.y[i] = add_product(work_.y[i], -entry(i), solved); });
      }
    }
    crew_.sync();
  }

  /// The largest entry of side − Ã·y, where Ã may be a product of two factors.
  [[nodiscard]] VERLA_INLINE R residual() const {
    const bool adjoint = transposes(call_.form);
    const auto times = [&](MaskedMatrix<T> a, const T* x, Index i) {
      T sum{};
      for (Index j = 0; j < n_; ++j) sum = add_product(sum, adjoint ? conjugate(a(j, i)) : a(i, j), x[j]);
      return sum;
    };
    const LuInput<T> copy{scaled_, call_.a.structure};
    const bool two = is(Structure::factored);
    crew_.sync();
    for_own_rows(crew_, 0, two ? n_ : 0,
                 [&](Index i) { work_.between[i] = times(adjoint ? copy.unit_lower() : copy.masked(), work_.y, i); });
    crew_.sync();
    const MaskedMatrix<T> last = !two ? MaskedMatrix<T>{scaled_} : adjoint ? copy.masked() : copy.unit_lower();
    return largest_of_rows(crew_, n_,
                           [&](Index i) { return work_.side[i] - times(last, two ? work_.between : work_.y, i); });
  }

  /// Two rounds estimate the condition, and each of the others solves a column.
  [[nodiscard]] VERLA_INLINE Report solve(Index breakdown) const {
    const bool adjoint = transposes(call_.form);
    const auto pair = TriangularPair<T>::of(factors_, call_.a.structure).adjoint_if(adjoint);
    const auto sides = SystemSides<T>::of(call_, a_, {work_.orders[0], n_}, {work_.orders[1], n_});
    const R norm = largest_of_rows(crew_, n_, [&](Index i) {
      return sum_of_rows(Alone{}, n_, [&](Index j) { return share_of_norm(adjoint ? scaled_(j, i) : scaled_(i, j)); });
    });
    SolveFindings<R> found{first_zero_pivot(crew_, factors_), 0, 0, true};
    for (int round = 0; round < 2; ++round) {
      for_own_rows(crew_, 0, n_, [&](Index i) {
        work_.y[i] = round == 0 ? make_scalar<T>(irregular_number<R>(i)) : phase_of(work_.y[i]);
      });
      substitute(pair.adjoint_if(round == 0));
    }
    found.condition = norm * largest_of_rows(crew_, n_, [&](Index i) { return plain_modulus(work_.y[i]); });
    SideOutcome worst = SideOutcome::fits;
    for (Index j = 0; j < call_.x.cols; ++j) {
      const SystemColumn<T> column(crew_, sides, j);
      crew_.sync();
      column.load(crew_, work_.y);
      substitute(pair);
      worst = greater(worst, column.deliver(crew_, norm, work_.y, work_.side));
      if (call_.check) found.error = greater_magnitude(found.error, residual());
    }
    found.fits = worst == SideOutcome::fits;
    const Report refusal = refuse_system(survey_, worst, first_stray_pivot(crew_, {work_.swaps[0], n_}), breakdown);
    return refusal.status != Status::not_run
               ? refusal
               : judge_solution(found, error_limit<R>(n_), call_.least_rcond, call_.check);
  }

  const Crew& crew_;
  const LuCall<T>& call_;
  SmallLuWork<T>& work_;
  Index m_;
  Index n_;
  ScaledMatrix<T> a_;
  MatrixView<T> scaled_;
  MatrixView<T> factors_;
  Survey<R> survey_{};
  R unit_ = 1;     // takes the entries of Ã to where their squares are in range
  R squares_ = 0;  // ‖Ã‖², in that scale
};

/// It needs no scratch, and passes over the members that have a report.
template <class T>
struct FinishSmallLu {
  using Work = SmallLuWork<T>;

  LuCall<T> call;

  [[nodiscard]] TaskGrid grid() const {
    const MatrixView<const T>& a = call.a.view;
    return {1, a.count, a.rows * a.cols * (a.rows + 2 * call.x.cols + 32)};
  }
  [[nodiscard]] VERLA_INLINE bool is_done(Index b) const { return call.reports[b].status != Status::not_run; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Work& work) const {
    const LuCall<T> own = call.members(b, 1);
    SmallLu<Crew, T>(crew, own, work).run();
  }
};

}  // namespace verla::detail
