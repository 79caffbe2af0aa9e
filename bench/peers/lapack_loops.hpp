// Loops of LAPACK calls over a batch. A Solver has one thread's workspace, and its solve(b) returns LAPACK's info.
#pragma once

#include <omp.h>

#include <memory>

#include "peers/cpu_rig.hpp"
#include "race.hpp"

namespace verla::bench {

/// A loop on `loop_threads`. If that is more than one, each call has one thread.
template <class Solver>
Contender lapack_loop(const std::string& name, const OpenBlas& library, const Solver& solver, Index count,
                      int loop_threads) {
  const auto solvers = std::make_shared<std::vector<Solver>>(loop_threads, solver);
  const auto infos = std::make_shared<std::vector<int>>(count);
  const auto run = [=, &library] {
    if (loop_threads == 1) {
      for (Index b = 0; b < count; ++b) (*infos)[b] = solvers->front().solve(b);
      return;
    }
    library.use_threads(1);
#pragma omp parallel for num_threads(loop_threads) schedule(guided)
    for (Index b = 0; b < count; ++b) (*infos)[b] = (*solvers)[omp_get_thread_num()].solve(b);
    library.use_threads(library.threads());
  };
  return {name, run, [=] { expect_success(*infos); }};
}

/// One matrix after another on all threads, and for a batch also one matrix on each thread.
template <class Solver>
std::vector<Contender> lapack_loops(const std::string& name, const OpenBlas& library, const Solver& solver,
                                    Index count) {
  if (count == 1) return {lapack_loop(name, library, solver, count, 1)};
  std::vector<Contender> peers{lapack_loop(name + " loop", library, solver, count, 1)};
  if (library.threads() > 1)
    peers.push_back(lapack_loop(name + " parallel loop", library, solver, count, library.threads()));
  return peers;
}

}  // namespace verla::bench
