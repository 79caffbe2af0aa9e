// Forward substitution with a small triangle.
#include <array>

#include "backends/cpu/processor.hpp"
#include "blas/jobs.hpp"
#include "numerics/quotient.hpp"

namespace verla::detail::cpu {
namespace {

/// Right-hand sides that are solved side by side, so that their divisions overlap and their updates fill SIMD lanes.
constexpr int sides_at_once = 8;

/// Solves the first member, whose b has `Width` columns.
template <int Width, class T>
void substitute_strip(const SubstituteForward<T>& job) {
  std::array<std::array<T, Width>, max_substitution_order> x;
  for (Index i = 0; i < job.b.rows; ++i) {
    std::array<T, Width> row;
    for (int j = 0; j < Width; ++j) row[j] = job.b(i, j);
    for (Index k = 0; k < i; ++k) {
      const T factor = -conjugate_if(job.a.conjugated, job.a.view(i, k));
      for (int j = 0; j < Width; ++j) row[j] = add_product(row[j], factor, x[k][j]);
    }
    if (!job.unit_diagonal) {
      const T pivot = conjugate_if(job.a.conjugated, job.a.view(i, i));
      for (T& entry : row) entry = quotient(entry, pivot);
    }
    x[i] = row;
    for (int j = 0; j < Width; ++j) job.b(i, j) = row[j];
  }
}

template <class T>
void substitute_forward(const Processor& cpu, const SubstituteForward<T>& job) {
  const auto solve = [&](Index member, Index first, Index width) {
    const auto strip = [&](Index col, Index cols) {
      return SubstituteForward<T>{
          {job.a.view.member(member), job.a.conjugated}, job.unit_diagonal, job.b.member(member).columns(col, cols)};
    };
    if (width == sides_at_once) return substitute_strip<sides_at_once>(strip(first, width));
    for (Index j = first; j < first + width; ++j) substitute_strip<1>(strip(j, 1));
  };
  cpu.threads.for_each_run(job.b.count, job.b.cols, sides_at_once, cost(job.b.rows, job.b.rows), solve);
}

}  // namespace

void provide_substitution(Stream& stream) {
  for_each_scalar([&]<class T>() { provide<SubstituteForward<T>, substitute_forward<T>>(stream); });
}

}  // namespace verla::detail::cpu
