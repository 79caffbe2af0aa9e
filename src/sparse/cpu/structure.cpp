// The jobs of sparse/structure_jobs.hpp.
#include <array>
#include <mutex>
#include <numeric>

#include "sparse/cpu/rules.hpp"

namespace verla::detail::cpu {
namespace {

using namespace sparse;

template <class Test>
void find_first(const Processor& cpu, const FindFirst<Test>& job) {
  std::mutex mutex;
  cpu.threads.for_each_run(1, job.items, items_per_run, cycles_per_item, [&](Index, Index first, Index length) {
    Index i = first;
    while (i < first + length && !job.test(i)) ++i;
    if (i == first + length) return;
    const std::lock_guard lock(mutex);
    *job.found = greater(*job.found, static_cast<std::uint64_t>(job.items - i));
  });
}

void prefix_sum(const Processor& /*cpu*/, const PrefixSum& job) {
  std::exclusive_scan(job.numbers, job.numbers + job.size, job.numbers, Index{0});
}

void sort_pass(const Processor& cpu, const SortPass& request) {
  cpu.threads.for_each_run(1, request.size, SortPass::run, cycles_per_item, [&](Index, Index first, Index length) {
    const SortPass job = request;
    Index* const counts = job.counts + first / SortPass::run;
    std::array<Index, SortPass::digits> next{};
    if (job.counting) {
      for (Index k = first; k < first + length; ++k) ++next[job.digit(k)];
      for (int digit = 0; digit < SortPass::digits; ++digit) counts[digit * job.runs()] = next[digit];
    } else {
      for (int digit = 0; digit < SortPass::digits; ++digit) next[digit] = counts[digit * job.runs()];
      for (Index k = first; k < first + length; ++k) job.move(k, next[job.digit(k)]++);
    }
  });
}

}  // namespace

void provide_sparse_structure(Stream& stream) {
  provide<PrefixSum, prefix_sum>(stream);
  provide<SortPass, sort_pass>(stream);
  StructureTests::for_each([&]<class Test>() { provide<FindFirst<Test>, find_first<Test>>(stream); });
  StructureRules::for_each([&]<class Rule>() { provide<ForEach<Rule>, for_each_item<Rule>>(stream); });
}

}  // namespace verla::detail::cpu
