# verla-tests links its test libraries statically, so that it runs on any machine that has libverla beside it.
set(Boost_USE_STATIC_LIBS ON)
find_package(GTest QUIET)
find_package(rapidcheck QUIET)
find_package(Boost CONFIG QUIET COMPONENTS context)
foreach(package GTest rapidcheck Boost)
  if(NOT ${package}_FOUND)
    message(STATUS "Verla: the tests are not built, because ${package} was not found")
    return()
  endif()
endforeach()
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_subdirectory(emulator)
if(TARGET verla_sycl)
  add_subdirectory(sycl)
endif()

add_library(verla_garbage_lapack MODULE support/garbage_lapack.cpp)
set_target_properties(verla_garbage_lapack PROPERTIES OUTPUT_NAME verla-garbage-lapack)
target_compile_definitions(verla_garbage_lapack PUBLIC VERLA_GARBAGE_RESULT=12345.0)
add_library(verla_faulty_lapack MODULE support/faulty_lapack.cpp)
set_target_properties(verla_faulty_lapack PROPERTIES OUTPUT_NAME verla-faulty-lapack)

# Most of the cost of compiling or linting a test file is in its headers, so the files of a folder are compiled as one.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cpp)
list(FILTER sources EXCLUDE REGEX "^(emulator|sycl)/|_lapack.cpp$")
if(NOT TARGET verla_cuda)
  list(FILTER sources EXCLUDE REGEX "/cuda_[^/]*$")
endif()
foreach(source ${sources})
  cmake_path(GET source PARENT_PATH folder)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()

add_executable(verla-tests ${sources})
set_target_properties(verla-tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_link_libraries(verla-tests PRIVATE
  verla verla_specimens verla_emulator GTest::gtest rapidcheck OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
target_include_directories(verla-tests PRIVATE . ${PROJECT_SOURCE_DIR}/bindings)
target_compile_definitions(verla-tests PRIVATE
  $<TARGET_PROPERTY:verla_garbage_lapack,INTERFACE_COMPILE_DEFINITIONS>
  VERLA_GARBAGE_LIBRARY="$<TARGET_FILE_NAME:verla_garbage_lapack>")
add_dependencies(verla-tests verla_garbage_lapack)
if(TARGET verla_cuda)
  target_link_libraries(verla-tests PRIVATE CUDA::cudart_static)
  add_dependencies(verla-tests verla_cuda)
endif()
if(TARGET verla_hopper)
  target_compile_definitions(verla-tests PRIVATE VERLA_SPLIT_PRODUCT)
endif()

# It is not the tests that the sanitizers are to watch.
target_compile_options(verla-tests PRIVATE ${verla_cold_code} $<$<CONFIG:Sanitize>:-fno-sanitize=all>)

include(checks.cmake)
