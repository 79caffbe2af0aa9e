// The exponential, for the contract suite.
#include "contract/fixture.hpp"

namespace verla::testing {
namespace {

/// exp(a)·g by the plain series in long double, in steps so short that little cancels.
std::vector<std::complex<long double>> exponential_times(const Dense& a, std::vector<std::complex<long double>> g) {
  constexpr int steps = 2;
  constexpr int terms = 40;
  for (int step = 0; step < steps; ++step) {
    auto term = g;
    for (int k = 1; k <= terms; ++k) {
      decltype(g) next(g.size());
      long double largest = 0;
      for (Index i = 0; i < a.rows; ++i) {
        long double re = 0;
        long double im = 0;
        for (Index j = 0; j < a.cols; ++j) {
          re += a(i, j).real() * term[j].real() - a(i, j).imag() * term[j].imag();
          im += a(i, j).real() * term[j].imag() + a(i, j).imag() * term[j].real();
        }
        g[i] += next[i] = {re / (steps * k), im / (steps * k)};
        largest = std::max(largest, std::norm(next[i]));
      }
      if (largest < 1e-36L) break;
      term = next;
    }
  }
  return g;
}

/// Its eigenvalues fill a disc of radius 2 or 3. A vector without small entries shows an error in any entry.
const Example geexp_example(
    "geexp", "",
    [](Generator& generator, Dtype dtype, Shape shape, Index count) {
      const Index n = shape.order();
      return Case{{rounded(generator.gaussian(n, n, count) * (2 / std::sqrt(static_cast<double>(n + 1))), dtype)}};
    },
    [](const Case& given, const Outputs& found, Dtype dtype) {
      const Dense& x = found.at("x");
      std::vector<std::complex<long double>> g(x.rows);
      for (Index j = 0; j < x.rows; ++j) g[j] = std::polar(1.0L, static_cast<long double>(j * j));
      const auto expected = exponential_times(given.inputs[0], g);
      long double error = 0;
      for (Index i = 0; i < x.rows; ++i) {
        std::complex<long double> sum = -expected[i];
        for (Index j = 0; j < x.cols; ++j) sum += std::complex<long double>(x(i, j)) * g[j];
        error += std::abs(sum);
      }
      return error == 0 ? 0 : static_cast<double>(error / one_norm(x)) / error_unit(x.rows, dtype) / eigh_limit;
    });

}  // namespace
}  // namespace verla::testing
