#include "race.hpp"

#include <algorithm>
#include <chrono>
#include <exception>

namespace verla::bench {
namespace {

constexpr int most_runs_per_turn = 9;

/// A peer this many times slower than another cannot be the fastest, and gets no further turn.
constexpr double hopeless_factor = 3;

/// A first run may take this much longer than later ones, because it loads code.
constexpr double loading_seconds = 0.25;

/// A GPU repeats a run this long to a fraction of a percent, so one turn is enough.
constexpr double steady_seconds = 0.15;

class Referee {
 public:
  Referee(Rig& rig, const Race& race) : rig_(rig), race_(race) {}

  /// The result holds the time of this one run.
  [[nodiscard]] Timing warm_up(const Contender& contender) const {
    Timing timing{contender.name, {}, {}};
    attempt(contender, timing, [&] { timing.seconds.push_back(time_once(contender)); });
    return timing;
  }

  void take_turn(const Contender& contender, Timing& timing) const {
    attempt(contender, timing, [&] {
      rig_.settle();
      double spent = 0;
      for (int run = 0; run < most_runs_per_turn && spent < rig_.turn_seconds(); ++run) {
        timing.seconds.push_back(time_once(contender));
        spent += timing.seconds.back();
      }
      std::sort(timing.seconds.begin(), timing.seconds.end());
    });
  }

  /// By the host's clock. A GPU waits between stages, so they add up to more than an undisturbed run.
  [[nodiscard]] Stages time_stages() const {
    using Clock = std::chrono::steady_clock;
    std::vector<std::pair<std::string, Clock::time_point>> starts;
    rig_.settle();
    rig_.queue().observe_stages([&](std::string_view name) { starts.emplace_back(name, Clock::now()); });
    Timing ignored;
    attempt(race_.verla, ignored, [&] { time_once(race_.verla); });
    rig_.queue().observe_stages({});

    Stages stages;
    for (std::size_t i = 0; i + 1 < starts.size(); ++i) {
      const std::string& name = starts[i].first;
      if (name.empty()) continue;
      auto stage = std::find_if(stages.begin(), stages.end(), [&](const auto& known) { return known.first == name; });
      if (stage == stages.end()) stage = stages.emplace(stage, name, 0);
      stage->second += std::chrono::duration<double>(starts[i + 1].second - starts[i].second).count();
    }
    return stages;
  }

 private:
  double time_once(const Contender& contender) const {
    race_.restore();
    return rig_.time(contender.run);
  }

  /// Does `runs` and verifies the last, unless the contender is absent or has failed before.
  template <class Runs>
  static void attempt(const Contender& contender, Timing& timing, Runs runs) {
    if (!contender.run || !timing.problem.empty()) return;
    try {
      runs();
      contender.verify();
    } catch (const std::exception& error) {
      timing.seconds.clear();
      timing.problem = error.what();
    }
  }

  Rig& rig_;
  const Race& race_;
};

bool is_hopeless(const Timing& peer, const Result& result) {
  return peer.valid() && peer.best() > hopeless_factor * result.fastest_peer()->median();
}

/// Drops the times of the warm-up, except those that show a peer to be hopeless: they are its only times.
void forget_warm_up(Result& result) {
  const Timing* fastest = result.fastest_peer();
  const double limit = fastest != nullptr ? hopeless_factor * fastest->median() + loading_seconds : 0;
  result.verla.seconds.clear();
  for (Timing& peer : result.peers) {
    if (peer.valid() && peer.best() <= limit) peer.seconds.clear();
  }
}

/// Each stage's least time over several runs.
Stages best_stages(const Referee& referee, int runs) {
  Stages best = referee.time_stages();
  for (int run = 1; run < runs; ++run) {
    const Stages next = referee.time_stages();
    for (std::size_t i = 0; i < std::min(best.size(), next.size()); ++i) best[i] = std::min(best[i], next[i]);
  }
  return best;
}

}  // namespace

void expect_success(const std::vector<int>& infos) {
  for (const int info : infos) {
    if (info != 0) throw Error("info = " + std::to_string(info));
  }
}

void expect_status(const Vector<Report>& reports, Status expected) {
  for (const Report& report : reports.to_host()) {
    if (report.status != expected) throw Error("a report says " + std::string(to_string(report.status)));
  }
}

Result run_race(Rig& rig, const Race& race, const RaceOptions& options) {
  const Referee referee(rig, race);
  Result result;
  result.verla = referee.warm_up(race.verla);
  result.unchecked.name = race.unchecked.name;  // it runs part of the same code, which is warm now
  if (!options.no_peers) {
    for (const Contender& peer : race.peers) result.peers.push_back(referee.warm_up(peer));
  }
  forget_warm_up(result);
  int turns = options.turns;
  const bool on_a_gpu = rig.queue().device().kind != DeviceKind::cpu;
  for (int turn = 0; turn < turns; ++turn) {
    referee.take_turn(race.verla, result.verla);
    if (on_a_gpu && result.verla.valid() && result.verla.best() > steady_seconds) turns = 1;
    referee.take_turn(race.unchecked, result.unchecked);
    for (std::size_t p = 0; p < result.peers.size(); ++p) {
      const bool is_out = turn == 0 ? result.peers[p].valid() : is_hopeless(result.peers[p], result);
      if (!is_out) referee.take_turn(race.peers[p], result.peers[p]);
    }
  }
  if (options.stages && result.verla.valid()) result.stages = best_stages(referee, turns);
  return result;
}

}  // namespace verla::bench
