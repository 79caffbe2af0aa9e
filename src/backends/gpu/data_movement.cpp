// Copies, NaN for failed matrices, and the tally of a batch's reports.
#include "backends/gpu/kernels.hpp"
#include "backends/gpu/work_group.hpp"
#include "runtime/jobs.hpp"

namespace verla::detail::gpu {
namespace {

/// A thread copies one element as `words` Words. Consecutive threads go down a column.
template <class Word>
struct CopyElement {
  CopyStrided job;
  Index words;

  VERLA_DEVICE void operator()(const Group& /*group*/, Index b, Index item) const {
    const Index j = item / job.to.layout.rows;
    const Index i = item - j * job.to.layout.rows;
    const auto element = [&](const MatrixView<std::byte>& a) {
      return reinterpret_cast<Word*>(a.data) + (b * a.batch_stride + i * a.row_stride + j * a.col_stride) * words;
    };
    const Word* const from = element(job.from.layout);
    Word* const to = element(job.to.layout);
    for (Index word = 0; word < words; ++word) to[word] = from[word];
  }
};

template <class Word>
bool try_copy_as(Stream& stream, const CopyStrided& job) {
  const auto address = [](const RawView& view) { return reinterpret_cast<std::uintptr_t>(view.layout.data); };
  const auto size = static_cast<std::uintptr_t>(job.to.element_size);
  if ((address(job.from) | address(job.to) | size) % sizeof(Word) != 0) return false;
  const MatrixView<std::byte>& to = job.to.layout;
  launch_thread_per_item(stream, to.rows * to.cols, to.count,
                         CopyElement<Word>{job, static_cast<Index>(size / sizeof(Word))});
  return true;
}

void copy_strided(Stream& stream, const CopyStrided& request) {
  CopyStrided job = request;
  if (std::abs(job.to.layout.col_stride) < std::abs(job.to.layout.row_stride)) {  // so that writes coalesce
    job.from.layout = job.from.layout.transposed();
    job.to.layout = job.to.layout.transposed();
  }
  if (!try_copy_as<std::uint64_t>(stream, job) && !try_copy_as<std::uint32_t>(stream, job))
    try_copy_as<std::uint8_t>(stream, job);
}

template <class T>
struct CopyRealElement {
  CopyReal<T> job;

  VERLA_DEVICE void operator()(const Group& /*group*/, Index b, Index item) const {
    const Index i = item % job.to.rows;
    const Index j = item / job.to.rows;
    job.to.member(b)(i, j) = make_scalar<T>(job.from.member(b)(i, j));
  }
};

template <class T>
void copy_real(Stream& stream, const CopyReal<T>& job) {
  launch_thread_per_item(stream, job.to.rows * job.to.cols, job.to.count, CopyRealElement<T>{job});
}

/// Failure is rare, so few threads look: each owns one row.
template <class T>
struct PoisonRow {
  PoisonFailures<T> job;

  VERLA_DEVICE void operator()(const Group& /*group*/, Index b, Index i) const {
    if (succeeded(job.reports[b].status)) return;
    for (Index j = 0; j < job.output.cols; ++j) job.output.member(b)(i, j) = not_a_number<T>();
  }
};

template <class T>
void poison_failures(Stream& stream, const PoisonFailures<T>& job) {
  launch_thread_per_item(stream, job.output.rows, job.output.count, PoisonRow<T>{job});
}

/// A warp owns a run of reports, and adds its successes with one atomic.
struct TallyRun {
  static constexpr Index length = 512;

  TallyReports job;

  VERLA_DEVICE void operator()(const Group& group, Index /*member*/, Index run) const {
    int successes = 0;
    for (Index b = run * length + lane_of(group); b < lesser(job.count, (run + 1) * length); b += warp_size) {
      const Status status = job.reports[b].status;
      if (succeeded(status)) {
        ++successes;
      } else {
        atomic_max(&job.tally->first_failure, Tally::failure_key(b, job.reports[b]));
      }
    }
    successes = warp_sum(group, successes);
    if (lane_of(group) == 0) atomic_add(&job.tally->successes, static_cast<std::uint64_t>(successes));
  }
};

void tally_reports(Stream& stream, const TallyReports& job) {
  launch_warp_per_item(stream, divide_up(job.count, TallyRun::length), 1, TallyRun{job});
}

}  // namespace

void provide_data_movement(Stream& stream) {
  stream.provide(copy_strided);
  stream.provide(tally_reports);
  for_each_real([&]<class R>() { stream.provide(copy_real<Complex<R>>); });
  for_each_scalar([&]<class T>() { stream.provide(poison_failures<T>); });
}

}  // namespace verla::detail::gpu
