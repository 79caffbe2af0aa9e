// QR without pivoting: in LAPACK's packed form, as explicit factors, and the check of factors from elsewhere.
//
// A = Q·R, where Q = H₀·H₁⋯ is a product of Householder reflectors, each of which clears one column below the diagonal.
// See Golub and Van Loan, Matrix Computations, section 5.2.
#include "check/column_scales.hpp"
#include "householder/blocked_qr.hpp"
#include "qr/check.hpp"
#include "qr/drivers.hpp"
#include "qr/jobs.hpp"
#include "qr/thin_jobs.hpp"

namespace verla::detail {
namespace {

template <class T>
class PackedSolver {
 public:
  PackedSolver(Scratch& scratch, const Tuning& tuning, const Request& request)
      : PackedSolver(scratch, tuning, request.matrices<T>("packed"), request.vectors<T>("tau")) {}

  PackedSolver(Scratch& scratch, const Tuning& tuning, MatrixView<T> packed, VectorView<T> tau)
      : packed_(packed),
        tau_(tau),
        scales_(scratch, packed.cols, packed.count),
        triangle_(scratch.matrices<T>(tau.size, tau.size, packed.count)),
        check_(scratch, packed.rows, packed.cols, packed.count),
        householder_(scratch, tuning, packed.rows, packed.cols, check_.product.x.number(), 0, packed.count) {}

  void run(const Piece& piece) const { factor(piece, packed_, packed_); }

  /// Leaves the reflectors of `a` in the packed matrix, and writes the upper triangle of `r`. All may be one.
  void factor(const Piece& piece, MatrixView<const T> a, MatrixView<T> r) const {
    Stream& stream = piece.stream;
    const ProbedProduct<T>& product = check_.product;
    piece.stage("scale");
    scales_.survey(stream, a);
    if (piece.check) product.start(stream, plain(a), scales_.surveys, piece.seed);
    scales_.scale(stream, a, packed_);
    piece.stage("factor");
    householder_.factor(stream, {packed_, triangle_, tau_, piece.check ? product.difference : MatrixView<T>{}});
    scales_.unscale_r(stream, triangle_, packed_, r);
    piece.stage("check");
    stream.run(ConcludeFactors<T>{scales_.outcome(piece.check, piece.reports),
                                  piece.check
                                      ? check_.measure(stream, r, product.x.view(), packed_, tau_, scales_.surveys)
                                      : FactorEvidence<T>{}});
  }

 private:
  MatrixView<T> packed_;
  VectorView<T> tau_;
  ColumnScales<T> scales_;
  MatrixView<T> triangle_;
  PackedQrCheck<T> check_;
  Householder<T> householder_;
};

template <class T>
class ThinSolver {
 public:
  ThinSolver(Scratch& scratch, const Tuning& /*tuning*/, const Request& request)
      : packed_(request.matrices<T>("packed")),
        job_{packed_,
             scratch.matrices<T>(max_thin_cols, packed_.cols, packed_.count),
             request.vectors<T>("tau"),
             scratch.matrices<T>(packed_.cols, packed_.cols, packed_.count),
             scratch.matrices<T>(packed_.cols, packed_.cols, packed_.count),
             {scratch, packed_.cols, packed_.cols, packed_.count}} {}

  void run(const Piece& piece) const {
    piece.stage("scale");
    job_.state.start(piece.stream, packed_.block(0, 0, max_thin_cols, packed_.cols));
    piece.stage("factor");
    piece.stream.run(job_);
    piece.stage("store and check");
    piece.stream.run(DeliverThin<T>{packed_, job_, piece.check});
    piece.stream.run(
        ConcludeFactors<T>{job_.state.scales.outcome(piece.check, piece.reports),
                           job_.state.evidence(packed_.rows, packed_.cols * packed_.cols, job_.tau, true)});
  }

 private:
  MatrixView<T> packed_;
  FactorThin<T> job_;
};

/// R alone: the packed solver, with the reflectors in scratch.
template <class T>
class TriangleSolver {
 public:
  TriangleSolver(Scratch& scratch, const Tuning& tuning, const Request& request)
      : a_(request.matrices<const T>("a")),
        r_(request.matrices<T>("r")),
        work_(scratch.matrices<T>(a_.rows, a_.cols, a_.count)),
        packed_(scratch, tuning, work_, scratch.vectors<T>(r_.rows, a_.count)) {}

  void run(const Piece& piece) const {
    piece.stream.run(FillDiagonal<T>{r_, {0}});
    packed_.factor(piece, a_, r_);
  }

 private:
  MatrixView<const T> a_;
  MatrixView<T> r_;
  MatrixView<T> work_;
  PackedSolver<T> packed_;
};

template <class T>
class ExplicitSolver {
 public:
  ExplicitSolver(Scratch& scratch, const Tuning& tuning, const Request& request)
      : a_(request.matrices<const T>("a")),
        q_(request.matrices<T>("q")),
        r_(request.matrices<T>("r")),
        scales_(scratch, a_.cols, a_.count),
        work_(scratch.transient<Work>(tuning, a_, q_.cols)),
        check_(scratch, tuning, a_.rows, a_.cols, q_.cols, a_.count) {}

  void run(const Piece& piece) const {
    Stream& stream = piece.stream;
    const auto triangle = r_.block(0, 0, work_.tau.size, work_.tau.size);
    piece.stage("scale");
    scales_.survey(stream, a_);
    scales_.scale(stream, a_, work_.matrix);
    piece.stage("factor");
    stream.run(FillDiagonal<T>{r_, {0}});
    work_.householder.factor(stream, {work_.matrix, triangle, work_.tau});
    scales_.unscale_r(stream, triangle, work_.matrix, r_);
    piece.stage("form Q");
    work_.householder.form_q(stream, work_.matrix, q_);
    piece.stage("check");
    stream.run(ConcludeFactors<T>{
        scales_.outcome(piece.check, piece.reports),
        piece.check ? check_.measure(stream, a_, q_, r_, scales_.surveys, piece.seed) : FactorEvidence<T>{}});
  }

 private:
  struct Work {
    MatrixView<T> matrix;
    VectorView<T> tau;
    Householder<T> householder;

    Work(Scratch& scratch, const Tuning& tuning, MatrixView<const T> a, Index q_cols)
        : matrix(scratch.matrices<T>(a.rows, a.cols, a.count)),
          tau(scratch.vectors<T>(lesser(a.rows, a.cols), a.count)),
          householder(scratch, tuning, a.rows, a.cols, 0, q_cols, a.count) {}
  };

  MatrixView<const T> a_;
  MatrixView<T> q_;
  MatrixView<T> r_;
  ColumnScales<T> scales_;
  Work work_;  // these two share their memory
  ExplicitQrCheck<T> check_;
};

template <class T>
class ClaimChecker {
 public:
  static void solve(Scratch& scratch, const Context& context, const Request& request) {
    solve_in_pieces<ClaimChecker>(scratch, context, request, "a");
  }

  ClaimChecker(Scratch& scratch, const Tuning& tuning, const Request& request)
      : a_(request.matrices<const T>("a")),
        q_(request.matrices<const T>("q")),
        r_(request.matrices<const T>("r")),
        scales_(scratch, a_.cols, a_.count),
        below_(scratch.array<Survey<Real<T>>>(a_.count)),
        check_(scratch, tuning, a_.rows, a_.cols, q_.cols, a_.count) {}

  void run(const Piece& piece) const {
    Stream& stream = piece.stream;
    piece.stage("check");
    scales_.survey(stream, a_);
    stream.zero_bytes(below_, checked_product({a_.count, sizeof(*below_)}));
    stream.run(SurveyColumns<T>{r_, below_, {}, Part::below});
    auto evidence = check_.measure(stream, a_, q_, r_, scales_.surveys, piece.seed);
    evidence.below_diagonal = below_;
    stream.run(ConcludeFactors<T>{scales_.outcome(true, piece.reports), evidence});
  }

 private:
  MatrixView<const T> a_;
  MatrixView<const T> q_;
  MatrixView<const T> r_;
  ColumnScales<T> scales_;
  Survey<Real<T>>* below_;
  ExplicitQrCheck<T> check_;
};

/// Whether the job is small enough to be one job, which is then run.
template <class T>
bool try_fused(const Context& context, FactorSmall<T> job) {
  const auto table = context.tuning.of<QrTuning>();
  const bool small = greater(job.input.rows, job.input.cols) <= table.fused_order;
  if (job.input.empty() || (!small && !table.is_resident<T>(job.input.rows, job.input.cols, job.input.count)))
    return false;
  if (context.stream == nullptr) return true;
  context.stream->begin_stage("fused solve");
  small ? context.stream->run(job) : context.stream->run(FactorResidentQr<T>{job});
  return true;
}

template <class T>
struct PackedQr {
  static void solve(Scratch& scratch, const Context& context, const Request& request) {
    const auto packed = request.matrices<T>("packed");
    if (try_fused<T>(context, {packed, packed, request.vectors<T>("tau"), {}, {}, context.reports, request.check}))
      return;
    if (is_thin(context.tuning, packed.rows, packed.cols, packed.cols))
      return solve_in_pieces<ThinSolver<T>>(scratch, context, request, "packed");
    solve_in_pieces<PackedSolver<T>>(scratch, context, request, "packed");
  }
};

template <class T>
struct ExplicitQr {
  static void solve(Scratch& scratch, const Context& context, const Request& request) {
    const bool with_q = request.cols("q") > 0;
    const auto q = with_q ? request.matrices<T>("q") : MatrixView<T>{};
    if (try_fused<T>(
            context,
            {request.matrices<const T>("a"), {}, {}, q, request.matrices<T>("r"), context.reports, request.check}))
      return;
    if (with_q) return solve_in_pieces<ExplicitSolver<T>>(scratch, context, request, "a");
    solve_in_pieces<TriangleSolver<T>>(scratch, context, request, "a");
  }
};

constexpr Parameter geqrf_parameters[]{
    {"a", Role::input, "mn"},
    {"packed", Role::update, "mn", Entries::scalars, "a"},
    {"tau", Role::output, "k"},
};

constexpr Parameter factor_qr_parameters[]{
    {"a", Role::input, "mn"},
    {"q", Role::output, "mj"},
    {"r", Role::output, "in"},
};

constexpr Parameter check_qr_parameters[]{
    {"a", Role::input, "mn"},
    {"q", Role::input, "mj"},
    {"r", Role::input, "jn"},
};

}  // namespace

constinit const Routine geqrf_routine{"geqrf", Kind::checked, geqrf_parameters, {}, solvers_of<PackedQr>};
constinit const Routine factor_qr_routine{"factor_qr", Kind::checked,          factor_qr_parameters,
                                          {},          solvers_of<ExplicitQr>, validate_factors};
constinit const Routine check_qr_routine{
    "check_qr", Kind::judge, check_qr_parameters, {}, solvers_of<ClaimChecker>, validate_factors};

}  // namespace verla::detail
