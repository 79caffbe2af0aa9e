// All that the careful routes need for one small matrix, in memory that a warp of a GPU has to itself.
#pragma once

#include "lstsq/careful.hpp"
#include "lstsq/check.hpp"
#include "lstsq/route_tasks.hpp"

namespace verla::detail {

/// As a Scratch, for a batch of one, on host and device. Given no memory, it measures.
struct LoneMemory {
  std::byte* base = nullptr;
  int used = 0;

  template <class E>
  VERLA_INLINE E* array(Index length) {
    constexpr int alignment = 16;
    const int first = used;
    used += (static_cast<int>(length * sizeof(E)) + alignment - 1) / alignment * alignment;
#ifndef __CUDA_ARCH__  // which would no longer know that the memory is shared
    if (base == nullptr) return nullptr;
#endif
    return reinterpret_cast<E*>(base + first);
  }

  template <class E>
  VERLA_INLINE VectorView<E> vectors(Index size, Index /*count*/) {
    return contiguous(array<E>(size), size);
  }

  template <class E>
  VERLA_INLINE MatrixView<E> matrices(Index rows, Index cols, Index /*count*/) {
    return {array<E>((rows | 1) * cols), rows, cols, 1, rows | 1};
  }
};

/// For at most Run::length rows.
template <class T>
class LoneFit {
 public:
  using R = Real<T>;

  VERLA_INLINE LoneFit(LoneMemory& memory, const FitCall<T>& call)
      : call_(call),
        surveys_(memory.array<Survey<R>>(3)),
        largest_(memory.vectors<R>(call.a.cols + call.b.cols, 1)),
        drowned_(memory.vectors<std::uint8_t>(call.a.rows, 1)),
        census_(memory.vectors<RowCensus>(1, 1)),
        fit_(carve_fit<T>(memory, call, largest_.slice(0, call.a.cols), largest_.slice(call.a.cols, call.b.cols))),
        system_(memory, call),
        later_(memory) {}

  static Index bytes_for(const FitCall<T>& call) {
    const FitCall<T> one{
        {nullptr, call.a.rows, call.a.cols}, {nullptr, call.b.rows, call.b.cols}, {}, {}, {}, {}, {}, {}};
    LoneMemory memory;
    const LoneFit lone(memory, one);
    return greater(lone.end_of<PivotedAttempt<T>>(),
                   greater(lone.end_of<ShortestSolution<T>>(), lone.end_of<LeastSquaresCheck<T>>()));
  }

  /// The runner also has a `crew`.
  template <class Runner>
  VERLA_INLINE void solve(Runner& runner) const {
    survey(runner.crew);
    runner.run(WeighRows<T>{fit_, surveys_, drowned_, census_});
    runner.run(ChooseRoute<T>{fit_, census_, {}});
    stage<PivotedAttempt<T>>().run(runner, fit_, system_);
    stage<ShortestSolution<T>>().run(runner, fit_, system_, call_.x, surveys_ + 2);
    stage<LeastSquaresCheck<T>>().conclude(
        runner, {surveys_, surveys_ + 2, 1, call_.check, call_.reports, surveys_ + 1}, fit_, call_);
    if (succeeded(call_.reports->status)) return;
    for (Index l = 0; l < call_.x.cols; ++l) {
      for_own_rows(runner.crew, 0, call_.x.rows, [&](Index j) { call_.x(j, l) = not_a_number<T>(); });
      if (runner.crew.lane() == 0) call_.residual_norms[l] = NAN;
    }
  }

 private:
  /// The stages share their memory.
  template <class Stage>
  [[nodiscard]] VERLA_INLINE Stage stage() const {
    LoneMemory memory = later_;
    return {memory, call_};
  }

  template <class Stage>
  [[nodiscard]] Index end_of() const {
    LoneMemory memory = later_;
    [[maybe_unused]] const Stage carved(memory, call_);
    return memory.used;
  }

  template <class Crew>
  VERLA_INLINE void survey(const Crew& crew) const {
    if (crew.lane() < 3) surveys_[crew.lane()] = {};
    crew.sync();
    for (Index j = 0; j < largest_.size; ++j) {
      const bool is_side = j >= call_.a.cols;
      const VectorView<const T> column = is_side ? call_.b.column(j - call_.a.cols) : call_.a.column(j);
      const R largest = largest_of_rows(crew, column.size, [&](Index i) { return column[i]; });
      if (crew.lane() != 0) continue;
      R& whole = surveys_[is_side ? 1 : 0].largest;
      whole = greater_magnitude(whole, largest_[j] = largest);
    }
    crew.sync();
  }

  const FitCall<T>& call_;
  Survey<R>* surveys_;  // of A, B and x
  VectorView<R> largest_;
  VectorView<std::uint8_t> drowned_;
  VectorView<RowCensus> census_;
  Fit<T> fit_;
  FitSystem<T> system_;
  LoneMemory later_;
};

}  // namespace verla::detail
