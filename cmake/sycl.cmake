# Finds DPC++. It builds only the targets that hold SYCL code, in place of the project's own compiler.
if(VERLA_SYCL)
  find_program(VERLA_SYCL_COMPILER icpx DOC "DPC++, for the SYCL module")
  if(NOT VERLA_SYCL_COMPILER)
    message(STATUS "Verla: icpx was not found, so the SYCL module is not built")
    set(VERLA_SYCL OFF)
  endif()
endif()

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
  target_compile_options(${target} PRIVATE ${flags} -fno-sycl-id-queries-fit-in-int -Wno-pass-failed
    # As on CUDA, a kernel is one function. Intel's CPU device, unoptimised, miscompiles some of the calls that would remain.
    "SHELL:-mllvm -inline-threshold=100000")
  target_link_options(${target} PRIVATE ${flags})
  target_include_directories(${target} SYSTEM PRIVATE ${root}/include)
endfunction()
