# The C API is part of libverla.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(verla_c OBJECT ${sources})
set_target_properties(verla_c PROPERTIES UNITY_BUILD ON)
target_link_libraries(verla_c PRIVATE verla_internal)
target_compile_options(verla_c PRIVATE ${verla_cold_code})
target_sources(verla PRIVATE $<TARGET_OBJECTS:verla_c>)
