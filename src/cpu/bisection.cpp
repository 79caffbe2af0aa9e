// Eigenvalues of tridiagonal matrices from Sturm counts, a group of eigenvalues at a time across the SIMD lanes.
#include <array>
#include <atomic>

#include "backend/check_jobs.hpp"
#include "cpu/jobs.hpp"
#include "numerics/sturm.hpp"

namespace verla::detail::cpu {
namespace {

/// Fills every lane of the widest kernel.
constexpr Index group_size = 64;

/// For one point and one row.
constexpr double cycles_per_pivot = 1.5;

template <class E>
using Group = std::array<E, group_size>;

template <class R>
Group<Index> count_below(const Processor& cpu, const Tridiagonal<R>& t, const Group<R>& points, Index size) {
  Group<Index> counts{};
  cpu.real_kernels<R>().sturm_counts(t.diagonal.data, t.off_diagonal.data, t.diagonal.size, points.data(), size,
                                     counts.data());
  return counts;
}

template <class R>
R largest_row_sum(const Tridiagonal<R>& t) {
  R largest = 0;
  for (Index i = 0; i < t.diagonal.size; ++i) {
    const R above = i > 0 ? std::abs(t.off_diagonal[i - 1]) : R{0};
    largest = greater_magnitude(largest, magnitude(std::abs(t.diagonal[i]) + above + std::abs(t.off_diagonal[i])));
  }
  return largest;
}

/// Eigenvalue first + k stays in (low[k], high[k]]. All start from one interval, so the results ascend.
template <class R>
void bisect_group(const Processor& cpu, const Tridiagonal<R>& t, Index first, VectorView<R> values) {
  const R radius = bisection_radius(largest_row_sum(t));
  Group<R> low;
  Group<R> high;
  Group<R> middle;
  low.fill(-radius);
  high.fill(radius);
  for (int step = 0; step < bisection_steps<R>; ++step) {
    for (Index k = 0; k < group_size; ++k) middle[k] = (low[k] + high[k]) / 2;
    const Group<Index> counts = count_below(cpu, t, middle, values.size);
    for (Index k = 0; k < values.size; ++k) (counts[k] > first + k ? high : low)[k] = middle[k];
  }
  for (Index k = 0; k < values.size; ++k) values[k] = high[k];
}

template <class R>
void bisect_eigenvalues(const Processor& cpu, const BisectEigenvalues<R>& job) {
  const Index n = job.values.size;
  const auto bisect = [&](Index b, Index first, Index size) {
    bisect_group(cpu, job.tridiagonal.member(b), first, job.values.member(b).slice(first, size));
  };
  cpu.threads.for_each_run(job.values.count, n, group_size, cost(n, bisection_steps<R>, cycles_per_pivot), bisect);
}

template <class R>
void verify_eigenvalues(const Processor& cpu, const VerifyEigenvalues<R>& job) {
  const Index n = job.values.size;
  const auto verify = [&](Index b, Index first, Index size) {
    const auto count_beside = [&](R offset) {
      Group<R> points{};
      for (Index k = 0; k < size; ++k) points[k] = job.values.member(b)[first + k] + offset;
      return count_below(cpu, job.tridiagonal.member(b), points, size);
    };
    const Group<Index> below = count_beside(-job.placement_margin(b));
    const Group<Index> above = count_beside(job.placement_margin(b));
    for (Index k = 0; k < size; ++k) {
      if (below[k] > first + k || first + k >= above[k]) std::atomic_ref(job.surveys[b].misplaced).store(1);
    }
  };
  cpu.threads.for_each_run(job.values.count, n, group_size, cost(n, 2, cycles_per_pivot), verify);
}

}  // namespace

void provide_bisection(Stream& stream) {
  for_each_real([&]<class R>() {
    provide<BisectEigenvalues<R>, bisect_eigenvalues<R>>(stream);
    provide<VerifyEigenvalues<R>, verify_eigenvalues<R>>(stream);
  });
}

}  // namespace verla::detail::cpu
