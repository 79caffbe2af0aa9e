// The fixture of the tests of QR and least squares, and the rule by which each routine's answer passes.
#pragma once

#include "qr/calls.hpp"
#include "support/fixture.hpp"
#include "verify/specimens/householder.hpp"

namespace verla::testing {

struct QrShape {
  Index rows;
  Index cols;
};
using QrShapes = std::vector<QrShape>;

/// One shape for the fused kernel and one for the blocked path.
inline const QrShapes both_qr_paths{{7, 5}, {detail::max_fused_qr_order + 9, detail::max_qr_panel_width + 3}};

/// The tests' own packed form of each member, with NaN in place of R.
PackedQr reflectors_of(const Dense& a, Dtype dtype);

/// A call on Gaussian matrices. For ungqr and unmqr they are the source of the reflectors.
QrCall gaussian_call(Generator& generator, Dtype dtype, QrRoutine routine, QrShape shape, Index count);

/// In error units, for one member.
double error_of(const QrCall& call, const QrAnswer& answer, Dtype dtype);

class QrFixture : public Fixture {
 protected:
  [[nodiscard]] Dense gaussian(Index rows, Index cols, Index count = 1) {
    return rounded(generator.gaussian(rows, cols, count), dtype);
  }

  [[nodiscard]] PackedQr reflectors_of(const Dense& a) const { return testing::reflectors_of(a, dtype); }
  [[nodiscard]] QrCall gaussian_call(QrRoutine routine, QrShape shape, Index count = 1) {
    return testing::gaussian_call(generator, dtype, routine, shape, count);
  }

  [[nodiscard]] QrAnswer run(const QrCall& call) const { return run_call(queue, dtype, call); }
  [[nodiscard]] QrAnswer by_value(const QrCall& call) const { return run_by_value(queue, dtype, call); }

  /// Whether every member has this status, outputs of the right shape, and errors within the limit.
  [[nodiscard]] Verdict is_right(const QrCall& call, const QrAnswer& answer, Status status = Status::ok) const;

  [[nodiscard]] Verdict works(const QrCall& call) const { return is_right(call, run(call)); }

  /// Whether geqrf and factor_qr in these modes pass.
  [[nodiscard]] Verdict factors(const Dense& a, const std::vector<QrMode>& modes = {QrMode::reduced}) const;

  /// Runs `test` with the back end's own tuning, and then with tiny blocks.
  void with_both_tunings(const std::function<void()>& test);

  /// The limit on a relative error, for a matrix of this many rows.
  [[nodiscard]] double tolerance(Index rows) const { return qr_limit * error_unit(rows, dtype); }
};

/// Whether all outputs and reports agree in every bit.
Verdict same_bits(const QrAnswer& first, const QrAnswer& second);

/// Whether a single matrix has this status, NaN in all its floating-point outputs, and no rank.
Verdict is_refused(const QrAnswer& answer, Status status);

/// Each family's leading block of this shape.
std::vector<NamedMatrix> cut_families(Generator& generator, QrShape shape);

/// Column j times weight(j).
Dense scale_columns(const Dense& a, const std::function<double(Index)>& weight);

}  // namespace verla::testing
