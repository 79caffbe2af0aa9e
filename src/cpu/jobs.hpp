// What the CPU's implementations of the primitives run on, and how they are given to a stream.
#pragma once

#include "backend/stream.hpp"
#include "cpu/simd/kernels.hpp"
#include "cpu/threads.hpp"

namespace verla::detail::cpu {

struct Processor {
  Threads threads;
  const KernelTable* table;

  template <class T>
  [[nodiscard]] const ScalarKernels<T>& kernels() const {
    return *table;
  }
  template <class R>
  [[nodiscard]] const RealKernels<R>& real_kernels() const {
    return *table;
  }
};

/// `stream` is one that open_stream made.
const Processor& processor_of(const Stream& stream);

/// Makes `Function(processor, job)` the stream's implementation of Job.
template <class Job, void (*Function)(const Processor&, const Job&)>
void provide(Stream& stream) {
  stream.provide<Job>([](Stream& self, const Job& job) { Function(processor_of(self), job); });
}

// One for each source file.
void provide_apply_chase(Stream& stream);
void provide_basic_jobs(Stream& stream);
void provide_bisection(Stream& stream);
void provide_bulge_chase(Stream& stream);
void provide_check_jobs(Stream& stream);
void provide_hermitian_product(Stream& stream);
void provide_input_jobs(Stream& stream);
void provide_merge_blocks(Stream& stream);
void provide_multiply(Stream& stream);
void provide_qr_panels(Stream& stream);
void provide_qr_small(Stream& stream);
void provide_reduce_panel(Stream& stream);
void provide_reflect_columns(Stream& stream);
void provide_small_problems(Stream& stream);
void provide_sparse_folds(Stream& stream);
void provide_sparse_structure(Stream& stream);
void provide_task_jobs(Stream& stream);
void provide_vector_jobs(Stream& stream);
void provide_substitution(Stream& stream);

}  // namespace verla::detail::cpu
