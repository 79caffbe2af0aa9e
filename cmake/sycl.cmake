# Finds DPC++. It builds only the targets that hold SYCL code, in place of the project's own compiler.
if(VERLA_SYCL)
  find_program(VERLA_SYCL_COMPILER icpx DOC "DPC++, for the SYCL module")
  if(NOT VERLA_SYCL_COMPILER)
    message(STATUS "Verla: icpx was not found, so the SYCL module is not built")
    set(VERLA_SYCL OFF)
  endif()
endif()

set(VERLA_SYCL_CUDA "" CACHE PATH "A toolkit of CUDA 12, with which the SYCL module is built for NVIDIA's GPUs too")

# Adds those GPUs to the caller's `flags`. Machine code for Turing comes with PTX, which later ones compile.
function(verla_add_nvidia_target root)
  list(APPEND flags -fsycl-targets=spir64,nvptx64-nvidia-cuda --cuda-path=${VERLA_SYCL_CUDA}
    -Xsycl-target-backend=nvptx64-nvidia-cuda --cuda-gpu-arch=sm_75)
  set(flags ${flags} PARENT_SCOPE)

  # Otherwise a lack would show only when the module is linked, after everything has been compiled.
  if(NOT verla_tried_toolkit STREQUAL "${VERLA_SYCL_COMPILER} ${VERLA_SYCL_CUDA}")
    set(trial ${PROJECT_BINARY_DIR}/CMakeFiles/nvidia_target)
    file(WRITE ${trial}.cpp "#include <sycl/sycl.hpp>\nint main() { sycl::queue().single_task([] {}); }\n")
    execute_process(COMMAND ${VERLA_SYCL_COMPILER} ${flags} -isystem ${root}/include ${trial}.cpp -o ${trial}
      RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE errors)
    if(failed)
      message(FATAL_ERROR "VERLA_SYCL_CUDA is set, but this DPC++ cannot build for NVIDIA's GPUs with ${VERLA_SYCL_CUDA}. "
        "DPC++ 2025.3 needs CUDA 12, not 13.\n${errors}")
    endif()
    set(verla_tried_toolkit "${VERLA_SYCL_COMPILER} ${VERLA_SYCL_CUDA}" CACHE INTERNAL "")
  endif()
endfunction()

function(verla_build_with_sycl target)
  cmake_path(GET VERLA_SYCL_COMPILER PARENT_PATH programs)
  cmake_path(GET programs PARENT_PATH root)
  set(launcher ${PROJECT_SOURCE_DIR}/cmake/replace_compiler.sh ${VERLA_SYCL_COMPILER})
  set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "${launcher}" CXX_LINKER_LAUNCHER "${launcher}")
  set_property(TARGET ${target} APPEND PROPERTY BUILD_RPATH ${root}/lib)
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH ${root}/lib)

  # A module shares C++ objects with libverla, so it takes the same standard library, not one that came with DPC++.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-libgcc-file-name OUTPUT_VARIABLE libgcc)
  cmake_path(GET libgcc PARENT_PATH gcc_folder)
  set(flags -fsycl --sysroot=/ --gcc-install-dir=${gcc_folder} -Wno-unused-command-line-argument
    # The default would flush subnormal numbers, reorder sums, and let quotients and roots be a few units off.
    -fp-model=precise -foffload-fp32-prec-div -foffload-fp32-prec-sqrt
    # The driver then compiles only what runs, and a device without float64 loads the other kernels.
    -fsycl-device-code-split=per_kernel)
  if(VERLA_SYCL_CUDA)
    verla_add_nvidia_target(${root})
  endif()
  target_compile_options(${target} PRIVATE ${flags} -fno-sycl-id-queries-fit-in-int -Wno-pass-failed
    # As on CUDA, a kernel is one function. Intel's CPU device, unoptimised, miscompiles some of the calls that would remain.
    "SHELL:-Xarch_device '-mllvm -inline-threshold=100000'")
  target_link_options(${target} PRIVATE ${flags})
  target_include_directories(${target} SYSTEM PRIVATE ${root}/include)
endfunction()
