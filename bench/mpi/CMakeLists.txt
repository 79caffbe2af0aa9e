add_executable(verla-mpi-bench EXCLUDE_FROM_ALL main.cpp peers.cpp)
target_link_libraries(verla-mpi-bench PRIVATE verla::mpi verla_internal ${CMAKE_DL_LIBS})
target_compile_options(verla-mpi-bench PRIVATE ${verla_cold_code})
