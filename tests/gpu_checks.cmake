# What `make test-gpu` has ctest run, under the label `gpu`. Without a GPU these fail.

# add_gpu_tests(NAME SHARDS FILTER [TOOL]) deals the tests of a filter into shards. With a tool of compute-sanitizer, the
# run is light. API errors are not reported, because one test runs out of memory on purpose.
function(add_gpu_tests name shards filter)
  set(environment VERLA_TEST_BACKENDS=cuda GTEST_TOTAL_SHARDS=${shards} OMP_WAIT_POLICY=passive)
  if(ARGN)
    set(sanitizer ${CUDAToolkit_BIN_DIR}/compute-sanitizer --tool ${ARGN} --report-api-errors no --error-exitcode 1)
    list(APPEND environment VERLA_TEST_LIGHT=1)
  endif()
  foreach(shard RANGE 1 ${shards})
    math(EXPR index "${shard} - 1")
    add_test(NAME ${name}-${shard} COMMAND ${sanitizer} $<TARGET_FILE:verla-tests> --gtest_filter=${filter})
    set_tests_properties(${name}-${shard} PROPERTIES LABELS gpu ENVIRONMENT "${environment};GTEST_SHARD_INDEX=${index}")
  endforeach()
endfunction()

# Processes take turns on a GPU, which makes every wait for it long. So only what keeps the CPU busy gets many shards,
# and tests that take much of the GPU's memory go one after another.
set(huge "*Huge*:WideStrides.*")
set(slow "LargeOrder.TheFamilies*")
add_gpu_tests(gpu-large 8 ${slow})
add_gpu_tests(gpu-huge 1 ${huge})
add_gpu_tests(gpu-suite 5 -${huge}:${slow})

# The sanitizers' quick set has the narrowest and the widest type, without tests that reach no further kernel.
set(repeats "LinkOrder.*:Doctor*:*DidNotRunIsCaught*:Rotations.FiveThousand*")
add_gpu_tests(gpu-memcheck 1 -${huge}:${repeats}:*/cuda_float64:*/cuda_complex64 memcheck)
# racecheck is far slower, and takes the hard matrices.
add_gpu_tests(gpu-racecheck 1
  "Families.*/cuda_float32:SmallEigenvalues.*/cuda_complex64:QrFamilies.*/cuda_float32:Lstsq.*/cuda_float32:Lu.*/cuda_float32" racecheck)
