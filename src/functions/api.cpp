// The functions of verla/functions.hpp.
#include "eigh/driver.hpp"
#include "functions/drivers.hpp"
#include "numerics/verdict.hpp"
#include "routine/entry.hpp"
#include "runtime/host/ieee_mode.hpp"
#include "svd/drivers.hpp"
#include "verla/functions.hpp"

namespace verla {
namespace {

using namespace detail;

template <class T>
Request function_request(const char* name, MatrixView<const T> a, const HermitianFunction& f, MatrixView<T> x,
                         std::span<Index> ranks) {
  const cpu::IeeeMode mode;
  Request request(hefun_routine, name, a, x, contiguous(ranks.data(), 1, std::ssize(ranks)),
                  contiguous<Real<T>>(nullptr, 0, a.count), no_columns<T>(a.rows, a.count));
  if (f.rtol) set_cut_off(request, "rtol", *f.rtol);
  if (f.atol) set_cut_off(request, "atol", *f.atol);
  return request.set("function", f.kind).set("exponent", f.exponent).set("shift", f.shift);
}

/// Replaces the eigenvalues of one matrix with their images, unless R does not hold them, or rounding leaves no digit.
template <class R>
Status map_on_host(std::span<R> values, const std::function<double(double)>& f) {
  constexpr double one_digit = 0.1;
  if (values.empty()) return Status::ok;
  const double norm = std::max({smallest_normal<R>, -values.front(), values.back()});
  const double rounding = error_limit<R>(std::ssize(values)) * norm;
  const double noise = values.front() == 0 && values.back() == 0 ? 0 : rounding / limit_factor;
  double largest = 0;
  double sway = 0;
  for (R& value : values) {
    double image = f(value);
    if (!std::isfinite(image) && -rounding <= value && value < 0) image = f(0);
    if (!(std::abs(image) <= largest_finite<R>)) return Status::out_of_range;
    sway = std::fmax(sway, std::abs(f(value > noise ? value - noise : value + noise) - image));
    largest = std::max(largest, std::abs(image));
    value = static_cast<R>(image);
  }
  return sway > one_digit * largest ? Status::singular : Status::ok;
}

}  // namespace

template <Scalar T>
MatrixFunction<T> detail::apply_function(const char* name, const Queue& queue, MatrixView<const T> a, Function kind,
                                         double exponent, const FunctionOptions& options) {
  expect_square(name, "a", raw(a));
  expect_value_call(name, queue, a);
  MatrixFunction<T> result{{queue, a.rows, a.rows, a.count}, std::vector<Index>(a.count), {}};
  Request request =
      function_request<T>(name, a, {kind, exponent, options.shift, options.rtol, options.atol}, result.x, result.ranks);
  result.report = complete_or_throw(queue, request.set("triangle", options.triangle).checked_as(options));
  return result;
}

template <ReadableScalar T>
MatrixFunction<std::remove_const_t<T>> funmh(const Queue& queue, MatrixView<T> a,
                                             const std::function<double(double)>& f, const FunmhOptions& options) {
  using Entry = std::remove_const_t<T>;
  const cpu::IeeeMode mode;
  expect_square(__func__, "a", raw(a));
  expect_value_call(__func__, queue, a);
  if (!f) reject(__func__, "a function", "none");
  const Index n = a.rows;
  const Matrix<Entry> v(queue, n, n, a.count);
  std::vector<Real<T>> values(n * a.count);
  const auto w = contiguous(values.data(), n, a.count);
  std::vector<Report> reports =
      complete(queue, Request(heevd_routine, __func__, a, w, v).set("triangle", options.triangle).checked_as(options));
  for (Index b = 0; b < a.count; ++b) {
    if (!succeeded(reports[b].status)) continue;
    const Status mapped = map_on_host(std::span(values).subspan(b * n, n), f);
    if (mapped != Status::ok) reports[b].status = mapped;
  }
  demand_success(__func__, reports);

  Matrix<Entry> x(queue, n, n, a.count);
  const BatchReport product = complete_or_throw(queue, Request(hecomp_routine, __func__, v, w, x).checked_as(options));
  for (Index b = 0; b < a.count; ++b) {
    reports[b].status = std::max(reports[b].status, product.members[b].status);
    reports[b].residual = std::max(reports[b].residual, product.members[b].residual);
  }
  return {std::move(x), std::vector<Index>(a.count, n), summarize(std::move(reports))};
}

template <Scalar T>
Event hefun(const Queue& queue, MatrixInput<T> a, const HermitianFunction& f, MatrixView<T> x, std::span<Index> ranks,
            const HefunOptions& options) {
  return start_with(queue, function_request<T>(__func__, a, f, x, ranks).set("triangle", options.triangle), options);
}

template <Scalar T>
Index hefun_scratch_size(const Queue& queue, Index n, Index count) {
  return scratch_size(queue, Request::sized(hefun_routine, __func__, type_of<T>, count, {{'n', n}}));
}

#define VERLA_INSTANTIATE(T)           \
  VERLA_FOR(detail::apply_function, T) \
  VERLA_FOR_READABLE(funmh, T)         \
  VERLA_FOR(hefun, T)                  \
  VERLA_FOR(hefun_scratch_size, T)
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla
