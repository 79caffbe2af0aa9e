// The jobs that bring the caller's Hermitian matrices into the solver.
#include <mutex>

#include "backends/cpu/processor.hpp"
#include "backends/cpu/tiles.hpp"
#include "hermitian/cpu/blocks.hpp"
#include "hermitian/jobs.hpp"

namespace verla::detail::cpu {
namespace {

/// A product that updates the lower triangle reads no further above the diagonal.
constexpr Index rows_above = 96;

/// How far to go down one column before the next: all the way, unless that crosses the stored ones.
template <class T>
Index run_of(const HermitianInput<T>& input) {
  return input.triangle == Triangle::lower && input.view.row_stride == 1 ? input.view.rows : 4 * tile_order;
}

template <class T>
void survey_hermitian(const Processor& cpu, const SurveyHermitian<T>& job) {
  const Index n = job.input.view.rows;
  std::mutex mutex;
  const auto inspect = [&](Index b, Index first, Index width) {
    const HermitianInput<T> input = job.input.member(b);
    Survey<Real<T>> found{};
    const Index end = input.triangle == Triangle::upper ? first + width : n;
    for (Index top = input.triangle == Triangle::lower ? first : 0; top < end; top += run_of(input)) {
      for (Index j = first; j < first + width; ++j) {
        for (Index i = top; i < lesser(end, top + run_of(input)); ++i) input.inspect(i, j, found);
      }
    }

    const std::lock_guard lock(mutex);  // maxima are the same in any order
    Survey<Real<T>>& survey = job.surveys[b];
    survey.largest = greater_magnitude(survey.largest, found.largest);
    survey.asymmetry = greater_magnitude(survey.asymmetry, found.asymmetry);
  };
  cpu.threads.for_each_run(job.input.view.count, n, tile_order, cost(n, cycles_per_entry), inspect);
}

/// Writes the tiles on and below the diagonal, and zeros just above them: the product's tiles that cross the diagonal
/// read some of those, and junk there could be subnormal, and slow.
template <class T>
void load_hermitian(const Processor& cpu, const LoadHermitian<T>& job) {
  const Index n = job.matrix.rows;
  const auto load = [&](Index b, Index first, Index width) {
    const HermitianInput<T> input = job.input.member(b);
    const MatrixView<T> matrix = job.matrix.member(b);
    const Scaling<Real<T>> scaling(job.surveys[b].largest);
    const Index top = job.surveys[b].input_status() == Status::ok ? first : n;
    const Index cleared = greater(Index{0}, first - rows_above);
    fill(matrix.block(cleared, first, top - cleared, width), T{});
    for (Index i = top; i < n; i += run_of(input))
      read_block(input, scaling, i, first, matrix.block(i, first, lesser(run_of(input), n - i), width));
  };
  cpu.threads.for_each_run(job.matrix.count, n, tile_order, cost(n, cycles_per_entry), load);
}

}  // namespace

void provide_input_jobs(Stream& stream) {
  for_each_scalar([&]<class T>() {
    provide<SurveyHermitian<T>, survey_hermitian<T>>(stream);
    provide<LoadHermitian<T>, load_hermitian<T>>(stream);
  });
}

}  // namespace verla::detail::cpu
