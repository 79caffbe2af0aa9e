#include "svd/fixture.hpp"

namespace verla::testing {

Dense reference_values(const Dense& a) {
  using Wide = std::complex<long double>;
  if (a.rows < a.cols) return reference_values(conjugate_transpose(a));
  std::vector<Wide> entries(a.entries.begin(), a.entries.end());
  const auto x = column_major(entries.data(), a.rows, a.cols);
  const auto product = [&](Index p, Index q) {
    long double re = 0;
    long double im = 0;
    for (Index i = 0; i < a.rows; ++i) {
      re += x(i, p).real() * x(i, q).real() + x(i, p).imag() * x(i, q).imag();
      im += x(i, p).real() * x(i, q).imag() - x(i, p).imag() * x(i, q).real();
    }
    return Wide(re, im);
  };
  bool turned = true;
  for (int sweep = 0; sweep < 60 && std::exchange(turned, false); ++sweep) {
    for (Index q = 1; q < a.cols; ++q) {
      for (Index p = 0; p < q; ++p) {
        const long double alpha = product(p, p).real();
        const long double beta = product(q, q).real();
        const Wide gamma = product(p, q);
        if (!(std::norm(gamma) > 1e-35L * alpha * beta)) continue;
        const long double zeta = (beta - alpha) / (2 * std::abs(gamma));
        const long double t = std::copysign(1 / (std::abs(zeta) + std::hypot(1.0L, zeta)), zeta);
        const long double c = 1 / std::hypot(1.0L, t);
        const Wide s = c * t / std::abs(gamma) * gamma;
        for (Index i = 0; i < a.rows; ++i)
          x(i, q) = c * x(i, q) + s * std::exchange(x(i, p), c * x(i, p) - std::conj(s) * x(i, q));
        turned = true;
      }
    }
  }
  Dense values =
      tabulate(a.cols, 1, [&](Index j, Index) { return static_cast<double>(std::sqrt(product(j, j).real())); });
  std::ranges::sort(values.entries, std::greater{}, [](Number value) { return value.real(); });
  return values;
}

Case svd_case(const Dense& a, SvdVectors vectors) {
  const auto of_side = [&](Index full) {
    return vectors == SvdVectors::none ? 0 : vectors == SvdVectors::full ? full : std::min(a.rows, a.cols);
  };
  return {{a}, {{'c', of_side(a.rows)}, {'r', of_side(a.cols)}}};
}

Case polar_case(const Dense& a, Side side) {
  return {{a}, {{'q', side == Side::right ? a.cols : a.rows}}, {{"side", static_cast<double>(side)}}};
}

Verdict SvdFixture::decomposes(const Dense& a, SvdVectors vectors) const {
  const Trial whole = svd_call(a, vectors);
  const Results factors = run(whole);
  if (Verdict right = is_right(whole, factors); !right) return right;
  const Results values = run(svd_call(a, SvdVectors::none));
  for (Index b = 0; b < a.count; ++b) {
    const double error = singular_values_error(a, values["s"].member(b), factors["s"].member(b), dtype);
    if (values.reports[b].status == Status::ok && error < svd_limit) continue;
    return ::testing::AssertionFailure() << "the values alone of " << whole.describe() << ", member " << b << ": "
                                         << to_string(values.reports[b].status) << ", and off by " << error;
  }
  return ::testing::AssertionSuccess();
}

Verdict SvdFixture::is_close(const Dense& found, const Dense& expected) const {
  if (found.rows != expected.rows || found.cols != expected.cols)
    return ::testing::AssertionFailure() << "another shape";
  double largest = 0;
  for (const Number entry : expected.entries) largest = std::max(largest, std::abs(entry));
  for (std::size_t i = 0; i < found.entries.size(); ++i) {
    if (!(std::abs(found.entries[i] - expected.entries[i]) <= 16 * type.epsilon * largest))
      return ::testing::AssertionFailure()
             << "entry " << i << " is " << found.entries[i] << ", not " << expected.entries[i];
  }
  return ::testing::AssertionSuccess();
}

}  // namespace verla::testing
