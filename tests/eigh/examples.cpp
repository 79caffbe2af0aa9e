// The routines of the eigenproblem, for the contract suite.
#include "contract/fixture.hpp"
#include "verify/specimens/householder.hpp"

namespace verla::testing {
namespace {

/// Given any subset, it asks for a half of the spectrum.
Example::Make hermitian_case(const Request& request) {
  return [=](Generator& generator, Dtype dtype, Shape shape, Index count) {
    const Index n = shape.order();
    Request sized = request;
    if (request.subset.index() != 0) sized.subset = IndexRange{n / 3, n / 3 + n / 2 - 1};
    return heevd_call(generator.random(n, count), dtype, sized).given;
  };
}

/// Eigenvalues alone are compared with those of a whole eigensystem from the CPU, which must pass itself.
double eigen_error(const Case& given, const Outputs& found, Dtype dtype) {
  const Dense a = whole_hermitian(given.inputs[0]);
  const Dense& w = found.at("w");
  if (found.at("v").cols > 0) return eigh_errors(a, w, found.at("v"), dtype)[0] / eigh_limit;
  if (w.rows == 0) return 0;
  const Answer whole = solve(Queue(Device::cpu()), dtype, a);
  return std::max(eigh_errors(a, whole.values, whole.vectors, dtype)[0],
                  spectrum_errors(a, w, whole.values, dtype)[0]) /
         eigh_limit;
}

const Example heevd_examples[]{
    {"heevd", "", hermitian_case({}), eigen_error},
    {"heevd", ", values alone", hermitian_case({.vectors = false, .triangle = Triangle::upper}), eigen_error},
    {"heevd", ", a subset", hermitian_case({.triangle = Triangle::lower, .subset = IndexRange{}}), eigen_error}};

const Example eigensystem_from_elsewhere(
    "check_eigh", "",
    [](Generator& generator, Dtype dtype, Shape shape, Index count) {
      const Dense a = generator.random(shape.order(), count);
      const Answer factors = solve(Queue(Device::cpu()), dtype, a);
      const auto triangle = static_cast<Triangle>((shape.rows + shape.cols) % 3);
      return Case{{as_given(a, dtype, triangle), factors.values, factors.vectors},
                  {},
                  {{"triangle", static_cast<double>(triangle)}}};
    },
    [](const Case& given, const Outputs&, Dtype dtype) {
      return eigh_errors(whole_hermitian(given.inputs[0]), given.inputs[1], given.inputs[2], dtype)[0] / eigh_limit;
    });

}  // namespace
}  // namespace verla::testing
