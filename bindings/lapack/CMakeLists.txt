# The LAPACK drop-in, over the C API.
add_library(verla_lapack SHARED call.cpp queues.cpp routines.cpp)
add_library(verla::lapack ALIAS verla_lapack)
set_target_properties(verla_lapack PROPERTIES OUTPUT_NAME verla-lapack EXPORT_NAME lapack UNITY_BUILD ON
  INSTALL_RPATH $ORIGIN SOVERSION ${PROJECT_VERSION_MAJOR})
target_link_libraries(verla_lapack PRIVATE verla)
target_link_options(verla_lapack PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
