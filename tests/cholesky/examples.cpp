// The routines of the Cholesky family, for the contract suite.
#include "cholesky/fixture.hpp"

namespace verla::testing {
namespace {

Dense as_lower_factor(const Case& given, const Dense& factor) {
  return given.options.at("upper") != 0 ? conjugate_transpose(factor) : factor;
}

CallOptions triangle_options(Triangle triangle, bool upper) {
  return {{"triangle", static_cast<double>(triangle)}, {"upper", upper}};
}

Example potrf_example(const char* variant, Triangle triangle, bool upper) {
  return {"potrf", variant,
          [=](Generator& generator, Dtype dtype, Shape shape, Index count) {
            const Dense a = definite_matrices(generator, dtype, shape.order(), count);
            return Case{{as_given(a, dtype, triangle)}, {}, triangle_options(triangle, upper)};
          },
          [](const Case& given, const Outputs& found, Dtype dtype) {
            return cholesky_error(whole_hermitian(given.inputs[0]), as_lower_factor(given, found.at("factor")), dtype) /
                   cholesky_limit;
          }};
}

const Example potrf_examples[]{potrf_example("", Triangle::both, false),
                               potrf_example(", upper from lower", Triangle::lower, true)};

const Example potrs_example(
    "potrs", "",
    [](Generator& generator, Dtype dtype, Shape shape, Index count) {
      const bool upper = shape.cols % 2 == 0;
      const Dense l = lower_factors(generator, dtype, shape.order(), count);
      return Case{{as_given(upper ? adjoints(l) : l, dtype, upper ? Triangle::upper : Triangle::lower),
                   rounded(generator.gaussian(shape.order(), shape.cols, count), dtype)},
                  {},
                  {{"upper", upper}}};
    },
    [](const Case& given, const Outputs& found, Dtype dtype) {
      const Dense l = as_lower_factor(given, given.inputs[0]);
      return solution_error(l, given.inputs[1], found.at("x"), dtype) / cholesky_limit;
    },
    false);

/// The last row and column repeat the first, so the rank is n − 1.
const Example pstrf_example(
    "pstrf", "",
    [](Generator& generator, Dtype dtype, Shape shape, Index count) {
      const Index n = shape.order();
      Dense a = definite_matrices(generator, dtype, n, count);
      for (Index b = 0; b < count; ++b) {
        for (Index i = 0; i < n; ++i) a(n - 1, i, b) = a(0, i, b);
        for (Index i = 0; i < n; ++i) a(i, n - 1, b) = a(i, 0, b);
      }
      const Triangle triangle = n % 2 == 0 ? Triangle::upper : Triangle::both;
      return Case{{as_given(a, dtype, triangle)}, {}, triangle_options(triangle, n % 3 == 0)};
    },
    [](const Case& given, const Outputs& found, Dtype dtype) {
      const Index n = given.inputs[0].rows;
      const Index rank = n > 1 ? n - 1 : n;
      if (found.at("ranks")(0, 0) != static_cast<double>(rank)) return infinity;
      const Dense l = as_lower_factor(given, found.at("factor"));
      return pivoted_error(whole_hermitian(given.inputs[0]), l, found.at("pivots"), rank, dtype) / cholesky_limit;
    });

const Example cholesky_factor_from_elsewhere(
    "check_cholesky", "",
    [](Generator& generator, Dtype dtype, Shape shape, Index count) {
      const Dense l = lower_factors(generator, dtype, shape.order(), count);
      Dense a = l;
      for (Index b = 0; b < count; ++b)
        std::ranges::copy(times_adjoint(l.member(b), l.member(b)).entries, a.entries.begin() + b * a.rows * a.cols);
      return Case{{rounded(hermitian_part(a), dtype), l}};
    },
    [](const Case& given, const Outputs&, Dtype dtype) {
      return cholesky_error(given.inputs[0], given.inputs[1], dtype) / cholesky_limit;
    });

}  // namespace
}  // namespace verla::testing
