# What ctest runs. The label `suite` marks the runs of verla-tests on this processor.

# A back end's tests are dealt into shards, so that `ctest -j` keeps every core busy.
function(add_suite backend shards)
  foreach(shard RANGE 1 ${shards})
    math(EXPR index "${shard} - 1")
    add_test(NAME ${backend}-${shard} COMMAND verla-tests --gtest_brief=1)
    set_tests_properties(${backend}-${shard} PROPERTIES LABELS suite ENVIRONMENT
      "VERLA_TEST_BACKENDS=${backend};GTEST_TOTAL_SHARDS=${shards};GTEST_SHARD_INDEX=${index};OMP_WAIT_POLICY=passive")
  endforeach()
endfunction()

add_suite(emulator 5)
add_suite(cpu 7)

set(libraries $<TARGET_FILE:verla>)
if(TARGET verla_cuda)
  list(APPEND libraries $<TARGET_FILE:verla_cuda>)
  add_test(NAME cuda COMMAND verla-tests --gtest_brief=1 --gtest_filter=*/cuda_*)
  set_tests_properties(cuda PROPERTIES LABELS suite SKIP_REGULAR_EXPRESSION " 0 tests from 0 test suites")
  include(gpu_checks.cmake)
endif()

set(package ${CMAKE_CURRENT_SOURCE_DIR}/package)

# These need a SYCL device, which `make test-sycl` provides.
if(TARGET verla_sycl)
  add_suite(sycl 2)
  add_test(NAME sycl-callers-queue COMMAND verla-sycl-tests --gtest_brief=1)
  add_test(NAME sycl-symbols COMMAND ${package}/symbols.sh $<TARGET_FILE:verla_sycl>)
  set(narrow float16 bfloat16 complex32 float32 complex64 int32)
  list(TRANSFORM narrow PREPEND Sparse*/sycl_)
  list(JOIN narrow : narrow)
  add_test(NAME sycl-without-float64 COMMAND verla-tests --gtest_brief=1 --gtest_filter=${narrow})
  set_tests_properties(sycl-without-float64 PROPERTIES FAIL_REGULAR_EXPRESSION " 0 tests from"
    ENVIRONMENT "VERLA_TEST_BACKENDS=sycl;VERLA_TEST_LACK=float64;VERLA_TEST_LIGHT=1")
  set_tests_properties(sycl-1 sycl-2 sycl-callers-queue sycl-symbols sycl-without-float64 PROPERTIES LABELS sycl)
  # One has a single worker, on which groups that waited for each other would hang.
  set_property(TEST sycl-1 APPEND PROPERTY ENVIRONMENT DPCPP_CPU_NUM_CUS=1)
endif()

add_test(NAME symbols COMMAND ${package}/symbols.sh ${libraries})
add_test(NAME symbols-can-fail COMMAND ${package}/symbols.sh $<TARGET_FILE:verla_garbage_lapack>)
set_tests_properties(symbols-can-fail PROPERTIES PASS_REGULAR_EXPRESSION "foreign exports.*dsyevd_")

set(consumer ${PROJECT_SOURCE_DIR}/examples/consumer)
add_test(NAME install-and-consume COMMAND ${package}/consumer.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${consumer}
  -G ${CMAKE_GENERATOR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER})
# This target only puts the consumer in the compilation database, for clang-tidy.
add_executable(verla_consumer EXCLUDE_FROM_ALL ${consumer}/main.cpp)
target_link_libraries(verla_consumer PRIVATE verla::verla)

# Nehalem has no AVX, and Haswell no AVX-512: an instruction that leaks into narrower code stops the program.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  find_program(VERLA_QEMU qemu-x86_64)
  if(VERLA_QEMU)
    foreach(processor Nehalem Haswell)
      add_test(NAME cpu-${processor} COMMAND ${VERLA_QEMU} -cpu ${processor} $<TARGET_FILE:verla-tests> --gtest_brief=1
        --gtest_filter=Families.*:Orders.*:ContractMemory.*:Copy.*:CheckEigh.*:ValueLevel.*:ContractThreads.*)
      set_tests_properties(cpu-${processor} PROPERTIES ENVIRONMENT
        "VERLA_TEST_BACKENDS=cpu;VERLA_TEST_LIGHT=1;OMP_WAIT_POLICY=passive")
    endforeach()
  else()
    message(STATUS "Verla: older processors are not tested, because qemu-x86_64 was not found")
  endif()
endif()
