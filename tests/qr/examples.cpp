// The routines of QR and least squares, for the contract suite, and the rule by which each one's answer passes.
#include "qr/fixture.hpp"

namespace verla::testing {
namespace {

bool has_shape(const Dense& a, Index rows, Index cols) { return a.rows == rows && a.cols == cols; }

bool is_permutation_of_columns(const Dense& pivots, Index n) {
  const Dense in_order = tabulate(n, 1, [](Index j, Index) { return static_cast<double>(j); });
  return std::ranges::is_permutation(pivots.entries, in_order.entries);
}

/// For a packed form, or for Q and R; with or without pivots.
double factorization_error(const Case& given, const Outputs& found, Dtype dtype) {
  const Dense& a = given.inputs[0];
  const Index k = given.sizes.at('i');
  const bool packed = found.contains("tau");
  const Dense q =
      packed ? times_reflectors({found.at("packed"), found.at("tau")}, leading_identity(a.rows, k)) : found.at("q");
  const Dense r = packed ? upper_part(leading_block(found.at("packed"), k, a.cols)) : found.at("r");
  if (!has_shape(q, a.rows, given.sizes.at('j')) || !has_shape(r, k, a.cols)) return infinity;
  const auto error_for = [&](const Dense& x) {
    return q.cols < k ? gram_error(x, r, dtype) : qr_error(x, q, r, dtype);
  };
  if (!found.contains("pivots")) return error_for(a) / qr_limit;

  const Dense& pivots = found.at("pivots");
  if (!is_permutation_of_columns(pivots, a.cols)) return infinity;
  const Dense permuted =
      tabulate(a.rows, a.cols, [&](Index i, Index j) { return a(i, std::llround(pivots(j, 0).real())); });
  return std::max(error_for(permuted), pivoting_error(r, a.rows, dtype)) / qr_limit;
}

Example factorization_example(const char* routine, const char* variant = "", QrMode mode = QrMode::reduced) {
  const auto make = [=](Generator& generator, Dtype dtype, Shape shape, Index count) {
    return qr_call(routine, rounded(generator.gaussian(shape.rows, shape.cols, count), dtype), mode).given;
  };
  return {routine, variant, make, factorization_error};
}

const Example factorization_examples[]{
    factorization_example("factor_qr"),  factorization_example("factor_qr", ", R alone", QrMode::r),
    factorization_example("pivoted_qr"), factorization_example("pivoted_qr", ", R alone", QrMode::r),
    factorization_example("geqrf"),      factorization_example("geqp3")};

PackedQr gaussian_reflectors(Generator& generator, Dtype dtype, Shape shape, Index count) {
  return reflectors_of(rounded(generator.gaussian(shape.rows, std::min(shape.rows, shape.cols), count), dtype), dtype);
}

const Example ungqr_example(
    "ungqr", "",
    [](Generator& generator, Dtype dtype, Shape shape, Index count) {
      return forming(gaussian_reflectors(generator, dtype, shape, count), std::min(shape.rows, shape.cols)).given;
    },
    [](const Case& given, const Outputs& found, Dtype dtype) -> double {
      const PackedQr q{given.inputs[0], given.inputs[1]};
      return distance(found.at("q"), times_reflectors(q, leading_identity(q.a.rows, given.sizes.at('j')))) /
             error_unit(q.a.rows, dtype) / qr_limit;
    });

/// c·Q is (Qᴴ·cᴴ)ᴴ, and conj(Q) is the product of the conjugated reflectors.
Dense expected_product(const Case& given) {
  const auto form = static_cast<Form>(given.options.at("form"));
  const bool adjoint = form == Form::adjoint || form == Form::transposed;
  PackedQr q{given.inputs[0], given.inputs[1]};
  if (form == Form::conjugated || form == Form::transposed)
    q = {in_form(q.a, Form::conjugated), in_form(q.tau, Form::conjugated)};
  if (static_cast<Side>(given.options.at("side")) == Side::left) return times_reflectors(q, given.inputs[2], adjoint);
  return conjugate_transpose(times_reflectors(q, conjugate_transpose(given.inputs[2]), !adjoint));
}

const Example unmqr_example(
    "unmqr", "",
    [](Generator& generator, Dtype dtype, Shape shape, Index count) {
      const PackedQr q = gaussian_reflectors(generator, dtype, shape, count);
      // Up to 8 columns are probed by the identity.
      return applying(q, rounded(generator.gaussian(shape.rows, 9, count), dtype), Side::left, Form::plain).given;
    },
    [](const Case& given, const Outputs& found, Dtype dtype) {
      const double gap = distance(found.at("product"), expected_product(given));
      return gap == 0 ? 0
                      : static_cast<double>(gap / one_norm(given.inputs[2])) / error_unit(given.inputs[0].rows, dtype) /
                            qr_limit;
    });

const Example gelsy_example(
    "gelsy", "",
    [](Generator& generator, Dtype dtype, Shape shape, Index count) {
      const auto draw = [&](Index cols) { return rounded(generator.gaussian(shape.rows, cols, count), dtype); };
      return Case{{draw(shape.cols), draw(3)}};
    },
    [](const Case& given, const Outputs& found, Dtype dtype) {
      const Dense& a = given.inputs[0];
      const Dense& b = given.inputs[1];
      const double rank = found.at("ranks")(0, 0).real();
      const bool well_formed = 0 <= rank && rank <= static_cast<double>(std::min(a.rows, a.cols)) &&
                               has_shape(found.at("x"), a.cols, b.cols) &&
                               has_shape(found.at("residual_norms"), b.cols, 1);
      return well_formed ? least_squares_error(a, b, found.at("x"), found.at("residual_norms"), dtype) / qr_limit
                         : infinity;
    },
    false);

const Example factors_from_elsewhere(
    "check_qr", "",
    [](Generator& generator, Dtype dtype, Shape shape, Index count) {
      const Dense a = rounded(generator.gaussian(shape.rows, shape.cols, count), dtype);
      const Results factors = run_trial(Queue(Device::cpu()), dtype, qr_call("factor_qr", a));
      return Case{{a, factors["q"], factors["r"]}};
    },
    [](const Case& given, const Outputs&, Dtype dtype) {
      return qr_error(given.inputs[0], given.inputs[1], given.inputs[2], dtype) / qr_limit;
    });

}  // namespace
}  // namespace verla::testing
