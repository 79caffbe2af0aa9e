// Two checked eigenproblems on the best device: Hofstadter's butterfly, and a graded matrix in single precision.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <complex>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <numbers>
#include <random>
#include <string>
#include <string_view>
#include <vector>
#include <verla/verla.hpp>

namespace {

using verla::Index;

/// Solves, and prints the verdict of the check. verla::eigh throws if there is no trustworthy answer.
template <verla::Scalar T>
std::vector<verla::Real<T>> solve(const verla::Queue& queue, verla::MatrixView<T> a) {
  const auto start = std::chrono::steady_clock::now();
  const auto [w, v, report] = verla::eigh(queue, a);
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  std::printf("  %s in %.1f ms: residual %.1e, orthogonality %.1e, limit %.1e\n",
              std::string(verla::to_string(report.status)).c_str(), time.count(), report.residual, report.orthogonality,
              verla::check_limit<T>(a.rows));
  return w.to_host();
}

/// An electron on a square lattice with p/q flux quanta through each cell, at one point of the Brillouin zone.
/// In the Landau gauge that is a ring of q sites: Harper's equation. `h` starts as zero.
void fill_hofstadter(verla::MatrixView<std::complex<double>> h, Index p) {
  constexpr double kx = 0.3;
  constexpr double ky = 0.7;
  const Index q = h.rows;
  for (Index site = 0; site < q; ++site) {
    const Index next = (site + 1) % q;
    h(site, site) = 2 * std::cos(2 * std::numbers::pi * static_cast<double>(p * site) / static_cast<double>(q) + ky);
    h(next, site) = std::polar(1.0, kx);
    h(site, next) = std::polar(1.0, -kx);
  }
}

/// Draws one spectrum on each line, darker where more levels fall.
void draw_spectra(verla::VectorView<const double> spectra) {
  constexpr double band_edge = 4;
  constexpr std::size_t width = 77;
  constexpr std::string_view shades = " .:+*#";
  for (Index b = 0; b < spectra.count; ++b) {
    std::vector<std::size_t> levels(width);
    for (Index i = 0; i < spectra.size; ++i) {
      const double position = (spectra.member(b)[i] + band_edge) / (2 * band_edge);
      ++levels[static_cast<std::size_t>(std::lround(position * (width - 1)))];
    }
    std::string line;
    for (const std::size_t count : levels) line += shades[std::min(count, shades.size() - 1)];
    std::printf("  %s\n", line.c_str());
  }
}

void show_butterfly(const verla::Queue& queue) {
  constexpr Index sites = 181;
  constexpr Index flux_step = 5;
  constexpr Index first_flux = 3;  // So that the last is 178 = 181 - 3, and the picture is symmetric.
  constexpr Index count = sites / flux_step;
  std::vector<std::complex<double>> storage(count * sites * sites);
  const auto hamiltonians = verla::column_major(storage.data(), sites, sites, count);
  for (Index b = 0; b < count; ++b) fill_hofstadter(hamiltonians.member(b), first_flux + b * flux_step);

  std::printf("\nHofstadter's butterfly: a batch of %d Hamiltonians of order %d, complex128\n", int{count}, int{sites});
  const std::vector<double> energies = solve(queue, hamiltonians);
  std::printf("  Energy runs from -4 to 4 across, and the magnetic flux from 0 to 1 down.\n\n");
  draw_spectra(verla::contiguous(energies.data(), sites, count));
}

/// Squares of the small entries underflow in single precision, and scaling the whole matrix cannot prevent it.
/// A Householder reflector that does not guard its own norm then divides by zero.
void show_graded(const verla::Queue& queue) {
  constexpr Index n = 200;
  constexpr double decades = 25;
  std::vector<std::complex<float>> storage(n * n);
  const auto a = verla::column_major(storage.data(), n, n);
  std::mt19937 random;
  std::uniform_real_distribution<double> angle(0, 2 * std::numbers::pi);
  double trace = 0;
  for (Index j = 0; j < n; ++j) {
    for (Index i = j; i < n; ++i) {
      const double size = std::pow(10.0, -decades * static_cast<double>(i + j) / (2 * (n - 1)));
      a(i, j) = std::complex<float>(std::polar(size, i == j ? 0 : angle(random)));
      a(j, i) = std::conj(a(i, j));
    }
    trace += a(j, j).real();
  }

  std::printf("\nA graded matrix of order %d, complex64, with entries from 1 down to 1e-25\n", int{n});
  const std::vector<float> w = solve(queue, a);
  double sum = 0;
  for (const float value : w) sum += value;
  std::printf("  Eigenvalues from %.6g to %.6g. Their sum is %.6g, and the trace is %.6g.\n", w.front(), w.back(), sum,
              trace);
}

}  // namespace

int main() {
  try {
    const verla::Queue queue{verla::Device::best()};
    std::printf("Verla %s on %s: %s\n", std::string(verla::version()).c_str(), queue.device().name().c_str(),
                verla::describe(queue.device()).description.c_str());
    show_butterfly(queue);
    show_graded(queue);
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "verla-demo: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
