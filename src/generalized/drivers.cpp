// The checked generalized eigenproblem: factor B, reduce to a standard problem, solve that, and transform back.
//
// All the vectors are always found, since their lengths tell whether the eigenvalues can be trusted.
#include "generalized/drivers.hpp"

#include "eigh/driver.hpp"
#include "eigh/jobs.hpp"
#include "generalized/check.hpp"
#include "generalized/metric.hpp"
#include "generalized/reduction.hpp"
#include "generalized/small.hpp"
#include "generalized/tuning.hpp"
#include "routine/empty.hpp"

namespace verla::detail {
namespace {

/// One piece of a batch of large pairs.
template <class T>
class BlockedPencils {
 public:
  using R = Real<T>;

  BlockedPencils(Scratch& scratch, const Tuning& tuning, const PencilCall<T>& call, Index batch)
      : call_(call),
        leaf_order_(tuning.of<GeneralizedTuning>().leaf_order),
        surveys_(scratch.array<Survey<R>>(call.count())),
        marks_(scratch.array<R>(call.count())),
        reports_(scratch.array<Report>(call.count())),
        values_(scratch.vectors<R>(call.order(), call.count())),
        lengths_(scratch.vectors<R>(call.order(), call.count())),
        standard_(scratch.matrices<T>(call.order(), call.order(), call.count())),
        check_(scratch, call.order(), call.count()),
        eigen_(scratch.transient<EigenPiece<T>>(tuning, call.order(), call.count(), batch)),
        spare_(scratch.matrices<T>(call.order(), call.order(), call.count())) {}

  void run(const Piece& piece, const MetricView<T>& metric) const {
    Stream& stream = piece.stream;
    const ScaledInput<T> a{call_.a, metric.scales, call_.kind != PencilKind::a_over_b, marks_};
    piece.stage("scale");
    survey_input(stream, call_.a, surveys_, lengths_, false);
    stream.zero_bytes(marks_, checked_product({call_.count(), sizeof(R)}));
    stream.run(MarkLargest<T>{a});
    stream.run(LoadScaled<T>{a, standard_, check_.a_squares});
    piece.stage("reduce");
    reduce(stream, metric);
    eigen_.run({stream, reports_, false, piece.seed, piece.stage}, {standard_, Triangle::lower}, values_, standard_);
    piece.stage("back-substitute");
    const bool multiplies = call_.whitens || call_.kind == PencilKind::b_times_a;
    if (multiplies) {
      stream.run(Multiply<T>{plain(metric.basis), plain(standard_), spare_});
    } else {
      solve_triangular(stream, Triangle::upper, adjoint(metric.basis), false, standard_);
    }
    const MatrixView<T> vectors = multiplies ? spare_ : standard_;
    mark_unwritten(stream, as_columns(lengths_));
    stream.run(DeliverVectors<T>{vectors, metric.scales, call_.kind == PencilKind::b_times_a, call_.first,
                                 call_.vectors, lengths_});
    piece.stage("check");
    if (piece.check) {
      check_.measure(stream,
                     {call_.kind, a, {call_.b, metric.scales}, vectors, lengths_, multiplies ? standard_ : spare_},
                     piece.seed);
    }
    PencilEvidence<T> evidence = check_.evidence();
    if (call_.truncates) evidence.b_values = metric.values;
    stream.run(ConcludePencil<T>{call_.kind, surveys_, metric.admissions, marks_, reports_, values_, lengths_,
                                 piece.check, evidence, call_.first, call_.values, call_.ranks, piece.reports});
  }

 private:
  void reduce(Stream& stream, const MetricView<T>& metric) const {
    if (call_.kind == PencilKind::a_over_b && !call_.whitens)
      return reduce_to_standard(stream, leaf_order_, metric.basis, standard_);
    stream.run(Multiply<T>{plain(standard_), plain(metric.basis), spare_});
    stream.run(Multiply<T>{adjoint(metric.basis), plain(spare_), standard_});
    if (!call_.truncates) return;
    MatrixView<T> diagonal = standard_.columns(0, 1);
    diagonal.row_stride += diagonal.col_stride;
    stream.run(Tabulate<T, PaddedDiagonal<T>>{diagonal, {standard_, metric.values, metric.admissions}});
  }

  PencilCall<T> call_;
  Index leaf_order_;
  Survey<R>* surveys_;
  R* marks_;
  Report* reports_;
  VectorView<R> values_;
  VectorView<R> lengths_;
  MatrixView<T> standard_;
  PencilCheck<T> check_;
  EigenPiece<T> eigen_;  // it shares its memory with the next
  MatrixView<T> spare_;
};

template <class T>
struct PencilSolver {
  using R = Real<T>;

  static void solve(Scratch& scratch, const Context& context, const Request& request) {
    const PencilCall<T> call(request);
    if (call.order() == 0) return solve_empty(scratch, context, call.ranks);
    if (call.kind == PencilKind::a_over_b && !call.whitens &&
        call.order() <= context.tuning.of<GeneralizedTuning>().fused_order)
      return solve_small(scratch, context, call, request.check);
    solve_blocked(scratch, context, request, call);
  }

  /// The standard problem lies where the caller's vectors will, if all of them are wanted.
  static void solve_small(Scratch& scratch, const Context& context, const PencilCall<T>& call, bool check) {
    const Index n = call.order();
    const auto values = scratch.vectors<R>(n, call.count());
    auto* const reports = scratch.array<Report>(call.count());
    auto* const common = scratch.array<Admission>(1);
    SmallPencils<T> pencils{call.a,
                            call.b,
                            call.vectors.cols == n ? call.vectors : scratch.matrices<T>(n, n, call.count()),
                            scratch.matrices<T>(n, n, call.count()),
                            scratch.array<Admission>(call.count()),
                            scratch.array<R>(call.count())};
    if (context.stream == nullptr) return;
    Stream& stream = *context.stream;
    stream.begin_stage("reduce");
    if (call.shares_b()) {  // one pair of B with itself leaves its factor and its admission
      pencils.lower.batch_stride = 0;
      const HermitianInput<T> b = call.b.member(0);
      stream.run(
          ReduceSmallPencils<T>{{b, b, pencils.standard.member(0), pencils.lower, common, pencils.marks}, call.factor});
    }
    stream.run(ReduceSmallPencils<T>{pencils, call.factor, call.shares_b() ? common : nullptr});
    stream.begin_stage("fused solve");
    stream.run(SolveSmall<T>{{pencils.standard, Triangle::lower}, values, pencils.standard, reports, false});
    stream.begin_stage("back-substitute");
    stream.run(
        FinishSmallPencils<T>{pencils, values, reports, call.first, call.values, call.vectors, check, context.reports});
  }

  /// Measuring sees no strides, so there is room both for one B that all share and for each member's own.
  static void solve_blocked(Scratch& scratch, const Context& context, const Request& request,
                            const PencilCall<T>& call) {
    const Index batch = call.count();
    std::optional<Metric<T>> common;
    if (batch > 1) common.emplace(scratch, context.tuning, PencilCall<T>(request.members(0, 1)), 1);
    const bool shares = common && call.shares_b();
    if (shares && context.stream != nullptr)
      common->run({*context.stream, nullptr, request.check, request.seed, {context.stream}});
    for_each_piece(scratch, context, request, {call.order(), 2 * context.tuning.piece_bytes},
                   [&](Scratch& memory, const Request& members, const Piece* piece) {
                     const PencilCall<T> own(members);
                     const Metric<T> metric(memory, context.tuning, own, batch);
                     const BlockedPencils<T> solver(memory, context.tuning, own, batch);
                     if (piece == nullptr) return;
                     if (!shares) metric.run(*piece);
                     solver.run(*piece, shares ? common->view().shared_by(own.count()) : metric.view());
                   });
  }
};

void validate_pencil(const Request& request) {
  const double type = request.option("type");
  if (type != 1 && type != 2 && type != 3) request.reject("type 1, 2 or 3", std::to_string(std::llround(type)));
  expect_spectrum(request, request.option("first"), request.rows("w"));
}

void validate_truncation(const Request& request) {
  validate_pencil(request);
  if (request.option("type") != 1)
    request.reject("type 1 with rtol", std::to_string(std::llround(request.option("type"))));
  if (!(0 <= request.option("rtol") && request.option("rtol") < 1))
    request.reject("rtol from 0 to below 1", std::to_string(request.option("rtol")));
}

constexpr Parameter hegvd_parameters[]{
    {"a", Role::input, "nn"},
    {"b", Role::input, "nn"},
    {"w", Role::output, "j", Entries::reals},
    {"v", Role::output, "nc"},
};
constexpr Parameter factored_parameters[]{
    {"a", Role::input, "nn"},      {"b", Role::input, "nn"},
    {"factor", Role::input, "nn"}, {"w", Role::output, "j", Entries::reals},
    {"v", Role::output, "nc"},
};
constexpr Parameter truncated_parameters[]{
    {"a", Role::input, "nn"},
    {"b", Role::input, "nn"},
    {"w", Role::output, "j", Entries::reals},
    {"v", Role::output, "nc"},
    {"ranks", Role::output, "", Entries::indices},
};
constexpr Option hegvd_options[]{{"triangle"}, {"type", 1}, {"first"}, {"careful"}};
constexpr Option truncated_options[]{{"triangle"}, {"type", 1}, {"first"}, {"rtol"}};

}  // namespace

constinit const Routine hegvd_routine{
    "hegvd", Kind::checked, hegvd_parameters, hegvd_options, solvers_of<PencilSolver>, validate_pencil};
constinit const Routine hegvd_factored_routine{
    "hegvd_factored", Kind::checked, factored_parameters, hegvd_options, solvers_of<PencilSolver>, validate_pencil};
constinit const Routine hegvd_truncated_routine{"hegvd_truncated",        Kind::checked,
                                                truncated_parameters,     truncated_options,
                                                solvers_of<PencilSolver>, validate_truncation};

}  // namespace verla::detail
