// A product that a GPU may skip, for solvers whose number of products only the device knows.
#pragma once

#include "blas/jobs.hpp"
#include "runtime/tuning.hpp"

namespace verla::detail {

/// c = a·b if it is wanted, and otherwise anything.
template <class T>
struct MultiplyIfWanted {
  MatrixView<const T> a;
  MatrixView<const T> b;
  MatrixView<T> c;
  const T* wanted;  ///< On the device. Zero if it is not.

  [[nodiscard]] Multiply<T> product() const { return {plain(a), plain(b), c}; }
};

/// Which such products take no time if they are not wanted: those of Verla's own kernels.
struct SkippedProducts {
  /// With so many entries in a batch of results, the split product fills enough of a GPU to be chosen.
  static constexpr double large_entries = 0x1p20;

  bool all;
  bool large_floats = false;

  /// A runtime whose groups cannot wait has no vendor's product either.
  explicit SkippedProducts(const Tuning& device) : all(!device.groups_wait) {}
};

}  // namespace verla::detail
