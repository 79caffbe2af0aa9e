# The SYCL module. Its kernels are SPIR-V, which the device's driver compiles when each first runs.
verla_kernel_sources(kernel_sources gpu)

add_library(verla_sycl MODULE module.cpp sycl_stream.cpp usm_pool.cpp ${kernel_sources})
verla_build_with_sycl(verla_sycl)
set_target_properties(verla_sycl PROPERTIES OUTPUT_NAME verla-sycl UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
set_source_files_properties(module.cpp PROPERTIES COMPILE_DEFINITIONS "${version_definitions}")
target_compile_definitions(verla_sycl PRIVATE VERLA_WORK_GROUP_LAYER="backends/gpu/sycl/layer.hpp")
target_link_libraries(verla_sycl PRIVATE verla_internal verla)
target_link_options(verla_sycl PRIVATE LINKER:--no-undefined LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/../exports.map)
