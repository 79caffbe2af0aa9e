// Solves small matrices side by side in SIMD lanes, and then multiplies each out on a thread's stack.
#include "functions/small.hpp"

#include "backends/cpu/stack_jobs.hpp"

namespace verla::detail::cpu {
namespace {

template <class T>
class StackRows {
 public:
  using R = Real<T>;
  static constexpr bool has_thread_for_row = false;

  struct Memory {
    T vectors[max_fused_order][max_fused_order];
    Image<R> images[max_fused_order];
    R weights[max_fused_order];
    T projections[max_fused_order];
    R errors[max_fused_order];
  };

  StackRows(Memory& memory, VectorView<const R> values, MatrixView<const T> vectors)
      : memory_(memory), values_(values) {
    each([&](int k) { each([&](int i) { memory.vectors[i][k] = vectors(i, k); }); });
  }

  template <class Visit>
  VERLA_INLINE void each(Visit visit) const {
    for (int i = 0; i < values_.size; ++i) visit(i);
  }
  template <class Work>
  VERLA_INLINE void once(Work work) const {
    work();
  }

  [[nodiscard]] T v(int i, int k) const { return memory_.vectors[i][k]; }
  [[nodiscard]] R value(int k) const { return values_[k]; }
  [[nodiscard]] Image<R>& image(int k) const { return memory_.images[k]; }
  [[nodiscard]] R& weight(int k) const { return memory_.weights[k]; }
  [[nodiscard]] T& projection(int k) const { return memory_.projections[k]; }
  [[nodiscard]] R& error(int k) const { return memory_.errors[k]; }

 private:
  Memory& memory_;
  VectorView<const R> values_;
};

template <class T>
void apply_small_function(Stream& stream, const ApplySmallFunction<T>& job) {
  stream.run(job.eigen);
  const Index n = job.x.rows;
  for_each_run_of_members(processor_of(stream), job.x.count, n * n * (n + 16), [&](Index first, Index count) {
    const ApplySmallFunction<T> own = job;  // no store through a view can change a local copy
    typename StackRows<T>::Memory memory;
    for (Index b = first; b < first + count; ++b) {
      const StackRows<T> rows(memory, own.eigen.values.member(b), own.eigen.vectors.member(b));
      SmallProduct<T, StackRows<T>>(own, b, rows).run();
    }
  });
}

}  // namespace

void provide_small_functions(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(apply_small_function<T>); });
}

}  // namespace verla::detail::cpu
