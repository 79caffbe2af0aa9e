// Least squares, on columns that are scaled to one size: Ã = A·D⁻¹, with x̃ = D·x.
//
// 1. Unless A is wide, blocked QR gives R and R⁻¹. If they show that the rank is plainly full, and no light rows decide
//    any of x, then R⁻¹·Qᴴ·b is the answer.
// 2. Any other matrix starts afresh. QR with pivoting on columns and rows gives Ã·P = Q·[R₁ R₂; 0 0]. If the rows
//    differ in weight, it first goes by the errors of each entry, and that stands if the weights explain its small
//    pivots. Otherwise it goes by norms, and exchanges of columns then leave no dependence hidden in R₁. The basic
//    solution is g = R₁⁻¹·(Qᴴ·b)₁, and at full column rank it is the answer.
// 3. Otherwise every minimiser satisfies [I G]·Pᵀ·x = g, where G = R₁⁻¹·R₂ and g are taken to the caller's scale. The
//    shortest comes from a QR of [I G]ᴴ, which pivots on rows as well. It replaces g unless its rounding would raise
//    the residual.
//
// See Björck, Numerical Methods for Least Squares Problems, chapters 2 and 4.
#include <optional>

#include "blas/triangular_solve.hpp"
#include "check/column_scales.hpp"
#include "householder/blocked_qr.hpp"
#include "householder/packed_reflectors.hpp"
#include "householder/pivoting.hpp"
#include "lstsq/check.hpp"
#include "lstsq/driver.hpp"
#include "lstsq/elimination_tasks.hpp"
#include "lstsq/rank_tasks.hpp"
#include "lstsq/route_tasks.hpp"
#include "lstsq/solution_tasks.hpp"
#include "routine/pieces.hpp"
#include "svd/drivers.hpp"

namespace verla::detail {
namespace {

struct Sizes {
  Index m;
  Index n;
  Index k;  ///< min(m, n)
  Index sides;
  Index count;
};

/// Rounding errors add up over the k reflectors that a column meets, but not over its rows, whose sums are wide.
template <class R>
RankRule<R> rank_rule(double rcond, Index k) {
  const R rounding = epsilon<R> * (6 + std::sqrt(static_cast<R>(k)) / 2);
  return {std::isnan(rcond) ? rounding : static_cast<R>(rcond), rounding, !std::isnan(rcond)};
}

/// Step 1.
template <class T>
class BlockedAttempt {
 public:
  BlockedAttempt(Scratch& scratch, const Tuning& tuning, const Sizes& size)
      : drowned_(scratch.vectors<std::uint8_t>(size.m, size.count)),
        census_(scratch.vectors<RowCensus>(Run::in_column(size.m), size.count)),
        drowned_squares_(carve_squares<Real<T>>(scratch, size.m, size.k, size.count)),
        tau_(scratch.vectors<T>(size.k, size.count)) {
    if (size.m >= size.n && size.n > 0)
      householder_.emplace(scratch, tuning, size.m, size.n, size.sides, 0, size.count);
  }

  /// Chooses the routes. Leaves R in `r`, and R⁻¹·[I Qᴴ·B] in `system`.
  void run(Stream& stream, const Fit<T>& fit, const ColumnScales<T>& columns, const ColumnScales<T>& sides,
           MatrixView<T> r, MatrixView<T> system) const {
    const Index n = householder_ ? fit.cols() : 0;
    stream.run(WeighRows<T>{fit, columns.surveys, drowned_, census_});
    if (householder_) {
      const auto a = fit.ab.columns(0, n);
      const auto b = fit.ab.columns(n, fit.sides());
      columns.scale(stream, fit.given_a, a);
      sides.scale(stream, fit.given_b, b);
      stream.run(SumDrowned<T>{a, drowned_, census_, drowned_squares_});
      householder_->factor(stream, {a, r, tau_, b});
      stream.run(FillDiagonal<T>{system.columns(0, n), {1}});
      stream.run(GatherRows<T>{system.columns(n, b.cols), {b}});
      solve_triangular(stream, Triangle::upper, plain(r), false, system);
    }
    stream.run(ChooseRoute<T>{fit, census_, drowned_squares_, r.columns(0, n), system});
  }

 private:
  VectorView<std::uint8_t> drowned_;
  VectorView<RowCensus> census_;
  MatrixView<Real<T>> drowned_squares_;
  VectorView<T> tau_;
  std::optional<Householder<T>> householder_;
};

/// Step 2.
template <class T>
class PivotedAttempt {
 public:
  PivotedAttempt(Scratch& scratch, const Sizes& size)
      : levels_(scratch.matrices<NoiseLevel>(size.m, size.n, size.count)),
        priorities_(scratch.vectors<Real<T>>(size.n, size.count)),
        reflectors_(scratch.array<PendingReflector<T>>(size.count)),
        left_(scratch.vectors<T>(size.k, size.count)),
        right_(scratch.vectors<T>(size.k, size.count)) {}

  /// `work` is k×n. For every route, it leaves R in fit.ab and finds the witnesses.
  void run(Stream& stream, const Fit<T>& fit, MatrixView<const T> blocked_r, MatrixView<T> work) const {
    const auto eliminate = [&](Route route) {
      const Elimination<T> state{fit, route, levels_, work, priorities_, reflectors_};
      stream.run(StartElimination<T>{state, blocked_r});
      for (Index j = 0; j < work.rows; ++j) {
        stream.run(ChooseColumn<T>{state, j});
        stream.run(EliminateColumn<T>{state, j});
      }
    };
    eliminate(Route::weighted);
    stream.run(SubstituteBack<T>{fit, true});
    stream.run(JudgeWeights<T>{fit, right_});
    eliminate(Route::pivoted);
    stream.run(RevealRank<T>{fit, left_, right_});
    stream.run(SubstituteBack<T>{fit, false});
  }

 private:
  MatrixView<NoiseLevel> levels_;
  VectorView<Real<T>> priorities_;
  PendingReflector<T>* reflectors_;
  VectorView<T> left_;
  VectorView<T> right_;
};

/// Step 3.
template <class T>
class ShortestSolution {
 public:
  ShortestSolution(Scratch& scratch, const Tuning& tuning, const Sizes& size)
      : solution(scratch.matrices<T>(size.n, size.sides, size.count)),
        pivoting(carve_pivoting<T>(scratch, size.k, size.count)),
        reflectors_(scratch, tuning, size.k, size.n, size.sides, size.count) {
    pivoting.a = scratch.matrices<T>(size.n, size.k, size.count);
    pivoting.tau = scratch.vectors<T>(size.k, size.count);
    pivoting.columns = scratch.vectors<Index>(size.k, size.count);
    pivoting.column_largest = scratch.vectors<Real<T>>(size.k, size.count);
    pivoting.rows = scratch.vectors<Index>(size.n, size.count);
  }

  /// `triangle` is k×k workspace, and `system` k×(n + sides). The blocked route's solutions stay in it.
  void solve(Stream& stream, const Fit<T>& fit, MatrixView<T> triangle, MatrixView<T> system) const {
    const auto g = system.columns(0, fit.cols());
    const auto targets = system.columns(fit.cols(), fit.sides());
    Pivoting<T> state = pivoting;
    state.steps = {fit.ranks, fit.cols()};
    stream.run(CopyMasked<T>{triangle, {fit.ab, state.steps, Mask::triangle, true}});
    stream.run(CopyMasked<T>{g, {fit.ab, state.steps, Mask::dependent, true}});
    solve_triangular(stream, Triangle::upper, plain(triangle), false, g);

    stream.run(FormConstraints<T>{state.a, {fit, g}});
    stream.run(StartShortening<T>{fit, targets, state.column_largest});
    factor_with_pivoting(stream, state);
    stream.run(CopyMasked<T>{triangle, {state.a, state.steps, Mask::triangle}});
    stream.run(GatherRows<T>{solution, {targets, state.columns, state.steps}});
    solve_triangular(stream, Triangle::lower, adjoint(triangle), false,
                     solution.block(0, 0, triangle.rows, solution.cols));
    reflectors_.apply(stream, Apply::q, state.a, state.tau, solution);
  }

  MatrixView<T> solution;  ///< Its rows are in the order of pivoting.rows.
  Pivoting<T> pivoting;

 private:
  PackedReflectors<T> reflectors_;
};

template <class T>
class LeastSquaresSolver {
 public:
  using R = Real<T>;

  static void solve(Scratch& scratch, const Context& context, const Request& request) {
    solve_in_pieces<LeastSquaresSolver>(scratch, context, request, "a");
  }

  LeastSquaresSolver(Scratch& scratch, const Tuning& tuning, const Request& request)
      : size_{request.rows("a"), request.cols("a"), lesser(request.rows("a"), request.cols("a")), request.cols("b"),
              request.count()},
        x_(request.matrices<T>("x")),
        ranks_(request.vectors<Index>("ranks")),
        residual_norms_(request.vectors<R>("residual_norms")),
        columns_(scratch, size_.n, size_.count),
        sides_(scratch, size_.sides, size_.count),
        fit_{request.matrices<const T>("a"),
             request.matrices<const T>("b"),
             columns_.largest,
             sides_.largest,
             rank_rule<R>(request.option("rcond"), size_.k),
             scratch.matrices<T>(size_.m, size_.n + size_.sides, size_.count),
             scratch.array<Route>(size_.count),
             scratch.array<Index>(size_.count),
             scratch.vectors<Index>(size_.n, size_.count),
             scratch.vectors<R>(size_.n, size_.count),
             scratch.vectors<R>(size_.n, size_.count),
             scratch.matrices<Ranged<T>>(size_.n, size_.sides + witness_count, size_.count),
             scratch.vectors<std::uint8_t>(size_.sides, size_.count)},
        triangle_(scratch.matrices<T>(size_.k, size_.k, size_.count)),
        system_(scratch.matrices<T>(size_.k, size_.n + size_.sides, size_.count)),
        blocked_(scratch.transient<BlockedAttempt<T>>(tuning, size_)),
        pivoted_(scratch.transient<PivotedAttempt<T>>(size_)),
        shortest_(scratch.transient<ShortestSolution<T>>(tuning, size_)),
        check_(scratch, tuning, size_.m, size_.n, size_.sides, size_.count) {}

  void run(const Piece& piece) const {
    Stream& stream = piece.stream;
    piece.stage("scale");
    columns_.survey(stream, fit_.given_a);
    sides_.survey(stream, fit_.given_b);
    // Should a step not run, junk in the exponents would overflow the check's sums of them.
    stream.zero_bytes(fit_.solution.data,
                      checked_product({fit_.solution.batch_stride, fit_.solution.count, sizeof(Ranged<T>)}));
    piece.stage("factor");
    blocked_.run(stream, fit_, columns_, sides_, triangle_, system_);
    pivoted_.run(stream, fit_, triangle_, system_.columns(0, size_.n));
    piece.stage("solve");
    shortest_.solve(stream, fit_, triangle_, system_);
    stream.run(StoreSolution<T>{fit_, system_.columns(size_.n, size_.sides), shortest_.solution,
                                shortest_.pivoting.rows, x_, columns_.outputs});
    piece.stage("check");
    Outcome<R> outcome = columns_.outcome(piece.check, piece.reports);
    outcome.other_inputs = sides_.surveys;
    check_.conclude(stream, outcome, fit_, x_, ranks_, residual_norms_);
  }

 private:
  Sizes size_;
  MatrixView<T> x_;
  VectorView<Index> ranks_;
  VectorView<R> residual_norms_;
  ColumnScales<T> columns_;
  ColumnScales<T> sides_;
  Fit<T> fit_;
  MatrixView<T> triangle_;
  MatrixView<T> system_;
  BlockedAttempt<T> blocked_;  // these four share their memory
  PivotedAttempt<T> pivoted_;
  ShortestSolution<T> shortest_;
  LeastSquaresCheck<T> check_;
};

void expect_share(const Request& request, double rcond) {
  if (!(rcond >= 0 && rcond < 1)) request.reject("rcond from 0 to below 1", std::to_string(rcond));
}

void validate_fit(const Request& request) {
  if (request.has("rcond")) expect_share(request, request.option("rcond"));
}

constexpr Parameter gelsy_parameters[]{
    {"a", Role::input, "mn"},
    {"b", Role::input, "mp"},
    {"x", Role::output, "np"},
    {"ranks", Role::output, "", Entries::indices},
    {"residual_norms", Role::output, "p", Entries::reals},
};
constexpr Option gelsy_options[]{{"rcond", NAN}};

}  // namespace

constinit const Routine gelsy_routine{
    "gelsy", Kind::checked, gelsy_parameters, gelsy_options, solvers_of<LeastSquaresSolver>, validate_fit};

Request& set_rcond(Request& request, const std::optional<double>& rcond) {
  if (rcond) expect_share(request, *rcond);
  return request.set("rcond", rcond.value_or(NAN));
}

Request cut_at_rcond(const Request& fit, double rcond, const AnyView& s) {
  if (std::isnan(rcond)) fit.reject("rcond to be a number", std::to_string(rcond));
  const double roundoff = real_type(fit.type()) == Type::float32 ? epsilon<float> / 2 : epsilon<double> / 2;
  return Request(gelsd_routine, fit.caller, fit["a"], fit["b"], fit["x"], fit["ranks"], fit["residual_norms"], s)
      .set("rtol", 0 < rcond && rcond < 1 ? rcond : roundoff);
}

}  // namespace verla::detail
