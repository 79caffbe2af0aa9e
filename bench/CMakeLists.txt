find_package(CLI11 QUIET)
find_package(nlohmann_json QUIET)
if(NOT CLI11_FOUND OR NOT nlohmann_json_FOUND)
  message(STATUS "Verla: verla-bench is not built, because it needs CLI11 and nlohmann_json")
  return()
endif()
find_package(OpenMP REQUIRED COMPONENTS CXX)

# Each suites/NAME.cpp defines NAME_suite. The peers whose names start with cu need CUDA.
include(${PROJECT_SOURCE_DIR}/cmake/lists.cmake)
file(GLOB suites CONFIGURE_DEPENDS suites/*.cpp)
verla_list_functions(all_suites.hpp verla::bench suite_makers Suite %_suite "" .cpp ${suites})
file(GLOB sources CONFIGURE_DEPENDS *.cpp peers/cpu_*.cpp peers/lapack_*.cpp)
file(GLOB cuda_peers CONFIGURE_DEPENDS peers/cu*.cpp)

add_executable(verla-bench ${sources} ${suites})
set_target_properties(verla-bench PROPERTIES UNITY_BUILD ON)
target_compile_options(verla-bench PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)  # which unity files trip
target_include_directories(verla-bench PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(verla-bench PRIVATE
  verla::verla verla_internal CLI11::CLI11 nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})

# Neither runs on the clock, and they take most of the time to compile.
set_source_files_properties(main.cpp output.cpp PROPERTIES COMPILE_OPTIONS -O0)

if(VERLA_CUDA AND TARGET CUDA::cusolver)
  target_sources(verla-bench PRIVATE ${cuda_peers})
  target_compile_definitions(verla-bench PRIVATE VERLA_BENCH_CUDA)
  target_link_libraries(verla-bench PRIVATE CUDA::cudart_static CUDA::cublas CUDA::cusolver CUDA::cusparse)
elseif(VERLA_CUDA)
  message(STATUS "Verla: cuSOLVER was not found, so verla-bench times only the CPU")
endif()
