#include "audit/audit.hpp"

#include <fmt/format.h>

#include <numeric>

#include "audit/family.hpp"
#include "audit/supervisor.hpp"
#include "commands/devices.hpp"
#include "finding.hpp"
#include "io/refusal.hpp"
#include "output.hpp"
#include "progress.hpp"

namespace verla::cli {
namespace audit {
namespace {

std::string spoken(std::string name) {
  std::ranges::replace(name, '_', ' ');
  return name;
}

/// How many matrices got each verdict.
struct Tally {
  std::array<Index, verdict_names.size()> families{};
  std::array<Index, verdict_names.size()> known_faults{};

  Tally(const std::vector<Problem>& problems, const std::vector<Outcome>& outcomes) {
    auto outcome = outcomes.begin();
    for (const Problem& problem : problems) {
      for (std::size_t b = 0; b < problem.members.size(); ++b)
        ++(problem.is_known_fault ? known_faults : families).at(static_cast<std::size_t>(outcome++->verdict));
    }
  }

  [[nodiscard]] Index count(std::size_t verdict) const { return families.at(verdict) + known_faults.at(verdict); }
  [[nodiscard]] Index total() const {
    return std::reduce(families.begin(), families.end()) + std::reduce(known_faults.begin(), known_faults.end());
  }
  [[nodiscard]] Index failures() const { return total() - count(0); }

  [[nodiscard]] Json json() const {
    Json object;
    for (const auto& [key, counts] : {std::pair("families", families), std::pair("known_faults", known_faults)}) {
      Json part;
      for (std::size_t k = 0; k < counts.size(); ++k) part.set(verdict_names.at(k), counts.at(k));
      object.set(key, part);
    }
    return object;
  }
};

class Audit {
 public:
  Audit(const AuditArguments& arguments, const Options& options, Summary& summary, const std::function<Library()>& open,
        const std::string& device)
      : name_(arguments.library),
        summary_(summary),
        output_(options, {}),
        library_(open, arguments.patience),
        verla_([=] { return open_verla(find_device(device).device); },
               std::max(arguments.patience, AuditArguments{}.patience)),
        problems_(arguments.orders) {}

  void run() {
    introduce();
    std::string heading = fmt::format("\n{:<15}{:<12}", "routine", "type");
    for (const char* name : verdict_names) heading += spoken(name) + "  ";
    summary_.row(heading + "Verla right");
    for (std::size_t k = 0; k < library_.routines.size(); ++k) {
      if (library_.routines[k].missing.empty()) audit_routine(k);
    }
    if (!lines_.empty()) summary_.row("\nThe smallest matrix of each kind of failure:");
    for (const std::string& line : lines_) summary_.row(line);
    summary_.json().set("status", "ok");
    summary_.json().set("results", results_);
    summary_.json().set("failures", smallest_);
    if (output_.wanted()) summary_.files(output_.commit());
    if (failures_ + own_failures_ == 0) {
      summary_.row(fmt::format("\nAll {} answers are right.", total_));
      return;
    }
    throw Finding(fmt::format("{} of {} answers of {} are not right, and {} of Verla's", failures_, total_, name_,
                              own_failures_));
  }

 private:
  void introduce() {
    summary_.line("library", name_ + ": " + library_.description);
    summary_.line("beside", verla_.description);
    summary_.json().set("library", name_);
    summary_.json().set("description", library_.description);
    summary_.json().set("beside", verla_.description);
    summary_.json().set("notes", std::vector<std::string>{});
    if (!library_.remark.empty()) summary_.note(library_.remark);
    std::vector<std::string> missing;
    for (const Routine& routine : library_.routines) {
      if (!routine.missing.empty()) missing.push_back(routine.missing);
    }
    summary_.json().set("missing", missing);
    if (!missing.empty()) summary_.note(fmt::format("it lacks the symbols {}", fmt::join(missing, ", ")));
  }

  /// Routines that get the same problems share it.
  const Tally& verla_tally(const Routine& like, const std::vector<Problem>& problems) {
    const auto key = std::tuple(like.task, like.family, like.dtype, like.batched, like.largest_order);
    if (!own_.contains(key)) {
      const auto own = std::ranges::find_if(verla_.routines, [&](const Routine& each) {
        return each.task == like.task && each.family == like.family && each.dtype == like.dtype;
      });
      own_failures_ +=
          own_.try_emplace(key, problems, verla_.run(own - verla_.routines.begin(), problems)).first->second.failures();
    }
    return own_.at(key);
  }

  void audit_routine(std::size_t index) {
    const Routine& routine = library_.routines[index];
    const std::string_view dtype = traits(routine.dtype).name;
    const StatusLine status(fmt::format("auditing {} in {}", routine.name, dtype));
    const std::vector<Problem> problems = problems_.of(routine);
    const std::vector<Outcome> outcomes = library_.run(index, problems);
    const Tally tally(problems, outcomes);
    const Tally& own = verla_tally(routine, problems);
    failures_ += tally.failures();
    total_ += tally.total();

    std::string row = fmt::format("{:<15}{:<12}", routine.name, dtype);
    for (std::size_t k = 0; k < verdict_names.size(); ++k)
      row += fmt::format("{:>{}}  ", tally.count(k), std::string_view(verdict_names.at(k)).size());
    summary_.row(row + fmt::format("{:>11}", fmt::format("{} of {}", own.count(0), own.total())));
    Json& result = results_.emplace_back();
    result.set("routine", routine.name);
    result.set("dtype", dtype);
    result.set("library", tally.json());
    result.set("verla", own.json());
    for (const Verdict verdict :
         {Verdict::wrong, Verdict::not_finite, Verdict::refused, Verdict::crashed, Verdict::hung})
      name_smallest(routine, problems, outcomes, verdict);
  }

  void name_smallest(const Routine& routine, const std::vector<Problem>& problems, const std::vector<Outcome>& outcomes,
                     Verdict verdict) {
    const Problem* problem = nullptr;
    const specimens::NamedMatrix* member = nullptr;
    std::string cause;
    auto outcome = outcomes.begin();
    for (const Problem& each : problems) {
      for (const specimens::NamedMatrix& candidate : each.members) {
        const Outcome& got = *outcome++;
        if (got.verdict == verdict && (problem == nullptr || each.order() < problem->order()))
          std::tie(problem, member, cause) = std::tuple(&each, &candidate, got.cause);
      }
    }
    if (problem == nullptr) return;

    const char* const kind = verdict_names.at(static_cast<std::size_t>(verdict));
    const std::string_view dtype = traits(routine.dtype).name;
    const bool hermitian = routine.family != nullptr ? routine.family->hermitian : routine.task == Task::eigh;
    const std::string triangle = !hermitian ? "" : problem->triangle == Triangle::upper ? "upper" : "lower";
    const Index n = problem->order();
    lines_.push_back(fmt::format("{:<15}{:<12}{}: {}, order {}{}{}", routine.name, dtype, spoken(kind), member->name, n,
                                 triangle.empty() ? "" : ", " + triangle + " triangle",
                                 cause.empty() ? "" : " (" + cause + ")"));
    Json& object = smallest_.emplace_back();
    object.set("routine", routine.name);
    object.set("dtype", dtype);
    object.set("verdict", kind);
    object.set("matrix", member->name);
    object.set("order", n);
    if (!triangle.empty()) object.set("triangle", triangle);
    if (!cause.empty()) object.set("cause", cause);
    if (!output_.wanted()) return;
    const std::string file = fmt::format("{}-{}-{}-{}-{}{}", routine.name, dtype, kind, member->name, n,
                                         triangle.empty() ? "" : "-" + triangle);
    const Index cols = member->matrix.cols;
    Stored by_rows(routine.dtype, specimens::tabulate(cols, n, [&](Index i, Index j) { return member->matrix(j, i); }));
    output_.plan(file, 2);
    output_.stage(file,
                  {by_rows.data(), make_dtype(traits(routine.dtype).complex, traits(routine.dtype).single), {n, cols}});
  }

  std::string name_;
  Summary& summary_;
  Output output_;
  Supervisor library_;
  Supervisor verla_;
  Problems problems_;
  std::map<std::tuple<Task, const Family*, specimens::Dtype, bool, Index>, Tally> own_;
  std::vector<Json> results_;
  std::vector<Json> smallest_;
  std::vector<std::string> lines_;
  Index total_ = 0;
  Index failures_ = 0;
  Index own_failures_ = 0;
};

}  // namespace
}  // namespace audit

void run_audit(const AuditArguments& arguments, const Options& options, Summary& summary) {
  const bool on_gpu = lowercase(arguments.library) == "cusolver";
  const std::string device = !arguments.device.empty() ? arguments.device : on_gpu ? "cuda" : "cpu";
  const auto open = [&] {
    try {
      if (!on_gpu) return audit::open_lapack(arguments.library);
      const Device found = find_device(device).device;
      if (found.kind != DeviceKind::cuda) throw Refusal("it needs a CUDA device, not " + found.name());
      return audit::open_cusolver(found);
    } catch (const Refusal& error) {
      throw Refusal(located(arguments.library, 0, error.what()));
    }
  };
  audit::Audit(arguments, options, summary, open, device).run();
}

}  // namespace verla::cli
