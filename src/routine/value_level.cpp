#include "routine/value_level.hpp"

#include "backends/cpu/module.hpp"

namespace verla::detail {
namespace {

/// A queue for a second attempt that shares no machine code, and no block size, with the one that failed: the CPU,
/// or its baseline instructions if it was the CPU that failed.
Queue recovery_queue(const Queue& failed) {
  const bool cpu_failed = failed.device().kind == DeviceKind::cpu;
  auto stream = cpu::open_stream({}, cpu_failed ? cpu::InstructionSet::baseline : cpu::best_instruction_set());
  stream->tuning.choose(Blocks::other);
  return Queue(std::move(stream));
}

}  // namespace

void recover_and_conclude(const char* routine, const Queue& queue, BatchReport& report,
                          const std::function<Report(const Queue&, Index)>& retry) {
  std::optional<Queue> spare;
  for (std::size_t b = 0; b < report.members.size(); ++b) {
    Report& member = report.members[b];
    if (!is_worth_retrying(member.status)) continue;
    if (!spare) spare = recovery_queue(queue);
    member = retry(*spare, static_cast<Index>(b));
    if (member.status == Status::ok) member.status = Status::recovered;
  }
  demand_success(routine, report.members);
  report = summarize(std::move(report.members));
}

void expect_not_recording(const char* routine, const Queue& queue) {
  if (queue.state().stream().is_recording()) {
    reject(routine, "a queue that it can wait for", "one that is being captured; use the queue level");
  }
}

void report_empty(Stream& stream, Report* reports, Index count) {
  static constexpr Report exact{Status::ok, 0, 0};
  stream.copy_bytes(&exact, reports, sizeof(Report));
  if (count == 1) return;
  stream.run(
      CopyStrided{raw(MatrixView<Report>{reports, count - 1, 1, 0}), raw(column_major(reports + 1, count - 1, 1))});
}

}  // namespace verla::detail
