#include "support/sabotage.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "eigh/jobs.hpp"
#include "householder/pivot_tasks.hpp"
#include "lstsq/rank_tasks.hpp"
#include "lstsq/route_tasks.hpp"
#include "lstsq/solution_tasks.hpp"
#include "runtime/queue_state.hpp"
#include "sparse/fold_jobs.hpp"

namespace verla::testing {
namespace {

using detail::Stream;
using Restore = void (*)(Stream&);

// A job is a plain function, so its state cannot live in a closure.
std::atomic<int> strikes = 0;
template <class Job>
Stream::Implementation<Job> sound = nullptr;
template <class Job>
Stream::Implementation<Job> broken = nullptr;

template <class Job>
Restore replace(Stream& stream, Stream::Implementation<Job> replacement) {
  sound<Job> = stream.implementation<Job>();
  broken<Job> = replacement;
  stream.provide<Job>([](Stream& on, const Job& job) {
    ++strikes;
    broken<Job>(on, job);
  });
  return [](Stream& on) { on.provide<Job>(sound<Job>); };
}

/// Zeroes the first entry of one of the reduction's results.
template <class T, Fault fault>
void reduce_and_lose(Stream& stream, const detail::ReducePanel<T>& job) {
  sound<detail::ReducePanel<T>>(stream, job);
  if (job.first != 0) return;
  if (fault == Fault::lost_diagonal) stream.zero_bytes(job.tridiagonal.diagonal.data, sizeof(Real<T>));
  if (fault == Fault::lost_off_diagonal) stream.zero_bytes(job.tridiagonal.off_diagonal.data, sizeof(Real<T>));
  if (fault == Fault::lost_reflector) stream.zero_bytes(job.tau.data, sizeof(T));
}

/// The values still ascend, so only Sturm counts can tell.
template <class R>
void bisect_and_repeat(Stream& stream, const detail::BisectEigenvalues<R>& job) {
  sound<detail::BisectEigenvalues<R>>(stream, job);
  const Index middle = job.values.size / 2;
  stream.copy_bytes(&job.values[middle - 1], &job.values[middle], sizeof(R));
}

template <class R>
void solve_leaves_to_nans(Stream& stream, const detail::SolveLeaves<R>& job) {
  using Bits = detail::Bits<R>;
  static std::vector<Bits> nans;  // outlives the copy
  nans.resize(job.level.values.size);
  std::iota(nans.begin(), nans.end(), detail::same_bits<Bits>(detail::not_a_number<R>()));
  sound<detail::SolveLeaves<R>>(stream, job);
  stream.copy_bytes(nans.data(), job.level.values.data, job.level.values.size * sizeof(R));
}

template <class R, Fault fault>
void merge_wrongly(Stream& stream, const detail::MergeBlocks<R>& job) {
  detail::MergeBlocks<R> changed = job;
  if (job.solved && fault == Fault::later_eigenvectors) ++changed.first_vector;
  sound<detail::MergeBlocks<R>>(stream, changed);
  if (job.solved && fault == Fault::lost_eigenvector) stream.zero_bytes(job.mixing.data, job.mixing.rows * sizeof(R));
}

void fold_and_lose_real_half(Stream& stream, const detail::sparse::FoldLines& job) {
  sound<detail::sparse::FoldLines>(stream, job);
  const auto& output = job.results.output;
  if (output.type == Type::complex32) stream.zero_bytes(output.layout.data, sizeof(Float16));
}

template <class T>
void reveal_too_little(Stream& stream, const detail::RevealRank<T>& job) {
  detail::RevealRank<T> changed = job;
  changed.fit.rule.share = 0.01;
  sound<detail::RevealRank<T>>(stream, changed);
}

template <class T>
void assume_full_rank(Stream& stream, const detail::ChooseRoute<T>& job) {
  static constexpr detail::Route route = detail::Route::blocked;
  static Index rank = 0;  // outlives the copy
  rank = job.fit.cols();
  sound<detail::ChooseRoute<T>>(stream, job);
  stream.copy_bytes(&route, job.fit.routes, sizeof(route));
  stream.copy_bytes(&rank, job.fit.ranks, sizeof(rank));
}

template <class T>
void constrain_all_but_the_last(Stream& stream, const detail::FormConstraints<T>& job) {
  sound<detail::FormConstraints<T>>(stream, job);
  for (Index j = 0; j < job.to.cols; ++j) stream.zero_bytes(&job.to(job.to.rows - 1, j), sizeof(T));
}

template <class T>
void store_as_if_exact(Stream& stream, const detail::StoreSolution<T>& job) {
  detail::StoreSolution<T> changed = job;
  changed.fit.rule.rounding = 0;
  stream.zero_bytes(job.fit.losses.data, job.fit.losses.size * sizeof(Real<T>));
  sound<detail::StoreSolution<T>>(stream, changed);
}

template <class T>
void start_and_lose_norms(Stream& stream, const detail::StartPivoting<T>& job) {
  sound<detail::StartPivoting<T>>(stream, job);
  stream.zero_bytes(job.state.norms.data, job.state.norms.size * sizeof(Real<T>));
}

template <class T>
Restore plant(Stream& stream, Fault fault) {
  using namespace detail;
  using R = Real<T>;
  // clang-format off
  switch (fault) {
    case Fault::lost_diagonal:       return replace(stream, reduce_and_lose<T, Fault::lost_diagonal>);
    case Fault::lost_off_diagonal:   return replace(stream, reduce_and_lose<T, Fault::lost_off_diagonal>);
    case Fault::lost_reflector:      return replace(stream, reduce_and_lose<T, Fault::lost_reflector>);
    case Fault::repeated_eigenvalue: return replace(stream, bisect_and_repeat<R>);
    case Fault::lost_eigenvector:    return replace(stream, merge_wrongly<R, Fault::lost_eigenvector>);
    case Fault::lost_real_half:      return replace(stream, fold_and_lose_real_half);
    case Fault::distinct_nans:       return replace(stream, solve_leaves_to_nans<R>);
    case Fault::later_eigenvectors:  return replace(stream, merge_wrongly<R, Fault::later_eigenvectors>);
    case Fault::rank_too_low:        return replace(stream, reveal_too_little<T>);
    case Fault::rank_too_high:       return replace(stream, assume_full_rank<T>);
    case Fault::longer_solution:     return replace(stream, constrain_all_but_the_last<T>);
    case Fault::reckless_solution:   return replace(stream, store_as_if_exact<T>);
    case Fault::lost_norms:          return replace(stream, start_and_lose_norms<T>);
  }
  // clang-format on
  throw std::invalid_argument("no such fault");
}

}  // namespace

Sabotage::Sabotage(const Queue& queue, Dtype dtype, Fault fault)
    : queue_(queue),
      restore_(dispatch(dtype, [&]<class T>() { return plant<detail::Native<T>>(queue.state().stream(), fault); })) {
  strikes = 0;
}

Sabotage::Sabotage(const Queue& queue, Dtype /*dtype*/, std::string_view job)
    : queue_(queue), restore_([](Stream& on) { on.admits = {}; }) {
  strikes = 0;
  // A mangled name has each identifier after its length, and "I" before the arguments of a template.
  const std::string mangled = "N5verla6detail" + std::to_string(job.size()) + std::string(job) + "I";
  queue.state().stream().admits = [mangled](std::type_index type) {
    const bool struck = std::string_view(type.name()).starts_with(mangled);
    if (struck) ++strikes;
    return !struck;
  };
}

Sabotage::~Sabotage() {
  restore_(queue_.state().stream());
  EXPECT_GT(strikes, 0) << "the broken job was never called";
}

}  // namespace verla::testing
