// f(A) = V·f(Λ)·Vᴴ. The eigensystem has its own check, and so has the product. See Higham, Functions of Matrices,
// section 4.5.
#include "functions/drivers.hpp"

#include "eigh/piece.hpp"
#include "functions/small.hpp"
#include "functions/spectrum_tasks.hpp"
#include "routine/empty.hpp"
#include "svd/product.hpp"
#include "verla/functions.hpp"

namespace verla::detail {
namespace {

template <class R>
SpectralFunction<R> function_of(const Request& request) {
  using Kind = typename SpectralFunction<R>::Kind;
  const auto as_real = [](double x) {
    return static_cast<R>(std::clamp<double>(x, -largest_finite<R>, largest_finite<R>));
  };
  const auto given = [&](const char* name) { return request.has(name) ? as_real(request.option(name)) : R{0}; };
  const auto function = request.choice<Function>("function");
  const bool inverts = function == Function::pseudo_inverse;
  const double p = inverts ? -1 : request.option("exponent");
  const auto n = static_cast<R>(request.rows("a"));
  return {function == Function::logarithm     ? Kind::logarithm
          : function == Function::exponential ? Kind::exponential
          : p == std::floor(p)                ? Kind::whole_power
                                              : Kind::fractional_power,
          as_real(p),
          std::abs(p) < 1 / epsilon<R> ? as_real(p - as_real(p)) : R{0},
          std::abs(std::fmod(p, 2)) == 1,
          given("shift"),
          inverts || request.has("rtol") || request.has("atol"),
          inverts && !request.has("rtol") ? greater(n, noise_factor * std::sqrt(n)) * epsilon<R> : given("rtol"),
          given("atol")};
}

/// x = V·diag(weights)·Vᴴ, checked.
template <class T>
class SpectralProduct {
 public:
  SpectralProduct(Scratch& scratch, const Tuning& tuning, MatrixView<const T> v, VectorView<const Real<T>> weights,
                  MatrixView<T> x)
      : weigh_{scratch.matrices<T>(v.rows, v.cols, v.count), {v, weights}},
        product_(scratch, tuning, plain(v), weigh_.to.transposed(), x) {}

  void run(const Piece& piece) const {
    mark_unwritten(piece.stream, weigh_.to);
    piece.stream.run(weigh_);
    product_.run(piece, true);
  }

  [[nodiscard]] StepReports<Real<T>> reports(bool of_input) const { return product_.reports(of_input); }

 private:
  Tabulate<T, WeightedColumns<T>> weigh_;
  CheckedProduct<T> product_;
};

template <class T>
class FunctionSolver {
 public:
  using R = Real<T>;

  static void solve(Scratch& scratch, const Context& context, const Request& request) {
    const Index n = request.rows("a");
    if (n == 0) return solve_empty(scratch, context, request.vectors<Index>("ranks"));
    if (is_fused<T>(context.tuning, n, request.count(), true)) return solve_small(scratch, context, request);
    for_each_piece(scratch, context, request, {n, 2 * context.tuning.piece_bytes},
                   [&](Scratch& memory, const Request& members, const Piece* piece) {
                     const FunctionSolver solver(memory, context.tuning, members, request.count());
                     if (piece != nullptr) solver.run(*piece);
                   });
  }

 private:
  static HermitianInput<T> input_of(const Request& request) {
    return {request.matrices<const T>("a"), request.choice<Triangle>("triangle")};
  }

  static VectorView<R> values_of(Scratch& scratch, const Request& request) {
    return request.cols("v") > 0 ? request.vectors<R>("w") : scratch.vectors<R>(request.rows("a"), request.count());
  }

  static void solve_small(Scratch& scratch, const Context& context, const Request& request) {
    const auto x = request.matrices<T>("x");
    const bool keeps_vectors = request.cols("v") > 0;
    const MatrixView<T> vectors = keeps_vectors ? request.matrices<T>("v") : context.tuning.gpu ? MatrixView<T>{} : x;
    const SolveSmall<T> eigen{input_of(request), values_of(scratch, request), vectors, scratch.array<Report>(x.count),
                              request.check};
    if (context.stream == nullptr) return;
    context.stream->begin_stage("fused solve");
    if (!context.tuning.gpu) context.stream->zero_bytes(eigen.reports, checked_product({x.count, sizeof(Report)}));
    context.stream->run(
        ApplySmallFunction<T>{eigen, function_of<R>(request), x, request.vectors<Index>("ranks"), context.reports});
    if (keeps_vectors) poison_failures(*context.stream, context.reports, request);
  }

  FunctionSolver(Scratch& scratch, const Tuning& tuning, const Request& request, Index batch)
      : request_(request),
        values_(values_of(scratch, request)),
        vectors_(request.cols("v") > 0 ? request.matrices<T>("v")
                                       : scratch.matrices<T>(values_.size, values_.size, values_.count)),
        images_(scratch.vectors<R>(values_.size, values_.count)),
        kept_(scratch.vectors<R>(values_.size, values_.count)),
        eigen_reports_(scratch.array<Report>(values_.count)),
        reports_(scratch.array<Report>(values_.count)),
        eigen_(scratch.transient<EigenPiece<T>>(tuning, values_.size, values_.count, batch)),
        product_(scratch, tuning, vectors_, images_, request.matrices<T>("x")) {}

  void run(const Piece& piece) const {
    Stream& stream = piece.stream;
    eigen_.run({stream, eigen_reports_, piece.check, piece.seed, piece.stage}, input_of(request_), values_, vectors_);
    piece.stage("multiply");
    stream.zero_bytes(reports_, checked_product({values_.count, sizeof(Report)}));
    stream.run(MapSpectrum<T>{function_of<R>(request_), input_of(request_).view, values_, eigen_reports_, images_,
                              kept_, reports_});
    product_.run(piece);
    stream.run(ConcludeSteps<R>{
        {{reports_}, product_.reports(false)}, {kept_}, piece.reports, request_.vectors<Index>("ranks")});
  }

  const Request& request_;
  VectorView<R> values_;
  MatrixView<T> vectors_;
  VectorView<R> images_;
  VectorView<R> kept_;
  Report* eigen_reports_;
  Report* reports_;
  EigenPiece<T> eigen_;  // it shares its memory with the next
  SpectralProduct<T> product_;
};

template <class T>
class Composer {
 public:
  static void solve(Scratch& scratch, const Context& context, const Request& request) {
    solve_in_pieces<Composer>(scratch, context, request, Split{request.rows("v"), context.tuning.piece_bytes});
  }

  Composer(Scratch& scratch, const Tuning& tuning, const Request& request)
      : weights_(request.vectors<const Real<T>>("w")),
        product_(scratch, tuning, request.matrices<const T>("v"), weights_, request.matrices<T>("x")) {}

  void run(const Piece& piece) const {
    product_.run(piece);
    piece.stream.run(ConcludeSteps<Real<T>>{{product_.reports(true)}, {weights_}, piece.reports});
  }

 private:
  VectorView<const Real<T>> weights_;
  SpectralProduct<T> product_;
};

void validate_function(const Request& request) {
  const double function = request.option("function");
  if (!(0 <= function && function <= static_cast<double>(Function::pseudo_inverse)))
    request.reject("a function that Verla has", std::to_string(std::llround(function)));
  for (const char* name : {"exponent", "shift"}) {
    if (!std::isfinite(request.option(name)))
      request.reject(std::string("a finite ") + name, std::to_string(request.option(name)));
  }
  for (const char* name : {"rtol", "atol"}) {
    if (!request.has(name)) continue;
    if (request.choice<Function>("function") == Function::exponential) request.reject("no cut-off", name);
    if (request.option(name) < 0)
      request.reject(name + std::string(" to be at least 0"), std::to_string(request.option(name)));
  }
  if (request.cols("v") != 0) request.expect_shape("v", request.rows("a"), request.rows("a"));
}

constexpr Parameter hefun_parameters[]{
    {"a", Role::input, "nn"},
    {"x", Role::output, "nn"},
    {"ranks", Role::output, "", Entries::indices},
    {"w", Role::output, "c", Entries::reals},
    {"v", Role::output, "nc"},
};
constexpr Option hefun_options[]{{"triangle"}, {"function"}, {"exponent", 1}, {"shift"}, {"rtol", NAN}, {"atol", NAN}};

constexpr Parameter hecomp_parameters[]{
    {"v", Role::input, "nn"},
    {"w", Role::input, "n", Entries::reals},
    {"x", Role::output, "nn"},
};

}  // namespace

constinit const Routine hefun_routine{
    "hefun", Kind::checked, hefun_parameters, hefun_options, solvers_of<FunctionSolver>, validate_function};
constinit const Routine hecomp_routine{"hecomp", Kind::checked, hecomp_parameters, {}, solvers_of<Composer>};

}  // namespace verla::detail
