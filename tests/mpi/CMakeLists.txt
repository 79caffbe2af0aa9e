# Every rank runs all of verla-mpi-tests. test_mpi.py starts it, and the other programs that use MPI.
add_executable(verla-mpi-tests answers_test.cpp failure_test.cpp fixture.cpp)
set_target_properties(verla-mpi-tests PROPERTIES UNITY_BUILD ON)
target_link_libraries(verla-mpi-tests PRIVATE verla::mpi verla_specimens verla_emulator GTest::gtest)
target_include_directories(verla-mpi-tests PRIVATE ..)
target_compile_options(verla-mpi-tests PRIVATE ${verla_cold_code})
