// Forward substitution with a small triangle.
#include <array>

#include "backends/cpu/processor.hpp"
#include "blas/cpu/substitution_kernels.hpp"
#include "blas/jobs.hpp"
#include "numerics/quotient.hpp"

namespace verla::detail::cpu {
namespace {

/// The lower triangle, row after row.
template <class T>
using PackedTriangle = std::array<T, max_substitution_order*(max_substitution_order + 1) / 2>;

template <class T>
void substitute_one(const T* a, bool unit_diagonal, VectorView<T> b) {
  std::array<T, max_substitution_order> x;
  for (Index i = 0; i < b.size; a += ++i) {
    T rest = b[i];
    for (Index k = 0; k < i; ++k) rest = add_product(rest, -a[k], x[k]);
    b[i] = x[i] = unit_diagonal ? rest : quotient(rest, a[i]);
  }
}

/// Spare lanes repeat the last side.
template <class T>
void substitute_strip(const Processor& cpu, const T* a, bool unit_diagonal, MatrixView<T> b) {
  constexpr Index width = sides_at_once<T>;
  alignas(cache_line_bytes) std::array<T, max_substitution_order * width> x;
  for (Index j = 0; j < width; ++j) {
    const VectorView<T> side = b.column(lesser(j, b.cols - 1));
    for (Index i = 0; i < b.rows; ++i) x[i * width + j] = side[i];
  }
  cpu.kernels<SubstitutionKernels<T>>().substitute_rows(a, b.rows, unit_diagonal, x.data(),
                                                        [](T p, T q) { return quotient(p, q); });
  for (Index j = 0; j < b.cols; ++j) {
    for (Index i = 0; i < b.rows; ++i) b(i, j) = x[i * width + j];
  }
}

template <class T>
void substitute_forward(const Processor& cpu, const SubstituteForward<T>& job) {
  constexpr Index width = sides_at_once<T>;
  const auto solve = [&](Index member, Index first, Index cols) {
    const MatrixView<const T> a = job.a.view.member(member);
    const MatrixView<T> b = job.b.member(member);
    PackedTriangle<T> triangle;
    T* row = triangle.data();
    for (Index i = 0; i < b.rows; row += ++i) {
      for (Index k = 0; k < (job.unit_diagonal ? i : i + 1); ++k) row[k] = conjugate_if(job.a.conjugated, a(i, k));
    }
    for (Index j = first; j < first + cols; j += width) {
      if (b.cols == 1) return substitute_one(triangle.data(), job.unit_diagonal, b.column(0));
      substitute_strip(cpu, triangle.data(), job.unit_diagonal, b.columns(j, lesser(width, first + cols - j)));
    }
  };
  cpu.threads.for_each_run(job.b.count, job.b.cols, 4 * width, cost(job.b.rows, job.b.rows) / 4, solve);
}

}  // namespace

void provide_substitution(Stream& stream) {
  for_each_scalar([&]<class T>() { provide<SubstituteForward<T>, substitute_forward<T>>(stream); });
}

}  // namespace verla::detail::cpu
