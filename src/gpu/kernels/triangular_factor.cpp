// The triangular factor of a block of reflectors. Its rows do not depend on each other.
#include "backend/basic_jobs.hpp"
#include "gpu/kernels/kernels.hpp"
#include "gpu/kernels/work_group.hpp"

namespace verla::detail::gpu {
namespace {

/// A warp owns row i, and lane l its columns l, l + 32, …. Each finished entry is added into the sums to its right.
template <class T>
struct FactorRow {
  static constexpr int runs = max_reflector_block / warp_size;

  FormTriangularFactor<T> job;

  VERLA_DEVICE void operator()(const Group& group, Index b, Index row) const {
    const MatrixView<const T> gram = job.gram.member(b);
    const auto order = static_cast<int>(gram.rows);
    const auto i = static_cast<int>(row);
    const int lane = lane_of(group);
    T sums[runs] = {};
    VERLA_UNROLL
    for (int run = 0; run < runs; ++run) {
      const int start = run * warp_size;
      const T tau = start + lane < order ? job.tau.member(b)[start + lane] : T{};
      T mine{};
      for (int k = greater(start, i); k < lesser(start + warp_size, order); ++k) {
        if (k == start + lane) mine = k == i ? tau : -(tau * sums[run]);
        const T entry = group.shuffle(mine, k - start);
        VERLA_UNROLL
        for (int later = run; later < runs; ++later) {
          const int j = later * warp_size + lane;
          if (j < order) sums[later] = add_product(sums[later], entry, conjugate(gram(j, k)));
        }
      }
      if (start + lane < order) job.t.member(b)(i, start + lane) = mine;
    }
  }
};

template <class T>
void form_triangular_factor(Stream& stream, const FormTriangularFactor<T>& job) {
  launch_warp_per_item(stream, job.t.rows, job.t.count, FactorRow<T>{job});
}

}  // namespace

void provide_triangular_factor(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(form_triangular_factor<T>); });
}

}  // namespace verla::detail::gpu
