# FindHDF5 tries the library with the C compiler.
enable_language(C)

set(missing "")
foreach(package CLI11 fmt nlohmann_json HDF5 ZLIB)
  find_package(${package} QUIET)
  if(NOT ${package}_FOUND)
    list(APPEND missing ${package})
  endif()
endforeach()
# Debian's CMake package of libzip demands its tools too.
find_library(VERLA_LIBZIP zip)
find_path(VERLA_LIBZIP_INCLUDE zip.h)
if(NOT VERLA_LIBZIP OR NOT VERLA_LIBZIP_INCLUDE)
  list(APPEND missing libzip)
endif()
if(missing)
  list(JOIN missing ", " missing)
  message(STATUS "Verla: the verla command is not built, because these were not found: ${missing}")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS commands/*.cpp *.cpp io/*.cpp)
add_executable(verla_cli ${sources})
file(GLOB audit_sources CONFIGURE_DEPENDS audit/*.cpp)
add_library(verla_audit OBJECT ${audit_sources})
set_target_properties(verla_audit PROPERTIES UNITY_BUILD ON)
target_include_directories(verla_audit PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(verla_audit PRIVATE verla_internal fmt::fmt ${CMAKE_DL_LIBS})
target_compile_options(verla_audit PRIVATE ${verla_cold_code})

set_target_properties(verla_cli PROPERTIES OUTPUT_NAME verla UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 7)
target_include_directories(verla_cli PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${VERLA_LIBZIP_INCLUDE})
target_link_libraries(verla_cli PRIVATE
  verla_audit verla_specimens verla::verla CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json HDF5::HDF5 ZLIB::ZLIB ${VERLA_LIBZIP})

# Parsing arguments takes no time to run, and most of the time to compile.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)

install(TARGETS verla_cli RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
