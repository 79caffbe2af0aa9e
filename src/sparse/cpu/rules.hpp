// Runs a rule of the sparse jobs on each of its items.
#pragma once

#include "backends/cpu/processor.hpp"
#include "sparse/structure_jobs.hpp"

namespace verla::detail::cpu {

inline constexpr Index items_per_run = 8192;
inline constexpr double cycles_per_item = 8;

template <class Rule>
void for_each_item(const Processor& cpu, const sparse::ForEach<Rule>& job) {
  cpu.threads.for_each_run(1, job.items, items_per_run, cycles_per_item, [&](Index, Index first, Index length) {
    const Rule rule = job.rule;  // a copy that no store can alias
    for (Index i = first; i < first + length; ++i) rule(i);
  });
}

}  // namespace verla::detail::cpu
