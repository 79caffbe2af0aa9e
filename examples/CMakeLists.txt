add_executable(verla-demo demo.cpp)
target_link_libraries(verla-demo PRIVATE verla::verla)
