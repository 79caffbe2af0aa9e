// QR with column pivoting: A·P = Q·R, where each step takes the column of which most remains.
// See Businger and Golub, Linear least squares solutions by Householder transformations (1965).
#include "check/column_scales.hpp"
#include "check/order_tasks.hpp"
#include "householder/lazy_pivoting.hpp"
#include "qr/check.hpp"
#include "qr/drivers.hpp"

namespace verla::detail {
namespace {

/// The stages, which take the caller's matrix to its packed form and to R.
template <class T>
struct PivotedStages {
  ColumnScales<T> scales;
  Pivoting<T> state;
  LazyPivoting<T> steps;  ///< What is carved after the stages shares its memory.

  PivotedStages(Scratch& scratch, const Tuning& tuning, MatrixView<T> packed, VectorView<T> tau,
                VectorView<Index> pivots)
      : scales(scratch, packed.cols, packed.count),
        state(carve_pivoting<T>(scratch, packed.cols, packed.count)),
        steps(scratch.transient<LazyPivoting<T>>(tuning, packed.rows, packed.cols, packed.count)) {
    state.a = packed;
    state.tau = tau;
    state.columns = pivots;
    state.column_largest = scales.largest;
  }

  /// After scales.survey. Writes the upper triangle of `r`.
  void factor(const Piece& piece, MatrixView<const T> a, MatrixView<T> r) const {
    scales.scale(piece.stream, a, state.a);
    piece.stage("factor");
    steps.factor(piece.stream, state);
    scales.unscale_r(piece.stream, state.a.block(0, 0, state.tau.size, state.tau.size), state.a, r);
  }

  /// Adds the order of R to the evidence, in the room of the norms, which are spent.
  FactorEvidence<T> with_order(Stream& stream, MatrixView<const T> r, FactorEvidence<T> evidence) const {
    mark_unwritten(stream, as_columns(state.norms));
    stream.run(InspectPivotOrder<T>{r, state.norms, scales.largest});
    evidence.disorder = state.norms;
    return evidence;
  }
};

/// The packed form, or R alone with the reflectors in scratch.
template <class T>
class PackedPivotedSolver {
 public:
  static void solve(Scratch& scratch, const Context& context, const Request& request) {
    solve_in_pieces<PackedPivotedSolver>(scratch, context, request, "a");
  }

  PackedPivotedSolver(Scratch& scratch, const Tuning& tuning, const Request& request)
      : in_scratch_(request.routine == &pivoted_qr_routine),
        a_(request.matrices<const T>(in_scratch_ ? "a" : "packed")),
        r_(request.matrices<T>(in_scratch_ ? "r" : "packed")),
        packed_(in_scratch_ ? scratch.matrices<T>(a_.rows, a_.cols, a_.count) : r_),
        tau_(in_scratch_ ? scratch.vectors<T>(r_.rows, a_.count) : request.vectors<T>("tau")),
        check_(scratch, a_.rows, a_.cols, a_.count),
        stages_(scratch, tuning, packed_, tau_, request.vectors<Index>("pivots")),
        pivoted_probes_(scratch.matrices<T>(a_.cols, check_.product.x.number(), a_.count)),
        reflectors_(scratch, tuning, tau_.size, a_.rows, pivoted_probes_.cols, a_.count) {}

  void run(const Piece& piece) const {
    Stream& stream = piece.stream;
    piece.stage("scale");
    if (in_scratch_) stream.run(FillDiagonal<T>{r_, {0}});
    stages_.scales.survey(stream, a_);
    if (piece.check) check_.product.start(stream, plain(a_), stages_.scales.surveys, piece.seed);
    stages_.factor(piece, a_, r_);
    piece.stage("check");
    stream.run(ConcludeFactors<T>{stages_.scales.outcome(piece.check, piece.reports),
                                  piece.check ? measure(stream) : FactorEvidence<T>{}});
  }

 private:
  /// Qᴴ·A·X against R·Pᵀ·X.
  FactorEvidence<T> measure(Stream& stream) const {
    reflectors_.apply(stream, Apply::q_adjoint, packed_, tau_, check_.product.difference);
    stream.run(GatherRows<T>{pivoted_probes_, {check_.product.x.view(), stages_.state.columns}});
    return stages_.with_order(stream, r_,
                              check_.measure(stream, r_, pivoted_probes_, packed_, tau_, stages_.scales.surveys));
  }

  bool in_scratch_;
  MatrixView<const T> a_;
  MatrixView<T> r_;
  MatrixView<T> packed_;
  VectorView<T> tau_;
  PackedQrCheck<T> check_;
  PivotedStages<T> stages_;
  MatrixView<T> pivoted_probes_;
  PackedReflectors<T> reflectors_;
};

template <class T>
class ExplicitPivotedSolver {
 public:
  static void solve(Scratch& scratch, const Context& context, const Request& request) {
    if (request.cols("q") == 0) return PackedPivotedSolver<T>::solve(scratch, context, request);
    solve_in_pieces<ExplicitPivotedSolver>(scratch, context, request, "a");
  }

  ExplicitPivotedSolver(Scratch& scratch, const Tuning& tuning, const Request& request)
      : a_(request.matrices<const T>("a")),
        q_(request.matrices<T>("q")),
        r_(request.matrices<T>("r")),
        packed_(scratch.matrices<T>(a_.rows, a_.cols, a_.count)),
        tau_(scratch.vectors<T>(lesser(a_.rows, a_.cols), a_.count)),
        stages_(scratch, tuning, packed_, tau_, request.vectors<Index>("pivots")),
        reflectors_(scratch.transient<PackedReflectors<T>>(tuning, tau_.size, q_.rows, q_.cols, a_.count)),
        check_(scratch, tuning, a_.rows, a_.cols, q_.cols, a_.count, true) {}

  void run(const Piece& piece) const {
    Stream& stream = piece.stream;
    const ColumnScales<T>& scales = stages_.scales;
    piece.stage("scale");
    stream.run(FillDiagonal<T>{r_, {0}});
    scales.survey(stream, a_);
    stages_.factor(piece, a_, r_);
    piece.stage("form Q");
    reflectors_.form(stream, packed_, tau_, q_, [](Index, const BlockReflector<T>&) {});
    piece.stage("check");
    stream.run(ConcludeFactors<T>{scales.outcome(piece.check, piece.reports),
                                  piece.check ? measure(stream, piece.seed) : FactorEvidence<T>{}});
  }

 private:
  FactorEvidence<T> measure(Stream& stream, std::uint64_t seed) const {
    return stages_.with_order(stream, r_,
                              check_.measure(stream, a_, q_, r_, stages_.scales.surveys, seed, stages_.state.columns));
  }

  MatrixView<const T> a_;
  MatrixView<T> q_;
  MatrixView<T> r_;
  MatrixView<T> packed_;
  VectorView<T> tau_;
  PivotedStages<T> stages_;
  PackedReflectors<T> reflectors_;  // these two share their memory
  ExplicitQrCheck<T> check_;
};

constexpr Parameter geqp3_parameters[]{
    {"a", Role::input, "mn"},
    {"packed", Role::update, "mn", Entries::scalars, "a"},
    {"tau", Role::output, "k"},
    {"pivots", Role::output, "n", Entries::indices},
};

constexpr Parameter pivoted_qr_parameters[]{
    {"a", Role::input, "mn"},
    {"q", Role::output, "mj"},
    {"r", Role::output, "in"},
    {"pivots", Role::output, "n", Entries::indices},
};

}  // namespace

constinit const Routine geqp3_routine{"geqp3", Kind::checked, geqp3_parameters, {}, solvers_of<PackedPivotedSolver>};
constinit const Routine pivoted_qr_routine{
    "pivoted_qr", Kind::checked, pivoted_qr_parameters, {}, solvers_of<ExplicitPivotedSolver>, validate_factors};

}  // namespace verla::detail
