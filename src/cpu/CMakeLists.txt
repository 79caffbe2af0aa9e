target_sources(verla PRIVATE
  apply_chase.cpp
  basic_jobs.cpp
  bisection.cpp
  bulge_chase.cpp
  check_jobs.cpp
  forks.cpp
  hermitian_product.cpp
  input_jobs.cpp
  interruption.cpp
  memory_limits.cpp
  memory_pool.cpp
  merge_blocks.cpp
  module.cpp
  multiply.cpp
  qr_panels.cpp
  qr_small.cpp
  reduce_panel.cpp
  reflect_columns.cpp
  small_problems.cpp
  sparse_folds.cpp
  sparse_structure.cpp
  stream.cpp
  substitution.cpp
  task_jobs.cpp
  team.cpp
  threads.cpp
  vector_jobs.cpp
  worker.cpp)
# Many short loops, which -O3 only makes slow to compile.
set_source_files_properties(task_jobs.cpp TARGET_DIRECTORY verla PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)

# Compiles the SIMD kernels, with the flags that follow `set`, into the table <set>_kernels.
function(add_kernel_table set)
  add_library(verla_${set} OBJECT simd/kernels.cpp)
  target_link_libraries(verla_${set} PRIVATE verla_internal)
  target_compile_definitions(verla_${set} PRIVATE VERLA_KERNEL_TABLE=${set}_kernels)
  target_compile_options(verla_${set} PRIVATE -ffp-contract=fast ${ARGN})
  set_target_properties(verla_${set} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
  target_sources(verla PRIVATE $<TARGET_OBJECTS:verla_${set}>)
endfunction()

add_kernel_table(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  add_kernel_table(avx2 -mavx2 -mfma)
  add_kernel_table(avx512 -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma -mprefer-vector-width=512)
endif()
