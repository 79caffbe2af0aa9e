// The routines of the matrix functions, for the contract suite.
#include "cholesky/fixture.hpp"
#include "verify/specimens/spectral.hpp"

namespace verla::testing {
namespace {

/// An inverse root, which is the one positive X with X·A·X = I. An odd order asks for the eigensystem too.
const Example hefun_example(
    "hefun", "",
    [](Generator& generator, Dtype dtype, Shape shape, Index count) {
      const Index n = shape.order();
      const auto triangle = static_cast<Triangle>((shape.rows + shape.cols) % 3);
      return Case{{as_given(definite_matrices(generator, dtype, n, count), dtype, triangle)},
                  {{'c', n % 2 * n}},
                  {{"exponent", -0.5}, {"triangle", static_cast<double>(triangle)}}};
    },
    [](const Case& given, const Outputs& found, Dtype dtype) {
      const Dense a = whole_hermitian(given.inputs[0]);
      const Dense& x = found.at("x");
      if (found.at("ranks")(0, 0) != static_cast<double>(a.rows) || function_error(x, x, dtype) != 0) return infinity;
      for (Index i = 0; i < x.rows; ++i) {
        if (!(x(i, i).real() > 0)) return infinity;
      }
      const double of_pairs = found.at("v").cols > 0 ? eigh_errors(a, found.at("w"), found.at("v"), dtype)[0] : 0;
      return std::max(of_pairs, function_error(hermitian_part(times(x, times(a, x))), identity(a.rows), dtype)) /
             eigh_limit;
    });

const Example hecomp_example(
    "hecomp", "",
    [](Generator& generator, Dtype dtype, Shape shape, Index count) {
      const Answer factors = solve(Queue(Device::cpu()), dtype, generator.random(shape.order(), count));
      return Case{{factors.vectors, factors.values}};
    },
    [](const Case& given, const Outputs& found, Dtype dtype) {
      const Dense& v = given.inputs[0];
      const Dense weighted = times_diagonal(v, [&](Index j) { return given.inputs[1](j, 0).real(); });
      return function_error(found.at("x"), times_adjoint(weighted, v), dtype) / eigh_limit;
    });

}  // namespace
}  // namespace verla::testing
