// Adds to a fixture the folder that VERLA_TEST_DATA names.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

namespace verla::testing {

template <class Base>
class WithPublicData : public Base {
 protected:
  void SetUp() override {
    const char* named = std::getenv("VERLA_TEST_DATA");
    if (named == nullptr || *named == '\0') {
      ASSERT_EQ(std::getenv("CI"), nullptr) << "CI is set, so VERLA_TEST_DATA must name the folder of test data";
      GTEST_SKIP() << "VERLA_TEST_DATA does not name the folder of test data";
    }
    folder = named;
  }

  std::filesystem::path folder;
};

}  // namespace verla::testing
