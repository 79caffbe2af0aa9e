#include "verify/specimens/generators.hpp"

#include <algorithm>
#include <cmath>

#include "verla/qr.hpp"

namespace verla::specimens {
namespace {

/// Point i of n, evenly spaced from 0 to 1.
double fraction(Index i, Index n) { return static_cast<double>(i) / static_cast<double>(std::max<Index>(1, n - 1)); }

double decay(Index i, Index n, double decades) { return std::pow(10.0, -decades * fraction(i, n)); }

Number column_product(const Dense& q, Index left, Index right) {
  Number sum = 0;
  for (Index i = 0; i < q.rows; ++i) sum += std::conj(q(i, left)) * q(i, right);
  return sum;
}

Dense wilkinson(Index n) {
  return tabulate(n, n, [n](Index i, Index j) {
    return static_cast<double>(i == j ? std::abs(i - n / 2) : Index{std::abs(i - j) == 1});
  });
}

Dense gaussian_kernel(Index n) {
  return tabulate(n, n,
                  [n](Index i, Index j) { return std::exp(-std::pow(30 * (fraction(i, n) - fraction(j, n)), 2)); });
}

}  // namespace

Dense identity(Index n) {
  return tabulate(n, n, [](Index i, Index j) { return i == j ? 1.0 : 0.0; });
}

Dense laplacian(Index n) {
  return tabulate(n, n, [](Index i, Index j) { return i == j ? 2.0 : std::abs(i - j) == 1 ? -1.0 : 0.0; });
}

Dense Generator::gaussian(Index rows, Index cols, Index count) {
  const bool complex = traits(dtype_).complex;
  Dense x(rows, cols, count);
  for (Number& entry : x.entries) entry = {normal_(engine_), complex ? normal_(engine_) : 0};
  return x;
}

/// Gram-Schmidt, twice over, which is orthogonal to rounding error.
Dense Generator::unitary(Index n) {
  Dense q = gaussian(n, n);
  if (n > largest_plain_order) {
    q.entries = qr(Queue(Device::cpu()), q.view()).q.to_host();
    return q;
  }
  for (Index j = 0; j < n; ++j) {
    for (Index step = 0; step < 2 * j; ++step) {
      const Index k = step % j;
      const Number overlap = column_product(q, k, j);
      for (Index i = 0; i < n; ++i) q(i, j) -= overlap * q(i, k);
    }
    const double norm = std::sqrt(column_product(q, j, j).real());
    for (Index i = 0; i < n; ++i) q(i, j) /= norm;
  }
  return q;
}

Dense Generator::random(Index n, Index count) { return finish(gaussian(n, n, count)); }

Dense Generator::graded(Index n, double decades, bool reversed) {
  const Dense g = hermitian_part(gaussian(n, n));
  const auto weight = [&](Index i) { return decay(reversed ? n - 1 - i : i, n, decades); };
  return finish(tabulate(n, n, [&](Index i, Index j) { return g(i, j) * (weight(i) * weight(j)); }));
}

Dense Generator::low_rank(Index n, Index rank, double zero_rows) {
  Dense x = gaussian(n, rank);
  for (Index i = 0; i < n; ++i) {
    if (uniform_(engine_) >= zero_rows) continue;
    for (Index k = 0; k < rank; ++k) x(i, k) = 0;
  }
  return finish(times_adjoint(x, x));
}

Dense Generator::with_spectrum(Index n, const std::function<double(Index)>& spectrum) {
  const Dense q = unitary(n);
  return finish(times_adjoint(tabulate(n, n, [&](Index i, Index j) { return q(i, j) * spectrum(j); }), q));
}

std::vector<NamedMatrix> Generator::families(Index n) {
  const Traits type = traits(dtype_);
  const Dense g = hermitian_part(gaussian(n, n));
  const Dense dust = g * (std::sqrt(type.tiny) * 1e-4);
  const double deep = -0.6 * std::log10(type.tiny);
  const Index rank = std::max<Index>(1, n / 8);
  Dense fading = gaussian(n, 1);
  for (Index i = 0; i < n; ++i) fading(i, 0) *= decay(i, n, 20);
  const Dense diagonal = tabulate(n, n, [&](Index i, Index j) { return i == j ? uniform_(engine_) : 0.0; });

  return {
      {"random", finish(g)},
      {"identity", identity(n)},
      {"zero", Dense(n, n)},
      {"ones", Dense(n, n, 1, 1.0)},
      {"tiny", finish(g * (type.tiny * 1e6))},
      {"squares-underflow", finish(dust)},
      {"squares-overflow", finish(g * (std::sqrt(type.huge) * 1e2))},
      {"huge", finish(g * (type.huge / static_cast<double>(8 * n)))},
      {"graded", graded(n, 12.5, false)},
      {"graded-reversed", graded(n, 12.5, true)},
      {"graded-deep", graded(n, deep, false)},
      {"graded-deep-reversed", graded(n, deep, true)},
      {"low-rank", low_rank(n, rank)},
      {"low-rank-zero-rows", low_rank(n, rank, 0.7)},
      {"rank-one-graded", finish(times_adjoint(fading, fading))},
      {"diagonal-plus-dust", finish(diagonal + dust)},
      {"clustered", with_spectrum(n, [&](Index j) { return 1 + static_cast<double>(j) * type.epsilon; })},
      {"projector", with_spectrum(n, [](Index j) { return static_cast<double>(j % 2); })},
      {"wilkinson", wilkinson(n)},
      {"gaussian-kernel", finish(gaussian_kernel(n))},
  };
}

Dense stack(const std::vector<NamedMatrix>& named) {
  std::vector<Dense> parts(named.size());
  std::ranges::transform(named, parts.begin(), &NamedMatrix::matrix);
  return stack(parts);
}

}  // namespace verla::specimens
