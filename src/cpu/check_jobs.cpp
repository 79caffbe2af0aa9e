// The primitives of backend/check_jobs.hpp, apart from the Sturm counts.
#include "backend/check_jobs.hpp"

#include <algorithm>
#include <array>

#include "cpu/jobs.hpp"
#include "cpu/tiles.hpp"
#include "numerics/gaussian.hpp"
#include "numerics/wide_sum.hpp"

namespace verla::detail::cpu {
namespace {

/// Rows of a product that a thread takes at once.
constexpr Index band_rows = 64;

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

/// y = a·x, for a band of rows of a whose columns first..first + width − 1 are tile_of(first, width).
template <class T, class TileOf>
void probe_band(const Processor& cpu, TileOf tile_of, MatrixView<const T> x, MatrixView<T> y) {
  std::array<T, band_rows * probe_count> sums{};
  std::array<T, band_rows * probe_count> errors{};
  std::array<T, Index{short_sum_length} * probe_count> probes;
  for (Index first = 0; first < x.rows; first += short_sum_length) {
    const Index width = lesser<Index>(short_sum_length, x.rows - first);
    for_each_entry(0, probe_count, 0, width, [&](Index k, Index i) { probes[i * probe_count + k] = x(first + i, k); });
    cpu.kernels<T>().add_probe_product(tile_of(first, width), probes.data(), {sums.data(), errors.data()});
  }
  for_each_entry(0, y.rows, 0, probe_count, [&](Index i, Index k) {
    y(i, k) = WideSum<T>{sums[i * probe_count + k], errors[i * probe_count + k]}.value();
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
      for_each_entry(0, rows, 0, width, [&](Index i, Index j) {
        const T entry = input.entry(top + i, first + j, scaling);
        tile(i, j) = entry;
        squares[i] += squared_modulus(entry);
      });
      for (Index i = 0; i < rows; ++i) row_squares[i].add(squares[i]);
      return plain(tile);
    };
    probe_band(cpu, load_tile, job.x.member(b), job.y.member(b).block(top, 0, rows, probe_count));
    for (Index i = 0; i < rows; ++i) job.row_squares.member(b)[top + i] = row_squares[i].value();
  };
  cpu.threads.for_each_run(job.y.count, job.y.rows, band_rows, cost(job.x.rows, 2, cycles_per_entry), probe);
}

template <class T>
void probe_matrix(const Processor& cpu, const ProbeMatrix<T>& job) {
  const auto probe = [&](Index b, Index top, Index rows) {
    const auto tile_of = [&](Index first, Index width) {
      return Operand<T>{job.a.view.member(b).block(top, first, rows, width), job.a.conjugated};
    };
    probe_band(cpu, tile_of, job.x.member(b), job.y.member(b).block(top, 0, rows, probe_count));
  };
  cpu.threads.for_each_run(job.y.count, job.y.rows, band_rows, cost(job.x.rows, cycles_per_entry), probe);
}

template <class T>
void probe_tridiagonal(const Processor& cpu, const ProbeTridiagonal<T>& job) {
  const auto probe = [&](Index b, Index top, Index rows) {
    for (Index i = top; i < top + rows; ++i) job.write_row(b, i);
  };
  cpu.threads.for_each_run(job.y.count, job.y.rows, band_rows, cost(probe_count, cycles_per_entry), probe);
}

template <class T>
Measurement<Real<T>> measure(const Evidence<T>& evidence, Index b, Index order, Real<T> allowance) {
  using Sum = WideSum<Real<T>>;
  Sum matrix;
  Sum residual;
  Sum orthogonality;
  Sum probe;
  for (Index i = 0; i < order; ++i) matrix.add(evidence.row_squares.member(b)[i]);
  for_each_entry(0, order, 0, probe_count, [&](Index i, Index k) {
    const T x = evidence.probes.member(b)(i, k);
    residual.add(squared_modulus(evidence.expected.member(b)(i, k) - evidence.rebuilt.member(b)(i, k)));
    orthogonality.add(squared_modulus(evidence.returned.member(b)(i, k) - x));
    probe.add(squared_modulus(x));
  });
  return {matrix.value(), residual.value(), orthogonality.value(), probe.value(), probe_count, allowance};
}

template <class T>
void conclude_eigen(const Processor& cpu, const ConcludeEigen<T>& job) {
  using R = Real<T>;
  cpu.threads.for_each(job.count, cost(job.order, probe_count, 4, cycles_per_entry), [&](Index b) {
    Survey<R> survey = job.surveys[b];
    const Scaling<R> scaling(survey.largest);
    bool in_range = true;
    if (job.values.data != nullptr) {
      const VectorView<const R> scaled = job.scaled_values.member(b);
      for (Index i = 0; i < job.order; ++i) {
        if (i + 1 < job.order && !(scaled[i] <= scaled[i + 1])) survey.misplaced = 1;
        const R value = scaling.undo(scaled[i]);
        job.values.member(b)[i] = value;
        in_range = in_range && is_finite(value);
      }
    }
    job.reports[b] = job.check ? judge(survey, measure(job.evidence, b, job.order, job.allowance(scaling)), job.order,
                                       job.order, in_range)
                               : judge_unmeasured(survey, in_range);
  });
}

}  // namespace

void provide_check_jobs(Stream& stream) {
  for_each_scalar([&]<class T>() {
    provide<DrawProbes<T>, draw_probes<T>>(stream);
    provide<ProbeHermitian<T>, probe_hermitian<T>>(stream);
    provide<ProbeMatrix<T>, probe_matrix<T>>(stream);
    provide<ProbeTridiagonal<T>, probe_tridiagonal<T>>(stream);
    provide<ConcludeEigen<T>, conclude_eigen<T>>(stream);
  });
}

}  // namespace verla::detail::cpu
