// The checked solution of L·Lᴴ·X = B, by two substitutions. cholesky/system.hpp has the scaling and the check.
#include "blas/jobs.hpp"
#include "check/probes.hpp"
#include "cholesky/drivers.hpp"
#include "cholesky/small_solve.hpp"
#include "cholesky/solve_tasks.hpp"
#include "cholesky/stages.hpp"
#include "routine/pieces.hpp"

namespace verla::detail {
namespace {

template <class T>
class CholeskySystemSolver {
 public:
  using R = Real<T>;

  static void solve(Scratch& scratch, const Context& context, const Request& request) {
    const auto b = request.matrices<const T>("b");
    if (greater(b.rows, b.cols) > context.tuning.of<CholeskyTuning>().fused_order)
      return solve_in_pieces<CholeskySystemSolver>(scratch, context, request, b.cols > b.rows ? "b" : "factor");
    if (context.stream == nullptr) return;
    context.stream->begin_stage("fused solve");
    context.stream->run(
        SolveSmallCholesky<T>{factor_of(request), b, request.matrices<T>("x"), request.check, context.reports});
  }

  CholeskySystemSolver(Scratch& scratch, const Tuning& /*tuning*/, const Request& request)
      : x_(request.matrices<T>("x")),
        surveys_(scratch.array<Survey<R>>(x_.count)),
        profiles_(scratch.array<FactorProfile<R>>(x_.count)),
        row_largest_(scratch.vectors<R>(x_.rows, x_.count)),
        column_squares_(scratch.vectors<R>(x_.rows, x_.count)),
        verdicts_(scratch.vectors<R>(x_.cols, x_.count)),
        l_(scratch.matrices<T>(x_.rows, x_.rows, x_.count)),
        z_(scratch.matrices<T>(x_.rows, x_.cols, x_.count)),
        rebuilt_(scratch.matrices<T>(x_.rows, x_.cols, x_.count)),
        system_{{factor_of(request), row_largest_},
                profiles_,
                request.matrices<const T>("b"),
                scratch.matrices<T>(x_.rows, x_.cols, x_.count)} {}

  void run(const Piece& piece) const {
    Stream& stream = piece.stream;
    piece.stage("scale");
    load_factor(stream, piece.check);
    stream.run(SurveyColumns<T>{system_.sides, surveys_});
    stream.run(system_);
    piece.stage("substitute");
    solve_cholesky<T>(stream, l_, system_.y);
    piece.stage("check");
    if (piece.check) multiply_back(stream);
    mark_unwritten(stream, as_columns(verdicts_));
    stream.run(DeliverSolutions<T>{system_, piece.check ? z_ : MatrixView<T>{}, rebuilt_, x_, verdicts_});
    stream.run(ConcludeSystems<R>{surveys_, profiles_, verdicts_, x_.rows, piece.check, piece.reports});
  }

 private:
  static StoredFactor<T> factor_of(const Request& request) {
    return {request.matrices<const T>("factor"), request.choice<bool>("upper")};
  }

  void load_factor(Stream& stream, bool check) const {
    const EquilibratedFactor<T>& factor = system_.factor;
    stream.zero_bytes(surveys_, checked_product({x_.count, sizeof(*surveys_)}));
    stream.zero_bytes(profiles_, checked_product({x_.count, sizeof(*profiles_)}));
    stream.zero_bytes(row_largest_.data, checked_product({x_.count, x_.rows, sizeof(R)}));
    stream.run(SurveyColumns<T>{factor.stored.as_upper().view, surveys_, row_largest_, Part::upper});
    stream.run(Tabulate<T, EquilibratedFactor<T>>{l_, factor});
    if (check) {
      mark_unwritten(stream, as_columns(column_squares_));
      stream.run(VerifyFactorCopy<T>{factor, l_, column_squares_});
    }
    stream.run(ProfileFactor<T>{factor, check ? column_squares_ : VectorView<R>{}, profiles_});
  }

  void multiply_back(Stream& stream) const {
    if (x_.empty()) return;
    stream.run(NormalizeSolutions<T>{system_.y, rebuilt_});
    multiply(stream, adjoint(l_), rebuilt_, z_);
    multiply(stream, plain(l_), z_, rebuilt_);
  }

  /// By the check's own kernel for a few columns. For many it would cost far more than the solution.
  static void multiply(Stream& stream, Operand<T> a, MatrixView<const T> b, MatrixView<T> c) {
    mark_unwritten(stream, c);
    if (c.cols <= probe_count) return probe<T>(stream, {a, b, c});
    stream.run(Multiply<T>{a, plain(b), c});
  }

  MatrixView<T> x_;
  Survey<R>* surveys_;
  FactorProfile<R>* profiles_;
  VectorView<R> row_largest_;
  VectorView<R> column_squares_;
  VectorView<R> verdicts_;
  MatrixView<T> l_;
  MatrixView<T> z_;
  MatrixView<T> rebuilt_;
  LoadRightSides<T> system_;
};

constexpr Parameter potrs_parameters[]{
    {"factor", Role::input, "nn"},
    {"b", Role::input, "np"},
    {"x", Role::output, "np", Entries::scalars, "b"},
};
constexpr Option potrs_options[]{{"upper"}};

}  // namespace

constinit const Routine potrs_routine{"potrs", Kind::checked, potrs_parameters, potrs_options,
                                      solvers_of<CholeskySystemSolver>};

}  // namespace verla::detail
