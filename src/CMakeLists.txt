find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)

# The internal headers, for the library, its modules and its tests.
add_library(verla_internal INTERFACE)
target_include_directories(verla_internal INTERFACE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_compile_options(verla_internal INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno>)

# A module is loaded only if it was built from the same shared headers as the library.
file(GLOB_RECURSE shared_headers backend/*.hpp numerics/*.hpp ${PROJECT_SOURCE_DIR}/include/verla/*.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${shared_headers})
set(digest "")
foreach(header ${shared_headers})
  file(SHA1 ${header} header_digest)
  string(SHA1 digest ${digest}${header_digest})
endforeach()
string(SUBSTRING ${digest} 0 12 digest)
set(version_definitions VERLA_VERSION="${PROJECT_VERSION}" VERLA_INTERFACE_VERSION="${PROJECT_VERSION}+${digest}")

add_library(verla SHARED
  api/arguments.cpp
  api/check_eigh.cpp
  api/copy.cpp
  api/device.cpp
  api/eigh.cpp
  api/geqrf.cpp
  api/heevd.cpp
  api/layout.cpp
  api/least_squares.cpp
  api/matrix_routines.cpp
  api/qr.cpp
  api/queue.cpp
  api/report.cpp
  api/sparse_calls.cpp
  api/sparse_matrix.cpp
  api/sparse_self_test.cpp
  api/sparse_state.cpp
  api/system.cpp
  api/value_level.cpp
  api/vector_routines.cpp
  blas/triangular_solve.cpp
  check/eigen_check.cpp
  check/qr_check.cpp
  eigen/band_reduction.cpp
  eigen/divide_and_conquer.cpp
  eigen/hermitian.cpp
  eigen/tridiagonalize.cpp
  qr/apply_reflectors.cpp
  qr/factor.cpp
  qr/form_and_apply.cpp
  qr/householder.cpp
  qr/least_squares.cpp
  qr/pivoted.cpp
  sparse/folds.cpp
  sparse/segments.cpp)
add_library(verla::verla ALIAS verla)
set_source_files_properties(api/device.cpp PROPERTIES COMPILE_DEFINITIONS "${version_definitions}")
target_compile_features(verla PUBLIC cxx_std_20)
target_include_directories(verla PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(verla PRIVATE $<BUILD_INTERFACE:verla_internal> OpenMP::OpenMP_CXX Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(verla PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
set_target_properties(verla PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

add_subdirectory(cpu)
add_subdirectory(specimens)
add_subdirectory(doctor)
if(VERLA_CUDA)
  add_subdirectory(gpu/cuda)
endif()
if(VERLA_SYCL)
  add_subdirectory(gpu/sycl)
endif()
