// Cholesky's method with diagonal pivoting: Pᵀ·A·P = L·Lᴴ + S, where S is zero in the first r rows and columns.
//
// Each step takes the largest diagonal entry of what remains, and r is the first step at which none exceeds the
// tolerance. No entry of a semidefinite S is larger than its diagonal, so one that is shows A to be indefinite. The
// check is that of the whole identity, S included, and so is as strict for any tolerance. See Higham, Accuracy and
// Stability of Numerical Algorithms, section 10.3.
#include "blas/hermitian_products.hpp"
#include "check/order_tasks.hpp"
#include "cholesky/check.hpp"
#include "cholesky/drivers.hpp"
#include "cholesky/pivot_tasks.hpp"
#include "cholesky/stages.hpp"
#include "cholesky/tuning.hpp"
#include "householder/pivot_tasks.hpp"
#include "routine/entry.hpp"
#include "routine/pieces.hpp"

namespace verla::detail {
namespace {

/// An entry of S gathers the rounding errors of A's own entries, and one from each step.
template <class R>
R default_pivot_tolerance(Index n) {
  return static_cast<R>(n + 8) * epsilon<R>;
}

/// What rounding may leave in the S of a semidefinite matrix, as a share of its largest entry.
template <class R>
R rounding_in_remainder(Index n) {
  return 4 * default_pivot_tolerance<R>(n) + error_limit<R>(n);
}

template <class T>
class PivotedCholeskySolver {
 public:
  using R = Real<T>;

  static void solve(Scratch& scratch, const Context& context, const Request& request) {
    if (request.rows("a") > 0) return solve_in_pieces<PivotedCholeskySolver>(scratch, context, request, "a");
    if (context.stream == nullptr) return;
    const DiagonalPivoting<T> nothing{
        request.matrices<T>("factor"), {}, request.vectors<Index>("ranks"), {}, nullptr, 0};
    context.stream->run(FactorPivotedPanel<T>{nothing, 0, {}});
    report_empty(*context.stream, context.reports, request.count());
  }

  PivotedCholeskySolver(Scratch& scratch, const Tuning& tuning, const Request& request)
      : factor_(request.matrices<T>("factor")),
        n_(factor_.rows),
        upper_(request.choice<bool>("upper")),
        scaled_(scratch, {request.matrices<const T>("a"), request.choice<Triangle>("triangle")},
                Equilibration::as_a_whole),
        state_{scaled_.matrix,
               request.vectors<Index>("pivots"),
               request.vectors<Index>("ranks"),
               scratch.vectors<R>(n_, factor_.count),
               scaled_.surveys,
               request.has("tolerance") ? static_cast<R>(request.option("tolerance")) : default_pivot_tolerance<R>(n_)},
        panel_(carve_panel(scratch, lesser(n_, tuning.of<CholeskyTuning>().panel_width))),
        indefinite_(scratch.vectors<R>(n_, factor_.count)),
        places_(scratch.vectors<Index>(n_, factor_.count)),
        check_(scratch, n_, factor_.count),
        ordered_probes_(CholeskyCheck<T>::carve_block(scratch, n_, factor_.count)),
        probed_remainder_(CholeskyCheck<T>::carve_block(scratch, n_, factor_.count)) {}

  void run(const Piece& piece) const {
    Stream& stream = piece.stream;
    piece.stage("scale");
    scaled_.load(stream);
    if (piece.check) check_.probe_input(stream, scaled_.rule, piece.seed);
    piece.stage("factor");
    factor_panels(stream);
    scaled_.store_factor(stream, factor_, upper_, state_.ranks);
    piece.stage("check");
    mark_unwritten(stream, as_columns(indefinite_));
    stream.run(JudgeRemainder<T>{state_, rounding_in_remainder<R>(n_), indefinite_});
    if (piece.check) probe_results(stream);
    ConcludeCholesky<T> conclusion = check_.conclusion(scaled_.surveys, {factor_, upper_}, piece.check, piece.reports);
    conclusion.pivoting = {state_.pivots, state_.ranks, indefinite_, probed_remainder_, places_, state_.remaining};
    stream.run(conclusion);
  }

 private:
  MatrixView<T> carve_panel(Scratch& scratch, Index width) const {
    return scratch.matrices<T>(n_ - width, width, factor_.count);
  }

  /// Only the device knows the rank, so every panel is launched.
  void factor_panels(Stream& stream) const {
    for (Index first = 0; first < n_; first += panel_.cols) {
      const Index end = lesser(n_, first + panel_.cols);
      const auto below = panel_.block(0, 0, n_ - end, end - first);
      stream.run(FactorPivotedPanel<T>{state_, first, below});
      if (end < n_) stream.run(HermitianUpdate<T>{below, below, state_.a.block(end, end, n_ - end, n_ - end), -1});
    }
  }

  void probe_results(Stream& stream) const {
    stream.run(GatherRows<T>{ordered_probes_, {check_.z(), state_.pivots}});
    check_.probe_factor(stream, {factor_, upper_}, ordered_probes_);
    mark_unwritten(stream, probed_remainder_);
    stream.run(HermitianMultiply<T>{state_.a, ordered_probes_, probed_remainder_});
    // S may be negative by its rounding, in shares of an entry that is at most twice the first pivot.
    mark_unwritten(stream, as_columns(state_.remaining));
    stream.run(InspectPivotOrder<T>{
        upper_ ? factor_ : factor_.transposed(), state_.remaining, {}, 4 * rounding_in_remainder<R>(n_)});
  }

  MatrixView<T> factor_;
  Index n_;
  bool upper_;
  EquilibratedInput<T> scaled_;
  DiagonalPivoting<T> state_;
  MatrixView<T> panel_;
  VectorView<R> indefinite_;
  VectorView<Index> places_;
  CholeskyCheck<T> check_;
  MatrixView<T> ordered_probes_;
  MatrixView<T> probed_remainder_;
};

void expect_pivot_tolerance(const Request& request, double tolerance) {
  if (!(0 <= tolerance && tolerance < 1)) request.reject("a tolerance from 0 to below 1", std::to_string(tolerance));
}

void validate_pivot_tolerance(const Request& request) {
  if (request.has("tolerance")) expect_pivot_tolerance(request, request.option("tolerance"));
}

constexpr Parameter pstrf_parameters[]{
    {"a", Role::input, "nn"},
    {"factor", Role::output, "nn", Entries::scalars, "a"},
    {"pivots", Role::output, "n", Entries::indices},
    {"ranks", Role::output, "", Entries::indices},
};
constexpr Option pstrf_options[]{{"triangle"}, {"upper"}, {"tolerance", NAN}};

}  // namespace

void set_pivot_tolerance(Request& request, double tolerance) {
  expect_pivot_tolerance(request, tolerance);
  request.set("tolerance", tolerance);
}

constinit const Routine pstrf_routine{"pstrf",
                                      Kind::checked,
                                      pstrf_parameters,
                                      pstrf_options,
                                      solvers_of<PivotedCholeskySolver>,
                                      validate_pivot_tolerance};

}  // namespace verla::detail
