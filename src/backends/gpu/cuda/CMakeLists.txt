# The CUDA module. The runtime is linked in; cuBLAS and the driver are found when the module is loaded.
verla_kernel_sources(kernel_sources gpu)
verla_find_sources(vendor_sources gpu/cuda/*.cpp)

# nvcc takes five seconds to start on a file, so a build that is made only once can give it several at a time. They are
# included by flags, since ccache would miss a generated source in another build's folder.
set(VERLA_CUDA_BATCH "$ENV{VERLA_CUDA_BATCH}" CACHE STRING "How many kernel files nvcc compiles as one")
if(VERLA_CUDA_BATCH GREATER 1)
  list(POP_BACK kernel_sources leaders)  # the generated list of them
  while(kernel_sources)
    list(POP_FRONT kernel_sources leader)
    list(APPEND leaders ${leader})
    foreach(place RANGE 2 ${VERLA_CUDA_BATCH})
      list(POP_FRONT kernel_sources member)
      if(member)
        set_property(SOURCE ${leader} APPEND PROPERTY COMPILE_OPTIONS -include ${member})
      endif()
    endforeach()
  endwhile()
  set(kernel_sources ${leaders})
endif()
set_source_files_properties(${kernel_sources} PROPERTIES LANGUAGE CUDA)

add_library(verla_cuda MODULE
  capture.cpp context.cpp cublas.cpp cuda_stream.cpp memory_pool.cpp module.cpp ${vendor_sources} ${kernel_sources})
set_source_files_properties(module.cpp PROPERTIES COMPILE_DEFINITIONS "${version_definitions}")
set_target_properties(verla_cuda PROPERTIES OUTPUT_NAME verla-cuda CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED ON
  CUDA_RUNTIME_LIBRARY None INSTALL_RPATH_USE_LINK_PATH ON)
if(CMAKE_VERSION VERSION_LESS 3.25.2)  # which does not know nvcc's flag for C++20
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
target_compile_definitions(verla_cuda PRIVATE VERLA_WORK_GROUP_LAYER="backends/gpu/cuda/layer.hpp")
target_compile_options(verla_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
target_link_libraries(verla_cuda PRIVATE verla_internal CUDA::cudart_static CUDA::cublas ${CMAKE_DL_LIBS})
target_link_options(verla_cuda PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/../exports.map LINKER:--no-undefined)

# No kernel's source differs after Hopper. So later machine code is made from Hopper's PTX, which saves most of its time.
set(later ${CMAKE_CUDA_ARCHITECTURES})
list(FILTER later INCLUDE REGEX "^1[0-9][0-9]-real$")
set(others ${CMAKE_CUDA_ARCHITECTURES})
list(REMOVE_ITEM others ${later})
if(later AND "90" IN_LIST others)
  set_target_properties(verla_cuda PROPERTIES CUDA_ARCHITECTURES "${others}")
  list(TRANSFORM later REPLACE "([0-9]+)-real" "-gencode=arch=compute_90,code=sm_\\1")
  target_compile_options(verla_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${later}>")
endif()

# The split product needs the target sm_90a, whose code runs on compute capability 9.0 alone. CMake 3.22 has no name for it.
if(CMAKE_CUDA_ARCHITECTURES MATCHES "(^|;)(90|all|native)")
  verla_find_sources(hopper_sources gpu/cuda/hopper/*.cpp)
  set_source_files_properties(${hopper_sources} PROPERTIES LANGUAGE CUDA)
  add_library(verla_hopper OBJECT ${hopper_sources})
  set_target_properties(verla_hopper PROPERTIES CUDA_ARCHITECTURES OFF CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED ON
    CUDA_RUNTIME_LIBRARY None POSITION_INDEPENDENT_CODE ON)
  target_compile_definitions(verla_hopper PRIVATE VERLA_WORK_GROUP_LAYER="backends/gpu/cuda/layer.hpp")
  target_compile_options(verla_hopper PRIVATE --expt-relaxed-constexpr -gencode=arch=compute_90a,code=sm_90a)
  target_link_libraries(verla_hopper PRIVATE verla_internal CUDA::toolkit)
  target_sources(verla_cuda PRIVATE $<TARGET_OBJECTS:verla_hopper>)
  set_property(SOURCE ${vendor_sources} APPEND PROPERTY COMPILE_DEFINITIONS VERLA_SPLIT_PRODUCT)
endif()
