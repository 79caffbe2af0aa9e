// The functions of verla/generalized.hpp.
#include "eigh/driver.hpp"
#include "generalized/drivers.hpp"
#include "routine/entry.hpp"
#include "runtime/host/ieee_mode.hpp"
#include "verla/generalized.hpp"

namespace verla {
namespace {

using namespace detail;

AnyView for_each_of(Index count, AnyView view) {
  if (view.layout.count != 1) return view;
  view.layout.count = count;
  view.layout.batch_stride = 0;
  return view;
}

struct PencilViews {
  AnyView a;
  AnyView b;
  AnyView factor;
  AnyView w;
  AnyView v;
  std::span<Index> ranks;
};

Request pencil_request(const char* name, const PencilViews& views, const std::optional<double>& rtol) {
  const auto& [a, b, factor, w, v, ranks] = views;
  const Index count = a.layout.count;
  const bool has_factor = factor.layout.data != nullptr;
  if (rtol && has_factor) reject(name, "rtol or a factor", "both");
  if (has_factor) return {hegvd_factored_routine, name, a, for_each_of(count, b), for_each_of(count, factor), w, v};
  if (!rtol) return {hegvd_routine, name, a, for_each_of(count, b), w, v};
  Request request(hegvd_truncated_routine, name, a, for_each_of(count, b), w, v,
                  contiguous(ranks.data(), 1, std::ssize(ranks)));
  return request.set("rtol", *rtol);
}

/// With zero imaginary parts, on the queue's device.
template <class R>
Matrix<std::complex<R>> as_complex(const Queue& queue, MatrixView<const R> real) {
  Matrix<std::complex<R>> result(queue, real.rows, real.cols, real.count);
  MatrixView<R> parts{
      reinterpret_cast<R*>(result.data), real.rows, real.cols, 2, 2 * real.rows, real.count, 2 * result.batch_stride};
  if (parts.empty()) return result;
  queue.copy<R>(real, parts).wait();
  const Vector<R> zero(queue, contiguous(std::array<R, 1>{}.data(), 1));
  ++parts.data;
  queue.copy<R>({zero.data, real.rows, real.cols, 0, 0, real.count, 0}, parts).wait();
  return result;
}

}  // namespace

template <Scalar T, Scalar B>
GeneralizedEigensystem<T> detail::solve_pencil(const Queue& queue, MatrixView<const T> a, MatrixView<const B> b,
                                               const GeneralizedOptions<T>& options, bool with_vectors) {
  const char* const name = with_vectors ? "eigh" : "eigvalsh";
  expect_square(name, "a", raw(a));
  expect_value_call(name, queue, a);
  expect_valid(name, "b", raw(b));
  if constexpr (!std::same_as<T, B>) {
    return solve_pencil<T, T>(queue, a, as_complex(queue, b), options, with_vectors);
  } else {
    const cpu::IeeeMode mode;
    const IndexRange range = range_of(name, options.subset, a.rows);
    const auto* const interval = std::get_if<ValueInterval>(&options.subset);
    if (interval != nullptr) expect_interval(name, *interval, a.rows, a.count);

    const Index length = range.last + 1 - range.first;
    GeneralizedEigensystem<T> result{{queue, length, a.count},
                                     {queue, a.rows, with_vectors ? length : 0, a.count},
                                     std::vector<Index>(a.count, a.rows),
                                     {}};
    auto& [w, v, ranks, report] = result;
    Request request =
        pencil_request(name, {erased(a), erased(b), erased(options.factor), erased(w), erased(v), ranks}, options.rtol);
    request.set("triangle", options.triangle).set("type", options.type).set("first", range.first).checked_as(options);
    report = complete_or_throw(queue, request);
    if (interval != nullptr) {
      std::vector<Real<T>> kept = w.to_host();
      kept.resize(ranks[0]);
      keep_range(queue, range_of(*interval, kept), w, v);
    }
    return result;
  }
}

template <Scalar T>
Event hegvd(const Queue& queue, MatrixInput<T> a, MatrixInput<T> b, VectorView<Real<T>> w, MatrixView<T> v,
            const std::type_identity_t<HegvdOptions<T>>& options) {
  const AnyView vectors = erased(v.cols == 0 ? no_columns<T>(a.rows, a.count) : v);
  Request request = pencil_request(
      __func__, {erased(a), erased(b), erased(options.factor), erased(w), vectors, options.ranks}, options.rtol);
  request.set("triangle", options.triangle).set("type", options.type).set("first", options.first);
  if (!options.rtol) request.set("careful", options.careful);
  return start_with(queue, request, options);
}

template <Scalar T>
Index hegvd_scratch_size(const Queue& queue, Index n, Index count) {
  Request request = Request::sized(hegvd_routine, __func__, type_of<T>, count, {{'n', n}, {'j', n}});
  const Index usual = scratch_size(queue, request);
  const Index of_products = scratch_size(queue, Request(request).set("type", Pencil::a_times_b));
  const Index of_ranks =
      scratch_size(queue, Request::sized(hegvd_truncated_routine, __func__, type_of<T>, count, {{'n', n}}));
  return std::max({usual, of_products, of_ranks});
}

#define VERLA_INSTANTIATE(T)                                                \
  template decltype(detail::solve_pencil<T, T>) detail::solve_pencil<T, T>; \
  VERLA_FOR(hegvd, T)                                                       \
  VERLA_FOR(hegvd_scratch_size, T)
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE
template decltype(detail::solve_pencil<std::complex<float>, float>) detail::solve_pencil<std::complex<float>, float>;
template decltype(detail::solve_pencil<std::complex<double>, double>)
    detail::solve_pencil<std::complex<double>, double>;

}  // namespace verla
