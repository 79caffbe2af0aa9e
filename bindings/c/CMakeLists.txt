# The C API is part of libverla.
add_library(verla_c OBJECT call.cpp factorizations.cpp queues.cpp rotations.cpp sparse.cpp)
set_target_properties(verla_c PROPERTIES UNITY_BUILD ON)
target_link_libraries(verla_c PRIVATE verla_internal)
target_compile_options(verla_c PRIVATE ${verla_cold_code})
target_sources(verla PRIVATE $<TARGET_OBJECTS:verla_c>)
