# What ctest runs for another system, under Wine or qemu. Neither can preload a library, so the linker sets the order.
set(cross ${CMAKE_CURRENT_LIST_DIR})

# qemu 7.2 itself aborts when the child of a process with threads starts one.
set(shards 4)
foreach(shard RANGE 1 ${shards})
  math(EXPR index "${shard} - 1")
  add_test(NAME cpu-${shard} COMMAND verla-tests --gtest_brief=1 --gtest_filter=-LinkOrder.*:Guest.*Fork*)
  set_tests_properties(cpu-${shard} PROPERTIES ENVIRONMENT
    "VERLA_TEST_BACKENDS=cpu;VERLA_TEST_LIGHT=1;GTEST_TOTAL_SHARDS=${shards};GTEST_SHARD_INDEX=${index};OMP_WAIT_POLICY=passive")
endforeach()

enable_language(C)
add_library(wrong_lapack SHARED support/garbage_lapack.cpp)
target_link_libraries(wrong_lapack PUBLIC m)
target_compile_definitions(wrong_lapack PUBLIC $<TARGET_PROPERTY:verla_garbage_lapack,INTERFACE_COMPILE_DEFINITIONS>)
foreach(way alone behind_wrong_lapack by_drop_in)
  add_executable(identity_${way} ${cross}/identity.c)
  list(APPEND programs $<TARGET_FILE:identity_${way}>)
endforeach()
target_link_libraries(identity_alone PRIVATE verla m)
target_link_libraries(identity_behind_wrong_lapack PRIVATE wrong_lapack verla)
target_link_libraries(identity_by_drop_in PRIVATE verla_lapack wrong_lapack)
target_compile_definitions(identity_by_drop_in PRIVATE BY_DROP_IN)

list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
add_test(NAME identity COMMAND ${cross}/same_output.sh "${emulator}" ${programs})
add_test(NAME command COMMAND ${cross}/command.sh "${emulator}" $<TARGET_FILE:verla_cli>)
