# The real GPU kernels, compiled over a work-group layer of fibers.
find_package(Boost CONFIG REQUIRED COMPONENTS context)
verla_kernel_sources(kernel_sources gpu)

add_library(verla_emulator STATIC emulator.cpp scheduler.cpp ${kernel_sources})
set_target_properties(verla_emulator PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
target_compile_definitions(verla_emulator PUBLIC VERLA_WORK_GROUP_LAYER="emulator/layer.hpp")
# Switching fibers takes much of its time, so more optimisation and forced inlining would chiefly slow the build.
target_compile_options(verla_emulator PRIVATE $<$<CONFIG:Release>:-O1>)
target_compile_definitions(verla_emulator PRIVATE VERLA_PLAIN_INLINE)
target_include_directories(verla_emulator PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(verla_emulator PUBLIC verla_internal PRIVATE Boost::context)
