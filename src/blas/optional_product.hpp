// A product that a GPU may skip, for solvers whose number of products only the device knows.
#pragma once

#include "blas/jobs.hpp"

namespace verla::detail {

/// c = a·b if the switch is on. If it is off, c may become anything, and the job takes little time.
template <class T>
struct MultiplyIfWanted {
  MatrixView<const T> a;
  MatrixView<const T> b;
  MatrixView<T> c;
  const T* switches;  ///< On the device: 1 for on or 0 for off, and then a 0. They are a BLAS's alpha and beta.

  [[nodiscard]] Multiply<T> product() const { return {plain(a), plain(b), c}; }
};

}  // namespace verla::detail
