// The jobs that factor small matrices whole.
#pragma once

#include "numerics/verdict.hpp"
#include "qr/tuning.hpp"
#include "runtime/jobs.hpp"

namespace verla::detail {

/// Everything for m×n matrices with 0 < m, n ≤ max_fused_qr_order, with no scratch and for any strides: survey, a
/// Scaling for each column, factorization, exact check, report by `judge`, and NaN in every output for a failure.
///
/// It writes either LAPACK's `packed` form, which may be the input itself, and `tau`; or `r`, zeros included, and
/// unless it is null `q`, whose columns number min(m, n) or m. The views that are not wanted are null.
///
/// The residual is ‖A − Q·R‖ in the scale of the whole matrix, with Q as it is stored, or applied from its reflectors
/// if it is not. The loss of orthogonality is ‖Qᴴ·Q − I‖ for a stored Q, and otherwise from reflector_defect.
template <class T>
struct FactorSmall {
  MatrixView<const T> input;
  MatrixView<T> packed;
  VectorView<T> tau;
  MatrixView<T> q;
  MatrixView<T> r;
  Report* reports;
  bool check;
};

/// The same on a GPU, for a shape that QrTuning::is_resident accepts.
template <class T>
struct FactorResidentQr {
  FactorSmall<T> job;
};

}  // namespace verla::detail
