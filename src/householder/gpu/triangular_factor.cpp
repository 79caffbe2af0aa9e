// The triangular factor of a block of reflectors. Its rows do not depend on each other.
#include "backends/gpu/work_group.hpp"
#include "householder/jobs.hpp"

namespace verla::detail::gpu {
namespace {

/// A warp owns row i, and goes along it in runs of 32 columns, a lane to a column.
template <class T>
struct FactorRow {
  FormTriangularFactor<T> job;

  /// Entries first, first + 1, … of column j of the Gram matrix, as far as they lie above its diagonal. They come from
  /// row j, so that the lanes read neighbours, and all at once, so that the loop that uses them waits for none.
  VERLA_DEVICE static void load(const MatrixView<const T>& gram, int first, int j, T (&entries)[warp_size]) {
    VERLA_UNROLL
    for (int k = 0; k < warp_size; ++k)
      entries[k] = first + k < j && j < gram.rows ? conjugate(gram(j, first + k)) : T{};
  }

  VERLA_DEVICE void operator()(const Group& group, Index b, Index row) const {
    const VectorView<T> t = job.t.member(b).transposed().column(row);
    const auto order = static_cast<int>(t.size);
    const auto i = static_cast<int>(row);
    const int lane = lane_of(group);
    const int own_run = i / warp_size * warp_size;
    for (int j = lane; j < own_run; j += warp_size) t[j] = T{};

    T gram[warp_size];
    for (int start = own_run; start < order; start += warp_size) {
      const int j = start + lane;
      const T tau = j < order ? job.tau.member(b)[j] : T{};
      T sum{};
      for (int earlier = own_run; earlier < start; earlier += warp_size) {
        load(job.gram.member(b), earlier, j, gram);
        const T finished = t[earlier + lane];
        VERLA_UNROLL
        for (int k = 0; k < warp_size; ++k) sum = add_product(sum, group.shuffle(finished, k), gram[k]);
      }
      load(job.gram.member(b), start, j, gram);
      const auto entry = [&] { return j == i ? tau : T{} - tau * sum; };  // final once the loop has passed column j
      VERLA_UNROLL
      for (int k = 0; k < warp_size; ++k) sum = add_product(sum, group.shuffle(entry(), k), gram[k]);
      if (j < order) t[j] = entry();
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
