// The fixture of the SVD's tests. Answers are measured in examples.cpp.
#pragma once

#include "contract/fixture.hpp"
#include "svd/tuning.hpp"
#include "verify/specimens/singular.hpp"

namespace verla::testing {

/// Of a single matrix, by plain rotations of its columns in `long double`.
Dense reference_values(const Dense& a);

Case svd_case(const Dense& a, SvdVectors vectors);
Case polar_case(const Dense& a, Side side);

class SvdFixture : public Contract {
 protected:
  [[nodiscard]] Trial svd_call(const Dense& a, SvdVectors vectors = SvdVectors::reduced) const {
    return Trial::of("gesdd", svd_case(rounded(a, dtype), vectors));
  }

  /// Whether `a` passes with vectors, and has the same values without them.
  [[nodiscard]] Verdict decomposes(const Dense& a, SvdVectors vectors = SvdVectors::reduced) const;

  /// Whether each entry is within 16·ε of the largest that is expected.
  [[nodiscard]] Verdict is_close(const Dense& found, const Dense& expected) const;

  /// The largest order that Jacobi's method takes whole.
  [[nodiscard]] Index jacobi_order() const { return backend != Backend::cpu && dtype == Dtype::float32 ? 64 : 32; }
};

}  // namespace verla::testing
