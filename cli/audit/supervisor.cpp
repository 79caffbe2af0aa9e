#include "audit/supervisor.hpp"

#include <fmt/core.h>

#include <sstream>

#include "audit/child.hpp"
#include "audit/family.hpp"
#include "finding.hpp"
#include "io/refusal.hpp"
#include "verla/error.hpp"

namespace verla::cli::audit {
namespace {

// A child tells each verdict as its own value, and between them one of these.
constexpr char still_alive = '.';
constexpr char device_lost = '!';

/// Each costs the whole time limit.
constexpr int most_hangs = 2;

/// A line of the description or of the refusal; a line for each routine; an empty line; and the remark.
void tell_contents(const std::function<Library()>& open, const Tell& tell) {
  try {
    const Library library = open();
    tell(library.description + '\n');
    for (const Routine& each : library.routines) {
      tell(fmt::format("{} {} {} {:d} {} {} {}\n", each.name, static_cast<int>(each.task), static_cast<int>(each.dtype),
                       each.batched, each.largest_order,
                       std::ranges::find(families(), each.family) - families().begin(), each.missing));
    }
    tell("\n");
    tell(library.remark());
  } catch (const std::runtime_error& error) {
    tell(error.what());
  }
}

Routine parse_routine(const std::string& line) {
  Routine routine{};
  int task = 0;
  int dtype = 0;
  std::size_t family = 0;
  std::istringstream(line) >> routine.name >> task >> dtype >> routine.batched >> routine.largest_order >> family >>
      routine.missing;
  routine.task = static_cast<Task>(task);
  routine.dtype = static_cast<specimens::Dtype>(dtype);
  if (family < families().size()) routine.family = families()[family];
  return routine;
}

}  // namespace

Supervisor::Supervisor(std::function<Library()> open, double patience) : open_(std::move(open)), patience_(patience) {
  const ChildResult child = run_in_child(patience_, [&](const Tell& tell) { tell_contents(open_, tell); });
  if (child.told.empty()) throw Finding("loading the library failed: " + child.cause);
  if (child.told.find("\n\n") == std::string::npos) throw Refusal(child.told);
  std::istringstream lines(child.told);
  std::getline(lines, description);
  for (std::string line; std::getline(lines, line) && !line.empty();) routines.push_back(parse_routine(line));
  std::getline(lines, remark);
}

std::vector<Outcome> Supervisor::run(std::size_t routine, const std::vector<Problem>& problems) const {
  std::vector<Outcome> outcomes;
  auto next = problems.begin();
  for (int hangs = 0; next != problems.end() && hangs < most_hangs;) {
    ChildResult child = run_in_child(patience_, [&](const Tell& tell) {
      try {
        const Library library = open_();
        for (const Problem& problem : std::span(next, problems.end())) {
          const std::vector<Verdict> verdicts =
              attempt(library.routines.at(routine), problem, [&] { tell({&still_alive, 1}); });
          tell({reinterpret_cast<const char*>(verdicts.data()), verdicts.size()});
        }
      } catch (const DeviceError& error) {
        tell(device_lost + std::string(error.what()));
      }
    });
    std::string verdicts = child.told.substr(0, child.told.find(device_lost));
    if (verdicts.size() < child.told.size()) child.cause = child.told.substr(verdicts.size() + 1);
    std::erase(verdicts, still_alive);
    for (const char verdict : verdicts) outcomes.push_back({static_cast<Verdict>(verdict), ""});
    for (std::size_t done = 0; done < verdicts.size(); ++next) done += next->members.size();
    if (next == problems.end()) break;
    const bool hung = child.ending == Ending::hung;
    hangs += hung ? 1 : 0;
    outcomes.insert(outcomes.end(), next++->members.size(), {hung ? Verdict::hung : Verdict::crashed, child.cause});
  }
  for (; next != problems.end(); ++next) outcomes.resize(outcomes.size() + next->members.size());
  return outcomes;
}

}  // namespace verla::cli::audit
