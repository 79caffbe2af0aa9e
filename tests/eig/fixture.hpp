// The fixture of the general eigensolver's tests. Answers are measured in examples.cpp.
#pragma once

#include "contract/fixture.hpp"
#include "eig/tuning.hpp"
#include "verify/specimens/general.hpp"

namespace verla::testing {

/// With both sides and the conditions, or with the values alone.
inline Case geev_case(const Dense& a, bool with_all = true, const CallOptions& options = {}) {
  const Index wanted = with_all ? a.rows : 0;
  return {{a}, {{'r', wanted}, {'l', wanted}, {'c', wanted}}, options};
}

class EigFixture : public Contract {
 protected:
  [[nodiscard]] Trial eig_call(const Dense& a, const CallOptions& options = {}) const {
    return Trial::of("geev", geev_case(rounded(a, dtype), true, options));
  }

  [[nodiscard]] Trial schur_call(const Dense& a) const { return Trial::of("gees", {{rounded(a, dtype)}}); }

  /// Whether the values are the expected ones in some order, each to this share of its own size.
  [[nodiscard]] static Verdict has_values(const Results& found, const std::vector<Number>& expected, double tolerance) {
    std::vector<Number> left = found["values"].entries;
    for (const Number value : expected) {
      const auto nearest = std::ranges::min_element(left, {}, [&](Number x) { return std::abs(x - value); });
      if (!(std::abs(*nearest - value) <= tolerance * std::abs(value)))
        return ::testing::AssertionFailure()
               << value << " came out as " << *nearest << ", " << to_string(found.reports[0].status);
      left.erase(nearest);
    }
    return ::testing::AssertionSuccess();
  }
};

}  // namespace verla::testing
