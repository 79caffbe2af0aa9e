// The routines of the SVD's family, for the contract suite.
#include "svd/fixture.hpp"

namespace verla::testing {
namespace {

Dense gaussian_of(Generator& generator, Dtype dtype, Shape shape, Index count) {
  return rounded(generator.gaussian(shape.rows, shape.cols, count), dtype);
}

/// Some small shapes take the form that needs a square of the rows.
bool takes_other_form(Shape shape) { return shape.rows <= 50 && (shape.rows + shape.cols) % 2 == 1; }

double gesdd_error(const Case& given, const Outputs& found, Dtype dtype) {
  const Dense& a = given.inputs[0];
  if (given.sizes.at('c') == 0 && given.sizes.at('r') == 0)
    return singular_values_error(a, found.at("s"), reference_values(a), dtype) / svd_limit;
  return svd_error(a, found.at("u"), found.at("s"), found.at("vh"), dtype) / svd_limit;
}

const Example gesdd_example(
    "gesdd", "",
    [](Generator& generator, Dtype dtype, Shape shape, Index count) {
      return svd_case(gaussian_of(generator, dtype, shape, count),
                      takes_other_form(shape) ? SvdVectors::full : SvdVectors::reduced);
    },
    gesdd_error);

const Example gesdd_values_example(
    "gesdd", ", values alone",
    [](Generator& generator, Dtype dtype, Shape shape, Index count) {
      return svd_case(gaussian_of(generator, dtype, shape, count), SvdVectors::none);
    },
    gesdd_error);

const Example singular_factors_from_elsewhere(
    "check_svd", "",
    [](Generator& generator, Dtype dtype, Shape shape, Index count) {
      const Index k = std::min(shape.rows, shape.cols);
      const auto basis = [&](Index rows) {
        return times_reflectors(householder_qr(generator.gaussian(rows, k)), leading_identity(rows, k));
      };
      const Dense s = tabulate(k, 1, [&](Index i, Index) { return static_cast<double>(k - i); });
      Case made{{Dense(shape.rows, shape.cols, count), Dense(shape.rows, k, count), Dense(k, 1, count),
                 Dense(k, shape.cols, count)}};
      for (Index b = 0; b < count; ++b) {
        const Dense u = basis(shape.rows);
        const Dense v = basis(shape.cols);
        const Dense a = times_adjoint(tabulate(u.rows, k, [&](Index i, Index j) { return u(i, j) * s(j, 0); }), v);
        for (Index i = 0; const Dense& part : {a, u, s, conjugate_transpose(v)})
          std::ranges::copy(rounded(part, dtype).entries, made.inputs[i++].entries.begin() + b * part.rows * part.cols);
      }
      return made;
    },
    [](const Case& given, const Outputs&, Dtype dtype) {
      return svd_error(given.inputs[0], given.inputs[1], given.inputs[2], given.inputs[3], dtype) / svd_limit;
    });

const Example polar_example(
    "polar", "",
    [](Generator& generator, Dtype dtype, Shape shape, Index count) {
      return polar_case(gaussian_of(generator, dtype, shape, count),
                        takes_other_form(shape) ? Side::left : Side::right);
    },
    [](const Case& given, const Outputs& found, Dtype dtype) {
      const bool on_right = given.options.at("side") == static_cast<double>(Side::right);
      return polar_error(given.inputs[0], found.at("u"), found.at("p"), found.at("s"), on_right, dtype) / svd_limit;
    });

/// For a tall A of full rank: X·A = I, and X = X·Xᴴ·Aᴴ, which puts its rows in the range of A.
double pseudo_inverse_error(const Dense& a, const Dense& x, Dtype dtype) {
  if (a.rows < a.cols) return pseudo_inverse_error(conjugate_transpose(a), conjugate_transpose(x), dtype);
  if (!all_finite(x)) return infinity;
  const Dense rows = conjugate_transpose(x);
  const long double condition = one_norm(a) * one_norm(rows);
  return std::max(in_error_units(product_gap(rows, a, identity(a.cols), dtype), condition, a.rows, dtype),
                  in_error_units(product_gap(conjugate_transpose(a), times_adjoint(x, x), rows, dtype),
                                 condition * one_norm(rows), a.rows, dtype));
}

bool has_full_rank(const Case& given, const Outputs& found) {
  return found.at("ranks")(0, 0) == static_cast<double>(std::min(given.inputs[0].rows, given.inputs[0].cols));
}

const Example pinv_example(
    "pinv", "",
    [](Generator& generator, Dtype dtype, Shape shape, Index count) {
      return Case{{gaussian_of(generator, dtype, shape, count)}, {}, {{"rtol", 0}}};
    },
    [](const Case& given, const Outputs& found, Dtype dtype) {
      return has_full_rank(given, found) ? pseudo_inverse_error(given.inputs[0], found.at("x"), dtype) / svd_limit
                                         : infinity;
    });

const Example gelsd_example(
    "gelsd", "",
    [](Generator& generator, Dtype dtype, Shape shape, Index count) {
      return Case{{gaussian_of(generator, dtype, shape, count), gaussian_of(generator, dtype, {shape.rows, 2}, count)},
                  {},
                  {{"rtol", 0}}};
    },
    [](const Case& given, const Outputs& found, Dtype dtype) {
      if (!has_full_rank(given, found)) return infinity;
      return least_squares_error(given.inputs[0], given.inputs[1], found.at("x"), found.at("residual_norms"), dtype) /
             qr_limit;
    });

}  // namespace
}  // namespace verla::testing
