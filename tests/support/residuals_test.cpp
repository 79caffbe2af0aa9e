// The suite's own measure must be able to fail, or it would pass anything.
#include <cmath>

#include "support/fixture.hpp"

namespace verla::testing {
namespace {

/// [[2, conj(p)], [p, 2]] with |p| = 1 has the eigenvalues 1 and 3, and the eigenvectors (1, ∓p)/√2.
class Judge : public Fixture {
 protected:
  Judge() {
    const Number phase = type.complex ? Number{0, 1} : Number{1};
    a.entries = {2, phase, std::conj(phase), 2};
    right.values.entries = {1, 3};
    right.vectors.entries = {1, -phase, 1, phase};
    right.vectors = rounded(right.vectors * std::sqrt(0.5), dtype);
  }

  Dense a{2, 2};
  Answer right{Dense(2, 1), Dense(2, 2), {{Status::ok}}};
};

TEST_P(Judge, PassesAClosedFormAtAnyScale) {
  for (const double scale : {1.0, type.tiny, type.huge / 4}) {
    EXPECT_TRUE(passes(a * scale, {right.values * scale, right.vectors, right.reports}));
  }
}

TEST_P(Judge, FailsWrongFactorsAtAnyScale) {
  const double off = 1 + 200 * type.epsilon;
  for (const double scale : {1.0, type.tiny, type.huge / 4}) {
    const Dense values = right.values * scale;
    EXPECT_FALSE(passes(a * scale, {values * off, right.vectors, right.reports}));
    EXPECT_FALSE(passes(a * scale, {values, right.vectors * off, right.reports}));
    EXPECT_FALSE(passes(a * scale, {values, right.vectors * not_a_number, right.reports}));
    EXPECT_FALSE(has_spectrum(a * scale, {values * off, {}, right.reports}, values));
    EXPECT_FALSE(has_spectrum(a * scale, {values * not_a_number, {}, right.reports}, values));
  }
}

TEST_P(Judge, FailsDescendingValuesAndAnyStatusButOk) {
  EXPECT_FALSE(passes(a * -1, {right.values * -1, right.vectors, right.reports}));
  EXPECT_FALSE(passes(a, {right.values, right.vectors, {{Status::recovered}}}));
}

VERLA_INSTANTIATE(Judge, targets({all_dtypes.begin(), all_dtypes.end()}, {Backend::cpu}));

}  // namespace
}  // namespace verla::testing
