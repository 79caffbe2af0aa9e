# The C API is part of libverla-mpi.
add_library(verla_mpi_c OBJECT c.cpp)
target_link_libraries(verla_mpi_c PRIVATE verla_internal MPI::MPI_CXX)
target_compile_options(verla_mpi_c PRIVATE ${verla_cold_code})
target_sources(verla_mpi PRIVATE $<TARGET_OBJECTS:verla_mpi_c>)

# The drop-in leaves the BLACS undefined, to be those of the program.
add_library(verla_scalapack SHARED scalapack.cpp)
add_library(verla::scalapack ALIAS verla_scalapack)
set_target_properties(verla_scalapack PROPERTIES OUTPUT_NAME verla-scalapack EXPORT_NAME scalapack
  SOVERSION ${PROJECT_VERSION_MAJOR})
target_link_libraries(verla_scalapack PRIVATE verla_mpi)
target_compile_options(verla_scalapack PRIVATE ${verla_cold_code})
target_link_options(verla_scalapack PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/scalapack.map)

# A package of its own, so that find_package(verla) needs no MPI.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/verla-mpi)
install(TARGETS verla_mpi verla_scalapack EXPORT verla-mpi LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(EXPORT verla-mpi NAMESPACE verla:: FILE verla-mpi-targets.cmake DESTINATION ${package_folder})
install(FILES verla-mpi-config.cmake DESTINATION ${package_folder})
