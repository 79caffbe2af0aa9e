add_library(verla_gpu_limits MODULE gpu_limits.cpp)
set_target_properties(verla_gpu_limits PROPERTIES OUTPUT_NAME verla-gpu-limits)
target_link_libraries(verla_gpu_limits PRIVATE ${CMAKE_DL_LIBS})

add_executable(verla-sycl-tests callers_queue_test.cpp)
verla_build_with_sycl(verla-sycl-tests)
target_link_libraries(verla-sycl-tests PRIVATE verla GTest::gtest_main)
add_dependencies(verla-sycl-tests verla_sycl verla_gpu_limits)
