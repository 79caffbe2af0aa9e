// QR with column pivoting, in LAPACK's packed form.
#include "check/column_scales.hpp"
#include "householder/packed_reflectors.hpp"
#include "householder/pivoting.hpp"
#include "qr/check.hpp"
#include "qr/routines.hpp"
#include "routine/piecewise.hpp"

namespace verla::detail {
namespace {

template <class T>
class PivotedSolver {
 public:
  PivotedSolver(Scratch& scratch, const Tuning& tuning, const PivotedQr<T>& problem, Index count)
      : scales_(scratch, problem.a.cols, count),
        pivoting_(carve_pivoting<T>(scratch, problem.a.cols, count)),
        check_(scratch, problem.a.rows, problem.a.cols, count),
        pivoted_probes_(scratch.matrices<T>(problem.a.cols, check_.product.x.number(), count)),
        reflectors_(scratch, tuning, problem.tau.size, problem.a.rows, pivoted_probes_.cols, count) {}

  void run(const Piece& piece, const PivotedQr<T>& problem) const {
    Stream& stream = piece.stream;
    Pivoting<T> state = pivoting_;
    const auto a = state.a = piece.of(problem.a);
    state.tau = piece.of(problem.tau);
    state.columns = piece.of(problem.pivots);
    state.column_largest = scales_.largest;

    piece.stage("scale");
    scales_.survey(stream, a);
    if (piece.check) check_.product.start(stream, plain(a), scales_.surveys, piece.seed);
    scales_.scale(stream, a, a);
    piece.stage("factor");
    factor_with_pivoting(stream, state);
    scales_.unscale_r(stream, a.block(0, 0, state.tau.size, state.tau.size), a, a);
    piece.stage("check");
    stream.run(ConcludeFactors<T>{scales_.outcome(piece.check, piece.reports),
                                  piece.check ? measure(stream, state) : FactorEvidence<T>{}});
    piece.poison(a, as_columns(state.tau));
  }

 private:
  /// Qᴴ·A·X against R·Pᵀ·X.
  FactorEvidence<T> measure(Stream& stream, const Pivoting<T>& state) const {
    reflectors_.apply(stream, Apply::q_adjoint, state.a, state.tau, check_.product.difference);
    stream.run(GatherRows<T>{pivoted_probes_, {check_.product.x.view(), state.columns}});
    return check_.measure(stream, state.a, pivoted_probes_, state.a, state.tau, scales_.surveys);
  }

  ColumnScales<T> scales_;
  Pivoting<T> pivoting_;
  PackedQrCheck<T> check_;
  MatrixView<T> pivoted_probes_;
  PackedReflectors<T> reflectors_;
};

}  // namespace

template <class T>
void solve(Scratch& scratch, const Context& context, const PivotedQr<T>& problem) {
  solve_piecewise<PivotedSolver<T>>(scratch, context, problem);
}

#define VERLA_INSTANTIATE(T) template void solve(Scratch&, const Context&, const PivotedQr<T>&);
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail
