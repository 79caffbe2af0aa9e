// The jobs of blas/vector_jobs.hpp. They are bound by memory, so the baseline instruction set serves.
#include "blas/vector_jobs.hpp"

#include <array>

#include "backends/cpu/processor.hpp"

namespace verla::detail::cpu {
namespace {

/// Entries that a thread takes at a time.
constexpr Index run_length = 4096;

constexpr double cycles_per_update = 2;
constexpr double cycles_per_rotation = 200;

/// Totals that take turns within a run, so that an addition need not wait for the last.
constexpr int interleaved_totals = 4;

/// The update comes by value, so that the compiler knows that no store changes it.
template <class Update, class S>
void update_run(Update update, VectorView<S> x, VectorView<S> y) {
  for (Index i = 0; i < x.size; ++i) update(x[i], y[i]);
}

template <class Update>
void update_entries(const Processor& cpu, const UpdateEntries<Update>& job) {
  cpu.threads.for_each_run(
      job.x.count, job.x.size, run_length, cycles_per_update, [&](Index b, Index first, Index length) {
        update_run(job.update, job.x.member(b).slice(first, length), job.y.member(b).slice(first, length));
      });
}

template <class S>
void make_rotations(const Processor& cpu, const MakeRotations<S>& job) {
  cpu.threads.for_each_run(job.r.count, job.r.size, run_length, cycles_per_rotation,
                           [&](Index b, Index first, Index length) {
                             for (Index i = first; i < first + length; ++i) job.make(b, i);
                           });
}

/// The total of items first..end − 1, each of which add(total, i) adds. Short stretches are summed on their own,
/// which keeps chains of rounding errors as short as on a GPU.
template <class Total, class Add>
Total total_of(Index first, Index end, Add add) {
  constexpr Index stretch = Index{interleaved_totals} * short_sum_length;
  Total total{};
  for (Index i = first; i < end;) {
    const Index stop = lesser(end, i + stretch);
    std::array<Total, interleaved_totals> parts{};
    for (; i + interleaved_totals <= stop; i += interleaved_totals) {
      for (int k = 0; k < interleaved_totals; ++k) add(parts[k], i + k);
    }
    for (; i < stop; ++i) add(parts[0], i);
    total = total + ((parts[0] + parts[1]) + (parts[2] + parts[3]));
  }
  return total;
}

/// Totals the runs of `run` among each member's `size` items, each of which add(total, member, i) adds.
template <class Total, class Add>
void total_runs(const Processor& cpu, const RunTotals<Total>& to, Index size, Index run, Add add) {
  const Index runs = to.totals.size;
  cpu.threads.for_each(to.totals.count * runs, cost(lesser(run, size), cycles_per_update), [&](Index piece) {
    const Index b = piece / runs;
    const Index first = piece % runs * run;
    const auto add_item = [&](Total& total, Index i) { add(total, b, i); };
    to.store(b, piece % runs, total_of<Total>(first, lesser(size, first + run), add_item));
  });
}

template <class Total, class S>
void total_entries(const Processor& cpu, const TotalEntries<Total, S>& job) {
  total_runs(cpu, job.to, job.x.size, entries_per_run<S>,
             [&](Total& total, Index b, Index i) { job.add(total, b, i); });
}

template <class Total>
void join_totals(const Processor& cpu, const JoinTotals<Total>& job) {
  total_runs(cpu, job.to, job.from.size, totals_per_run,
             [&](Total& total, Index b, Index i) { total = total + job.from.member(b)[i]; });
}

}  // namespace

void provide_vector_jobs(Stream& stream) {
  for_each_stored([&]<class S>() {
    provide<MakeRotations<S>, make_rotations<S>>(stream);
    for_each_update<S>([&]<class Update>() { provide<UpdateEntries<Update>, update_entries<Update>>(stream); });
    for_each_total<S>([&]<class Total>() {
      provide<TotalEntries<Total, S>, total_entries<Total, S>>(stream);
      provide<JoinTotals<Total>, join_totals<Total>>(stream);
    });
  });
}

}  // namespace verla::detail::cpu
