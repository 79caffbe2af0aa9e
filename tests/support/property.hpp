// Adds generated cases to a fixture. The seed is fixed; RC_PARAMS="seed=N max_success=M" explores further.
#pragma once

#include <rapidcheck.h>

#include <cstdlib>
#include <sstream>

#include "support/fixture.hpp"

namespace verla::testing {

/// From first to last, both included. A failure shrinks towards first.
inline Index choose(Index first, Index last) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(first, last + 1));
}

inline void require(const Verdict& verdict) {
  if (!verdict) RC_FAIL(verdict.message());
}

inline Layout any_layout() { return all_layouts.at(choose(0, all_layouts.size() - 1)); }

template <class Base>
class WithProperties : public Base {
 protected:
  void holds(const std::function<void()>& property) const {
    rc::detail::TestParams parameters;
    parameters.seed = static_cast<std::uint64_t>(this->dtype) + 1;
    parameters.maxSuccess = this->template effort<int>(100, 12, 2);
    if (std::getenv("RC_PARAMS") != nullptr) parameters = rc::detail::configuration().testParams;
    const auto result = rc::detail::checkTestable([&] { property(); }, rc::detail::TestMetadata{}, parameters);
    std::ostringstream message;
    printResultMessage(result, message);
    EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << message.str();
  }

  [[nodiscard]] Generator any_generator() const { return Generator(this->dtype, choose(0, 1'000'000)); }
};

}  // namespace verla::testing
