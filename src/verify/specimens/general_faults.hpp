// General matrices whose eigenvalues or vectors a well-known library has got wrong, with their eigenvalues.
#pragma once

#include <numbers>

#include "verify/specimens/general.hpp"
#include "verify/specimens/singular_faults.hpp"

namespace verla::specimens {

/// The largest distance from an expected value to the nearest that is not yet taken, beside the largest value.
inline double eigenvalues_error(const Dense& values, const Dense& expected, Dtype dtype) {
  if (!all_finite(values)) return infinity;
  std::vector<Number> left = values.entries;
  double gap = 0;
  double largest = 0;
  for (const Number value : expected.entries) {
    const auto nearest = std::ranges::min_element(left, {}, [&](Number x) { return std::abs(x - value); });
    gap = std::max(gap, std::abs(*nearest - value));
    largest = std::max(largest, std::abs(value));
    left.erase(nearest);
  }
  return in_error_units(gap, largest, values.rows, dtype);
}

inline KnownSpectrum scaled_shift(std::string name, Index n, double scale) {
  const double step = 2 * std::numbers::pi / static_cast<double>(n);
  return {std::move(name), cyclic_shift(n) * scale,
          tabulate(n, 1, [&](Index k, Index) { return std::polar(scale, step * static_cast<double>(k)); })};
}

/// Plain shifts make no progress on it. Its λ² are the roots of x² + (p² + q·r + s²)·x + p²·s².
inline KnownSpectrum stalling_tridiagonal() {
  const double p = 0x1.f916d32df0e1dp-2;
  const double q = 0x1.82807624514d9p-8;
  const double r = std::nextafter(q, 1);
  const double s = 0x1.0d94d89578784p-7;
  const double sum = p * p + q * r + s * s;
  const double large = std::sqrt((sum + std::sqrt(sum * sum - 4 * p * p * s * s)) / 2);
  return {"stalling", listed(4, 4, {0, p, 0, 0, -p, 0, r, 0, 0, -q, 0, s, 0, 0, -s}),
          tabulate(4, 1,
                   [&](Index k, Index) { return Number(0, (k % 2 == 0 ? 1 : -1) * (k < 2 ? large : p * s / large)); })};
}

inline std::vector<KnownSpectrum> general_faults(Dtype dtype) {
  const bool single = traits(dtype).single;
  std::vector<KnownSpectrum> faults{
      stalling_tridiagonal(),
      scaled_shift("cyclic-shift", 4, 1),
      scaled_shift("tiny-shift", 3, single ? 0x1p-135 : 1e-150),
      scaled_shift("huge-shift", 3, single ? 0x1p120 : 1e150),
      {"tiny-corner", listed(4, 4, {1, 1, 0, 0, 0, 2, 1, 0, 0, 0, 3, 1, 1e-32, 0, 0, 4}), listed(4, 1, {1, 2, 3, 4})}};
  for (KnownSpectrum& fault : faults) fault.matrix = rounded(fault.matrix, dtype);
  return faults;
}

}  // namespace verla::specimens
