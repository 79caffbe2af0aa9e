find_package(CLI11 QUIET)
find_package(nlohmann_json QUIET)
if(NOT CLI11_FOUND OR NOT nlohmann_json_FOUND)
  message(STATUS "Verla: verla-bench is not built, because it needs CLI11 and nlohmann_json")
  return()
endif()
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_executable(verla-bench
  case.cpp
  inputs.cpp
  main.cpp
  output.cpp
  race.cpp
  peers/cpu_rig.cpp
  peers/lapack_eigen.cpp
  peers/lapack_qr.cpp
  suites/eigen.cpp
  suites/product.cpp
  suites/rotation.cpp
  suites/sparse.cpp
  suites/qr.cpp)
set_target_properties(verla-bench PROPERTIES UNITY_BUILD ON)
target_compile_options(verla-bench PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)  # which unity files trip
target_include_directories(verla-bench PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(verla-bench PRIVATE
  verla::verla verla_internal CLI11::CLI11 nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})

# Neither runs on the clock, and they take most of the time to compile.
set_source_files_properties(main.cpp output.cpp PROPERTIES COMPILE_OPTIONS -O0)

if(VERLA_CUDA AND TARGET CUDA::cusolver)
  target_sources(verla-bench PRIVATE peers/cublas_rotation.cpp peers/cuda_rig.cpp peers/cusolver_eigen.cpp peers/cusolver_qr.cpp)
  target_sources(verla-bench PRIVATE peers/cusparse_product.cpp)
  target_compile_definitions(verla-bench PRIVATE VERLA_BENCH_CUDA)
  target_link_libraries(verla-bench PRIVATE CUDA::cudart_static CUDA::cublas CUDA::cusolver CUDA::cusparse)
elseif(VERLA_CUDA)
  message(STATUS "Verla: cuSOLVER was not found, so verla-bench times only the CPU")
endif()
