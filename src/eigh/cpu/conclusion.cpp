// The last steps of the eigensolver's check.
#include "backends/cpu/processor.hpp"
#include "backends/cpu/tiles.hpp"
#include "eigh/jobs.hpp"
#include "numerics/wide_sum.hpp"

namespace verla::detail::cpu {
namespace {

constexpr Index run_rows = 64;

template <class T>
void probe_tridiagonal(const Processor& cpu, const ProbeTridiagonal<T>& job) {
  const auto probe = [&](Index b, Index top, Index rows) {
    for (Index i = top; i < top + rows; ++i) job.write_row(b, i);
  };
  cpu.threads.for_each_run(job.y.count, job.y.rows, run_rows, cost(probe_count, cycles_per_entry), probe);
}

template <class T>
Measurement<Real<T>> measure(const ConcludeEigen<T>& job, Index b, Real<T> allowance) {
  using Sum = WideSum<Real<T>>;
  Sum matrix;
  Sum residual;
  Sum orthogonality;
  Sum probe;
  for (Index i = 0; i < job.order; ++i) matrix.add(job.evidence.row_squares.member(b)[i]);
  for (const Evidence<T>& seen : {job.evidence, job.subset}) {
    for_each_entry(0, seen.expected.rows, 0, probe_count, [&](Index i, Index k) {
      residual.add(squared_modulus(seen.expected.member(b)(i, k) - seen.rebuilt.member(b)(i, k)));
    });
    for_each_entry(0, seen.probes.rows, 0, probe_count, [&](Index i, Index k) {
      const T x = seen.probes.member(b)(i, k);
      orthogonality.add(squared_modulus(seen.returned.member(b)(i, k) - x));
      probe.add(squared_modulus(x));
    });
  }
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
        in_range = in_range && is_finite(job.values.member(b)[i]);
      }
    }
    job.reports[b] = job.check ? judge(survey, measure(job, b, job.allowance(scaling)), job.order, job.order, in_range)
                               : judge_unmeasured(survey, in_range);
  });
}

}  // namespace

void provide_eigen_conclusion(Stream& stream) {
  for_each_scalar([&]<class T>() {
    provide<ProbeTridiagonal<T>, probe_tridiagonal<T>>(stream);
    provide<ConcludeEigen<T>, conclude_eigen<T>>(stream);
  });
}

}  // namespace verla::detail::cpu
