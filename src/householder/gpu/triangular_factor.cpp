// The triangular factor of a block of reflectors. Its rows do not depend on each other.
#include "backends/gpu/work_group.hpp"
#include "householder/jobs.hpp"

namespace verla::detail::gpu {
namespace {

/// A group owns row i, and a thread one of its entries. The warps finish their runs of 32 in turn, and a barrier hands
/// each to the later ones.
template <class T>
struct FactorRow {
  static constexpr int threads = max_reflector_block;

  FormTriangularFactor<T> job;

  /// Entries first, first + 1, … of column j of the Gram matrix, as far as they lie above its diagonal. They come from
  /// row j, so that the lanes read neighbours, and all at once, so that the loop that uses them waits for none.
  VERLA_DEVICE static void load(const MatrixView<const T>& gram, int first, int j, T (&entries)[warp_size]) {
    const int present = j < gram.rows ? j - first : 0;
    const T* at = gram.data + j * gram.row_stride + first * gram.col_stride;
    VERLA_UNROLL
    for (int k = 0; k < warp_size; ++k, at += gram.col_stride) entries[k] = k < present ? conjugate(*at) : T{};
  }

  VERLA_DEVICE void operator()(const Group& group, std::byte* shared) const {
    T* const finished = reinterpret_cast<T*>(shared);
    const auto order = static_cast<int>(job.t.rows);
    const int b = static_cast<int>(group.index()) / order;
    const int i = static_cast<int>(group.index()) % order;
    const int j = group.thread();
    const int own_run = j - lane_of(group);
    const int first_run = i / warp_size * warp_size;
    const T tau = j < order ? job.tau.member(b)[j] : T{};
    T sum{};
    const auto entry = [&] { return j == i ? tau : T{} - tau * sum; };  // final once all earlier columns are in the sum

    T gram[warp_size];
    load(job.gram.member(b), first_run, j, gram);
    for (int run = first_run; run < order; run += warp_size) {
      if (run == own_run) {
        VERLA_UNROLL
        for (int k = 0; k < warp_size; ++k) sum = add_product(sum, group.shuffle(entry(), k), gram[k]);
        finished[j] = entry();
      }
      group.sync();
      if (run >= own_run) continue;
      VERLA_UNROLL
      for (int k = 0; k < warp_size; ++k) sum = add_product(sum, finished[run + k], gram[k]);
      load(job.gram.member(b), run + warp_size, j, gram);
    }
    if (j < order) job.t.member(b)(i, j) = j < first_run ? T{} : entry();
  }
};

template <class T>
void form_triangular_factor(Stream& stream, const FormTriangularFactor<T>& job) {
  const auto threads = static_cast<int>(divide_up(job.t.rows, warp_size) * warp_size);
  launch(stream, job.t.rows * job.t.count, {threads, static_cast<int>(threads * sizeof(T))}, FactorRow<T>{job});
}

}  // namespace

void provide_triangular_factor(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(form_triangular_factor<T>); });
}

}  // namespace verla::detail::gpu
