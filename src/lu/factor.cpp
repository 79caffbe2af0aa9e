// The checked factorization P·A = L·U, and the determinant ±u₁₁·…·uₙₙ. lu/stages.hpp has the method.
//
// The check compares P·A·X with L·(U·X) for a few probe vectors X, against ‖A‖, so that growth shows. A determinant
// comes from the equilibrated matrix, and its product has an exponent of its own.
#include "check/probes.hpp"
#include "householder/pivot_tasks.hpp"
#include "lu/drivers.hpp"
#include "lu/route.hpp"
#include "lu/scaled_factors.hpp"
#include "routine/entry.hpp"

namespace verla::detail {
namespace {

template <class T>
class LuSolver {
 public:
  static void solve(Scratch& scratch, const Context& context, const Request& request) {
    route_lu<LuSolver, T>(scratch, context, request);
  }

  static LuCall<T> call_of(const Request& request) {
    LuCall<T> call = lu_call<T>(Goal::determinant, request);
    call.x = request.operands[1].as<T>();
    if (request.routine == &getrf_routine) {
      call.goal = Goal::factors;
      call.pivots = request.vectors<Index>("pivots");
    } else if (request.routine == &gelogdet_routine) {
      call.goal = Goal::log_determinant;
      call.logarithms = request.vectors<Real<T>>("logarithms");
    }
    return call;
  }

  LuSolver(Scratch& scratch, const Tuning& tuning, const Request& request)
      : call_(call_of(request)),
        scaled_(scratch, tuning, call_),
        x_(scratch, request.cols("a"), request.count()),
        expected_(scratch.matrices<T>(request.rows("a"), x_.number(), request.count())),
        between_(scratch.matrices<T>(scaled_.swaps.rows, x_.number(), request.count())),
        rebuilt_(scratch.matrices<T>(request.rows("a"), x_.number(), request.count())) {}

  void run(const Piece& piece) const {
    Stream& stream = piece.stream;
    piece.stage("scale");
    scaled_.scale(stream);
    piece.stage("factor");
    scaled_.factor(stream);
    piece.stage("check");
    if (piece.check) x_.draw(stream, piece.seed);
    call_.goal == Goal::factors ? deliver_factors(stream) : probe_scaled(stream);
    LuCall<T> call = call_;
    call.reports = piece.reports;
    stream.run(ConcludeLu<T>{call, scaled_, x_.view(), expected_, rebuilt_});
  }

 private:
  /// A is probed before the factors may overwrite it, and they as the caller gets them.
  void deliver_factors(Stream& stream) const {
    if (call_.check) probe_input(stream, call_.a.view, scaled_.surveys);
    stream.run(Transcribe<T, UnscaledLu<T>>{scaled_.factors, {}, call_.x, {scaled_.a.rows}});
    if (call_.check) probe_factors(stream, call_.x, x_.view(), scaled_.surveys);
  }

  void probe_scaled(Stream& stream) const {
    if (!call_.check) return;
    stream.run(GatherRows<T>{expected_, {x_.view(), scaled_.orders.column(1)}});
    probe_factors(stream, scaled_.factors, expected_, nullptr);
    scaled_.load(stream);
    probe_input(stream, scaled_.factors, nullptr);
  }

  void probe_input(Stream& stream, MatrixView<const T> a, const Survey<Real<T>>* surveys) const {
    mark_unwritten(stream, expected_);
    probe<T>(stream, {plain(a), x_.view(), expected_, surveys});
  }

  void probe_factors(Stream& stream, MatrixView<const T> lu, MatrixView<const T> x,
                     const Survey<Real<T>>* surveys) const {
    probe<T>(
        stream,
        {.a = plain(lu.block(0, 0, between_.rows, lu.cols)), .x = x, .y = between_, .surveys = surveys, .upper = true});
    probe<T>(
        stream,
        {.a = plain(lu.columns(0, between_.rows)), .x = between_, .y = rebuilt_, .lower = true, .unit_diagonal = true});
  }

  LuCall<T> call_;
  ScaledFactors<T> scaled_;
  Probes<T> x_;
  MatrixView<T> expected_;
  MatrixView<T> between_;
  MatrixView<T> rebuilt_;
};

/// getrf, whose L and U are then taken apart.
template <class T>
struct UnpackedLuSolver {
  static void solve(Scratch& scratch, const Context& context, const Request& request) {
    const auto a = request.matrices<const T>("a");
    const auto l = request.matrices<T>("l");
    const auto u = request.matrices<T>("u");
    const auto pivots = scratch.vectors<Index>(l.cols, a.count);
    auto* const reports = scratch.array<Report>(a.count);
    if (context.stream != nullptr) context.stream->zero_bytes(reports, checked_product({a.count, sizeof(Report)}));
    // The larger factor has the shape of A, and holds both at first.
    Request packed(getrf_routine, request.caller, request["a"], request[a.rows >= a.cols ? "l" : "u"], pivots);
    if (!a.empty()) LuSolver<T>::solve(scratch, {context.stream, context.tuning, reports}, packed.checked_as(request));
    if (context.stream == nullptr) return;

    Stream& stream = *context.stream;
    if (a.empty()) report_empty(stream, reports, a.count);
    stream.run(UnpackLu<T>{pivots, request.vectors<Index>("order"), l, u, reports, context.reports});
    poison_failures(stream, context.reports, request);
  }
};

constexpr Parameter getrf_parameters[]{
    {"a", Role::input, "mn"},
    {"lu", Role::output, "mn", Entries::scalars, "a"},
    {"pivots", Role::output, "k", Entries::indices},
};
constexpr Parameter plu_parameters[]{
    {"a", Role::input, "mn"},
    {"order", Role::output, "m", Entries::indices},
    {"l", Role::output, "mk"},
    {"u", Role::output, "kn"},
};
constexpr Parameter gedet_parameters[]{
    {"a", Role::input, "nn"},
    {"values", Role::output, ""},
};
constexpr Parameter gelogdet_parameters[]{
    {"a", Role::input, "nn"},
    {"signs", Role::output, ""},
    {"logarithms", Role::output, "", Entries::reals},
};

}  // namespace

constinit const Routine getrf_routine{"getrf", Kind::checked, getrf_parameters, {}, solvers_of<LuSolver>};
constinit const Routine plu_routine{"plu", Kind::checked, plu_parameters, {}, solvers_of<UnpackedLuSolver>};
constinit const Routine gedet_routine{"gedet", Kind::checked, gedet_parameters, {}, solvers_of<LuSolver>};
constinit const Routine gelogdet_routine{"gelogdet", Kind::checked, gelogdet_parameters, {}, solvers_of<LuSolver>};

}  // namespace verla::detail
