#include "backends/cpu/module.hpp"

#include <string>

#include "backends/cpu/stream.hpp"
#include "runtime/modules.hpp"

namespace verla::detail::cpu {
namespace {

std::string name_of(InstructionSet instructions) {
  if (instructions == InstructionSet::avx512) return "AVX-512";
  if (instructions == InstructionSet::avx2) return "AVX2";
#if defined(__x86_64__)
  return "SSE2";
#elif defined(__aarch64__)
  return "NEON";
#else
  return "portable code";
#endif
}

/// Only `workers` depends on the threads, and it decides where a matrix is solved, not how.
Tuning tuning_for(int threads, InstructionSet instructions) {
  Tuning tuning;
  tuning.wide_vectors = instructions == InstructionSet::avx512;
  tuning.workers = threads;
  tuning.worker_order = 512;
  return tuning;
}

}  // namespace

InstructionSet best_instruction_set() {
#ifdef __x86_64__
  // These also ask whether the operating system saves the wide registers.
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return InstructionSet::baseline;
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
  return avx512 ? InstructionSet::avx512 : InstructionSet::avx2;
#else
  return InstructionSet::baseline;
#endif
}

std::shared_ptr<Stream> open_stream(const QueueOptions& options, InstructionSet instructions) {
  if (instructions > best_instruction_set()) throw DeviceError("this processor lacks " + name_of(instructions));
  // A size of scratch must stay good when the caller raises OpenMP's limit.
  const int workers = options.threads > 0 ? options.threads : most_thread_count();
  auto stream = std::make_shared<CpuStream>(instructions, tuning_for(workers, instructions), options);
  provide_kernels(*stream);
  return stream;
}

}  // namespace verla::detail::cpu

namespace verla::detail {

std::shared_ptr<Stream> open_host_stream(const QueueOptions& options) {
  return cpu::open_stream(options, cpu::best_instruction_set());
}

std::string describe_host() {
  const int threads = cpu::default_thread_count();
  return cpu::name_of(cpu::best_instruction_set()) + ", " + std::to_string(threads) +
         (threads == 1 ? " thread" : " threads");
}

}  // namespace verla::detail
