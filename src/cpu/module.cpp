#include "cpu/module.hpp"

#include <string>

#include "cpu/stream.hpp"

namespace verla::detail::cpu {
namespace {

const KernelTable& kernel_table([[maybe_unused]] InstructionSet instructions) {
#ifdef __x86_64__
  if (instructions == InstructionSet::avx512) return avx512_kernels;
  if (instructions == InstructionSet::avx2) return avx2_kernels;
#endif
  return baseline_kernels;
}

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
  return {.fused_order = max_fused_order,
          .panel_width = 32,
          .leaf_order = 32,
          .reflector_block = 96,
          .piece_bytes = 0,
          .workers = threads,
          .worker_order = 512,
          .band_order = 1000,
          // With narrower vectors, undoing the chase takes longer than two stages save.
          .band_vectors_order = instructions == InstructionSet::avx512 ? 3000 : INT64_MAX,
          .band_delay = 32,
          .few_columns = 64,
          .qr_fused_order = max_fused_order,
          .qr_panel_width = max_qr_panel_width,
          .qr_column_bytes = 16384,  // a panel takes half of an L2 cache of 1 MiB
          .qr_block = 128,
          .qr_least_blocks = 8,
          .qr_tall_rows = INT64_MAX,
          .long_sum_rows = 1024};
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
  auto stream = std::make_shared<CpuStream>(kernel_table(instructions), tuning_for(workers, instructions), options);
  provide_apply_chase(*stream);
  provide_basic_jobs(*stream);
  provide_bisection(*stream);
  provide_bulge_chase(*stream);
  provide_check_jobs(*stream);
  provide_hermitian_product(*stream);
  provide_input_jobs(*stream);
  provide_merge_blocks(*stream);
  provide_multiply(*stream);
  provide_qr_panels(*stream);
  provide_qr_small(*stream);
  provide_reduce_panel(*stream);
  provide_reflect_columns(*stream);
  provide_small_problems(*stream);
  provide_sparse_folds(*stream);
  provide_sparse_structure(*stream);
  provide_substitution(*stream);
  provide_task_jobs(*stream);
  provide_vector_jobs(*stream);
  return stream;
}

bool resume_after_fork(Stream& stream) {
  auto* const own = dynamic_cast<CpuStream*>(&stream);
  return own != nullptr && own->resume_after_fork();
}

std::string describe_defaults() {
  const int threads = default_thread_count();
  return name_of(best_instruction_set()) + ", " + std::to_string(threads) + (threads == 1 ? " thread" : " threads");
}

}  // namespace verla::detail::cpu
