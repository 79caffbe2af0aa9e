# Matrices with known properties, and plain arithmetic to judge answers by: for the doctor, the audit and the tests.
add_library(verla_specimens OBJECT dense.cpp generators.cpp householder.cpp residuals.cpp)
set_target_properties(verla_specimens PROPERTIES UNITY_BUILD ON)
target_link_libraries(verla_specimens PUBLIC verla_internal OpenMP::OpenMP_CXX)
target_compile_options(verla_specimens PRIVATE -O2)
