# A project of its own that uses an installed Verla:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=<where Verla is installed> && cmake --build build && build/consumer
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

find_package(verla 0.1 REQUIRED)

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE verla::verla)
