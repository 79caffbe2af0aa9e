# The LAPACK drop-in, over the C API. It needs only the C library, and loads libverla at its first call: whatever a
# preloaded library needs takes the place of the program's own copy, which may be newer.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(verla_lapack SHARED ${sources})
add_library(verla::lapack ALIAS verla_lapack)
add_dependencies(verla_lapack verla)
set_target_properties(verla_lapack PROPERTIES OUTPUT_NAME verla-lapack EXPORT_NAME lapack UNITY_BUILD ON
  INSTALL_RPATH "" SOVERSION ${PROJECT_VERSION_MAJOR})
target_include_directories(verla_lapack PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(verla_lapack PRIVATE VERLA_LIBRARY_NAME="$<TARGET_SONAME_FILE_NAME:verla>")
target_link_libraries(verla_lapack PRIVATE ${CMAKE_DL_LIBS})
target_link_options(verla_lapack PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)

include(CheckLinkerFlag)
check_linker_flag(CXX "-static-libstdc++;-static-libgcc" VERLA_HAS_STATIC_RUNTIME)
if(VERLA_HAS_STATIC_RUNTIME)
  target_link_options(verla_lapack PRIVATE -static-libstdc++ -static-libgcc)
else()
  message(WARNING "Verla: there is no static libstdc++, so the drop-in will not suit programs that bring a newer one")
endif()
