// The checked factorization A = L·Lᴴ, and the check of a factor from elsewhere. cholesky/stages.hpp has the method.
#include "cholesky/check.hpp"
#include "cholesky/drivers.hpp"
#include "cholesky/ordinary.hpp"
#include "cholesky/panel.hpp"
#include "cholesky/small_factor.hpp"
#include "cholesky/stages.hpp"
#include "routine/pieces.hpp"

namespace verla::detail {
namespace {

template <class T>
HermitianInput<T> definite_input(const Request& request) {
  return {request.matrices<const T>("a"), request.choice<Triangle>("triangle")};
}

template <class T>
class CholeskySolver {
 public:
  static void solve(Scratch& scratch, const Context& context, const Request& request) {
    const Index n = request.rows("a");
    const Index fused_order = context.tuning.of<CholeskyTuning>().fused_order;
    if (n > (context.tuning.gpu && fused_order > 0 ? max_resident_cholesky_order<T> : fused_order))
      return solve_in_pieces<CholeskySolver>(scratch, context, request, "a");
    if (context.stream == nullptr) return;
    context.stream->begin_stage("fused solve");
    const FactorSmallCholesky<T> job{definite_input<T>(request), request.matrices<T>("factor"),
                                     request.choice<bool>("upper"), request.check, context.reports};
    if (n > fused_order)
      return context.stream->run(FactorResidentCholesky<T>{job.input, job.factor, job.upper, job.check, job.reports});
    if (n > 1) context.stream->run(FactorOrdinaryCholesky<T>{job.input, job.factor, job.upper, job.check, job.reports});
    context.stream->run(job);
  }

  CholeskySolver(Scratch& scratch, const Tuning& tuning, const Request& request)
      : tuning_(tuning),
        factor_(request.matrices<T>("factor")),
        upper_(request.choice<bool>("upper")),
        scaled_(scratch, definite_input<T>(request), Equilibration::by_diagonal),
        row_largest_(scratch.vectors<Real<T>>(factor_.rows, factor_.count)),
        work_(scratch, tuning, factor_.rows, factor_.count),
        check_(scratch, factor_.rows, factor_.count) {}

  void run(const Piece& piece) const {
    Stream& stream = piece.stream;
    piece.stage("scale");
    scaled_.scale(stream);
    piece.stage("factor");
    const auto survey = [&] { survey_input(stream, scaled_.rule.input, scaled_.surveys, row_largest_, false); };
    const auto probe = [&] {
      if (piece.check) check_.probe_input(stream, scaled_.rule, piece.seed);
    };
    factor_cholesky(stream, tuning_, scaled_.matrix, work_, {survey, probe});
    scaled_.store_factor(stream, factor_, upper_);
    piece.stage("check");
    if (piece.check) check_.probe_factor(stream, {factor_, upper_}, check_.z());
    ConcludeCholesky<T> conclusion = check_.conclusion(scaled_.surveys, {factor_, upper_}, piece.check, piece.reports);
    conclusion.breakdowns = work_.breakdowns;
    stream.run(conclusion);
  }

 private:
  const Tuning& tuning_;
  MatrixView<T> factor_;
  bool upper_;
  EquilibratedInput<T> scaled_;
  VectorView<Real<T>> row_largest_;
  CholeskyWork work_;
  CholeskyCheck<T> check_;
};

template <class T>
struct CholeskyJudge {
  static void solve(Scratch& scratch, const Context& context, const Request& request) {
    const HermitianInput<T> input = definite_input<T>(request);
    const StoredFactor<T> factor{request.matrices<const T>("factor"), request.choice<bool>("upper")};
    const Index count = request.count();
    auto* const surveys = scratch.array<Survey<Real<T>>>(count);
    auto* const other_triangle = scratch.array<Survey<Real<T>>>(count);
    const auto row_largest = scratch.vectors<Real<T>>(input.view.rows, count);
    const CholeskyCheck<T> check(scratch, input.view.rows, count);
    if (context.stream == nullptr) return;

    Stream& stream = *context.stream;
    stream.begin_stage("check");
    survey_input(stream, input, surveys, row_largest);
    stream.zero_bytes(other_triangle, checked_product({count, sizeof(*other_triangle)}));
    stream.run(SurveyColumns<T>{factor.as_upper().view, other_triangle, {}, Part::below});
    check.probe_input(stream, {input, surveys, Equilibration::by_diagonal}, request.seed);
    check.probe_factor(stream, factor, check.z());
    ConcludeCholesky<T> conclusion = check.conclusion(surveys, factor, true, context.reports);
    conclusion.other_triangle = other_triangle;
    stream.run(conclusion);
  }
};

constexpr Parameter potrf_parameters[]{
    {"a", Role::input, "nn"},
    {"factor", Role::output, "nn", Entries::scalars, "a"},
};
constexpr Parameter check_cholesky_parameters[]{
    {"a", Role::input, "nn"},
    {"factor", Role::input, "nn"},
};
constexpr Option potrf_options[]{{"triangle"}, {"upper"}};

}  // namespace

constinit const Routine potrf_routine{"potrf", Kind::checked, potrf_parameters, potrf_options,
                                      solvers_of<CholeskySolver>};
constinit const Routine check_cholesky_routine{"check_cholesky", Kind::judge, check_cholesky_parameters, potrf_options,
                                               solvers_of<CholeskyJudge>};

}  // namespace verla::detail
