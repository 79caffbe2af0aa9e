// The variants of a device that the doctor examines.
#include <algorithm>
#include <chrono>

#include "backends/cpu/module.hpp"
#include "runtime/modules.hpp"
#include "runtime/queue_state.hpp"
#include "verify/doctor/examiner.hpp"
#include "verify/specimens/tunings.hpp"

namespace verla {
namespace {

using diagnosing::Variant;

#ifdef __clang__
constexpr std::string_view compiler = __VERSION__;
#else
constexpr std::string_view compiler = "GCC " __VERSION__;
#endif

/// A processor runs the kernels of a GPU far more slowly. Tiny blocks still take it down the paths of large matrices.
constexpr Index largest_order_off_gpu = 40;

std::vector<Variant> variants_of(Device device) {
  const auto tuned = [&](void (*force)(detail::Tuning&)) {
    const Queue queue(device);
    force(queue.state().stream().tuning);
    return queue;
  };
  std::vector<Variant> variants{{"default tuning", Queue(device), INT64_MAX},
                                {"tiny blocks", tuned(specimens::force_tuning_down), 72}};
  if (variants.front().queue.state().stream().tuning.of<detail::TridiagonalTuning>().band_order != INT64_MAX)
    variants.push_back({"two stages", tuned(specimens::force_two_stages), 150, "heevd"});
  if (device.kind != DeviceKind::cpu) {
    variants.push_back({"the kernels for large batches", tuned(specimens::force_full_device), INT64_MAX});
  } else if (detail::cpu::best_instruction_set() != detail::cpu::InstructionSet::baseline) {
    const Queue baseline(detail::cpu::open_stream({}, detail::cpu::InstructionSet::baseline));
    variants.push_back({"the baseline instructions, which recovery uses", baseline, 100});
  }
  if (device.kind != DeviceKind::cpu && !detail::is_gpu(device)) {
    for (Variant& variant : variants) variant.largest_order = std::min(variant.largest_order, largest_order_off_gpu);
  }
  return variants;
}

}  // namespace

Diagnosis doctor(Device device) {
  const auto start = std::chrono::steady_clock::now();
  Diagnosis diagnosis{
      describe(device), "built with " + std::string(compiler) + detail::runtime_versions(device), {}, 0};
  diagnosis.examinations = diagnosing::Examiner(variants_of(device), Queue(device)).run();
  diagnosis.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return diagnosis;
}

}  // namespace verla
