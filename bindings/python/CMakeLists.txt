# The extension module, and what a wheel holds beside the package's Python files. pyproject.toml drives this.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

if(SKBUILD_SABI_COMPONENT)
  set(abi STABLE_ABI)
endif()
nanobind_add_module(_core NB_SUPPRESS_WARNINGS ${abi}
  core/array.cpp
  core/blas.cpp
  core/gil.cpp
  core/messages.cpp
  core/module.cpp
  core/routines.cpp
  core/shortcut.cpp
  core/sparse.cpp
  core/xla.cpp)
target_link_libraries(_core PRIVATE verla::verla verla_internal)
set_target_properties(_core PROPERTIES UNITY_BUILD ON INSTALL_RPATH $ORIGIN)

# A wheel cannot hold symbolic links, so the library's one name is its soname.
set_target_properties(verla PROPERTIES VERSION ${PROJECT_VERSION_MAJOR})
install(TARGETS _core verla LIBRARY DESTINATION verla COMPONENT python NAMELINK_SKIP)
foreach(module verla_cuda verla_sycl)
  if(TARGET ${module})
    install(TARGETS ${module} LIBRARY DESTINATION verla COMPONENT python)
  endif()
endforeach()

# Where NVIDIA's wheels put cuBLAS 13 and 12, and where a toolkit usually lies. That of the build comes after these.
if(TARGET verla_cuda)
  set_target_properties(verla_cuda PROPERTIES
    INSTALL_RPATH "$ORIGIN/../nvidia/cu13/lib;$ORIGIN/../nvidia/cublas/lib;/usr/local/cuda/lib64")
endif()

# OpenMP's runtime keeps its name, so that a process has one, whose limit of threads PyTorch shares.
option(VERLA_OWN_RUNTIMES "Bring the runtimes of C++ and OpenMP, for a wheel that runs on older systems" OFF)
if(VERLA_OWN_RUNTIMES)
  foreach(target _core verla verla_cuda)
    if(TARGET ${target})
      target_link_options(${target} PRIVATE -static-libstdc++ LINKER:--exclude-libs,libstdc++.a)
    endif()
  endforeach()
  set_target_properties(verla PROPERTIES INSTALL_RPATH $ORIGIN)
  file(REAL_PATH ${OpenMP_gomp_LIBRARY} gomp)
  install(PROGRAMS ${gomp} DESTINATION verla RENAME libgomp.so.1 COMPONENT python)
endif()
