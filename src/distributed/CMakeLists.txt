# libverla-mpi. It hands jobs to libverla's streams, and links its own copy of the stages, which libverla hides.
if(CMAKE_UNITY_BUILD)
  message(FATAL_ERROR "Verla: VERLA_MPI takes single objects of libverla, so it cannot be a unity build")
endif()

set(borrowed
  backends/cpu/memory_pool blas/triangular_solve cholesky/stages householder/blocked_qr householder/reflectors
  runtime/arguments runtime/host/memory_limits runtime/host/system_linux runtime/layout tridiagonal/divide_and_conquer)
list(JOIN borrowed "|" borrowed)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(verla_mpi SHARED ${sources} "$<FILTER:$<TARGET_OBJECTS:verla>,INCLUDE,/(${borrowed})[.]cpp>")
add_library(verla::mpi ALIAS verla_mpi)
set_target_properties(verla_mpi PROPERTIES OUTPUT_NAME verla-mpi EXPORT_NAME mpi SOVERSION ${PROJECT_VERSION_MAJOR})
set_source_files_properties(team.cpp PROPERTIES COMPILE_DEFINITIONS "${version_definitions}")
set_source_files_properties(arguments.cpp divide.cpp entry.cpp grid.cpp team.cpp PROPERTIES COMPILE_OPTIONS ${verla_cold_code})
set_source_files_properties(drivers.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
target_link_libraries(verla_mpi PUBLIC verla MPI::MPI_CXX PRIVATE $<BUILD_INTERFACE:verla_internal> ${CMAKE_DL_LIBS})
target_link_options(verla_mpi PRIVATE LINKER:--no-undefined LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/library/exports.map)
