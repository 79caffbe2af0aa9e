// What the value level of the eigensolver needs of the queue level, beyond its public routines.
#pragma once

#include "verla/eigen.hpp"

namespace verla::detail {

/// heevd of a single matrix that need write only the eigenvectors of an interval, each in its usual column. It waits.
template <class T>
Event heevd_between(const Queue& queue, MatrixView<const T> a, ValueInterval interval, VectorView<Real<T>> w,
                    MatrixView<T> v, const HeevdOptions& options);

}  // namespace verla::detail
