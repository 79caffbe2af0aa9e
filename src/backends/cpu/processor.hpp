// What the CPU's implementations of the jobs run on, and how they are given to a stream.
#pragma once

#include "backends/cpu/simd/operands.hpp"
#include "backends/cpu/threads.hpp"
#include "runtime/stream.hpp"

namespace verla::detail::cpu {

struct Processor {
  Threads threads;
  InstructionSet instructions;

  /// A table of inner loops, as it was built for this processor.
  template <class Table>
  [[nodiscard]] const Table& kernels() const {
#ifdef __x86_64__
    if (instructions == InstructionSet::avx512) return built_table<Table, InstructionSet::avx512>();
    if (instructions == InstructionSet::avx2) return built_table<Table, InstructionSet::avx2>();
#endif
    return built_table<Table, InstructionSet::baseline>();
  }
};

/// `stream` is one that open_stream made.
const Processor& processor_of(const Stream& stream);

/// Makes `Function(processor, job)` the stream's implementation of Job.
template <class Job, void (*Function)(const Processor&, const Job&)>
void provide(Stream& stream) {
  stream.provide<Job>([](Stream& self, const Job& job) { Function(processor_of(self), job); });
}

}  // namespace verla::detail::cpu
