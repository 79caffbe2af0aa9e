// The primitives that bring the caller's Hermitian matrices into the solver.
#include <mutex>

#include "backend/band_jobs.hpp"
#include "cpu/jobs.hpp"
#include "cpu/tiles.hpp"

namespace verla::detail::cpu {
namespace {

template <class T>
void survey_hermitian(const Processor& cpu, const SurveyHermitian<T>& job) {
  const Index n = job.input.view.rows;
  std::mutex mutex;
  const auto inspect = [&](Index b, Index first, Index width) {
    const HermitianInput<T> input = job.input.member(b);
    Survey<Real<T>> found{};
    for_each_entry(0, n, first, width, [&](Index i, Index j) { input.inspect(i, j, found); });

    const std::lock_guard lock(mutex);  // maxima are the same in any order
    Survey<Real<T>>& survey = job.surveys[b];
    survey.largest = greater_magnitude(survey.largest, found.largest);
    survey.asymmetry = greater_magnitude(survey.asymmetry, found.asymmetry);
  };
  cpu.threads.for_each_run(job.input.view.count, n, tile_order, cost(n, cycles_per_entry), inspect);
}

/// Writes the tiles on and below the diagonal, and zeros above them: the product's tiles that cross the diagonal read
/// some of those, and junk there could be subnormal, and slow.
template <class T>
void load_hermitian(const Processor& cpu, const LoadHermitian<T>& job) {
  const Index n = job.matrix.rows;
  const auto load = [&](Index b, Index first, Index width) {
    const HermitianInput<T> input = job.input.member(b);
    const MatrixView<T> matrix = job.matrix.member(b);
    const Scaling<Real<T>> scaling(job.surveys[b].largest);
    const Index top = job.surveys[b].input_status() == Status::ok ? first : n;
    fill(matrix.block(0, first, top, width), T{});
    for_each_entry(top, n, first, width, [=](Index i, Index j) { matrix(i, j) = input.entry(i, j, scaling); });
  };
  cpu.threads.for_each_run(job.matrix.count, n, tile_order, cost(n, cycles_per_entry), load);
}

template <class T>
void complete_hermitian(const Processor& cpu, const CompleteHermitian<T>& job) {
  const auto mirror = [&](Index b, Index first, Index width) {
    const MatrixView<T> a = job.matrix.member(b);
    const auto copy = [=](Index i, Index j) { a(i, j) = conjugate(a(j, i)); };
    for_each_entry(0, first, first, width, copy);
    for (Index j = first; j < first + width; ++j) for_each_entry(first, j, j, 1, copy);
  };
  cpu.threads.for_each_run(job.matrix.count, job.matrix.rows, tile_order, cost(job.matrix.rows, cycles_per_entry),
                           mirror);
}

}  // namespace

void provide_input_jobs(Stream& stream) {
  for_each_scalar([&]<class T>() {
    provide<SurveyHermitian<T>, survey_hermitian<T>>(stream);
    provide<LoadHermitian<T>, load_hermitian<T>>(stream);
    provide<CompleteHermitian<T>, complete_hermitian<T>>(stream);
  });
}

}  // namespace verla::detail::cpu
