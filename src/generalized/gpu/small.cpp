// Gives a small pair to a team of lanes, in shared memory.
#include "generalized/small.hpp"

#include "generalized/gpu/team_steps.hpp"

namespace verla::detail::gpu {
namespace {

template <class Job>
struct PencilTeams {
  template <int Width, class T>
  struct Solver {
    /// Neighbouring teams' columns then lie in different banks.
    struct Memory : PencilWork<T, Width> {
      std::byte padding[(Width * sizeof(T) - sizeof(PencilWork<T, Width>) - 1) % 128 + 1];
    };

    TeamCrew<Width> crew;
    Memory& work;
    const Job& job;
    Index b;

    VERLA_DEVICE Solver(const Group& group, Memory& memory, const Job& given, Index member)
        : crew(group), work(memory), job(given), b(member) {}

    VERLA_DEVICE void run() const {
      job.run(TeamPencilSteps<T, Width>(crew, work, job.standard.rows), lesser(b, job.standard.count - 1),
              b < job.standard.count);
    }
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
