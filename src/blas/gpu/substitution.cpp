// Forward substitution with a small triangle.
#include "backends/gpu/work_group.hpp"
#include "blas/jobs.hpp"
#include "numerics/quotient.hpp"

namespace verla::detail::gpu {
namespace {

/// A warp owns one right-hand side, and lane i its row i. Each finished unknown is shuffled to the rows below it.
template <class T>
struct SubstituteColumn {
  static_assert(max_substitution_order <= warp_size);

  SubstituteForward<T> job;

  VERLA_DEVICE void operator()(const Group& group, Index member, Index j) const {
    const MatrixView<const T> a = job.a.view.member(member);
    const auto order = static_cast<int>(a.rows);
    const int i = lane_of(group);
    T x = i < order ? job.b.member(member)(i, j) : T{};
    for (int k = 0; k < order; ++k) {
      const bool below = k < i && i < order;
      const bool divides = k == i && !job.unit_diagonal;
      const T entry = below || divides ? conjugate_if(job.a.conjugated, a(i, k)) : T{};
      if (divides) x = quotient(x, entry);
      const T solved = group.shuffle(x, k);
      if (below) x = add_product(x, -entry, solved);
    }
    if (i < order) job.b.member(member)(i, j) = x;
  }
};

template <class T>
void substitute_forward(Stream& stream, const SubstituteForward<T>& job) {
  launch_warp_per_item(stream, job.b.cols, job.b.count, SubstituteColumn<T>{job});
}

}  // namespace

void provide_substitution(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(substitute_forward<T>); });
}

}  // namespace verla::detail::gpu
