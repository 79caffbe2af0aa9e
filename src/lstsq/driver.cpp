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
// One kernel takes step 1 for a batch of small matrices, and leaves the others to the later steps.
//
// See Björck, Numerical Methods for Least Squares Problems, chapters 2 and 4.
#include "lstsq/driver.hpp"

#include <optional>
#include <vector>

#include "check/column_scales.hpp"
#include "householder/blocked_qr.hpp"
#include "lstsq/jobs.hpp"
#include "lstsq/lone_fit.hpp"
#include "lstsq/ordinary.hpp"
#include "lstsq/stream_runner.hpp"
#include "lstsq/tuning.hpp"
#include "routine/pieces.hpp"
#include "svd/drivers.hpp"

namespace verla::detail {
namespace {

/// Rounding errors add up over the k reflectors that a column meets, but not over its rows, whose sums are wide.
template <class R>
RankRule<R> rank_rule(double rcond, Index k) {
  const R rounding = epsilon<R> * (6 + std::sqrt(static_cast<R>(k)) / 2);
  return {std::isnan(rcond) ? rounding : static_cast<R>(rcond), rounding, !std::isnan(rcond)};
}

template <class T>
FitCall<T> fit_call(const Request& request, Report* reports) {
  return {request.matrices<const T>("a"),
          request.matrices<const T>("b"),
          request.matrices<T>("x"),
          request.vectors<Index>("ranks"),
          request.vectors<Real<T>>("residual_norms"),
          rank_rule<Real<T>>(request.option("rcond"), lesser(request.rows("a"), request.cols("a"))),
          request.check,
          reports};
}

/// Step 1.
template <class T>
class BlockedAttempt {
 public:
  BlockedAttempt(Scratch& scratch, const Tuning& tuning, const FitCall<T>& call)
      : drowned_(scratch.vectors<std::uint8_t>(call.a.rows, call.a.count)),
        census_(scratch.vectors<RowCensus>(Run::in_column(call.a.rows), call.a.count)),
        drowned_squares_(carve_squares<Real<T>>(scratch, call.a.rows, call.most_rank(), call.a.count)),
        tau_(scratch.vectors<T>(call.most_rank(), call.a.count)),
        shares_(scratch.vectors<Real<T>>(call.a.rows >= call.a.cols ? call.a.cols : 0, call.a.count)) {
    if (shares_.size > 0) householder_.emplace(scratch, tuning, call.a.rows, call.a.cols, call.b.cols, 0, call.a.count);
  }

  /// Chooses the routes, and leaves the solutions of the blocked one.
  void run(Stream& stream, const Fit<T>& fit, const ColumnScales<T>& columns, const ColumnScales<T>& sides,
           const FitSystem<T>& system) const {
    stream.run(WeighRows<T>{fit, columns.surveys, drowned_, census_});
    if (householder_) {
      const auto a = fit.ab.columns(0, fit.cols());
      const auto b = fit.ab.columns(fit.cols(), fit.sides());
      columns.scale(stream, fit.given_a, a);
      sides.scale(stream, fit.given_b, b);
      stream.run(SumDrowned<T>{a, drowned_, census_, drowned_squares_});
      householder_->factor(stream, {a, system.triangle, tau_, b});
      if (!stream.tuning.gpu && all_lack_rank(system.triangle)) return stream.run(ChooseRoute<T>{fit, census_, {}});
      const auto targets = system.work.columns(0, a.cols + system.solutions.cols);
      stream.run(WriteTargets<T>{targets, {b, a.cols}});
      invert(stream, system.triangle, targets);
      stream.run(MeasureShares<T>{fit, drowned_squares_, system.triangle, system.work, shares_});
    }
    stream.run(ChooseRoute<T>{fit, census_, shares_});
  }

 private:
  /// A CPU can look, and spare itself R⁻¹. No column's share exceeds its pivot, since its norm is at least 1.
  static bool all_lack_rank(MatrixView<const T> r) {
    for (Index b = 0; b < r.count; ++b) {
      Index j = 0;
      while (j < r.cols && magnitude(r.member(b)(j, j)) > RankRule<Real<T>>::plain_share / 2) ++j;
      if (j == r.cols) return false;
    }
    return true;
  }

  /// The leading columns of the identity end early, and so do those of R⁻¹. A CPU's threads take blocks of them, the
  /// longest first.
  static void invert(Stream& stream, MatrixView<const T> r, MatrixView<T> targets) {
    constexpr Index least_shared_blocks = 4;
    const Index block = lesser(stream.tuning.of<LstsqTuning>().inverted_cols, r.cols);
    const Index blocks = divide_up(r.cols, block);
    stream.for_each_piece(blocks, blocks < least_shared_blocks ? 1 : blocks, [&](Index number, Index /*worker*/) {
      const Index first = (blocks - 1 - number) * block;
      const Index end = lesser(first + block, r.cols);
      solve_triangular(stream, Triangle::upper, plain(r.block(0, 0, end, end)), false,
                       targets.block(0, first, end, (end < r.cols ? end : targets.cols) - first));
    });
  }

  VectorView<std::uint8_t> drowned_;
  VectorView<RowCensus> census_;
  MatrixView<Real<T>> drowned_squares_;
  VectorView<T> tau_;
  VectorView<Real<T>> shares_;
  std::optional<Householder<T>> householder_;
};

/// Every step is a job of its own.
template <class T>
class StagedFit {
 public:
  StagedFit(Scratch& scratch, const Tuning& tuning, const Request& request)
      : call_(fit_call<T>(request, nullptr)),
        columns_(scratch, call_.a.cols, call_.a.count),
        sides_(scratch, call_.b.cols, call_.a.count),
        fit_(carve_fit<T>(scratch, call_, columns_.largest, sides_.largest)),
        system_(scratch, call_),
        mail_(is_pivoting_rare(tuning) ? scratch.vectors<std::uint64_t>(2 * tuning.together_groups, 1)
                                       : VectorView<std::uint64_t>{}),
        blocked_(scratch.transient<BlockedAttempt<T>>(tuning, call_)),
        pivoted_(scratch.transient<PivotedAttempt<T>>(call_)),
        shortening_(scratch.transient<Shortening>(tuning, call_)),
        check_(scratch, call_),
        inner_(scratch, tuning, call_.a.rows, call_.a.cols, lesser<Index>(call_.b.cols, probe_count)) {}

  void run(const Piece& piece) const {
    Stream& stream = piece.stream;
    StreamRunner<T> runner{stream, call_.a.count, shortening_.reflectors, inner_, mail_};
    piece.stage("scale");
    columns_.survey(stream, fit_.given_a);
    sides_.survey(stream, fit_.given_b);
    // Should a step not run, junk in the exponents would overflow the check's sums of them.
    stream.zero_bytes(fit_.solution.data,
                      checked_product({fit_.solution.batch_stride, fit_.solution.count, sizeof(Ranged<T>)}));
    piece.stage("factor");
    blocked_.run(stream, fit_, columns_, sides_, system_);
    piece.stage("pivot");
    pivoted_.run(runner, fit_, system_);
    piece.stage("solve");
    shortening_.solution.run(runner, fit_, system_, call_.x, columns_.outputs);
    piece.stage("check");
    Outcome<Real<T>> outcome = columns_.outcome(piece.check, piece.reports);
    outcome.other_inputs = sides_.surveys;
    check_.conclude(runner, outcome, fit_, call_);
  }

 private:
  struct Shortening {
    ShortestSolution<T> solution;
    PackedReflectors<T> reflectors;

    Shortening(Scratch& scratch, const Tuning& tuning, const FitCall<T>& call)
        : solution(scratch, call),
          reflectors(scratch, tuning, call.most_rank(), call.a.cols, call.b.cols, call.a.count) {}
  };

  /// Whether a GPU would launch many steps, most often for nothing. Groups that cannot run together take a matrix
  /// each, which fills it only in a batch.
  [[nodiscard]] bool is_pivoting_rare(const Tuning& tuning) const {
    constexpr Index filling_batch = 64;
    return tuning.gpu && call_.a.rows >= call_.a.cols && call_.a.cols > tuning.of<LstsqTuning>().launched_steps &&
           (tuning.together_groups > 0 || call_.a.count >= filling_batch);
  }

  FitCall<T> call_;
  ColumnScales<T> columns_;
  ColumnScales<T> sides_;
  Fit<T> fit_;
  FitSystem<T> system_;
  VectorView<std::uint64_t> mail_;
  BlockedAttempt<T> blocked_;  // these three and the check share their memory
  PivotedAttempt<T> pivoted_;
  Shortening shortening_;
  LeastSquaresCheck<T> check_;
  InnerProducts<T> inner_;
};

template <class T>
class LeastSquaresSolver {
 public:
  static void solve(Scratch& scratch, const Context& context, const Request& request) {
    const FitCall<T> call = fit_call<T>(request, context.reports);
    if (!is_fused(context.tuning, call)) return solve_in_pieces<StagedFit<T>>(scratch, context, request, "a");
    if (context.stream != nullptr) {
      context.stream->begin_stage("fused solve");
      context.stream->run(SolveOrdinaryFits<T>{call});
      context.stream->begin_stage("finish");
      if (context.tuning.gpu) context.stream->run(FinishFits<T>{call});
    }
    if (!context.tuning.gpu) finish_by_stages(scratch, context, request);
  }

 private:
  static bool is_fused(const Tuning& tuning, const FitCall<T>& call) {
    const auto table = tuning.of<LstsqTuning>();
    const MatrixView<const T>& a = call.a;
    if (a.empty() || call.b.empty() || a.rows < a.cols || a.rows > Run::length) return false;
    if (greater(a.cols, call.b.cols) > max_fused_fit_cols) return false;
    if (a.cols + call.b.cols > (a.count < table.least_batch ? table.lone_entries : table.fused_entries) / a.rows)
      return false;
    return !tuning.gpu || greater(ordinary_fit_entries(a.rows, a.cols, call.b.cols) * Index{sizeof(T)},
                                  LoneFit<T>::bytes_for(call)) <= max_fused_fit_bytes;
  }

  /// A CPU's job has ended when it returns, so the reports say which members are left.
  static void finish_by_stages(Scratch& scratch, const Context& context, const Request& request) {
    const Index workers = lesser(context.tuning.workers, request.count());
    const Index bytes = measure<StagedFit<T>>(context.tuning, request.members(0, 1));
    std::byte* const memory = scratch.array<std::byte>(bytes, workers);
    if (context.stream == nullptr) return;
    std::vector<Index> left;
    for (Index b = 0; b < request.count(); ++b) {
      if (context.reports[b].status == Status::not_run) left.push_back(b);
    }
    context.stream->for_each_piece(std::ssize(left), workers, [&](Index number, Index worker) {
      const Request member = request.members(left[number], 1);
      const Piece piece{*context.stream, context.reports + left[number], request.check, request.seed, {}};
      Scratch own(memory + worker * bytes);
      StagedFit<T>(own, context.tuning, member).run(piece);
      poison_failures(piece.stream, piece.reports, member);
    });
  }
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
