// The check's products with its probe vectors.
#include "check/jobs.hpp"

#include <algorithm>
#include <array>

#include "backends/cpu/processor.hpp"
#include "backends/cpu/tiles.hpp"
#include "check/cpu/simd.hpp"
#include "hermitian/cpu/blocks.hpp"
#include "numerics/gaussian.hpp"
#include "numerics/wide_sum.hpp"

namespace verla::detail::cpu {
namespace {

constexpr Index band_rows = probe_band_rows;
constexpr Index thin_band_rows = 16;

/// A logarithm, a square root and a cosine.
constexpr double cycles_per_gaussian = 100;

template <class T>
void draw_probes(const Processor& cpu, const DrawProbes<T>& job) {
  const auto draw = [&](Index /*member*/, Index first, Index rows) {
    for_each_entry(first, first + rows, 0, probe_count,
                   [&](Index i, Index k) { job.x(i, k) = gaussian<T>(job.seed, i * probe_count + k); });
  };
  cpu.threads.for_each_run(1, job.x.rows, band_rows, cost(probe_count, cycles_per_gaussian), draw);
}

/// Calls use(i, k, entry) for a band of `rows` rows of a·x. Columns first..first + width − 1 of the band of a are
/// tile_of(first, width).
template <class T, class TileOf, class Use>
void probe_band(const Processor& cpu, Index rows, TileOf tile_of, MatrixView<const T> x, Use use) {
  std::array<T, band_rows * probe_count> sums{};
  std::array<T, band_rows * probe_count> errors{};
  std::array<T, Index{short_sum_length} * probe_count> probes{};
  for (Index first = 0; first < x.rows; first += short_sum_length) {
    const Index width = lesser<Index>(short_sum_length, x.rows - first);
    for_each_entry(0, width, 0, x.cols, [&](Index i, Index k) { probes[i * probe_count + k] = x(first + i, k); });
    cpu.kernels<ProbeKernels<T>>().add_probe_product(tile_of(first, width), probes.data(),
                                                     {sums.data(), errors.data()});
  }
  for_each_entry(0, rows, 0, x.cols, [&](Index i, Index k) {
    use(i, k, WideSum<T>{sums[i * probe_count + k], errors[i * probe_count + k]}.value());
  });
}

template <class T>
void probe_hermitian(const Processor& cpu, const ProbeHermitian<T>& job) {
  using R = Real<T>;
  const auto probe = [&](Index b, Index top, Index rows) {
    const HermitianInput<T> input = job.input.member(b);
    const Scaling<R> scaling(job.surveys[b].largest);
    std::array<T, band_rows * short_sum_length> entries;
    std::array<WideSum<R>, band_rows> row_squares{};
    const auto load_tile = [&](Index first, Index width) {
      const MatrixView<T> tile = column_major(entries.data(), rows, width);
      std::array<R, band_rows> squares{};
      read_block(input, scaling, top, first, tile);
      for (Index j = 0; j < width; ++j) {
        for (Index i = 0; i < rows; ++i) squares[i] += squared_modulus(tile(i, j));
      }
      for (Index i = 0; i < rows; ++i) row_squares[i].add(squares[i]);
      return plain(tile);
    };
    const MatrixView<T> y = job.y.member(b);
    probe_band(cpu, rows, load_tile, job.x.member(b), [&](Index i, Index k, T entry) { y(top + i, k) = entry; });
    for (Index i = 0; i < rows; ++i) job.row_squares.member(b)[top + i] = row_squares[i].value();
  };
  cpu.threads.for_each_run(job.y.count, job.y.rows, band_rows, cost(job.x.rows, 2, cycles_per_entry), probe);
}

template <class T>
void probe_matrix_band(const Processor& cpu, const ProbeMatrix<T>& job, Index b, Index top, Index rows) {
  using R = Real<T>;
  // Far from both ends of the range it is as good to scale the product, and then a is read where it lies.
  const R largest = job.surveys != nullptr ? job.surveys[b].largest : R{1};
  const bool moderate =
      smallest_safe_square<R> <= largest * largest && largest * largest <= 1 / smallest_safe_square<R>;
  const Scaling<R> before(moderate ? R{1} : largest);
  const Scaling<R> after(moderate ? largest : R{1});

  const Index left = job.upper ? lesser(top, job.a.view.cols) : 0;
  const Index right = job.lower ? lesser(top + rows, job.a.view.cols) : job.a.view.cols;
  const MatrixView<const T> band = job.a.view.member(b).block(top, left, rows, right - left);
  std::array<T, band_rows * short_sum_length> entries;
  const auto tile_of = [&](Index first, Index width) -> Operand<T> {
    const MatrixView<const T> given = band.columns(first, width);
    if (moderate && !(job.upper && first < rows) && !(job.lower && first + width > top))
      return {given, job.a.conjugated};
    const MatrixView<T> tile = column_major(entries.data(), rows, width);
    for_each_entry(0, rows, 0, width, [&](Index i, Index j) {
      const Index below = top + i - (left + first + j);
      const bool is_zero = (job.upper && below > 0) || (job.lower && below < 0);
      tile(i, j) = is_zero ? T{} : before.apply(job.unit_diagonal && below == 0 ? make_scalar<T>(1) : given(i, j));
    });
    return {tile, job.a.conjugated};
  };
  const MatrixView<T> y = job.y.member(b).block(top, 0, rows, job.y.cols);
  probe_band(cpu, rows, tile_of, job.x.member(b).block(left, 0, band.cols, y.cols),
             [&, subtract = job.subtract](Index i, Index k, T entry) {
               y(i, k) = subtract ? y(i, k) - after.apply(entry) : after.apply(entry);
             });
}

template <class T>
void probe_matrix(const Processor& cpu, const ProbeMatrix<T>& job) {
  // A few rows go in thinner bands, so that each thread has several. Only a triangle's sums depend on the bands.
  constexpr Index bands_per_thread = 4;
  const Index threads = job.upper || job.lower ? 1 : cpu.threads.worthwhile(cost(job.y.count, job.y.rows, job.x.rows));
  const Index share = threads == 1 ? band_rows : job.y.count * job.y.rows / (bands_per_thread * threads);
  const Index band = std::clamp(share / thin_band_rows * thin_band_rows, thin_band_rows, band_rows);
  cpu.threads.for_each_run(job.y.count, job.y.rows, band, cost(job.a.view.cols + probe_count, cycles_per_entry),
                           [&](Index b, Index top, Index rows) { probe_matrix_band(cpu, job, b, top, rows); });
}

}  // namespace

void provide_probes(Stream& stream) {
  for_each_scalar([&]<class T>() {
    provide<DrawProbes<T>, draw_probes<T>>(stream);
    provide<ProbeHermitian<T>, probe_hermitian<T>>(stream);
    provide<ProbeMatrix<T>, probe_matrix<T>>(stream);
  });
}

}  // namespace verla::detail::cpu
