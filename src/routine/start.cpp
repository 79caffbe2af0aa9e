// The half of the entry that does not wait.
#include <algorithm>

#include "routine/entry.hpp"
#include "routine/teamwork.hpp"
#include "runtime/host/ieee_mode.hpp"

namespace verla::detail {
namespace {

bool has_no_entries(const Request& request) {
  return std::ranges::all_of(request.operands, [](const AnyView& operand) { return operand.layout.empty(); });
}

Routine::Solver solver_of(const Request& request) {
  return request.routine->solvers.at(static_cast<std::size_t>(request.type()) -
                                     static_cast<std::size_t>(Type::float32));
}

Index work_bytes(const Queue& queue, const Request& request) {
  Scratch scratch;
  if (!has_no_entries(request)) solver_of(request)(scratch, {nullptr, queue.state().stream().tuning, nullptr}, request);
  return scratch.size();
}

/// An update in place takes the turn of its source.
void add_operands(Arguments& arguments, const Request& request) {
  const std::span<const Parameter> parameters = request.routine->parameters;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Parameter& parameter = parameters[i];
    if (const auto update = request.update_over(i)) {
      arguments.writes(parameter.name, request.operands[*update]);
    } else if (parameter.role == Role::input) {
      arguments.reads(parameter.name, request.operands[i]);
    } else if (parameter.role == Role::output || !request.is_in_place(i)) {
      arguments.writes(parameter.name, request.operands[i], parameter.source);
    }
  }
}

void copy_sources(Stream& stream, const Request& request) {
  const std::span<const Parameter> parameters = request.routine->parameters;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].role != Role::update || request.is_in_place(i)) continue;
    const RawView from = raw(request[parameters[i].source]);
    RawView to = raw(request.operands[i]);
    to.layout.cols = from.layout.cols;
    if (!from.layout.empty()) stream.run(CopyStrided{from, to});
  }
}

}  // namespace

Index scratch_size(const Queue& queue, const Request& request) {
  const cpu::IeeeMode mode;
  request.validate();
  for (const auto& [a, type] : request.operands)  // an empty one too has sizes that are multiplied
    checked_product({greater<Index>(a.rows, 1), greater<Index>(a.cols, 1), greater<Index>(a.count, 1), size_of(type)});
  return CheckedCall::scratch_size(work_bytes(queue, request), request.count());
}

Event start(const Queue& queue, const Request& request, const Submission& submission) {
  const cpu::IeeeMode mode;
  request.expect_addressable();
  request.validate();
  Arguments arguments(request.caller, queue);
  add_operands(arguments, request);

  Stream& stream = queue.state().stream();
  auto work = [request, &stream, tuning = stream.tuning](Report* reports, std::byte* memory) {
    if (has_no_entries(request)) return report_empty(stream, reports, request.count());
    const auto solve = [&] {
      copy_sources(stream, request);
      Scratch scratch(memory);
      solver_of(request)(scratch, {&stream, tuning, reports}, request);
    };
    request.count() == 1 && request.routine->kind != Kind::plain ? solve_in_team(stream, request, solve) : solve();
  };
  if (request.routine->kind == Kind::plain && submission.reports.data() == nullptr)
    return queue.state().submit(submission.after, 0, [work = std::move(work)](std::byte*) { work(nullptr, nullptr); });

  const CheckedCall call{request.caller,  submission.after,           submission.scratch, submission.reports,
                         request.count(), work_bytes(queue, request), submission.throws};
  arguments.uses(call);
  return queue.state().submit(call, std::move(work));
}

void report_empty(Stream& stream, Report* reports, Index count) {
  if (reports == nullptr) return;
  static constexpr Report exact{Status::ok, 0, 0};
  stream.copy_bytes(&exact, reports, sizeof(Report));
  if (count == 1) return;
  stream.run(
      CopyStrided{raw(MatrixView<Report>{reports, count - 1, 1, 0}), raw(column_major(reports + 1, count - 1, 1))});
}

}  // namespace verla::detail
