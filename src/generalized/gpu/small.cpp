// Gives a small pair to a team of lanes, in shared memory.
#include "generalized/small.hpp"

#include "backends/gpu/team_rows.hpp"

namespace verla::detail::gpu {
namespace {

template <int Width>
struct TeamCrew : Team<Width> {
  static constexpr int width = Width;
  using Team<Width>::Team;
};

template <class Job>
struct PencilTeams {
  template <int Width, class T>
  struct Solver {
    using Memory = PencilWork<T, Width>;

    TeamCrew<Width> crew;
    Memory& work;
    const Job& job;
    Index b;

    VERLA_DEVICE Solver(const Group& group, Memory& memory, const Job& given, Index member)
        : crew(group), work(memory), job(given), b(member) {}

    VERLA_DEVICE void run() const { job.run(crew, lesser(b, job.standard.count - 1), work, b < job.standard.count); }
  };
};

template <template <class> class Job, class T>
void run_pencils(Stream& stream, const Job<T>& job) {
  launch_teams<PencilTeams<Job<T>>::template Solver, T, 8>(stream, job.standard.rows, job.standard.count, job);
}

}  // namespace

void provide_small_pencils(Stream& stream) {
  for_each_scalar([&]<class T>() {
    stream.provide(run_pencils<ReduceSmallPencils, T>);
    stream.provide(run_pencils<FinishSmallPencils, T>);
  });
}

}  // namespace verla::detail::gpu
