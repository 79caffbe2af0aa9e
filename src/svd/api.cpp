// The functions of verla/svd.hpp.
#include <algorithm>

#include "routine/entry.hpp"
#include "runtime/host/ieee_mode.hpp"
#include "svd/drivers.hpp"
#include "verla/svd.hpp"

namespace verla {
namespace {

using namespace detail;

template <class T>
Request values_request(const char* caller, MatrixView<T> a, VectorView<Real<T>> s) {
  using Entry = std::remove_const_t<T>;
  return {
      gesdd_routine, caller, a, no_columns<Entry>(a.rows, a.count), s, no_columns<Entry>(a.cols, a.count).transposed()};
}

template <class T, class Options>
SingularValues<Real<T>> find_singular_values(const char* caller, const Queue& queue, MatrixView<T> a,
                                             const Options& options) {
  expect_value_call(caller, queue, a);
  SingularValues<Real<T>> result{{queue, lesser(a.rows, a.cols), a.count}, {}};
  result.report = complete_or_throw(queue, values_request(caller, a, result.s).checked_as(options));
  return result;
}

template <class T, class Options>
Svd<std::remove_const_t<T>> find_singular_factors(const char* caller, const Queue& queue, MatrixView<T> a, bool full,
                                                  const Options& options) {
  expect_value_call(caller, queue, a);
  const Index k = lesser(a.rows, a.cols);
  Svd<std::remove_const_t<T>> result{{queue, a.rows, full ? a.rows : k, a.count},
                                     {queue, k, a.count},
                                     {queue, full ? a.cols : k, a.cols, a.count},
                                     {}};
  result.report =
      complete_or_throw(queue, Request(gesdd_routine, caller, a, result.u, result.s, result.vh).checked_as(options));
  return result;
}

template <class Options>
Request with_cut_offs(Request request, const Options& options) {
  const cpu::IeeeMode mode;
  if (options.rtol) set_cut_off(request, "rtol", *options.rtol);
  set_cut_off(request, "atol", options.atol);
  return request.checked_as(options);
}

VectorView<Index> ranks_of(std::span<Index> ranks) { return contiguous(ranks.data(), 1, std::ssize(ranks)); }

/// Entry j is the weight that is discarded if j values are kept.
template <class R>
std::vector<double> discarded_weights(VectorView<const R> s) {
  std::vector<double> tails(s.size + 1);
  if (s.size == 0 || s[0] == 0) return tails;
  for (Index j = s.size - 1; j >= 0; --j) tails[j] = tails[j + 1] + squared_modulus(static_cast<double>(s[j]) / s[0]);
  std::ranges::transform(tails, tails.begin(), [all = tails[0]](double tail) { return tail / all; });
  return tails;
}

}  // namespace

template <ReadableScalar T>
Svd<std::remove_const_t<T>> svd(const Queue& queue, MatrixView<T> a, const SvdOptions& options) {
  return find_singular_factors(__func__, queue, a, options.full_matrices, options);
}

template <ReadableScalar T>
SingularValues<Real<T>> svdvals(const Queue& queue, MatrixView<T> a, const SvdOptions& options) {
  return find_singular_values(__func__, queue, a, options);
}

template <ReadableScalar T>
BatchReport check_svd(const Queue& queue, MatrixView<T> a, MatrixInput<T> u, VectorInput<Real<T>> s, MatrixInput<T> vh,
                      const SvdOptions& options) {
  return complete_or_throw(queue, Request(check_svd_routine, __func__, a, u, s, vh).checked_as(options));
}

template <ReadableScalar T>
TruncatedSvd<std::remove_const_t<T>> truncated_svd(const Queue& queue, MatrixView<T> a, const Truncation& options) {
  const cpu::IeeeMode mode;
  if (options.k.value_or(0) < 0) reject(__func__, "k to be at least 0", std::to_string(options.k.value_or(0)));
  if (const double cutoff = options.cutoff.value_or(0); !(cutoff >= 0 && cutoff < 1))
    reject(__func__, "a cutoff from 0 to below 1", std::to_string(cutoff));
  const auto all = find_singular_factors(__func__, queue, a, false, options);
  const std::vector<Real<T>> values = all.s.to_host();
  const auto weights_of = [&](Index b) {
    return discarded_weights(contiguous(values.data(), all.s.size, a.count).member(b));
  };
  Index kept = options.cutoff ? lesser<Index>(1, all.s.size) : all.s.size;
  for (Index b = 0; options.cutoff && b < a.count; ++b)
    kept =
        greater<Index>(kept, std::ranges::count_if(weights_of(b), [&](double tail) { return tail > options.cutoff; }));
  kept = lesser(kept, options.k.value_or(kept));
  TruncatedSvd<std::remove_const_t<T>> result{{{queue, all.u.columns(0, kept)},
                                               {queue, all.s.slice(0, kept)},
                                               {queue, all.vh.block(0, 0, kept, a.cols)},
                                               all.report},
                                              {}};
  for (Index b = 0; b < a.count; ++b) result.discarded.push_back(weights_of(b)[kept]);
  return result;
}

template <ReadableScalar T>
Polar<std::remove_const_t<T>> polar(const Queue& queue, MatrixView<T> a, const PolarOptions& options) {
  expect_value_call(__func__, queue, a);
  const Index order = options.side == Side::right ? a.cols : a.rows;
  Polar<std::remove_const_t<T>> result{{queue, a.rows, a.cols, a.count}, {queue, order, order, a.count}, {}};
  const Vector<Real<T>> s(queue, lesser(a.rows, a.cols), a.count);
  Request request(polar_routine, __func__, a, result.u, result.p, s);
  result.report = complete_or_throw(queue, request.set("side", options.side).checked_as(options));
  return result;
}

template <ReadableScalar T>
PseudoInverse<std::remove_const_t<T>> pinv(const Queue& queue, MatrixView<T> a, const RankOptions& options) {
  expect_value_call(__func__, queue, a);
  PseudoInverse<std::remove_const_t<T>> result{{queue, a.cols, a.rows, a.count}, std::vector<Index>(a.count), {}};
  const Vector<Real<T>> s(queue, lesser(a.rows, a.cols), a.count);
  result.report = complete_or_throw(
      queue, with_cut_offs({pinv_routine, __func__, a, result.x, ranks_of(result.ranks), s}, options));
  return result;
}

template <ReadableScalar T>
std::vector<Index> matrix_rank(const Queue& queue, MatrixView<T> a, const RankOptions& options) {
  const cpu::IeeeMode mode;
  const Request cut_offs = with_cut_offs({pinv_routine, __func__, a}, options);
  const std::vector<Real<T>> values = find_singular_values(__func__, queue, a, options).s.to_host();
  const auto spectrum = cut_spectrum(cut_offs, contiguous(values.data(), lesser(a.rows, a.cols), a.count));
  std::vector<Index> ranks(a.count);
  for (Index b = 0; b < a.count; ++b) {
    while (ranks[b] < spectrum.values.size && spectrum.keeps(b, ranks[b])) ++ranks[b];
  }
  return ranks;
}

template <ReadableScalar T>
std::vector<double> cond(const Queue& queue, MatrixView<T> a, const SvdOptions& options) {
  const cpu::IeeeMode mode;
  if (a.rows == 0 || a.cols == 0) reject(__func__, "a matrix with entries", describe_shape(a.rows, a.cols, a.count));
  const std::vector<Real<T>> values = find_singular_values(__func__, queue, a, options).s.to_host();
  const auto s = contiguous(values.data(), lesser(a.rows, a.cols), a.count);
  std::vector<double> ratios(a.count);
  for (Index b = 0; b < a.count; ++b) {
    const double least = s.member(b)[s.size - 1];
    ratios[b] = least == 0 ? INFINITY : s.member(b)[0] / least;
  }
  return ratios;
}

template <Scalar T>
Event gesdd(const Queue& queue, MatrixInput<T> a, MatrixView<T> u, VectorView<Real<T>> s, MatrixView<T> vh,
            const GesddOptions& options) {
  return start_with(queue, {gesdd_routine, __func__, a, u, s, vh}, options);
}

template <ReadableScalar T>
Event gesdd_values(const Queue& queue, MatrixView<T> a, VectorView<Real<T>> s, const GesddOptions& options) {
  return start_with(queue, values_request(__func__, a, s), options);
}

template <Scalar T>
Event gepolar(const Queue& queue, MatrixInput<T> a, MatrixView<T> u, MatrixView<T> p, VectorView<Real<T>> s,
              const GepolarOptions& options) {
  return start_with(queue, Request(polar_routine, __func__, a, u, p, s).set("side", options.side), options);
}

template <Scalar T>
Event gepinv(const Queue& queue, MatrixInput<T> a, MatrixView<T> x, std::span<Index> ranks, VectorView<Real<T>> s,
             const GelsdOptions& options) {
  return start_with(queue, with_cut_offs({pinv_routine, __func__, a, x, ranks_of(ranks), s}, options), options);
}

template <Scalar T>
Event gelsd(const Queue& queue, MatrixInput<T> a, MatrixInput<T> b, MatrixView<T> x, std::span<Index> ranks,
            VectorView<Real<T>> residual_norms, VectorView<Real<T>> s, const GelsdOptions& options) {
  return start_with(
      queue, with_cut_offs({gelsd_routine, __func__, a, b, x, ranks_of(ranks), residual_norms, s}, options), options);
}

template <Scalar T>
Index gesdd_scratch_size(const Queue& queue, Index rows, Index cols, SvdVectors vectors, Index count) {
  const auto of_side = [&](Index full) {
    return vectors == SvdVectors::none ? 0 : vectors == SvdVectors::full ? full : lesser(rows, cols);
  };
  return scratch_size(queue, Request::sized(gesdd_routine, __func__, type_of<T>, count,
                                            {{'m', rows}, {'n', cols}, {'c', of_side(rows)}, {'r', of_side(cols)}}));
}

template <Scalar T>
Index gepolar_scratch_size(const Queue& queue, Index rows, Index cols, Side side, Index count) {
  return scratch_size(queue, Request::sized(polar_routine, __func__, type_of<T>, count,
                                            {{'m', rows}, {'n', cols}, {'q', side == Side::right ? cols : rows}})
                                 .set("side", side));
}

template <Scalar T>
Index gepinv_scratch_size(const Queue& queue, Index rows, Index cols, Index count) {
  return scratch_size(queue, Request::sized(pinv_routine, __func__, type_of<T>, count, {{'m', rows}, {'n', cols}}));
}

template <Scalar T>
Index gelsd_scratch_size(const Queue& queue, Index rows, Index cols, Index right_sides, Index count) {
  return scratch_size(queue, Request::sized(gelsd_routine, __func__, type_of<T>, count,
                                            {{'m', rows}, {'n', cols}, {'p', right_sides}}));
}

#define VERLA_INSTANTIATE(T)           \
  VERLA_FOR_READABLE(svd, T)           \
  VERLA_FOR_READABLE(svdvals, T)       \
  VERLA_FOR_READABLE(check_svd, T)     \
  VERLA_FOR_READABLE(truncated_svd, T) \
  VERLA_FOR_READABLE(polar, T)         \
  VERLA_FOR_READABLE(pinv, T)          \
  VERLA_FOR_READABLE(matrix_rank, T)   \
  VERLA_FOR_READABLE(cond, T)          \
  VERLA_FOR_READABLE(gesdd_values, T)  \
  VERLA_FOR(gesdd, T)                  \
  VERLA_FOR(gepolar, T)                \
  VERLA_FOR(gepinv, T)                 \
  VERLA_FOR(gelsd, T)                  \
  VERLA_FOR(gesdd_scratch_size, T)     \
  VERLA_FOR(gepolar_scratch_size, T)   \
  VERLA_FOR(gepinv_scratch_size, T)    \
  VERLA_FOR(gelsd_scratch_size, T)
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla
