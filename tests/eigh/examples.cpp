// The routines of the eigenproblem, for the contract suite.
#include "contract/example.hpp"
#include "verify/specimens/householder.hpp"

namespace verla::testing {
namespace {

/// `wanted` gives the sizes and options for an order.
Example::Make hermitian_case(Triangle triangle, const std::function<Case(Index)>& wanted) {
  return [=](Generator& generator, Dtype dtype, Shape shape, Index count) {
    Case made = wanted(shape.order());
    made.inputs = {as_given(generator.random(shape.order(), count), dtype, triangle)};
    made.options["triangle"] = static_cast<double>(triangle);
    return made;
  };
}

/// Eigenvalues alone are compared with those of a whole eigensystem from the CPU, which must pass itself.
double eigen_error(const Case& given, const Outputs& found, Dtype dtype) {
  const Dense& part = given.inputs[0];
  const Dense a = tabulate(part.rows, part.cols, [&](Index i, Index j) {
    return std::isnan(part(i, j).real()) ? std::conj(part(j, i)) : part(i, j);
  });
  const Dense& w = found.at("w");
  if (found.at("v").cols > 0) return eigh_errors(a, w, found.at("v"), dtype)[0] / eigh_limit;
  if (w.rows == 0) return 0;
  const Answer whole = solve(Queue(Device::cpu()), dtype, a);
  return std::max(eigh_errors(a, whole.values, whole.vectors, dtype)[0],
                  spectrum_errors(a, w, whole.values, dtype)[0]) /
         eigh_limit;
}

const Example whole_spectrum("heevd", "",
                             hermitian_case(Triangle::both, [](Index n) { return Case{{}, {{'j', n}, {'c', n}}}; }),
                             eigen_error);

const Example values_alone("heevd", ", values alone",
                           hermitian_case(Triangle::upper, [](Index n) { return Case{{}, {{'j', n}, {'c', 0}}}; }),
                           eigen_error);

const Example part_of_spectrum(
    "heevd", ", a subset",
    hermitian_case(Triangle::lower, [](Index n) { return Case{{}, {{'j', n / 2}, {'c', n / 2}}, {{"first", n / 3}}}; }),
    eigen_error);

const Example eigensystem_from_elsewhere(
    "check_eigh", "",
    [](Generator& generator, Dtype dtype, Shape shape, Index count) {
      const Dense a = generator.random(shape.order(), count);
      const Answer factors = solve(Queue(Device::cpu()), dtype, a);
      return Case{{a, factors.values, factors.vectors}};
    },
    [](const Case& given, const Outputs&, Dtype dtype) {
      return eigh_errors(given.inputs[0], given.inputs[1], given.inputs[2], dtype)[0] / eigh_limit;
    });

}  // namespace
}  // namespace verla::testing
