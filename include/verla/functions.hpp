// Functions of Hermitian matrices, f(A) = V·f(Λ)·Vᴴ, for one matrix or a batch. A result is exactly Hermitian.
//
// For a logarithm or a fractional power, an eigenvalue that is negative only by rounding counts as zero, and any other
// negative one is `out_of_range`. A logarithm or a negative power of a matrix that is singular within rounding is
// `singular`, unless it is given a shift or a cut-off.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "verla/array.hpp"
#include "verla/operand.hpp"
#include "verla/report.hpp"

namespace verla {

enum class Function : std::uint8_t {
  power,
  logarithm,
  exponential,
  pseudo_inverse,  ///< The power −1, with an `rtol` that is by default the larger of n·ε and 4·√n·ε.
};

/// f(A + shift·I). With a cut-off, f is taken as zero for each eigenvalue of that matrix whose size is at most `atol`,
/// or `rtol` times the largest. The exponential takes none.
struct HermitianFunction {
  Function kind = Function::power;
  double exponent = 1;  ///< Of a power.
  double shift = 0;
  std::optional<double> rtol{};
  std::optional<double> atol{};
};

// The value level allocates its results on the queue's device, leaves its input alone, waits, and throws
// NumericalError if a matrix has no trustworthy answer. Its input is in host memory or on the queue's device.

struct FunctionOptions {
  Triangle triangle = Triangle::both;
  double shift = 0;  ///< These three are as in HermitianFunction.
  std::optional<double> rtol{};
  std::optional<double> atol{};
  bool check = true;
  std::uint64_t seed = default_seed;
};

template <Scalar T>
struct MatrixFunction {
  Matrix<T> x;
  std::vector<Index> ranks;  ///< How many eigenvalues were not cut off, for each matrix, on the host.
  BatchReport report;        ///< Its rcond is the least size of those over the largest.
};

namespace detail {
template <Scalar T>
VERLA_API MatrixFunction<T> apply_function(const char* name, const Queue& queue, MatrixView<const T> a, Function kind,
                                           double exponent, const FunctionOptions& options);
}  // namespace detail

template <ReadableScalar T>
auto powmh(const Queue& queue, MatrixView<T> a, double p, const FunctionOptions& options = {}) {
  return detail::apply_function<std::remove_const_t<T>>("powmh", queue, a, Function::power, p, options);
}

template <ReadableScalar T>
auto sqrtmh(const Queue& queue, MatrixView<T> a, const FunctionOptions& options = {}) {
  return detail::apply_function<std::remove_const_t<T>>("sqrtmh", queue, a, Function::power, 0.5, options);
}

template <ReadableScalar T>
auto logmh(const Queue& queue, MatrixView<T> a, const FunctionOptions& options = {}) {
  return detail::apply_function<std::remove_const_t<T>>("logmh", queue, a, Function::logarithm, 1, options);
}

template <ReadableScalar T>
auto expmh(const Queue& queue, MatrixView<T> a, const FunctionOptions& options = {}) {
  return detail::apply_function<std::remove_const_t<T>>("expmh", queue, a, Function::exponential, 1, options);
}

template <ReadableScalar T>
auto pinvh(const Queue& queue, MatrixView<T> a, const FunctionOptions& options = {}) {
  return detail::apply_function<std::remove_const_t<T>>("pinvh", queue, a, Function::pseudo_inverse, 1, options);
}

struct FunmhOptions {
  Triangle triangle = Triangle::both;
  bool check = true;
  std::uint64_t seed = default_seed;
};

/// Calls f on the host, for each eigenvalue. Where it is not finite at one that is negative only by rounding, f(0) is
/// taken. Any other value that T cannot hold is `out_of_range`.
template <ReadableScalar T>
VERLA_API MatrixFunction<std::remove_const_t<T>> funmh(const Queue& queue, MatrixView<T> a,
                                                       const std::function<double(double)>& f,
                                                       const FunmhOptions& options = {});

// The queue level never waits. All its memory is on the queue's device and must live until the event completes.

struct HefunOptions {
  std::vector<Event> after{};
  std::span<std::byte> scratch{};  ///< At least hefun_scratch_size bytes; if null, from the queue's pool.
  std::span<Report> reports{};     ///< One for each matrix; if null, a failure is thrown by the event's wait().
  Triangle triangle = Triangle::both;
  bool check = true;
  std::uint64_t seed = default_seed;
};

/// `ranks` has one entry for each matrix, which is −1 for a failure. Nothing may overlap.
template <Scalar T>
VERLA_API Event hefun(const Queue& queue, MatrixInput<T> a, const HermitianFunction& f, MatrixView<T> x,
                      std::span<Index> ranks, const HefunOptions& options = {});

/// Bytes of scratch that suffice for hefun on `count` matrices of order n on this queue, whatever the options.
template <Scalar T>
VERLA_API Index hefun_scratch_size(const Queue& queue, Index n, Index count = 1);

}  // namespace verla
