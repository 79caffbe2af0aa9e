cmake_minimum_required(VERSION 3.22)
project(verla_mpi_example LANGUAGES CXX)

find_package(verla-mpi REQUIRED)
add_executable(verla-mpi-ring ring.cpp)
target_link_libraries(verla-mpi-ring PRIVATE verla::mpi)
