# Each NAME_cases.cpp defines examine_NAME.
include(${PROJECT_SOURCE_DIR}/cmake/lists.cmake)
file(GLOB cases CONFIGURE_DEPENDS *_cases.cpp)
verla_list_functions(all_cases.hpp verla::diagnosing all_cases void examine_% Examiner& _cases.cpp ${cases})

add_library(verla_doctor OBJECT doctor.cpp examiner.cpp ${cases} trial.cpp)
target_include_directories(verla_doctor PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
set_target_properties(verla_doctor PROPERTIES UNITY_BUILD ON)
target_link_libraries(verla_doctor PRIVATE verla_internal)
target_compile_options(verla_doctor PRIVATE ${verla_cold_code})
set_source_files_properties(trial.cpp PROPERTIES COMPILE_OPTIONS -O2)  # it touches every element
target_sources(verla PRIVATE $<TARGET_OBJECTS:verla_doctor> $<TARGET_OBJECTS:verla_specimens>)
