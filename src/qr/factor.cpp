// QR without pivoting: in LAPACK's packed form, as explicit factors, and the check of factors from elsewhere.
#include "check/column_scales.hpp"
#include "householder/blocked_qr.hpp"
#include "qr/check.hpp"
#include "qr/jobs.hpp"
#include "qr/routines.hpp"
#include "routine/piecewise.hpp"

namespace verla::detail {
namespace {

template <class T>
class PackedSolver {
 public:
  PackedSolver(Scratch& scratch, const Tuning& tuning, const PackedQr<T>& problem, Index count)
      : scales_(scratch, problem.a.cols, count),
        triangle_(scratch.matrices<T>(problem.tau.size, problem.tau.size, count)),
        check_(scratch, problem.a.rows, problem.a.cols, count),
        householder_(scratch, tuning, problem.a.rows, problem.a.cols, check_.product.x.number(), 0, count) {}

  void run(const Piece& piece, const PackedQr<T>& problem) const {
    factor(piece, piece.of(problem.a), piece.of(problem.a), piece.of(problem.tau), piece.of(problem.a));
    piece.poison(piece.of(problem.a), as_columns(piece.of(problem.tau)));
  }

  /// Factors `a` in `work`, which keeps the reflectors, and writes the upper triangle of `r`. All may be one matrix.
  void factor(const Piece& piece, MatrixView<const T> a, MatrixView<T> work, VectorView<T> tau, MatrixView<T> r) const {
    Stream& stream = piece.stream;
    const ProbedProduct<T>& product = check_.product;
    piece.stage("scale");
    scales_.survey(stream, a);
    if (piece.check) product.start(stream, plain(a), scales_.surveys, piece.seed);
    scales_.scale(stream, a, work);
    piece.stage("factor");
    householder_.factor(stream, {work, triangle_, tau, piece.check ? product.difference : MatrixView<T>{}});
    scales_.unscale_r(stream, triangle_, work, r);
    piece.stage("check");
    stream.run(ConcludeFactors<T>{
        scales_.outcome(piece.check, piece.reports),
        piece.check ? check_.measure(stream, r, product.x.view(), work, tau, scales_.surveys) : FactorEvidence<T>{}});
  }

 private:
  ColumnScales<T> scales_;
  MatrixView<T> triangle_;
  PackedQrCheck<T> check_;
  Householder<T> householder_;
};

/// R alone: the packed solver, with the reflectors in scratch.
template <class T>
class TriangleSolver {
 public:
  TriangleSolver(Scratch& scratch, const Tuning& tuning, const ExplicitQr<T>& problem, Index count)
      : work_(scratch.matrices<T>(problem.a.rows, problem.a.cols, count)),
        tau_(scratch.vectors<T>(problem.r.rows, count)),
        packed_(scratch, tuning, {work_, tau_}, count) {}

  void run(const Piece& piece, const ExplicitQr<T>& problem) const {
    const MatrixView<T> r = piece.of(problem.r);
    piece.stream.run(FillDiagonal<T>{r, {0}});
    packed_.factor(piece, piece.of(problem.a), work_, tau_, r);
    piece.poison(r);
  }

 private:
  MatrixView<T> work_;
  VectorView<T> tau_;
  PackedSolver<T> packed_;
};

template <class T>
class ExplicitSolver {
 public:
  ExplicitSolver(Scratch& scratch, const Tuning& tuning, const ExplicitQr<T>& problem, Index count)
      : scales_(scratch, problem.a.cols, count),
        work_(scratch.transient<Work>(tuning, problem, count)),
        check_(scratch, tuning, problem.a.rows, problem.a.cols, problem.q.cols, count) {}

  void run(const Piece& piece, const ExplicitQr<T>& problem) const {
    Stream& stream = piece.stream;
    const auto a = piece.of(problem.a);
    const auto q = piece.of(problem.q);
    const auto r = piece.of(problem.r);
    const auto triangle = r.block(0, 0, work_.tau.size, work_.tau.size);
    piece.stage("scale");
    scales_.survey(stream, a);
    scales_.scale(stream, a, work_.matrix);
    piece.stage("factor");
    stream.run(FillDiagonal<T>{r, {0}});
    work_.householder.factor(stream, {work_.matrix, triangle, work_.tau});
    scales_.unscale_r(stream, triangle, work_.matrix, r);
    piece.stage("form Q");
    work_.householder.form_q(stream, work_.matrix, q);
    piece.stage("check");
    stream.run(ConcludeFactors<T>{
        scales_.outcome(piece.check, piece.reports),
        piece.check ? check_.measure(stream, a, q, r, scales_.surveys, piece.seed) : FactorEvidence<T>{}});
    piece.poison(q, r);
  }

 private:
  struct Work {
    MatrixView<T> matrix;
    VectorView<T> tau;
    Householder<T> householder;

    Work(Scratch& scratch, const Tuning& tuning, const ExplicitQr<T>& problem, Index count)
        : matrix(scratch.matrices<T>(problem.a.rows, problem.a.cols, count)),
          tau(scratch.vectors<T>(lesser(matrix.rows, matrix.cols), count)),
          householder(scratch, tuning, matrix.rows, matrix.cols, 0, problem.q.cols, count) {}
  };

  ColumnScales<T> scales_;
  Work work_;  // these two share their memory
  ExplicitQrCheck<T> check_;
};

template <class T>
class ClaimChecker {
 public:
  ClaimChecker(Scratch& scratch, const Tuning& tuning, const ClaimedQr<T>& claim, Index count)
      : scales_(scratch, claim.a.cols, count),
        below_(scratch.array<Survey<Real<T>>>(count)),
        check_(scratch, tuning, claim.a.rows, claim.a.cols, claim.q.cols, count) {}

  void run(const Piece& piece, const ClaimedQr<T>& claim) const {
    Stream& stream = piece.stream;
    piece.stage("check");
    scales_.survey(stream, piece.of(claim.a));
    stream.zero_bytes(below_, checked_product({piece.size, sizeof(*below_)}));
    stream.run(SurveyColumns<T>{piece.of(claim.r), below_, {}, Part::below});
    auto evidence =
        check_.measure(stream, piece.of(claim.a), piece.of(claim.q), piece.of(claim.r), scales_.surveys, piece.seed);
    evidence.below_diagonal = below_;
    stream.run(ConcludeFactors<T>{scales_.outcome(true, piece.reports), evidence});
  }

 private:
  ColumnScales<T> scales_;
  Survey<Real<T>>* below_;
  ExplicitQrCheck<T> check_;
};

/// Whether the job is small enough to be one job, which is then run.
template <class T>
bool try_fused(const Context& context, FactorSmall<T> job) {
  if (job.input.empty() || greater(job.input.rows, job.input.cols) > context.tuning.of<QrTuning>().fused_order)
    return false;
  if (context.stream == nullptr) return true;
  context.stream->begin_stage("fused solve");
  context.stream->run(job);
  return true;
}

}  // namespace

template <class T>
void solve(Scratch& scratch, const Context& context, const PackedQr<T>& problem) {
  if (try_fused<T>(context, {problem.a, problem.a, problem.tau, {}, {}, context.reports, context.check})) return;
  solve_piecewise<PackedSolver<T>>(scratch, context, problem);
}

template <class T>
void solve(Scratch& scratch, const Context& context, const ExplicitQr<T>& problem) {
  const bool with_q = problem.q.cols > 0;
  if (try_fused<T>(
          context,
          {problem.a, {}, {}, with_q ? problem.q : MatrixView<T>{}, problem.r, context.reports, context.check}))
    return;
  with_q ? solve_piecewise<ExplicitSolver<T>>(scratch, context, problem)
         : solve_piecewise<TriangleSolver<T>>(scratch, context, problem);
}

template <class T>
void solve(Scratch& scratch, const Context& context, const ClaimedQr<T>& problem) {
  solve_piecewise<ClaimChecker<T>>(scratch, context, problem);
}

#define VERLA_INSTANTIATE(T)                                           \
  template void solve(Scratch&, const Context&, const PackedQr<T>&);   \
  template void solve(Scratch&, const Context&, const ExplicitQr<T>&); \
  template void solve(Scratch&, const Context&, const ClaimedQr<T>&);
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail
