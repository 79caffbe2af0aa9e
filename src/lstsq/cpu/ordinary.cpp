// Deals small problems to the threads, a Bundle at a time.
#include "lstsq/ordinary.hpp"

#include "backends/cpu/bundles.hpp"
#include "lstsq/cpu/simd.hpp"
#include "lstsq/jobs.hpp"

namespace verla::detail::cpu {
namespace {

template <class T>
void solve_ordinary_fits(const Processor& cpu, const SolveOrdinaryFits<T>& job) {
  const FitCall<T>& call = job.call;
  const Index entries = ordinary_fit_entries(call.a.rows, call.a.cols, call.b.cols);
  for_each_bundle<T>(cpu, call.a.count, cost(entries, call.a.cols + 32) / 8, entries,
                     [&](Index first, Index count, Bundle<T>* memory) {
                       cpu.kernels<FitKernels<T>>().solve_ordinary(call, first, count, memory);
                     });
}

}  // namespace

void provide_ordinary_fits(Stream& stream) {
  for_each_scalar([&]<class T>() { provide<SolveOrdinaryFits<T>, solve_ordinary_fits<T>>(stream); });
}

}  // namespace verla::detail::cpu
