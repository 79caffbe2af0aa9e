// Times Verla and its peers on one input.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "case.hpp"
#include "rig.hpp"

namespace verla::bench {

/// One way to do the job. If either function throws, the message becomes its Timing's problem.
struct Contender {
  std::string name;
  std::function<void()> run;     ///< Does the job, or queues it on the rig.
  std::function<void()> verify;  ///< Throws if the last run gave no right answer.
};

/// Throws unless every `info` that a LAPACK-style routine returned is zero.
void expect_success(const std::vector<int>& infos);

/// Throws unless every report has this status.
void expect_status(const Vector<Report>& reports, Status expected);

struct Race {
  std::function<void()> restore;  ///< Puts the input back before each run, off the clock.
  Contender verla;
  Contender unchecked;  ///< Verla with its check off; left empty by a routine that has none.
  std::vector<Contender> peers;
};

struct RaceOptions {
  int turns = 3;
  bool stages = false;
  bool no_peers = false;
  std::string openblas;  ///< The path of the CPU's peer, or empty.
};

/// After a run each to warm up, the contenders take turns, so that a disturbance falls on all of them alike.
Result run_race(Rig& rig, const Race& race, const RaceOptions& options);

}  // namespace verla::bench
