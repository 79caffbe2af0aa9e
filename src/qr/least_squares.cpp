// Least squares, on columns that are scaled to one size: Ã = A·D⁻¹, with x̃ = D·x.
//
// 1. A tall matrix is reduced to its triangle by blocked QR.
// 2. Pivoted QR gives Ã·P = Q·[R₁ R₂; 0 ~0] and the rank. Every minimiser satisfies [I G]·Pᵀ·x̃ = g, with
//    G = R₁⁻¹·R₂ and g = R₁⁻¹·(Qᴴ·b)₁. At full column rank G is empty, and g is the answer.
// 3. Otherwise the shortest x solves M·x = g for M = [I G]·Pᵀ·D, through a QR of Mᴴ. Its rows differ in size as the
//    caller's columns do, so that QR pivots on rows as well.
#include <optional>

#include "blas/triangular_solve.hpp"
#include "check/qr_check.hpp"
#include "qr/column_scales.hpp"
#include "qr/householder.hpp"
#include "qr/packed_reflectors.hpp"
#include "qr/piecewise.hpp"
#include "qr/pivoting.hpp"

namespace verla::detail {
namespace {

struct Sizes {
  Index m;
  Index n;
  Index k;  ///< min(m, n)
  Index sides;
  Index count;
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
    pivoting.rows = scratch.vectors<Index>(size.n, size.count);
  }

  /// `triangle` is k×k workspace.
  void solve(Stream& stream, const Constraints<T>& constraints, MatrixView<const T> g, MatrixView<T> triangle) const {
    Pivoting<T> state = pivoting;
    state.steps = {constraints.variables.ranks, solution.rows};
    stream.run(FormConstraints<T>{state.a, constraints});
    factor_with_pivoting(stream, state);
    stream.run(CopyMasked<T>{triangle, {state.a, state.steps, Mask::triangle}});
    stream.run(GatherRows<T>{solution, {g, state.columns, state.steps}});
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

  LeastSquaresSolver(Scratch& scratch, const Tuning& tuning, const LeastSquaresProblem<T>& problem, Index count)
      : size_{problem.a.rows, problem.a.cols, lesser(problem.a.rows, problem.a.cols), problem.b.cols, count},
        columns_(scratch, size_.n, count),
        sides_(scratch, size_.sides, count),
        a_(scratch.matrices<T>(size_.m, size_.n, count)),
        b_(scratch.matrices<T>(size_.m, size_.sides, count)),
        scaled_x_(scratch.matrices<T>(size_.n, size_.sides, count)),
        pivoting_(carve_pivoting<T>(scratch, size_.n, count)),
        tail_squares_(carve_squares<R>(scratch, size_.k, size_.k, count)) {
    const auto [m, n, k, sides, members] = size_;
    pivoting_.a = m > n ? scratch.matrices<T>(k, n, members) : a_;
    pivoting_.tau = scratch.vectors<T>(k, members);
    pivoting_.columns = scratch.vectors<Index>(n, members);
    pivoting_.ranks = scratch.array<Index>(members);
    pivoting_.rcond = problem.rcond;
    pivoting_.carried = b_.block(0, 0, k, sides);
    if (m > n) householder_.emplace(scratch.transient<Householder<T>>(tuning, m, n, sides, 0, members));
    residual_work_.emplace(scratch.transient<ResidualWork>(tuning, size_));
    triangle_ = scratch.matrices<T>(k, k, members);
    system_ = scratch.matrices<T>(k, n + sides, members);
    shortest_.emplace(scratch, tuning, size_);
  }

  void run(const Piece& piece, const LeastSquaresProblem<T>& problem) const {
    Stream& stream = piece.stream;
    piece.stage("scale");
    columns_.survey(stream, piece.of(problem.a));
    sides_.survey(stream, piece.of(problem.b));
    load(piece, problem);
    piece.stage("factor");
    factor(stream);
    piece.stage("solve");
    substitute(stream, piece.of(problem.x));
    piece.stage("check");
    conclude(piece, problem);
    piece.poison(piece.of(problem.x), as_columns(piece.of(problem.residual_norms)));
  }

 private:
  struct ResidualWork {
    MatrixView<R> column_squares;
    MatrixView<R> side_squares;
    MatrixView<R> residual_squares;
    MatrixView<T> gradient;
    InnerProducts<T> inner;

    ResidualWork(Scratch& scratch, const Tuning& tuning, const Sizes& size)
        : column_squares(carve_squares<R>(scratch, size.m, size.n, size.count)),
          side_squares(carve_squares<R>(scratch, size.m, size.sides, size.count)),
          residual_squares(carve_squares<R>(scratch, size.m, size.sides, size.count)),
          gradient(scratch.matrices<T>(size.n, size.sides, size.count)),
          inner(scratch, tuning, size.m, size.n, lesser<Index>(size.sides, probe_count)) {}
  };

  void load(const Piece& piece, const LeastSquaresProblem<T>& problem) const {
    columns_.scale(piece.stream, piece.of(problem.a), a_);
    sides_.scale(piece.stream, piece.of(problem.b), b_);
  }

  void factor(Stream& stream) const {
    if (householder_) {
      stream.run(FillDiagonal<T>{pivoting_.a, {0}});
      householder_->factor(stream, {a_, pivoting_.a, pivoting_.tau, b_});
    }
    factor_with_pivoting(stream, pivoting_);
    stream.run(SumSquares<T>{pivoting_.a.columns(0, size_.k), tail_squares_, Part::below});
  }

  void substitute(Stream& stream, MatrixView<T> x) const {
    const Extent rank{pivoting_.ranks};
    const auto dependent = system_.columns(0, size_.n);
    const auto basic = system_.columns(size_.n, size_.sides);
    stream.run(CopyMasked<T>{triangle_, {pivoting_.a, rank, Mask::triangle}});
    stream.run(CopyMasked<T>{dependent, {pivoting_.a, rank, Mask::dependent}});
    stream.run(CopyMasked<T>{basic, {pivoting_.carried, rank, Mask::rows}});
    solve_triangular(stream, Triangle::upper, plain(triangle_), false, system_);

    const Variables<R> variables{pivoting_.columns, columns_.largest, columns_.surveys, pivoting_.ranks};
    const R noise = lesser(pivoting_.rcond, default_rcond<R>(size_.m, size_.n));
    shortest_->solve(stream, {dependent, pivoting_.weights, variables, noise}, basic, triangle_);
    stream.run(StoreSolution<T>{basic, shortest_->solution, shortest_->pivoting.rows, variables, sides_.largest,
                                scaled_x_, x, columns_.outputs});
  }

  /// The residual and Aᴴ times it, from the caller's own A and b, through the check's own products.
  void conclude(const Piece& piece, const LeastSquaresProblem<T>& problem) const {
    Stream& stream = piece.stream;
    const ResidualWork& work = *residual_work_;
    load(piece, problem);
    stream.run(SumSquares<T>{a_, work.column_squares});
    stream.run(SumSquares<T>{b_, work.side_squares});
    if (piece.check) mark_unwritten(stream, work.gradient);
    for_each_block(Apply::q_adjoint, size_.sides, probe_count, [&](Index first, Index width) {
      const auto residual = b_.columns(first, width);
      probe<T>(stream, {.a = plain(a_), .x = scaled_x_.columns(first, width), .y = residual, .subtract = true});
      if (piece.check) work.inner.template run<ProbeMatrix>(stream, a_, residual, work.gradient.columns(first, width));
    });
    stream.run(SumSquares<T>{b_, work.residual_squares});

    Outcome<R> outcome = columns_.outcome(piece.check, piece.reports);
    outcome.other_inputs = sides_.surveys;
    stream.run(ConcludeLeastSquares<T>{outcome,
                                       size_.m,
                                       pivoting_.rcond,
                                       pivoting_.ranks,
                                       work.column_squares,
                                       work.side_squares,
                                       work.residual_squares,
                                       scaled_x_,
                                       work.gradient,
                                       {tail_squares_, pivoting_.tau},
                                       sides_.largest,
                                       piece.of(problem.ranks),
                                       piece.of(problem.residual_norms)});
  }

  Sizes size_;
  ColumnScales<T> columns_;
  ColumnScales<T> sides_;
  MatrixView<T> a_;
  MatrixView<T> b_;
  MatrixView<T> scaled_x_;
  Pivoting<T> pivoting_;
  MatrixView<R> tail_squares_;
  std::optional<Householder<T>> householder_;  // these two share their memory with the rest
  std::optional<ResidualWork> residual_work_;
  MatrixView<T> triangle_;
  MatrixView<T> system_;
  std::optional<ShortestSolution<T>> shortest_;
};

}  // namespace

template <class T>
void solve(Scratch& scratch, const Context& context, const LeastSquaresProblem<T>& problem) {
  solve_piecewise<LeastSquaresSolver<T>>(scratch, context, problem);
}

#define VERLA_INSTANTIATE(T) template void solve(Scratch&, const Context&, const LeastSquaresProblem<T>&);
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail
