// Gives a matrix of medium order to a group.
#include "cholesky/gpu/resident.hpp"

namespace verla::detail::gpu {
namespace {

template <class T>
void factor_resident_cholesky(Stream& stream, const FactorResidentCholesky<T>& job) {
  using Solver = ResidentCholesky<T>;
  launch(stream, job.factor.count,
         TeamKernel<Solver::threads, Solver::threads, Solver, FactorResidentCholesky<T>>{job});
}

}  // namespace

void provide_resident_cholesky(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(factor_resident_cholesky<T>); });
}

}  // namespace verla::detail::gpu
