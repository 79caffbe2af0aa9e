// Deals small matrices to the threads.
#include "eig/small.hpp"

#include <vector>

#include "backends/cpu/processor.hpp"

namespace verla::detail::cpu {
namespace {

template <class T>
void solve_small_eig(const Processor& cpu, const SolveSmallEig<T>& job) {
  constexpr Index cycles_per_run = Index{1} << 19;
  const int n = job.call.order();
  const Index cycles = Index{20} * n * n * (n + 12);
  const auto layout = SmallEigLayout<T>::of_group(n);
  cpu.threads.for_each_run(1, job.call.a.count, divide_up(cycles_per_run, cycles), cost(cycles),
                           [&](Index /*member*/, Index first, Index count) {
                             const SolveSmallEig<T> own = job;  // no store through a view can change a local copy
                             std::vector<std::byte> memory(layout.bytes(false));
                             for (Index b = first; b < first + count; ++b)
                               SmallEig<T>(own, b, layout, memory.data()).run(Alone{});
                           });
}

}  // namespace

void provide_small_eig(Stream& stream) {
  for_each_scalar([&]<class T>() { provide<SolveSmallEig<T>, solve_small_eig<T>>(stream); });
}

}  // namespace verla::detail::cpu
