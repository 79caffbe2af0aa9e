// CopyMasked for one matrix, in plain loops down its columns if one factor scales each row. The task takes other cases.
#include <algorithm>
#include <vector>

#include "backends/cpu/tasks.hpp"
#include "lstsq/solution_tasks.hpp"

namespace verla::detail::cpu {
namespace {

template <class R>
bool is_normal_power(int exponent) {
  return -exponent_bias<R> < exponent && exponent <= exponent_bias<R>;
}

template <class T>
void copy_masked_columns(const Processor& cpu, const CopyMasked<T>& job) {
  using R = Real<T>;
  if (job.to.count != 1 || job.from.row_stride != 1 || job.to.row_stride != 1) return run_tasks(cpu, job);
  std::vector<R> factors;
  for (Index i = 0; i < job.to.rows && job.rule.row(i).kept; ++i) {
    const int exponent = -job.rule.row(i).exponent;
    if (!is_normal_power<R>(exponent)) return run_tasks(cpu, job);
    factors.push_back(power_of_two<R>(exponent));
  }
  const bool triangle = job.rule.mask == Mask::triangle;
  cpu.threads.for_each(job.to.cols, cost(job.to.rows), [&](Index j) {
    const bool kept = job.rule.col(j).kept;
    const Index rows = kept != triangle ? 0 : triangle ? lesser(j + 1, job.to.rows) : std::ssize(factors);
    const T* const from = job.from.data + j * job.from.col_stride;
    T* const to = job.to.data + j * job.to.col_stride;
    for (Index i = 0; i < rows; ++i) to[i] = from[i] * factors[i];
    std::fill(to + rows, to + job.to.rows, T{});
    if (triangle && !kept && j < job.to.rows) to[j] = make_scalar<T>(1);
  });
}

}  // namespace

void provide_masked_copy(Stream& stream) {
  for_each_scalar([&]<class T>() { provide<CopyMasked<T>, copy_masked_columns<T>>(stream); });
}

}  // namespace verla::detail::cpu
