// Reduces a panel of a Hermitian matrix to tridiagonal form, reading only the lower triangle.
//
// With the panel's reflectors so far in V, the matrix is A − V·Wᴴ − W·Vᴴ, where A is as it was when the panel began.
// A new reflector (v, τ) adds the column w = y − (τ/2)·(yᴴ·v)·v to W, where y = τ·(A − V·Wᴴ − W·Vᴴ)·v.
//
// Nearly all the time goes to A·v, which is bound by memory. The triangle is cut into strips of columns of equal area,
// and each adds into a vector of its own. The other steps go by bands of rows. Both cuts depend on the order alone.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "backends/cpu/memory_pool.hpp"
#include "backends/cpu/processor.hpp"
#include "backends/cpu/team.hpp"
#include "blas/cpu/simd.hpp"
#include "numerics/reflector.hpp"
#include "tridiagonal/jobs.hpp"

namespace verla::detail::cpu {
namespace {

/// Cuts fall on multiples of this, which holds whole vectors and whole groups of columns for every kernel.
constexpr Index cut_unit = 16;

/// Summing the strips' vectors then costs a few percent of the product.
constexpr Index least_rows_per_strip = 96;

/// Less work than a band of this height is done before another thread could take it.
constexpr Index least_rows_per_band = 256;

Index piece_count(Index rows, Index least_rows) {
  return static_cast<Index>(std::bit_floor<std::uint64_t>(std::clamp(rows / least_rows, Index{1}, Team::max_pieces)));
}

/// Rows or columns first..end − 1.
struct Range {
  Index first;
  Index end;

  [[nodiscard]] Index size() const { return end - first; }

  /// The cut that is about this fraction of the way through.
  [[nodiscard]] Index cut(double fraction) const {
    if (fraction == 0) return first;
    return lesser(end, divide_up(first + static_cast<Index>(cost(size(), fraction)), cut_unit) * cut_unit);
  }

  [[nodiscard]] Range band(Index k, Index bands) const {
    return {cut(cost(k) / cost(bands)), cut(cost(k + 1) / cost(bands))};
  }

  [[nodiscard]] Range strip(Index k, Index strips) const {
    return {cut(1 - std::sqrt(cost(strips - k) / cost(strips))),
            cut(1 - std::sqrt(cost(strips - k - 1) / cost(strips)))};
  }
};

template <class T>
class PanelReduction {
 public:
  PanelReduction(const Processor& cpu, const ReducePanel<T>& job, Index b, Team& team)
      : kernels_(cpu.kernels<BlasKernels<T>>()),
        team_(team),
        a_(job.matrix.member(b)),
        v_(job.panel.member(b).columns(0, job.width)),
        w_(job.panel.member(b).columns(job.width, job.width)),
        v_again_(job.panel.member(b).columns(2 * job.width, job.width)),
        tridiagonal_(job.tridiagonal.member(b)),
        tau_(job.tau.member(b)),
        n_(a_.rows),
        first_(job.first),
        strips_(piece_count(n_ - first_, least_rows_per_strip)),
        bands_(piece_count(n_ - first_, least_rows_per_band)),
        strip_stride_(divide_up(n_, cut_unit) * cut_unit),
        strip_sums_(aligned_array<T>(strips_ * strip_stride_)),
        band_overlaps_(aligned_array<Factors>(bands_)) {}

  void run() {
    for (done_ = 0; done_ < v_.cols; ++done_) {
      const Index j = first_ + done_;
      below_ = {j + 1, n_};
      const Reflector<T> reflector = update_column(j);
      tridiagonal_.off_diagonal[j] = reflector.beta;
      tau_[j] = reflector.tau;
      store_reflector(j, reflector);
      multiply_trailing_matrix();
      form_w(reflector.tau);
    }
  }

 private:
  using R = Real<T>;

  /// One number for each finished column of V and of W.
  struct Factors {
    std::array<T, max_panel_width> of_v;
    std::array<T, max_panel_width> of_w;
  };

  /// Brings column j up to date, stores its diagonal entry, and returns the reflector for what lies below.
  Reflector<T> update_column(Index j) {
    Factors factors;
    R diagonal = real_part(a_(j, j));
    for (Index k = 0; k < done_; ++k) {
      factors.of_v[k] = -conjugate(w_(j, k));
      factors.of_w[k] = -conjugate(v_(j, k));
      diagonal += 2 * real_part(v_(j, k) * factors.of_v[k]);
    }
    tridiagonal_.diagonal[j] = diagonal;
    if (below_.size() == 0) return {};

    T* column = &a_(0, j);
    const T tail_squares = sum_over_bands([&](Range rows) {
      add_panel_product(rows, factors, column);
      return inner_product({greater(rows.first, j + 2), rows.end}, column, column);
    });
    return make_reflector(column[j + 1], real_part(tail_squares));
  }

  /// Overwrites column j by v, copies it to the panel, and leaves each band's part of Vᴴ·v and Wᴴ·v.
  void store_reflector(Index j, const Reflector<T>& reflector) {
    T* v = &a_(0, j);
    std::fill_n(v, j + 1, T{});
    for_each_band([&, factor = reflector.tail_factor](Index band, Range rows) {
      for (Index i = rows.first; i < rows.end; ++i) v[i] = factor * v[i];
      if (rows.first == j + 1 && rows.size() > 0) v[j + 1] = make_scalar<T>(1);
      std::copy_n(v + rows.first, rows.size(), &v_(rows.first, done_));
      std::copy_n(v + rows.first, rows.size(), &v_again_(rows.first, done_));
      Factors& overlaps = band_overlaps_.get()[band];
      kernels_.adjoint_product(finished(v_, rows), v + rows.first, overlaps.of_v.data());
      kernels_.adjoint_product(finished(w_, rows), v + rows.first, overlaps.of_w.data());
    });
  }

  /// Leaves each strip's part of A·v, in the rows from its first column on.
  void multiply_trailing_matrix() {
    team_.share(strips_, [&](Index k) {
      const Range strip = below_.strip(k, strips_);
      T* sums = strip_sums(k);
      std::fill(sums + strip.first, sums + n_, T{});
      kernels_.add_hermitian_product({a_.data, n_, n_, a_.col_stride}, strip.first, strip.end, &v_(0, done_), sums);
    });
  }

  void form_w(T tau) {
    Factors factors;
    for (Index k = 0; k < done_; ++k) {
      factors.of_v[k] = factors.of_w[k] = T{};
      for (Index band = 0; band < bands_; ++band) {
        factors.of_v[k] -= band_overlaps_.get()[band].of_w[k];
        factors.of_w[k] -= band_overlaps_.get()[band].of_v[k];
      }
    }
    const T* v = &v_(0, done_);
    T* w = &w_(0, done_);
    const T overlap = sum_over_bands([&, tau](Range rows) {
      gather_strips(rows, w);
      add_panel_product(rows, factors, w);
      for (Index i = rows.first; i < rows.end; ++i) w[i] = tau * w[i];
      return inner_product(rows, w, v);
    });
    const T correction = tau * overlap * R{-0.5};
    kernels_.add_product({v + below_.first, below_.size(), 1, 0}, &correction, w + below_.first);
  }

  /// y = A·v in these rows.
  void gather_strips(Range rows, T* y) const {
    std::copy_n(strip_sums(0) + rows.first, rows.size(), y + rows.first);
    const T one = make_scalar<T>(1);
    for (Index k = 1; k < strips_; ++k) {
      const Index top = greater(rows.first, below_.strip(k, strips_).first);
      if (top < rows.end) kernels_.add_product({strip_sums(k) + top, rows.end - top, 1, 0}, &one, y + top);
    }
  }

  /// y += V·factors.of_v + W·factors.of_w in these rows.
  void add_panel_product(Range rows, const Factors& factors, T* y) const {
    kernels_.add_product(finished(v_, rows), factors.of_v.data(), y + rows.first);
    kernels_.add_product(finished(w_, rows), factors.of_w.data(), y + rows.first);
  }

  /// xᴴ·y over these rows.
  T inner_product(Range rows, const T* x, const T* y) const {
    T sum{};
    if (rows.size() > 0) kernels_.adjoint_product({x + rows.first, rows.size(), 1, 0}, y + rows.first, &sum);
    return sum;
  }

  template <class Work>
  void for_each_band(Work work) {
    team_.share(bands_, [&](Index band) { work(band, below_.band(band, bands_)); });
  }

  template <class Work>
  T sum_over_bands(Work work) {
    std::array<T, Team::max_pieces> terms;
    for_each_band([&](Index band, Range rows) { terms[band] = work(rows); });
    T sum{};
    for (Index band = 0; band < bands_; ++band) sum += terms[band];
    return sum;
  }

  [[nodiscard]] Columns<const T> finished(MatrixView<T> panel, Range rows) const {
    return {panel.data + rows.first, rows.size(), done_, panel.col_stride};
  }

  [[nodiscard]] T* strip_sums(Index k) const { return strip_sums_.get() + k * strip_stride_; }

  const BlasKernels<T>& kernels_;
  Team& team_;
  MatrixView<T> a_;
  MatrixView<T> v_;
  MatrixView<T> w_;
  MatrixView<T> v_again_;
  Tridiagonal<R> tridiagonal_;
  VectorView<T> tau_;
  Index n_;
  Index first_;
  Index strips_;
  Index bands_;
  Index strip_stride_;
  AlignedArray<T> strip_sums_;
  AlignedArray<Factors> band_overlaps_;
  Index done_ = 0;  // columns of the panel
  Range below_{};   // the rows under the diagonal of the current column
};

template <class T>
void reduce_panel(const Processor& cpu, const ReducePanel<T>& job) {
  const Index rows = job.matrix.rows - job.first;
  const double cycles = cost(rows, rows, job.width, sizeof(T)) / 32;
  cpu.threads.for_each_problem(job.matrix.count, cycles, [&](Index b) {
    const Index threads = lesser<Index>(cpu.threads.worthwhile(cycles), piece_count(rows, least_rows_per_strip));
    Team::assemble(static_cast<int>(threads), [&](Team& team) { PanelReduction<T>(cpu, job, b, team).run(); });
  });
}

}  // namespace

void provide_reduce_panel(Stream& stream) {
  for_each_scalar([&]<class T>() { provide<ReducePanel<T>, reduce_panel<T>>(stream); });
}

}  // namespace verla::detail::cpu
