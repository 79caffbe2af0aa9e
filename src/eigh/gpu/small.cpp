// Gives a tiny eigenproblem to a thread, and a small one to a thread for each row.
#include "eigh/gpu/shared_solve.hpp"
#include "eigh/gpu/tiny.hpp"

namespace verla::detail::gpu {
namespace {

template <class T>
struct SolveInShared : SmallSolveGroup<T> {
  SolveSmall<T> job;

  VERLA_DEVICE void operator()(const Group& group, std::byte* shared) const {
    SmallSolve<T>(group, SharedRow<T>(group, this->plan, shared), job, this->plan).run();
  }
};

template <class T>
void solve_small(Stream& stream, const SolveSmall<T>& job) {
  if (job.values.size <= max_tiny_order) return solve_tiny(stream, job);
  const SolveInShared<T> kernel{{stream.tuning, job.values.size, job.values.count}, job};
  launch(stream, kernel.plan.groups(), kernel.plan.size(), kernel);
}

}  // namespace

void provide_small_eigen(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(solve_small<T>); });
}

}  // namespace verla::detail::gpu
