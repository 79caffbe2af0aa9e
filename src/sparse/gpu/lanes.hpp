// What the sparse kernels share: counting across the lanes of a warp, and running a rule on a thread for each item.
#pragma once

#include "backends/gpu/work_group.hpp"
#include "sparse/structure_jobs.hpp"

namespace verla::detail::gpu {

VERLA_DEVICE unsigned lanes_below(int lane) { return (1U << lane) - 1; }

/// The lane `distance` below this one, round the warp.
VERLA_DEVICE int lane_before(const Group& group, int distance) { return (lane_of(group) - distance) & (warp_size - 1); }

/// The sum of the numbers of this lane and those below it.
template <class N>
VERLA_DEVICE N sum_through_lane(const Group& group, N number) {
  VERLA_UNROLL
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const N earlier = group.shuffle(number, lane_before(group, distance));
    if (lane_of(group) >= distance) number += earlier;
  }
  return number;
}

template <class Rule>
struct ApplyRule {
  Rule rule;

  VERLA_DEVICE void operator()(const Group& /*group*/, Index /*member*/, Index item) const { rule(item); }
};

template <class Rule>
void for_each_item(Stream& stream, const sparse::ForEach<Rule>& job) {
  launch_thread_per_item(stream, job.items, 1, ApplyRule<Rule>{job.rule});
}

}  // namespace verla::detail::gpu
