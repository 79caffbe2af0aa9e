// The checked solution of A·X = B, and the inverse. lu/system.hpp has the scaling and the estimate of the condition.
//
// The check is each column's backward error ‖b̃ − Ã·y‖ / (‖Ã‖·‖y‖ + ‖b̃‖), with Ã read afresh. Many columns are first
// divided by their denominators and combined with a few probe vectors, so that it costs no more than reading them.
#include "check/probes.hpp"
#include "lu/drivers.hpp"
#include "lu/route.hpp"
#include "lu/scaled_factors.hpp"
#include "lu/solve_tasks.hpp"

namespace verla::detail {
namespace {

template <class T>
class SystemSolver {
 public:
  static void solve(Scratch& scratch, const Context& context, const Request& request) {
    route_lu<SystemSolver, T>(scratch, context, request);
  }

  static LuCall<T> call_of(const Request& request) {
    LuCall<T> call = lu_call<T>(request.routine == &geinv_routine ? Goal::inverse : Goal::solution, request);
    call.x = request.matrices<T>("x");
    call.least_rcond = request.has("rcond") ? static_cast<Real<T>>(request.option("rcond")) : epsilon<Real<T>>;
    if (call.goal == Goal::solution) call.b = request.matrices<const T>("b");
    if (request.routine == &gesv_routine) {
      call.a.structure = request.choice<Structure>("assume");
      call.a.triangle = request.choice<Triangle>("triangle");
    } else if (request.routine == &getrs_routine) {
      call.a.structure = Structure::factored;
      call.pivots = request.vectors<Index>("pivots");
      call.form = request.choice<Form>("form");
    }
    return call;
  }

  SystemSolver(Scratch& scratch, const Tuning& tuning, const Request& request)
      : call_(call_of(request)),
        scaled_(scratch, tuning, call_, call_.x.cols),
        sides_(SystemSides<T>::of(call_, scaled_.a, scaled_.orders.column(0), scaled_.orders.column(1))),
        y_(carve(scratch, call_.x.cols + 1)),
        weighted_sides_(carve(scratch, call_.x.cols)),
        x_(scratch, call_.x.cols, call_.x.count),
        combined_(carve(scratch, x_.number())),
        between_(carve(scratch, x_.number())),
        residuals_(combines() ? carve(scratch, x_.number()) : weighted_sides_) {}

  void run(const Piece& piece) const {
    Stream& stream = piece.stream;
    piece.stage("scale");
    scaled_.scale(stream);
    piece.stage("factor");
    scaled_.factor(stream);
    piece.stage("substitute");
    substitute(stream);
    piece.stage("check");
    if (piece.check) scaled_.load(stream);  // before an inverse overwrites A
    stream.run(DeliverSides<T>{sides_, scaled_.summaries, solutions(), weighted_sides_, scaled_.outcomes});
    if (piece.check && !call_.x.empty()) take_residuals(stream, piece.seed);
    LuCall<T> call = call_;
    call.reports = piece.reports;
    stream.run(ConcludeSolution<T>{call, scaled_, scaled_.outcomes, y_.column(0), residuals_});
  }

 private:
  MatrixView<T> carve(Scratch& scratch, Index cols) const {
    return scratch.matrices<T>(call_.x.rows, cols, call_.x.count);
  }
  [[nodiscard]] MatrixView<T> solutions() const { return y_.columns(1, call_.x.cols); }
  [[nodiscard]] bool combines() const { return call_.x.cols > probe_count; }

  /// The estimate's last solve goes with the sides, unless a GPU would need one more group of sides for it.
  void substitute(Stream& stream) const {
    constexpr Index many_sides = 32;
    const bool apart = stream.tuning.gpu && call_.x.cols >= many_sides;
    const auto solve_columns = [&](Index first, Index end) {
      stream.run(LoadSides<T>{sides_, y_.columns(0, end), first});
      solve_pair(stream, scaled_.pair(), y_.columns(first, end - first), call_.goal == Goal::inverse && end > 1);
    };
    const auto estimate = [&] {
      stream.run(Tabulate<T, EstimateStart<T>>{y_.columns(0, 1), {}});
      solve_pair(stream, scaled_.pair().adjoint_if(true), y_.columns(0, 1));
      solve_columns(0, apart ? 1 : y_.cols);
    };
    apart ? stream.side_by_side(estimate, [&] { solve_columns(1, y_.cols); }) : estimate();
  }

  void take_residuals(Stream& stream, std::uint64_t seed) const {
    MatrixView<const T> z = solutions();
    if (combines()) {
      x_.draw(stream, seed);
      mark_unwritten(stream, residuals_);
      probe<T>(stream, {plain(weighted_sides_), x_.view(), residuals_});
      probe<T>(stream, {plain(z), x_.view(), combined_});
      z = combined_;
    }
    if (call_.a.structure != Structure::factored)
      return probe<T>(stream, {.a = plain(scaled_.factors), .x = z, .y = residuals_, .subtract = true});
    const TriangularPair<T> pair = scaled_.pair();
    const bool unit_lower = pair.lower_kind == FactorKind::unit_diagonal;
    probe<T>(stream, {.a = pair.upper, .x = z, .y = between_, .upper = true, .unit_diagonal = !unit_lower});
    probe<T>(stream, {.a = pair.lower,
                      .x = between_,
                      .y = residuals_,
                      .subtract = true,
                      .lower = true,
                      .unit_diagonal = unit_lower});
  }

  LuCall<T> call_;
  ScaledFactors<T> scaled_;
  SystemSides<T> sides_;
  MatrixView<T> y_;
  MatrixView<T> weighted_sides_;
  Probes<T> x_;
  MatrixView<T> combined_;
  MatrixView<T> between_;
  MatrixView<T> residuals_;
};

void expect_least_rcond(const Request& request, double rcond) {
  if (!(0 <= rcond && rcond < 1)) request.reject("rcond from 0 to below 1", std::to_string(rcond));
}

void validate_least_rcond(const Request& request) {
  if (request.has("rcond")) expect_least_rcond(request, request.option("rcond"));
}

constexpr Parameter gesv_parameters[]{
    {"a", Role::input, "nn"},
    {"b", Role::input, "np"},
    {"x", Role::output, "np", Entries::scalars, "b"},
};
constexpr Parameter getrs_parameters[]{
    {"lu", Role::input, "nn"},
    {"pivots", Role::input, "n", Entries::indices},
    {"b", Role::input, "np"},
    {"x", Role::output, "np", Entries::scalars, "b"},
};
constexpr Parameter geinv_parameters[]{
    {"a", Role::input, "nn"},
    {"x", Role::output, "nn", Entries::scalars, "a"},
};
constexpr Option gesv_options[]{{"assume"}, {"triangle"}, {"rcond", NAN}};
constexpr Option getrs_options[]{{"form"}, {"rcond", NAN}};
constexpr Option geinv_options[]{{"rcond", NAN}};

}  // namespace

void set_least_rcond(Request& request, double rcond) {
  expect_least_rcond(request, rcond);
  request.set("rcond", rcond);
}

constinit const Routine gesv_routine{
    "gesv", Kind::checked, gesv_parameters, gesv_options, solvers_of<SystemSolver>, validate_least_rcond};
constinit const Routine getrs_routine{
    "getrs", Kind::checked, getrs_parameters, getrs_options, solvers_of<SystemSolver>, validate_least_rcond};
constinit const Routine geinv_routine{
    "geinv", Kind::checked, geinv_parameters, geinv_options, solvers_of<SystemSolver>, validate_least_rcond};

}  // namespace verla::detail
