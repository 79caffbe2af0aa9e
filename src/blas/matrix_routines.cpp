// gemm and trsm.
#include "blas/matrix_routines.hpp"
#include "blas/range_tasks.hpp"
#include "blas/triangular_solve.hpp"
#include "check/column_scales.hpp"
#include "routine/entry.hpp"
#include "routine/pieces.hpp"
#include "runtime/host/ieee_mode.hpp"
#include "verla/blas.hpp"

namespace verla::detail {
namespace {

template <class T>
Operand<T> in_form(MatrixView<const T> a, Form form) {
  return {transposes(form) ? a.transposed() : a, is_complex<T> && conjugates(form)};
}

std::complex<double> alpha_of(const Request& request) {
  return {request.option("alpha_real"), request.option("alpha_imag")};
}
std::complex<double> beta_of(const Request& request) {
  return {request.option("beta_real"), request.option("beta_imag")};
}

/// c = beta·c, as a product with no terms.
template <class T>
void scale_matrices(Stream& stream, std::complex<double> beta, MatrixView<T> c) {
  if (beta == 1.0 || c.empty()) return;
  stream.run(Multiply<T>{plain(c.columns(0, 0)), plain(c.block(0, 0, 0, c.cols)), c, 1, beta});
}

/// If reports are wanted, says whether all that is read and written is finite.
template <class T>
class RangeWatch {
 public:
  RangeWatch(Scratch& scratch, const Context& context, Index count) : context_(context) {
    if (context.stream == nullptr || context.reports != nullptr) scales_.emplace(scratch, 0, count);
    if (is_on()) scales_->survey(*context.stream, {});
  }

  void reads(MatrixView<const T> input, Part part = Part::all) const {
    if (is_on()) context_.stream->run(SurveyColumns<T>{input, scales_->surveys, {}, part});
  }

  void conclude(const Request& request, MatrixView<const T> output) const {
    if (!is_on()) return;
    Stream& stream = *context_.stream;
    stream.run(SurveyColumns<T>{output, scales_->outputs});
    stream.run(
        JudgeRange<Real<T>>{column_major(context_.reports, 1, 1, output.count), {scales_->surveys, scales_->outputs}});
    poison_failures(stream, context_.reports, request);
  }

 private:
  [[nodiscard]] bool is_on() const { return context_.reports != nullptr; }

  const Context& context_;
  std::optional<ColumnScales<T>> scales_;
};

template <class T>
struct Product {
  static void solve(Scratch& scratch, const Context& context, const Request& request) {
    const RangeWatch<T> watch(scratch, context, request.count());
    if (context.stream == nullptr) return;
    const Multiply<T> job{in_form(request.matrices<const T>("a"), request.choice<Form>("form_a")),
                          in_form(request.matrices<const T>("b"), request.choice<Form>("form_b")),
                          request.matrices<T>("product"), alpha_of(request), beta_of(request)};
    if (job.beta != 0.0) watch.reads(job.c);
    if (job.c.empty() || job.a.view.cols == 0 || job.alpha == 0.0) {
      scale_matrices(*context.stream, job.beta, job.c);
    } else {
      watch.reads(request.matrices<const T>("a"));
      watch.reads(request.matrices<const T>("b"));
      context.stream->run(job);
    }
    watch.conclude(request, job.c);
  }
};

/// x·a = b is aᵀ·xᵀ = bᵀ, and each transposition exchanges the triangles.
template <class T>
struct TriangularSolve {
  static void solve(Scratch& scratch, const Context& context, const Request& request) {
    const RangeWatch<T> watch(scratch, context, request.count());
    if (context.stream == nullptr) return;
    const bool right = request.choice<Side>("side") == Side::right;
    const bool unit_diagonal = request.choice<bool>("unit_diagonal");
    const auto form = request.choice<Form>("form");
    const auto a = request.matrices<const T>("a");
    const Operand<T> factor = in_form(right ? a.transposed() : a, form);
    const auto x = right ? request.matrices<T>("x").transposed() : request.matrices<T>("x");
    const bool lower = (request.choice<Triangle>("triangle") == Triangle::lower) == (right == transposes(form));
    const bool solves = alpha_of(request) != 0.0;
    if (solves) {
      watch.reads(x);
      watch.reads(lower == unit_diagonal ? factor.view : factor.view.transposed(),
                  unit_diagonal ? Part::below : Part::upper);
    }
    scale_matrices(*context.stream, alpha_of(request), x);
    if (solves) solve_triangular(*context.stream, lower ? Triangle::lower : Triangle::upper, factor, unit_diagonal, x);
    watch.conclude(request, x);
  }
};

void expect_real_for_reals(const Request& request, std::complex<double> coefficient) {
  if (coefficient.imag() != 0 && !holds_complex(request.type()))
    request.reject("a real coefficient for real arrays", "a complex one");
}

void validate_product(const Request& request) {
  const bool turns_a = transposes(request.choice<Form>("form_a"));
  const bool turns_b = transposes(request.choice<Form>("form_b"));
  const Index rows = turns_a ? request.cols("a") : request.rows("a");
  const Index depth = turns_a ? request.rows("a") : request.cols("a");
  const Index cols = turns_b ? request.rows("b") : request.cols("b");
  request.expect_shape("b", turns_b ? cols : depth, turns_b ? depth : cols);
  if (beta_of(request) != 0.0 || !request["c"].layout.empty()) request.expect_shape("c", rows, cols);
  request.expect_shape("product", rows, cols);
  for (const auto coefficient : {alpha_of(request), beta_of(request)}) expect_real_for_reals(request, coefficient);
}

void validate_triangular_solve(const Request& request) {
  if (request.choice<Triangle>("triangle") == Triangle::both) request.reject("the lower or the upper triangle", "both");
  const bool right = request.choice<Side>("side") == Side::right;
  request.expect_shape("b", right ? request.rows("b") : request.rows("a"),
                       right ? request.rows("a") : request.cols("b"));
  expect_real_for_reals(request, alpha_of(request));
}

constexpr Parameter gemm_parameters[]{
    {"a", Role::input, "pq"},
    {"b", Role::input, "rs"},
    {"c", Role::input, "uv"},
    {"product", Role::update, "mn", Entries::scalars, "c"},
};
constexpr Option gemm_options[]{{"form_a"},     {"form_b"},    {"alpha_real", 1},
                                {"alpha_imag"}, {"beta_real"}, {"beta_imag"}};

constexpr Parameter trsm_parameters[]{
    {"a", Role::input, "tt"},
    {"b", Role::input, "mn"},
    {"x", Role::update, "mn", Entries::scalars, "b"},
};
constexpr Option trsm_options[]{{"triangle"}, {"side"}, {"form"}, {"unit_diagonal"}, {"alpha_real", 1}, {"alpha_imag"}};

}  // namespace

constinit const Routine gemm_routine{"gemm",       Kind::plain,         gemm_parameters,
                                     gemm_options, solvers_of<Product>, validate_product};
constinit const Routine trsm_routine{
    "trsm", Kind::plain, trsm_parameters, trsm_options, solvers_of<TriangularSolve>, validate_triangular_solve};

}  // namespace verla::detail

namespace verla {

template <Scalar T>
Event gemm(const Queue& queue, std::type_identity_t<T> alpha, MatrixInput<T> a, MatrixInput<T> b,
           std::type_identity_t<T> beta, MatrixView<T> c, const GemmOptions& options) {
  const detail::Request request = detail::cpu::in_ieee_mode([&] {
    return detail::Request(detail::gemm_routine, "gemm", a, b, c, c)
        .set("form_a", options.a)
        .set("form_b", options.b)
        .set("alpha_real", std::real(alpha))
        .set("alpha_imag", std::imag(alpha))
        .set("beta_real", std::real(beta))
        .set("beta_imag", std::imag(beta));
  });
  return detail::start(queue, request, {options.after});
}

template <Scalar T>
Event trsm(const Queue& queue, Triangle triangle, std::type_identity_t<T> alpha, MatrixInput<T> a, MatrixView<T> b,
           const TrsmOptions& options) {
  const detail::Request request = detail::cpu::in_ieee_mode([&] {
    return detail::Request(detail::trsm_routine, "trsm", a, b, b)
        .set("triangle", triangle)
        .set("side", options.side)
        .set("form", options.form)
        .set("unit_diagonal", options.unit_diagonal)
        .set("alpha_real", std::real(alpha))
        .set("alpha_imag", std::imag(alpha));
  });
  return detail::start(queue, request, {options.after});
}

#define VERLA_INSTANTIATE(T) \
  VERLA_FOR(gemm, T)         \
  VERLA_FOR(trsm, T)
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla
