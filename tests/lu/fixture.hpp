// The fixture of the LU family's tests. Answers are measured in examples.cpp.
#pragma once

#include "contract/fixture.hpp"
#include "verify/specimens/lu.hpp"

namespace verla::testing {

/// Well-conditioned and rounded, with their large entries off the diagonal, so that they need pivoting.
Dense regular_matrices(Generator& generator, Dtype dtype, Index n, Index count = 1);

inline CallOptions assuming(Assume assume) { return {{"assume", static_cast<double>(assume)}}; }

class LuFixture : public Contract {
 protected:
  /// Whether all members end `ok`, within the limit.
  [[nodiscard]] Verdict answers(const char* routine, std::vector<Dense> inputs, const CallOptions& options = {}) const {
    for (Dense& input : inputs) input = rounded(input, dtype);
    return works(Trial::of(routine, {std::move(inputs), {}, options}));
  }

  /// Whether the call ended `ok`, and each entry of this output is within so many ε of its own expected value.
  [[nodiscard]] Verdict gives(const Results& results, const char* output, const Dense& expected,
                              double units = 8) const {
    if (results.reports[0].status != Status::ok)
      return ::testing::AssertionFailure() << to_string(results.reports[0].status);
    for (std::size_t at = 0; at < expected.entries.size(); ++at) {
      const Number found = results[output].entries.at(at);
      if (!(std::abs(found - expected.entries[at]) <= units * type.epsilon * std::abs(expected.entries[at])))
        return ::testing::AssertionFailure()
               << output << " has " << found << " at " << at << ", not " << expected.entries[at];
    }
    return ::testing::AssertionSuccess();
  }

  /// getrs, with the factors that getrf gives.
  [[nodiscard]] Results solve_by_factors(const Dense& a, const Dense& b, const CallOptions& options = {}) const {
    const Results factors = call("getrf", {a});
    return call("getrs", {factors["lu"], factors["pivots"], b}, options);
  }

  const double subnormal = type.tiny * type.epsilon;  ///< The least.
  const int range = std::ilogb(type.huge);
};

}  // namespace verla::testing
