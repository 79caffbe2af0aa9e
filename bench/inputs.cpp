#include "inputs.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

#include "numerics/gaussian.hpp"
#include "runtime/arguments.hpp"

namespace verla::bench {
namespace {

using detail::Native;

constexpr std::uint64_t hermitian_seed = 1;
constexpr std::uint64_t left_seed = 2;
constexpr std::uint64_t right_seed = 3;
constexpr Index most_low_rank = 8;
constexpr int cluster_count = 4;

/// Matrices whose entries are entry(member, row, column).
template <class T, class Entry>
Matrix<T> tabulate(const Queue& queue, Index rows, Index cols, Index count, const Entry& entry) {
  const Matrix<T> host(Queue(Device::cpu()), rows, cols, count);
#pragma omp parallel for
  for (Index column = 0; column < cols * count; ++column) {
    auto* entries = reinterpret_cast<Native<T>*>(host.data) + column * rows;
    for (Index i = 0; i < rows; ++i) entries[i] = entry(column / cols, i, column % cols);
  }
  return Matrix<T>(queue, host);
}

/// The Hermitian matrices whose lower triangles are lower(member, row, column).
template <class T, class Lower>
Matrix<T> mirror(const Queue& queue, Index n, Index count, const Lower& lower) {
  return tabulate<T>(queue, n, n, count, [&](Index b, Index i, Index j) {
    const Native<T> entry = lower(b, std::max(i, j), std::min(i, j));
    return i == j ? detail::make_scalar<Native<T>>(detail::real_part(entry)) : detail::conjugate_if(i < j, entry);
  });
}

/// Gaussian matrices on the host, to build others from.
template <class T>
class Factors {
 public:
  Factors(Index rows, Index cols, Index count)
      : host_(gaussian_matrices<T>(Queue(Device::cpu()), rows, cols, count, hermitian_seed)) {}

  Native<T> operator()(Index b, Index i, Index j) const { return detail::same_bits<Native<T>>(host_.member(b)(i, j)); }

 private:
  Matrix<T> host_;
};

Index low_rank_of(Index n) { return std::clamp(n / 4, Index{1}, most_low_rank); }

/// Uᴴ·U
template <class T>
Matrix<T> low_rank(const Queue& queue, Index n, Index count) {
  const Index rank = low_rank_of(n);
  const Factors<T> u(rank, n, count);
  return mirror<T>(queue, n, count, [&](Index b, Index i, Index j) {
    Native<T> sum{};
    for (Index k = 0; k < rank; ++k) sum += detail::conjugate(u(b, k, i)) * u(b, k, j);
    return sum;
  });
}

/// H·D·H for a random reflector H = I − s·u·uᴴ. D has clusters at 1, 2, 3 and 4, each √ε wide: too tight for inverse
/// iteration, and too loose for deflation to remove.
template <class T>
Matrix<T> clustered(const Queue& queue, Index n, Index count) {
  using R = Real<T>;
  const Factors<T> u(n, 1, count);
  std::vector<R> d(n);
  for (Index i = 0; i < n; ++i) d[i] = R(1 + i % cluster_count) + std::sqrt(detail::epsilon<R>) * R(i) / R(n);
  std::vector<R> s(count);
  std::vector<R> mean(count);  // uᴴ·D·u / uᴴ·u
  for (Index b = 0; b < count; ++b) {
    double squares = 0;
    double weighted = 0;
    for (Index i = 0; i < n; ++i) {
      squares += detail::squared_modulus(u(b, i, 0));
      weighted += d[i] * detail::squared_modulus(u(b, i, 0));
    }
    s[b] = R(2 / squares);
    mean[b] = R(weighted / squares);
  }
  return mirror<T>(queue, n, count, [&](Index b, Index i, Index j) {
    const Native<T> spread = s[b] * (2 * mean[b] - d[i] - d[j]) * u(b, i, 0) * detail::conjugate(u(b, j, 0));
    return spread + detail::make_scalar<Native<T>>(i == j ? d[i] : 0);
  });
}

/// D·G·D for a Gaussian G, where D rises from 10⁻⁴ to 1, so that every matrix is arranged before it is solved.
template <class T>
Matrix<T> graded(const Queue& queue, Index n, Index count) {
  std::vector<Real<T>> d(n);
  for (Index i = 0; i < n; ++i) d[i] = std::pow(Real<T>(1e-4), Real<T>(n - 1 - i) / Real<T>(std::max(n - 1, Index{1})));
  return mirror<T>(queue, n, count, [&](Index b, Index i, Index j) {
    return d[i] * d[j] * detail::gaussian<Native<T>>(hermitian_seed, (b * n + j) * n + i);
  });
}

}  // namespace

template <class T>
Matrix<T> gaussian_matrices(const Queue& queue, Index rows, Index cols, Index count, std::uint64_t seed) {
  return tabulate<T>(queue, rows, cols, count, [&](Index b, Index i, Index j) {
    return detail::gaussian<Native<T>>(seed, (b * cols + j) * rows + i);
  });
}

template <class T>
Matrix<T> general_matrices(const Queue& queue, const Case& wanted, Index rows, Index cols, Index count) {
  if (wanted.input.empty() || wanted.input == "gaussian")
    return gaussian_matrices<T>(queue, rows, cols, count, left_seed);
  if (wanted.input != "low-rank") wanted.reject("gaussian or low-rank input");
  const Index rank = low_rank_of(std::min(rows, cols));
  const Matrix<T> left = gaussian_matrices<T>(queue, rows, rank, count, left_seed);
  const Matrix<T> right = gaussian_matrices<T>(queue, rank, cols, count, right_seed);
  Matrix<T> product(queue, rows, cols, count);
  gemm<T>(queue, 1, left, right, 0, product).wait();
  return product;
}

template <class T>
Matrix<T> hermitian_matrices(const Queue& queue, const Case& wanted, Index n, Index count) {
  if (wanted.input == "low-rank") return low_rank<T>(queue, n, count);
  if (wanted.input == "clustered") return clustered<T>(queue, n, count);
  if (wanted.input == "graded") return graded<T>(queue, n, count);
  if (!wanted.input.empty() && wanted.input != "gaussian")
    wanted.reject("gaussian, low-rank, clustered or graded input");
  return mirror<T>(queue, n, count, [&](Index b, Index i, Index j) {
    return detail::gaussian<Native<T>>(hermitian_seed, (b * n + j) * n + i);
  });
}

#define VERLA_INSTANTIATE(T)                                                                 \
  template Matrix<T> gaussian_matrices<T>(const Queue&, Index, Index, Index, std::uint64_t); \
  template Matrix<T> general_matrices<T>(const Queue&, const Case&, Index, Index, Index);    \
  template Matrix<T> hermitian_matrices<T>(const Queue&, const Case&, Index, Index);
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::bench
