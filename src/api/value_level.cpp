#include "api/value_level.hpp"

#include "cpu/module.hpp"

namespace verla::detail {

Queue recovery_queue(const Queue& failed) {
  const bool cpu_failed = failed.device().kind == DeviceKind::cpu;
  auto stream = cpu::open_stream(0, cpu_failed ? cpu::InstructionSet::baseline : cpu::best_instruction_set());
  Tuning& tuning = stream->tuning;
  tuning.fused_order = 0;
  for (Index* size : {&tuning.panel_width, &tuning.leaf_order, &tuning.reflector_block}) *size = divide_up(*size, 2);
  return Queue(std::move(stream));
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
