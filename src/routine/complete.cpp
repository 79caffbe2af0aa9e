// The half of the entry that waits: staging, and a second attempt after a fault.
#include <algorithm>

#include "backends/cpu/module.hpp"
#include "routine/entry.hpp"
#include "routine/staged.hpp"

namespace verla::detail {
namespace {

/// A request whose operands are within a queue's reach.
class StagedRequest : public Request {
 public:
  /// The operands from position `copied` on get stand-ins in any case.
  StagedRequest(const Queue& queue, const Request& callers, std::size_t copied, const Queue* owner = nullptr)
      : Request(callers) {
    const std::span<const Parameter> parameters = routine->parameters;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (callers.update_over(i)) continue;
      const bool is_input = parameters[i].role == Role::input;
      const bool in_place = callers.is_in_place(i);
      const bool updates = in_place && parameters[i].role == Role::update;
      // An output that merely may overwrite its source does not, so that a second attempt has the input.
      Staged staged(queue, callers.operands[i],
                    is_input || updates ? Staged::Contents::read : Staged::Contents::overwritten,
                    i >= copied || (in_place && !updates), owner);
      operands[i] = staged;
      if (updates) (*this)[parameters[i].source].layout = staged.layout.columns(0, cols(parameters[i].source));
      (is_input ? inputs_ : outputs_).push_back(std::move(staged));
    }
  }

  void deliver() const {
    for (const Staged& output : outputs_) output.deliver();
  }

 private:
  std::vector<Staged> inputs_;
  std::vector<Staged> outputs_;
};

/// A queue for a second attempt that shares no machine code, and no block size, with the one that failed: the CPU,
/// or its baseline instructions if it was the CPU that failed.
Queue recovery_queue(const Queue& failed) {
  const bool cpu_failed = failed.device().kind == DeviceKind::cpu;
  auto stream = cpu::open_stream({}, cpu_failed ? cpu::InstructionSet::baseline : cpu::best_instruction_set());
  stream->tuning.choose(Blocks::other);
  return Queue(std::move(stream));
}

bool can_be_solved_again(const Request& request) {
  for (std::size_t i = 0; i < request.routine->parameters.size(); ++i) {
    if (!request.operands[i].layout.empty() && request.is_in_place(i)) return false;
  }
  return request.routine->kind == Kind::checked;
}

Report solve_again(const Queue& spare, const Queue& queue, const Request& member) {
  StagedRequest second(spare, member, 0, &queue);
  second.check = true;
  second.seed = default_seed;
  Report report;
  start(spare, second, {.reports = {&report, 1}}).wait();
  second.deliver();
  if (report.status == Status::ok) report.status = Status::recovered;
  return report;
}

/// A routine with the option `careful` has a slower route, for what its usual one finds too near to singular.
bool has_careful_route(const Request& request) {
  const std::span<const Option> options = request.routine->options;
  return std::ranges::count(options, std::string_view("careful"), &Option::name) > 0 && request.option("careful") == 0;
}

/// That route is planned, so its answer is no recovery. Without one, the first report stands.
Report solve_carefully(const Queue& queue, Request member, const Report& first) {
  const Vector<Report> on_device(queue, 1);
  start(queue, member.set("careful", true), {.reports = on_device}).wait();
  const Report second = on_device.to_host()[0];
  return succeeded(second.status) ? second : first;
}

}  // namespace

std::vector<Report> recover(const Queue& queue, const Request& request, std::span<const Report> on_device) {
  std::vector<Report> reports(static_cast<std::size_t>(request.count()));
  queue.copy<Report>(contiguous(on_device.data(), request.count()), contiguous(reports.data(), request.count())).wait();
  if (!can_be_solved_again(request)) return reports;
  std::optional<Queue> spare;
  for (std::size_t b = 0; b < reports.size(); ++b) {
    if (reports[b].status == Status::singular && has_careful_route(request))
      reports[b] = solve_carefully(queue, request.members(static_cast<Index>(b), 1), reports[b]);
    if (!is_worth_retrying(reports[b].status)) continue;
    if (!spare) spare = recovery_queue(queue);
    reports[b] = solve_again(*spare, queue, request.members(static_cast<Index>(b), 1));
  }
  return reports;
}

std::vector<Report> complete(const Queue& queue, const Request& request, Delivery delivery) {
  request.expect_addressable();
  request.validate();
  expect_not_recording(request.caller, queue);
  const std::span<const Parameter> parameters = request.routine->parameters;
  const auto inputs = static_cast<std::size_t>(std::ranges::count(parameters, Role::input, &Parameter::role));
  const StagedRequest staged(queue, request, delivery == Delivery::always ? parameters.size() : inputs);
  const Vector<Report> on_device(queue, request.count());
  start(queue, staged, {.reports = on_device}).wait();
  std::vector<Report> reports = recover(queue, staged, std::span<Report>(on_device));
  if (delivery == Delivery::always || std::ranges::all_of(reports, succeeded, &Report::status)) staged.deliver();
  return reports;
}

BatchReport complete_or_throw(const Queue& queue, const Request& request) {
  std::vector<Report> reports = complete(queue, request);
  if (request.routine->kind != Kind::judge) demand_success(request.caller, reports);
  return summarize(std::move(reports));
}

}  // namespace verla::detail
