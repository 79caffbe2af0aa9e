// The routines that multiply the factors of A = U·Σ·Vᴴ together again: the polar decomposition (U·Vᴴ)·(V·Σ·Vᴴ), the
// pseudo-inverse V·Σ⁺·Uᴴ, and least squares by it. See Higham, Functions of Matrices, chapter 8.
//
// The SVD has its own check, and so has each product.
#include "routine/entry.hpp"
#include "svd/drivers.hpp"
#include "svd/product.hpp"
#include "svd/solver.hpp"
#include "verla/operand.hpp"

namespace verla::detail {
namespace {

/// The first step of them all. What is carved after it shares the solver's memory, and is for later steps.
template <class T>
class ReducedSvd {
 public:
  using R = Real<T>;

  ReducedSvd(Scratch& scratch, const Tuning& tuning, MatrixView<const T> a, VectorView<R> values)
      : u(scratch.matrices<T>(a.rows, values.size, a.count)),
        s(values),
        vh(scratch.matrices<T>(values.size, a.cols, a.count)),
        reports_(scratch.array<Report>(a.count)) {
    if (!a.empty())
      solver_.emplace(scratch.transient<SvdSolver<T>>(tuning, a, SingularFactors<T>{u, s, vh.transposed()}));
  }

  void run(const Piece& piece) const {
    if (!solver_) return report_empty(piece.stream, reports_, s.count);
    piece.stream.zero_bytes(reports_, checked_product({s.count, sizeof(Report)}));
    solver_->run({piece.stream, reports_, piece.check, piece.seed, piece.stage});
  }

  [[nodiscard]] StepReports<R> reports() const { return {reports_}; }

  MatrixView<T> u;
  VectorView<R> s;
  MatrixView<T> vh;

 private:
  Report* reports_;
  std::optional<SvdSolver<T>> solver_;
};

template <class T>
void weigh_rows(Stream& stream, Operand<T> x, const CutSpectrum<Real<T>>& spectrum, bool inverted, MatrixView<T> to) {
  mark_unwritten(stream, to);
  stream.run(Tabulate<T, WeightedRows<T>>{to, {x.view, x.conjugated, spectrum, inverted}});
}

template <class T>
class PolarSolver {
 public:
  using R = Real<T>;
  static constexpr Routine::Solver solve = solve_in_large_pieces<PolarSolver>;

  PolarSolver(Scratch& scratch, const Tuning& tuning, const Request& request)
      : svd_(scratch, tuning, request.matrices<const T>("a"), request.vectors<R>("s")),
        on_right_(request.choice<Side>("side") == Side::right),
        weighted_(scratch.matrices<T>(svd_.s.size, request.rows("p"), request.count())),
        unitary_(scratch, tuning, plain(svd_.u), svd_.vh, request.matrices<T>("u")),
        definite_(scratch, tuning, on_right_ ? adjoint(svd_.vh) : plain(svd_.u), weighted_, request.matrices<T>("p")) {}

  void run(const Piece& piece) const {
    svd_.run(piece);
    unitary_.run(piece);
    weigh_rows<T>(piece.stream, on_right_ ? plain(svd_.vh) : adjoint(svd_.u), {svd_.s}, false, weighted_);
    definite_.run(piece, true);
    piece.stream.run(
        ConcludeSteps<R>{{svd_.reports(), unitary_.reports(), definite_.reports()}, {svd_.s}, piece.reports});
  }

 private:
  ReducedSvd<T> svd_;
  bool on_right_;
  MatrixView<T> weighted_;
  CheckedProduct<T> unitary_;
  CheckedProduct<T> definite_;
};

template <class T>
class PseudoInverter {
 public:
  using R = Real<T>;
  static constexpr Routine::Solver solve = solve_in_large_pieces<PseudoInverter>;

  PseudoInverter(Scratch& scratch, const Tuning& tuning, const Request& request)
      : svd_(scratch, tuning, request.matrices<const T>("a"), request.vectors<R>("s")),
        spectrum_(cut_spectrum<R>(request, svd_.s)),
        ranks_(request.vectors<Index>("ranks")),
        weighted_(scratch.matrices<T>(svd_.s.size, svd_.u.rows, request.count())),
        inverse_(scratch, tuning, adjoint(svd_.vh), weighted_, request.matrices<T>("x")) {}

  void run(const Piece& piece) const {
    svd_.run(piece);
    weigh_rows<T>(piece.stream, adjoint(svd_.u), spectrum_, true, weighted_);
    inverse_.run(piece);
    piece.stream.run(ConcludeSteps<R>{{svd_.reports(), inverse_.reports()}, spectrum_, piece.reports, ranks_});
  }

 private:
  ReducedSvd<T> svd_;
  CutSpectrum<R> spectrum_;
  VectorView<Index> ranks_;
  MatrixView<T> weighted_;
  CheckedProduct<T> inverse_;
};

template <class T>
class TruncatedFitter {
 public:
  using R = Real<T>;
  static constexpr Routine::Solver solve = solve_in_large_pieces<TruncatedFitter>;

  TruncatedFitter(Scratch& scratch, const Tuning& tuning, const Request& request)
      : request_(request),
        svd_(scratch, tuning, request.matrices<const T>("a"), request.vectors<R>("s")),
        projected_(scratch.matrices<T>(svd_.s.size, request.cols("b"), request.count())),
        weighted_(scratch.matrices<T>(svd_.s.size, request.cols("b"), request.count())),
        residuals_(scratch.matrices<T>(svd_.u.rows, request.cols("b"), request.count())),
        projection_(scratch, tuning, adjoint(svd_.u), request.matrices<const T>("b"), projected_, true),
        solution_(scratch, tuning, adjoint(svd_.vh), weighted_, request.matrices<T>("x"), true) {}

  void run(const Piece& piece) const {
    Stream& stream = piece.stream;
    const CutSpectrum<R> spectrum = cut_spectrum<R>(request_, svd_.s);
    const auto lengths = request_.vectors<R>("residual_norms");
    svd_.run(piece);
    projection_.run(piece);
    weigh_rows<T>(stream, plain(projected_), spectrum, true, weighted_);
    solution_.run(piece);
    if (!residuals_.empty()) {
      stream.run(CopyStrided{raw(request_["b"]), raw(residuals_)});
      stream.run(
          Multiply<T>{plain(request_.matrices<const T>("a")), plain(request_.matrices<T>("x")), residuals_, -1, 1});
    }
    mark_unwritten(stream, as_columns(lengths));
    stream.run(ColumnLengths<T>{residuals_, lengths});
    stream.run(MarkUnderflow<T>{projected_, weighted_, spectrum, lengths});
    stream.run(ConcludeSteps<R>{{svd_.reports(), projection_.reports(true), solution_.reports()},
                                spectrum,
                                piece.reports,
                                request_.vectors<Index>("ranks"),
                                lengths});
  }

 private:
  const Request& request_;
  ReducedSvd<T> svd_;
  MatrixView<T> projected_;
  MatrixView<T> weighted_;
  MatrixView<T> residuals_;
  CheckedProduct<T> projection_;
  CheckedProduct<T> solution_;
};

void validate_polar(const Request& request) {
  const Index order = request.choice<Side>("side") == Side::right ? request.cols("a") : request.rows("a");
  request.expect_shape("p", order, order);
}

void expect_cut_off(const Request& request, std::string_view option, double value) {
  if (!(value >= 0)) request.reject(std::string(option) + " to be at least 0", std::to_string(value));
}

void validate_cut_offs(const Request& request) {
  if (request.has("rtol")) expect_cut_off(request, "rtol", request.option("rtol"));
  expect_cut_off(request, "atol", request.option("atol"));
}

constexpr Parameter polar_parameters[]{
    {"a", Role::input, "mn"},
    {"u", Role::output, "mn"},
    {"p", Role::output, "qq"},
    {"s", Role::output, "k", Entries::reals},
};
constexpr Option polar_options[]{{"side", static_cast<double>(Side::right)}};

constexpr Parameter pinv_parameters[]{
    {"a", Role::input, "mn"},
    {"x", Role::output, "nm"},
    {"ranks", Role::output, "", Entries::indices},
    {"s", Role::output, "k", Entries::reals},
};
constexpr Parameter gelsd_parameters[]{
    {"a", Role::input, "mn"},
    {"b", Role::input, "mp"},
    {"x", Role::output, "np"},
    {"ranks", Role::output, "", Entries::indices},
    {"residual_norms", Role::output, "p", Entries::reals},
    {"s", Role::output, "k", Entries::reals},
};
constexpr Option cut_off_options[]{{"rtol", NAN}, {"atol"}};

}  // namespace

constinit const Routine polar_routine{"polar",       Kind::checked,           polar_parameters,
                                      polar_options, solvers_of<PolarSolver>, validate_polar};
constinit const Routine pinv_routine{
    "pinv", Kind::checked, pinv_parameters, cut_off_options, solvers_of<PseudoInverter>, validate_cut_offs};
constinit const Routine gelsd_routine{
    "gelsd", Kind::checked, gelsd_parameters, cut_off_options, solvers_of<TruncatedFitter>, validate_cut_offs};

void set_cut_off(Request& request, std::string_view option, double value) {
  expect_cut_off(request, option, value);
  request.set(option, value);
}

}  // namespace verla::detail
