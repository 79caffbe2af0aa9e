// Takes each column of the caller's matrices to a largest entry near 1, and the results back.
//
// Householder QR does not notice such scaling. With it no square overflows, and each column keeps its own accuracy
// however the columns differ in size.
#pragma once

#include "check/column_tasks.hpp"
#include "check/conclusion_tasks.hpp"
#include "runtime/scratch.hpp"
#include "runtime/stream.hpp"

namespace verla::detail {

template <class T>
class ColumnScales {
 public:
  using R = Real<T>;

  /// One allocation, so that one call clears it. With no columns, only whole matrices are surveyed.
  ColumnScales(Scratch& scratch, Index cols, Index count)
      : count_(count), bytes_(checked_product({2 * Index{sizeof(Survey<R>)} + cols * Index{sizeof(R)}, count})) {
    surveys = reinterpret_cast<Survey<R>*>(scratch.array<std::byte>(bytes_));
    if (surveys == nullptr) return;
    outputs = surveys + count;
    largest = contiguous(reinterpret_cast<R*>(outputs + count), cols, count);
  }

  void survey(Stream& stream, MatrixView<const T> a) const {
    stream.zero_bytes(surveys, bytes_);
    stream.run(SurveyColumns<T>{a, surveys, largest.size > 0 ? largest : VectorView<R>{}});
  }

  void scale(Stream& stream, MatrixView<const T> from, MatrixView<T> to, bool conjugated = false) const {
    stream.run(ScaleColumns<T>{from, to, largest, surveys, conjugated});
  }

  /// Writes R in the caller's scale, from its leading `triangle` and, for a wide matrix, the rest of `factored`.
  void unscale_r(Stream& stream, MatrixView<const T> triangle, MatrixView<const T> factored, MatrixView<T> to) const {
    const Index k = triangle.cols;
    const Index rest = to.cols - k;
    stream.run(UnscaleColumns<T>{triangle, to.block(0, 0, k, k), largest, outputs, Part::upper});
    stream.run(
        UnscaleColumns<T>{factored.block(0, k, k, rest), to.block(0, k, k, rest), largest.slice(k, rest), outputs});
  }

  [[nodiscard]] Outcome<R> outcome(bool check, Report* reports) const {
    return {surveys, outputs, count_, check, reports};
  }

  Survey<R>* surveys;
  Survey<R>* outputs = nullptr;
  VectorView<R> largest;

 private:
  Index count_;
  Index bytes_;
};

}  // namespace verla::detail
