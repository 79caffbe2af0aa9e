# The extension module, and what a wheel holds beside the package's Python files. pyproject.toml drives this.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS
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
