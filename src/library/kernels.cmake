# Finds the sources of the folders in layers.txt, by where they lie in one:
#
#   *_tasks.cpp    compiled for every back end      cpu/simd.cpp   compiled for each instruction set
#   gpu/*.cpp      compiled for every GPU runtime   *.cpp, cpu/*.cpp   compiled once, into libverla
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/layers.txt)
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/layers.txt verla_layers REGEX "^[a-z]")
string(REPLACE " " ";" verla_layers "${verla_layers}")
list(REMOVE_ITEM verla_layers distributed)  # a library of its own

function(verla_find_sources result)
  foreach(layer ${verla_layers})
    list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/src/${layer}/ OUTPUT_VARIABLE patterns)
    file(GLOB found CONFIGURE_DEPENDS ${patterns})
    list(APPEND all ${found})
  endforeach()
  set(${result} ${all} PARENT_SCOPE)
endfunction()

# The kernels of the cpu or the gpu. Each file hands its own to a stream in a function named provide_*, and one more
# source is written, whose provide_kernels calls them all. Tasks come first, so a side's own kernel takes the place of one.
function(verla_kernel_sources result side)
  verla_find_sources(sources ${side}/*.cpp *_tasks.cpp)
  list(FILTER sources EXCLUDE REGEX "/simd.cpp$")
  foreach(source ${sources})
    file(STRINGS ${source} openings REGEX "^void provide_[a-z_]+\\(")
    if(openings MATCHES "(provide_[a-z_]+)\\((TaskRunner)?")
      if(CMAKE_MATCH_2)
        string(APPEND tasks "void ${CMAKE_MATCH_1}(TaskRunner runner);\n")
        string(PREPEND calls "  ${CMAKE_MATCH_1}(stream);\n")
      else()
        string(APPEND kernels "void ${CMAKE_MATCH_1}(Stream& stream);\n")
        string(APPEND calls "  ${CMAKE_MATCH_1}(stream);\n")
      endif()
    endif()
  endforeach()
  set(list ${CMAKE_CURRENT_BINARY_DIR}/${side}_kernels.cpp)
  configure_file(${PROJECT_SOURCE_DIR}/src/library/kernels.cpp.in ${list} @ONLY)
  set(${result} ${sources} ${list} PARENT_SCOPE)
endfunction()
