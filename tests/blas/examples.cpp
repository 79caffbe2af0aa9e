// gemm and trsm, for the contract suite.
#include "contract/example.hpp"
#include "verify/specimens/householder.hpp"

namespace verla::testing {
namespace {

/// ‖a·b + c − d‖₁ as a share of what rounding explains.
double product_error(const Dense& a, const Dense& b, const Dense& c, const Dense& d, Dtype dtype) {
  const double gap = distance(times(a, b) + c, d);
  return gap == 0 ? 0
                  : static_cast<double>(gap / (one_norm(a) * one_norm(b) + one_norm(c))) /
                        (4 * error_unit(a.cols + 1, dtype));
}

const Example product_example(
    "gemm", "",
    [](Generator& generator, Dtype dtype, Shape shape, Index count) {
      const auto draw = [&](Index rows, Index cols) { return rounded(generator.gaussian(rows, cols, count), dtype); };
      return Case{{draw(shape.rows, shape.cols), draw(9, shape.cols), draw(shape.rows, 9)},
                  {{'m', shape.rows}, {'n', 9}},
                  {{"form_b", static_cast<double>(Form::adjoint)}, {"beta_real", 1}}};
    },
    [](const Case& given, const Outputs& found, Dtype dtype) {
      return product_error(given.inputs[0], conjugate_transpose(given.inputs[1]), given.inputs[2], found.at("product"),
                           dtype);
    });

const Example substitution_example(
    "trsm", "",
    [](Generator& generator, Dtype dtype, Shape shape, Index count) {
      const Index n = shape.order();
      Dense a = generator.random(n, count);
      for (Index at = 0; at < n * count; ++at) a(at % n, at % n, at / n) += static_cast<double>(n + 5);
      return Case{{as_given(a, dtype, Triangle::upper), rounded(generator.gaussian(n, 9, count), dtype)},
                  {},
                  {{"triangle", static_cast<double>(Triangle::upper)}}};
    },
    [](const Case& given, const Outputs& found, Dtype dtype) {
      return product_error(upper_part(given.inputs[0]), found.at("x"), Dense(found.at("x").rows, 9), given.inputs[1],
                           dtype);
    });

}  // namespace
}  // namespace verla::testing
