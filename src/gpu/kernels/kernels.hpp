// The GPU kernels, as implementations of the back end's primitives. They are the same for every runtime.
#pragma once

#include "backend/stream.hpp"

namespace verla::detail::gpu {

inline constexpr Tuning default_tuning{
    .fused_order = 72,
    .panel_width = 32,
    .leaf_order = max_leaf_order,
    .reflector_block = 128,
    .piece_bytes = Index{1} << 30,  // enough matrices of any order to fill a GPU
    .resident_order = max_resident_order<float>,
    .unblocked_order = max_unblocked_order,
    .busy_threads = 49152,
    .cached_bytes = Index{16} << 20,
    .band_order = 3000,
    .band_vectors_order = 3000,
    .chase_steps = 8,
    .chain_terms = 128,  // keeps the worst matrices that we know near half of the check's limit
};

void provide_data_movement(Stream& stream);
void provide_multiply(Stream& stream);
void provide_triangular_factor(Stream& stream);
void provide_hermitian_input(Stream& stream);
void provide_small_eigen(Stream& stream);
void provide_panel_reduction(Stream& stream);
void provide_column_reduction(Stream& stream);
void provide_bulge_chase(Stream& stream);
void provide_apply_chase(Stream& stream);
void provide_reflect_columns(Stream& stream);
void provide_divide_and_conquer(Stream& stream);
void provide_bisection(Stream& stream);
void provide_probes(Stream& stream);
void provide_qr_panels(Stream& stream);
void provide_qr_expansion(Stream& stream);
void provide_small_qr(Stream& stream);
void provide_tasks(Stream& stream);
void provide_fit_float32(Stream& stream);
void provide_fit_float64(Stream& stream);
void provide_fit_complex64(Stream& stream);
void provide_fit_complex128(Stream& stream);
void provide_eigen_conclusion(Stream& stream);
void provide_vectors(Stream& stream);
void provide_substitution(Stream& stream);
void provide_sparse_folds(Stream& stream);
void provide_sparse_structure(Stream& stream);

inline void provide_kernels(Stream& stream) {
  provide_data_movement(stream);
  provide_multiply(stream);
  provide_triangular_factor(stream);
  provide_hermitian_input(stream);
  provide_small_eigen(stream);
  provide_panel_reduction(stream);
  provide_column_reduction(stream);
  provide_bulge_chase(stream);
  provide_apply_chase(stream);
  provide_reflect_columns(stream);
  provide_divide_and_conquer(stream);
  provide_bisection(stream);
  provide_probes(stream);
  provide_qr_panels(stream);
  provide_qr_expansion(stream);
  provide_small_qr(stream);
  provide_tasks(stream);
  provide_fit_float32(stream);
  provide_fit_float64(stream);
  provide_fit_complex64(stream);
  provide_fit_complex128(stream);
  provide_eigen_conclusion(stream);
  provide_vectors(stream);
  provide_substitution(stream);
  provide_sparse_folds(stream);
  provide_sparse_structure(stream);
}

}  // namespace verla::detail::gpu
