add_library(verla_doctor OBJECT
  blas_cases.cpp
  doctor.cpp
  eigen_cases.cpp
  examiner.cpp
  qr_cases.cpp
  sparse_cases.cpp
  trial.cpp)
set_target_properties(verla_doctor PROPERTIES UNITY_BUILD ON)
target_link_libraries(verla_doctor PRIVATE verla_internal)
target_compile_options(verla_doctor PRIVATE ${verla_cold_code})
set_source_files_properties(trial.cpp PROPERTIES COMPILE_OPTIONS -O2)  # it touches every element
target_sources(verla PRIVATE $<TARGET_OBJECTS:verla_doctor> $<TARGET_OBJECTS:verla_specimens>)
