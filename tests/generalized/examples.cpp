// The routines of the generalized eigenproblem, for the contract suite.
#include "cholesky/fixture.hpp"
#include "verify/specimens/spectral.hpp"

namespace verla::testing {
namespace {

double error_of_pairs(const Case& given, const Outputs& found, Dtype dtype) {
  const int type = given.options.contains("type") ? static_cast<int>(given.options.at("type")) : 1;
  return pencil_error(whole_hermitian(given.inputs[0]), whole_hermitian(given.inputs[1]), type, found.at("w"),
                      found.at("v"), dtype) /
         eigh_limit;
}

const Example hegvd_example(
    "hegvd", "",
    [](Generator& generator, Dtype dtype, Shape shape, Index count) {
      const Index n = shape.order();
      return Case{{generator.random(n, count), definite_matrices(generator, dtype, n, count)}, {{'j', n}, {'c', n}}};
    },
    error_of_pairs);

/// It asks for a half of the spectrum, and its shape chooses the type.
const Example hegvd_factored_example(
    "hegvd_factored", "",
    [](Generator& generator, Dtype dtype, Shape shape, Index count) {
      const Index n = shape.order();
      const Dense l = lower_factors(generator, dtype, n, count);
      Dense b = l;
      for (Index k = 0; k < count; ++k)
        std::ranges::copy(times_adjoint(l.member(k), l.member(k)).entries, b.entries.begin() + k * n * n);
      constexpr Triangle triangle = Triangle::upper;
      return Case{
          {as_given(generator.random(n, count), dtype, triangle), as_given(hermitian_part(b), dtype, triangle),
           as_given(l, dtype, Triangle::lower)},
          {{'j', n - n / 2}, {'c', n - n / 2}},
          {{"triangle", static_cast<double>(triangle)}, {"type", 1 + (shape.rows + shape.cols) % 3}, {"first", n / 3}}};
    },
    error_of_pairs);

/// The last rows and columns of A and B repeat the first, as in a basis that holds one function twice.
const Example hegvd_truncated_example(
    "hegvd_truncated", "",
    [](Generator& generator, Dtype dtype, Shape shape, Index count) {
      const Index n = shape.order();
      Case given{{generator.random(n, count), definite_matrices(generator, dtype, n, count)},
                 {{'j', n}, {'c', n}},
                 {{"rtol", 1e-3}, {"triangle", static_cast<double>(Triangle::lower)}}};
      for (Dense& m : given.inputs) {
        for (Index b = 0; b < count; ++b) {
          for (Index i = 0; i < n; ++i) m(n - 1, i, b) = m(0, i, b);
          for (Index i = 0; i < n; ++i) m(i, n - 1, b) = m(i, 0, b);
        }
        m = as_given(m, dtype, Triangle::lower);
      }
      return given;
    },
    [](const Case& given, const Outputs& found, Dtype dtype) {
      const Index n = given.inputs[0].rows;
      const Index rank = n > 1 ? n - 1 : n;
      const Dense v = leading_block(found.at("v"), n, rank);
      if (found.at("ranks")(0, 0) != static_cast<double>(rank) ||
          distance(leading_block(v, n, n), found.at("v")) != 0 || (rank < n && found.at("w")(rank, 0) != infinity))
        return infinity;
      return error_of_pairs(given, {{"w", leading_block(found.at("w"), rank, 1)}, {"v", v}}, dtype);
    });

}  // namespace
}  // namespace verla::testing
