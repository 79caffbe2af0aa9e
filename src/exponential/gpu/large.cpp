// The traces of a large exponential, and the kernel that goes on squaring for as long as each matrix needs.
#include "exponential/gpu/tiles.hpp"

namespace verla::detail::gpu {
namespace {

template <class T>
struct TraceOneTile {
  using Shared = TileTracer<T>;
  static constexpr int threads = Shared::threads;
  static constexpr int resident_groups = sizeof(T) == 4 ? 5 : 3;

  TraceTiles<T> job;
  unsigned tiles;

  VERLA_DEVICE void operator()(const Group& group, Shared& trace) const {
    const auto index = static_cast<unsigned>(group.index());
    if (job.course.progress[index / tiles].wants(job.subject))
      trace(group, job.course, job.subject, index / tiles, index % tiles);
  }
};

/// The groups of a matrix's team draw its tasks from a counter. A round has a product for each tile, then a trace for
/// each, and then one task for the ledger. A task waits only for earlier ones, which running groups have drawn.
template <class T>
struct KeepSquaring {
  static constexpr int threads = GroupCrew::width;
  static constexpr int resident_groups = sizeof(T) == 4 ? 3 : 2;
  static constexpr std::uint32_t no_more = ~std::uint32_t{0};
  struct Shared {
    union {
      TileSquarer<T> square;
      TileTracer<T> trace;
      GroupCrew::Shared crew;
    };
    std::uint32_t ticket;
  };

  FinishSquaring<T> job;
  unsigned team;

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const Course<T>& course = job.course;
    const Index b = static_cast<unsigned>(group.index()) / team;
    const auto tiles = static_cast<std::uint32_t>(course.tiles());
    const std::uint32_t in_round = 2 * tiles + 1;
    std::uint32_t* const tickets = job.counters + b * FinishSquaring<T>::counters_in_member(course);
    std::uint32_t* const rounds_done = tickets + 1;
    std::uint32_t* const tasks_done = tickets + 2;  // on each tile
    Progress<T>& progress = course.progress[b];
    while (true) {
      if (group.thread() == 0) {
        const std::uint32_t ticket = take_ticket(tickets);
        await(rounds_done, ticket / in_round);
        shared.ticket = progress.ledger.is_active() ? ticket : no_more;
      }
      group.sync();
      if (shared.ticket == no_more) return;
      const std::uint32_t round = shared.ticket / in_round;
      const std::uint32_t phase = shared.ticket % in_round / tiles;
      const std::uint32_t tile = shared.ticket % in_round % tiles;
      for (std::uint32_t k = group.thread(); phase > 0 && k < tiles; k += threads)
        await(tasks_done + k, 2 * round + phase);
      group.sync();

      if (phase == 0) shared.square(group, course, b, tile);
      if (phase == 1) shared.trace(group, course, Subject::squaring, b, tile);
      if (phase == 2) take_step(GroupCrew{group, shared.crew}, b);
      group.sync();
      if (group.thread() != 0) continue;
      if (phase < 2) {
        publish(tasks_done + tile, 2 * round + phase + 1);
      } else {
        publish(rounds_done, progress.ledger.is_active() ? round + 1 : no_more);
      }
    }
  }

  /// The step's barriers come between the reads of the ledger and the write.
  VERLA_DEVICE void take_step(const GroupCrew& crew, Index b) const {
    auto ledger = job.course.progress[b].ledger;
    job.course.take_step(crew, b, ledger);
    if (crew.lane() == 0) job.course.progress[b] = {ledger, false};
  }
};

template <class T>
void trace_tiles(Stream& stream, const TraceTiles<T>& job) {
  const Index tiles = job.course.tiles();
  launch(stream, tiles * job.course.a.count, TraceOneTile<T>{job, static_cast<unsigned>(tiles)});
}

template <class T>
void take_trace(Stream& stream, const TakeTrace<T>& job) {
  launch(stream, job.course.a.count, GroupTask<TakeTrace<T>>{job, 1});
}

template <class T>
void finish_squaring(Stream& stream, const FinishSquaring<T>& job) {
  const Index team = stream.tuning.of<ExponentialTuning>().loops_in_teams ? job.course.tiles() : 1;
  launch(stream, team * job.course.a.count, KeepSquaring<T>{job, static_cast<unsigned>(team)});
}

}  // namespace

void provide_large_exponential(Stream& stream) {
  for_each_scalar([&]<class T>() {
    stream.provide(trace_tiles<T>);
    stream.provide(take_trace<T>);
    stream.provide(finish_squaring<T>);
  });
}

}  // namespace verla::detail::gpu
