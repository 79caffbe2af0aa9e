#include <gtest/gtest.h>

#include <cstdlib>
#include <exception>
#include <iostream>

#include "support/backends.hpp"

// One test asks for more memory than exists, and one preloads a library ahead of the sanitizer's.
extern "C" __attribute__((visibility("default"))) const char* __asan_default_options() {
  return "allocator_may_return_null=1:verify_asan_link_order=0";
}

int main(int argc, char** argv) {
  // A back end that was asked for and is missing is a failure, whichever tests the filter selects.
  try {
    for (const auto backend : verla::testing::selected_backends()) verla::testing::open_queue(backend);
  } catch (const std::exception& error) {
    std::cerr << "verla-tests: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
  ::testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
