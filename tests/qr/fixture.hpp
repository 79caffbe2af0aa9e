// The fixture of the tests of QR and least squares. Their answers are measured in examples.cpp.
#pragma once

#include "contract/fixture.hpp"
#include "verify/specimens/householder.hpp"

namespace verla::testing {

inline constexpr std::array all_qr_routines{"factor_qr", "geqrf", "geqp3", "ungqr", "unmqr", "gelsy"};
inline constexpr std::array all_qr_modes{QrMode::reduced, QrMode::complete, QrMode::r};

/// One shape for the fused kernel and one for the blocked path.
inline const Shapes both_qr_paths{{7, 5}, {detail::max_fused_qr_order + 9, detail::max_qr_panel_width + 3}};

/// The tests' own packed form of each member, with NaN in place of R.
PackedQr reflectors_of(const Dense& a, Dtype dtype);

/// A call of factor_qr, pivoted_qr, geqrf or geqp3.
Trial qr_call(const char* routine, const Dense& a, QrMode mode = QrMode::reduced);

/// A call of ungqr.
Trial forming(const PackedQr& q, Index cols);

/// A call of unmqr.
Trial applying(const PackedQr& q, const Dense& c, Side side, Form form);

class QrFixture : public Contract {
 protected:
  [[nodiscard]] Dense gaussian(Index rows, Index cols, Index count = 1) {
    return rounded(generator.gaussian(rows, cols, count), dtype);
  }

  [[nodiscard]] PackedQr reflectors_of(const Dense& a) const { return testing::reflectors_of(a, dtype); }

  /// For ungqr and unmqr, the Gaussian matrices are the source of the reflectors.
  [[nodiscard]] Trial gaussian_call(const char* routine, Shape shape, Index count = 1) {
    return Trial::of(routine, Example::first_of(routine).make(generator, dtype, shape, count), {.in_place = true});
  }

  /// A call of gelsy.
  [[nodiscard]] Trial fit(const Dense& a, const Dense& b) const {
    return Trial::of("gelsy", {{rounded(a, dtype), rounded(b, dtype)}});
  }

  /// qr for factor_qr, lstsq for gelsy, and otherwise pivoted_qr. Fails the running test if an input was changed.
  [[nodiscard]] Results by_value(const Trial& call, QrMode mode = QrMode::reduced) const;

  /// check_qr on factors in device memory.
  [[nodiscard]] BatchReport judge(const Dense& a, const Dense& q, const Dense& r, const Request& request = {}) const;

  /// Whether geqrf and factor_qr in these modes pass.
  [[nodiscard]] Verdict factors(const Dense& a, const std::vector<QrMode>& modes = {QrMode::reduced}) const;

  /// The limit on a relative error, for a matrix of this many rows.
  [[nodiscard]] double tolerance(Index rows) const { return qr_limit * error_unit(rows, dtype); }
};

/// Each family's leading block of this shape.
std::vector<NamedMatrix> cut_families(Generator& generator, Shape shape);

/// Column j times weight(j).
Dense scale_columns(const Dense& a, const std::function<double(Index)>& weight);

}  // namespace verla::testing
