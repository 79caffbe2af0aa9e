// The routines of the LU family, for the contract suite.
#include "lu/fixture.hpp"

namespace verla::testing {

Dense regular_matrices(Generator& generator, Dtype dtype, Index n, Index count) {
  Dense a = generator.gaussian(n, n, count);
  for (Index b = 0; b < count; ++b) {
    for (Index j = 0; j < n; ++j) a((n - j + b) % n, j, b) += 8 + 3 * std::sqrt(static_cast<double>(n));
  }
  return rounded(a, dtype);
}

namespace {

Case general_case(Generator& generator, Dtype dtype, Shape shape, Index count) {
  return {{rounded(generator.gaussian(shape.rows, shape.cols, count), dtype)}};
}

Case regular_case(Generator& generator, Dtype dtype, Shape shape, Index count) {
  const double size = 8 + 3 * std::sqrt(static_cast<double>(shape.order()));  // which keeps the determinant in range
  return {{rounded(regular_matrices(generator, dtype, shape.order(), count) * (1 / size), dtype)}};
}

double packed_error(const Case& given, const Outputs& found, Dtype dtype) {
  const Dense& a = given.inputs[0];
  return lu_error(a, found.at("lu"), order_after(found.at("pivots"), a.rows), dtype) / lu_limit;
}

const Example getrf_examples[]{{"getrf", "", general_case, packed_error},
                               {"getrf", ", square", regular_case, packed_error}};

const Example plu_example("plu", "", general_case, [](const Case& given, const Outputs& found, Dtype dtype) {
  const Dense& a = given.inputs[0];
  const Dense& l = found.at("l");
  const Dense& u = found.at("u");
  const Dense packed = tabulate(a.rows, a.cols, [&](Index i, Index j) { return i > j ? l(i, j) : u(i, j); });
  Sizes order;
  for (const Number row : found.at("order").entries) order.push_back(std::llround(row.real()));
  Sizes sorted = order;
  std::ranges::sort(sorted);
  const bool formed = unit_lower_part(packed).entries == l.entries && upper_rows(packed).entries == u.entries &&
                      sorted == order_after({}, a.rows);
  return formed ? lu_error(a, packed, order, dtype) / lu_limit : infinity;
});

/// By Givens rotations in `long double`, which need no pivots.
std::complex<long double> reference_determinant(const Dense& given) {
  using Wide = std::complex<long double>;
  std::vector<Wide> entries(given.entries.begin(), given.entries.end());
  const auto a = column_major(entries.data(), given.rows, given.rows);
  Wide product = 1;
  for (Index k = 0; k < a.rows; ++k) {
    for (Index i = k + 1; i < a.rows; ++i) {
      if (a(i, k) == Wide{}) continue;
      const long double length = std::hypot(std::abs(a(k, k)), std::abs(a(i, k)));
      const Wide c = a(k, k) / length;
      const Wide s = a(i, k) / length;
      for (Index j = k; j < a.rows; ++j)
        a(i, j) = c * a(i, j) - s * std::exchange(a(k, j), std::conj(c) * a(k, j) + std::conj(s) * a(i, j));
    }
    product *= a(k, k);
  }
  return product;
}

double determinant_error(const Case& given, std::complex<long double> found, Dtype dtype, long double logarithm = 0) {
  const Index n = std::max<Index>(given.inputs[0].rows, 1);
  const long double error = std::abs(found / reference_determinant(given.inputs[0]) - 1.0L) / (1 + std::abs(logarithm));
  return static_cast<double>(error) / error_unit(n, dtype) / lu_limit;
}

const Example gedet_example("gedet", "", regular_case, [](const Case& given, const Outputs& found, Dtype dtype) {
  return determinant_error(given, found.at("values")(0, 0), dtype);
});

const Example gelogdet_example("gelogdet", "", regular_case, [](const Case& given, const Outputs& found, Dtype dtype) {
  const long double logarithm = found.at("logarithms")(0, 0).real();
  return determinant_error(given, std::complex<long double>(found.at("signs")(0, 0)) * std::exp(logarithm), dtype,
                           logarithm);
});

/// The matrix that is meant by what is read.
Dense assumed_matrix(const Case& given) {
  const Dense& a = given.inputs[0];
  const auto assume = static_cast<Assume>(given.options.contains("assume") ? given.options.at("assume") : 0);
  if (assume == Assume::positive_definite) return whole_hermitian(a);
  return tabulate(a.rows, a.cols, [&](Index i, Index j) {
    return assume == (i < j ? Assume::lower_triangular : Assume::upper_triangular) && i != j ? 0 : a(i, j);
  });
}

/// A dominant diagonal, with NaN in what this assumption does not read.
Dense dominant_matrices(Generator& generator, Dtype dtype, Index n, Index count, Assume assume, Triangle triangle) {
  Dense a = assume == Assume::positive_definite ? generator.random(n, count) : generator.gaussian(n, n, count);
  for (Index at = 0; at < n * n * count; ++at) {
    const Index i = at % n;
    const Index j = at / n % n;
    if (i == j) a.entries[at] += 8 + 3 * std::sqrt(static_cast<double>(n));
    if (i != j && assume == (i < j ? Assume::lower_triangular : Assume::upper_triangular)) a.entries[at] = not_a_number;
  }
  return assume == Assume::positive_definite ? as_given(rounded(a, dtype), dtype, triangle) : rounded(a, dtype);
}

double gesv_error(const Case& given, const Outputs& found, Dtype dtype) {
  return system_error(assumed_matrix(given), given.inputs[1], found.at("x"), dtype) / lu_limit;
}

const Example gesv_examples[]{
    {"gesv", "",
     [](Generator& generator, Dtype dtype, Shape shape, Index count) {
       return Case{{regular_matrices(generator, dtype, shape.order(), count),
                    rounded(generator.gaussian(shape.order(), shape.cols, count), dtype)}};
     },
     gesv_error},
    {"gesv", ", with an assumption",
     [](Generator& generator, Dtype dtype, Shape shape, Index count) {
       const auto assume = static_cast<Assume>(1 + shape.rows % 3);
       const auto triangle = static_cast<Triangle>(shape.cols % 3);
       return Case{{dominant_matrices(generator, dtype, shape.order(), count, assume, triangle),
                    rounded(generator.gaussian(shape.order(), shape.cols, count), dtype)},
                   {},
                   {{"assume", static_cast<double>(assume)}, {"triangle", static_cast<double>(triangle)}}};
     },
     gesv_error}};

const Example geinv_example("geinv", "", regular_case, [](const Case& given, const Outputs& found, Dtype dtype) {
  return system_error(given.inputs[0], identity(given.inputs[0].rows), found.at("x"), dtype) / lu_limit;
});

const Example getrs_example(
    "getrs", "",
    [](Generator& generator, Dtype dtype, Shape shape, Index count) {
      const Index n = shape.order();
      const Dense lu = dominant_matrices(generator, dtype, n, count, Assume::general, {});
      Dense pivots(n, 1, count);
      for (Index at = 0; at < n * count; ++at)
        pivots.entries[at] = static_cast<double>(at % n + (7 * at + 3) % (n - at % n));
      return Case{{rounded(lu * (1 / (8 + 3 * std::sqrt(static_cast<double>(n)))), dtype), pivots,
                   rounded(generator.gaussian(n, shape.cols, count), dtype)},
                  {},
                  {{"form", (shape.rows + shape.cols) % 4}}};
    },
    [](const Case& given, const Outputs& found, Dtype dtype) {
      const Dense& lu = given.inputs[0];
      const Dense product = times_adjoint(unit_lower_part(lu), conjugate_transpose(upper_rows(lu)));
      const Sizes order = order_after(given.inputs[1], lu.rows);
      Dense a = product;
      for (Index at = 0; at < a.rows * a.cols; ++at) a(order[at % a.rows], at / a.rows) = product.entries[at];
      const auto form = static_cast<Form>(given.options.contains("form") ? given.options.at("form") : 0);
      return system_error(in_form(a, form), given.inputs[2], found.at("x"), dtype) / lu_limit;
    });

}  // namespace
}  // namespace verla::testing
