// Adds generated cases to a fixture. The seed is fixed; RC_PARAMS="seed=N max_success=M" explores further.
#pragma once

#ifndef _WIN32
#include <rapidcheck.h>
#endif

#include <cstdlib>
#include <random>
#include <sstream>

#include "support/fixture.hpp"

namespace verla::testing {

#ifdef _WIN32
// No distribution has RapidCheck for MinGW, so the cases are drawn plainly, and a failure is not shrunk.
inline std::mt19937_64 drawn_cases;

inline Index choose(Index first, Index last) { return std::uniform_int_distribution(first, last)(drawn_cases); }

inline void require(const Verdict& verdict) { EXPECT_TRUE(verdict); }
#else
/// From first to last, both included. A failure shrinks towards first.
inline Index choose(Index first, Index last) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(first, last + 1));
}

inline void require(const Verdict& verdict) {
  if (!verdict) RC_FAIL(verdict.message());
}
#endif

inline Layout any_layout() { return all_layouts.at(choose(0, all_layouts.size() - 1)); }

template <class Base>
class WithProperties : public Base {
 protected:
  void holds(const std::function<void()>& property) const {
    const auto seed = static_cast<std::uint64_t>(this->dtype) + 1;
    const int cases = this->template effort<int>(100, 12, 2);
#ifdef _WIN32
    drawn_cases.seed(seed);
    for (int drawn = 0; drawn < cases; ++drawn) property();
#else
    rc::detail::TestParams parameters;
    parameters.seed = seed;
    parameters.maxSuccess = cases;
    if (std::getenv("RC_PARAMS") != nullptr) parameters = rc::detail::configuration().testParams;
    const auto result = rc::detail::checkTestable([&] { property(); }, rc::detail::TestMetadata{}, parameters);
    std::ostringstream message;
    printResultMessage(result, message);
    EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << message.str();
#endif
  }

  [[nodiscard]] Generator any_generator() const { return Generator(this->dtype, choose(0, 1'000'000)); }
};

}  // namespace verla::testing
