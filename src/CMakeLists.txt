find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)

# The internal headers, for the library, its modules and its tests.
add_library(verla_internal INTERFACE)
target_include_directories(verla_internal INTERFACE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_compile_options(verla_internal INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno>)

# A module is loaded only if it was built from the same shared headers as the library.
verla_find_sources(shared_headers *.hpp)
file(GLOB public_headers ${PROJECT_SOURCE_DIR}/include/verla/*.hpp)
list(APPEND shared_headers ${public_headers})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${shared_headers})
set(digest "")
foreach(header ${shared_headers})
  file(SHA1 ${header} header_digest)
  string(SHA1 digest ${digest}${header_digest})
endforeach()
string(SUBSTRING ${digest} 0 12 digest)
set(version_definitions VERLA_VERSION="${PROJECT_VERSION}" VERLA_INTERFACE_VERSION="${PROJECT_VERSION}+${digest}")

verla_find_sources(host_sources *.cpp)
list(FILTER host_sources EXCLUDE REGEX "_tasks.cpp$")
file(GLOB process_sources CONFIGURE_DEPENDS runtime/host/*.cpp)
verla_keep_for_system(process_sources)
verla_kernel_sources(cpu_sources cpu)
add_library(verla SHARED ${host_sources} ${process_sources} ${cpu_sources})
add_library(verla::verla ALIAS verla)
set_source_files_properties(runtime/device.cpp PROPERTIES COMPILE_DEFINITIONS "${version_definitions}")
target_compile_features(verla PUBLIC cxx_std_20)
target_include_directories(verla PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(verla PRIVATE $<BUILD_INTERFACE:verla_internal> OpenMP::OpenMP_CXX Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(verla PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/library/exports.map)
set_target_properties(verla PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

# Forced into each other and then instrumented, its functions would take three times as long to compile.
target_compile_definitions(verla PRIVATE $<$<CONFIG:Sanitize>:VERLA_PLAIN_INLINE>)

# Many short loops, which -O3 only makes slow to compile.
verla_find_sources(task_sources *_tasks.cpp)
set_source_files_properties(${task_sources} cholesky/cpu/simd.cpp lu/cpu/simd.cpp lu/cpu/small.cpp svd/cpu/simd.cpp
  lstsq/cpu/simd.cpp exponential/cpu/kernels.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)

# Its loops are too short to repay vectors, whose loads would also wait for the stores just before them.
set_source_files_properties(eig/cpu/small.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)

# Compiles the inner loops for one instruction set, with the flags that follow its name.
function(add_instruction_set set)
  verla_find_sources(sources cpu/simd.cpp)
  add_library(verla_${set} OBJECT ${sources})
  target_link_libraries(verla_${set} PRIVATE verla_internal)
  target_compile_definitions(verla_${set} PRIVATE VERLA_INSTRUCTIONS=${set})
  target_compile_options(verla_${set} PRIVATE -ffp-contract=fast ${ARGN}
    $<$<CONFIG:Sanitize>:-O0>)  # flattened and instrumented, they would take eight times as long to compile
  set_target_properties(verla_${set} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF UNITY_BUILD OFF)
  target_sources(verla PRIVATE $<TARGET_OBJECTS:verla_${set}>)
endfunction()

add_instruction_set(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  add_instruction_set(avx2 -mavx2 -mfma)
  add_instruction_set(avx512 -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma -mprefer-vector-width=512)
endif()

add_subdirectory(verify/specimens)
add_subdirectory(verify/doctor)
if(VERLA_MPI)
  add_subdirectory(distributed)
endif()
if(VERLA_CUDA)
  add_subdirectory(backends/gpu/cuda)
endif()
if(VERLA_SYCL)
  add_subdirectory(backends/gpu/sycl)
endif()
