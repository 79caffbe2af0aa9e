# The kernels, which each runtime compiles over its own work-group layer.
set(verla_kernel_sources
  apply_chase.cpp
  bisection.cpp
  bulge_chase.cpp
  column_reduction.cpp
  data_movement.cpp
  divide_and_conquer.cpp
  eigen_conclusion.cpp
  hermitian_input.cpp
  multiply.cpp
  panel_reduction.cpp
  probes.cpp
  qr_expansion.cpp
  qr_panel.cpp
  reflect_columns.cpp
  resident_reduction.cpp
  small_eigen.cpp
  small_qr.cpp
  sparse_folds.cpp
  sparse_structure.cpp
  tasks.cpp
  substitution.cpp
  triangular_factor.cpp
  vectors.cpp)
list(TRANSFORM verla_kernel_sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
