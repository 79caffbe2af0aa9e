// Deals small matrices to the threads.
#include "backends/cpu/stack_jobs.hpp"
#include "cholesky/cpu/simd.hpp"
#include "cholesky/small_solve.hpp"

namespace verla::detail::cpu {
namespace {

template <class T>
void factor_ordinary_cholesky(const Processor& cpu, const FactorOrdinaryCholesky<T>& job) {
  const Index n = job.factor.rows;
  for_each_run_of_members(cpu, job.factor.count, n * n * (n + 64) / 16, [&](Index first, Index count) {
    cpu.kernels<CholeskyKernels<T>>().factor_ordinary(job, n, first, count);
  });
}

}  // namespace

void provide_small_cholesky(Stream& stream) {
  for_each_scalar([&]<class T>() {
    provide<FactorOrdinaryCholesky<T>, factor_ordinary_cholesky<T>>(stream);
    give_stack_jobs<FactorLeaf<T>, FactorSmallCholesky<T>, SolveSmallCholesky<T>>(stream);
  });
}

}  // namespace verla::detail::cpu
