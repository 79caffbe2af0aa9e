// The routines for general square matrices, for the contract suite.
#include "eig/fixture.hpp"

namespace verla::testing {
namespace {

Dense general_of(Generator& generator, Dtype dtype, Shape shape, Index count) {
  return rounded(generator.gaussian(shape.order(), shape.order(), count), dtype);
}

Case one_general_input(Generator& generator, Dtype dtype, Shape shape, Index count) {
  return {{general_of(generator, dtype, shape, count)}};
}

const Example gehrd_example("gehrd", "", one_general_input, [](const Case& given, const Outputs& found, Dtype dtype) {
  if (!found.at("q").entries.empty() && found.at("q")(0, 0) != 1.0) return infinity;
  return hessenberg_error(given.inputs[0], found.at("h"), found.at("q"), dtype) / eig_limit;
});

const Example gees_example("gees", "", one_general_input, [](const Case& given, const Outputs& found, Dtype dtype) {
  return schur_error(given.inputs[0], found.at("t"), found.at("q"), found.at("values"), dtype) / eig_limit;
});

/// Row k has the real part k, or that of the row before if they are a pair. Every third is selected.
Case schur_forms(Generator& generator, Dtype dtype, Shape shape, Index count) {
  const Index n = shape.order();
  Case made{{generator.gaussian(n, n, count), Dense(n, 1, count)}};
  Dense& t = made.inputs[0];
  for (Index b = 0; b < count; ++b) {
    for (Index k = 0; k < n; ++k) {
      for (Index i = k; i < n; ++i) t(i, k, b) = i == k ? static_cast<double>(k) : 0;
      made.inputs[1](k, 0, b) = k % 3 == 2 ? 1 : 0;
      if (traits(dtype).complex || k % 5 % 2 == 0) continue;
      t(k, k, b) = t(k - 1, k - 1, b);
      t(k, k - 1, b) = t(k - 1, k, b).real() < 0 ? 1 : -1;
    }
  }
  t = rounded(t, dtype);
  return made;
}

const Example trsen_example("trsen", "", schur_forms, [](const Case& given, const Outputs& found, Dtype dtype) {
  const Dense& t = given.inputs[0];
  std::vector<double> expected[2];
  for (Index k = 0; k < t.rows; ++k) {
    const Index partner = k + 1 < t.rows && t(k + 1, k) != 0.0 ? k + 1 : k > 0 && t(k, k - 1) != 0.0 ? k - 1 : k;
    expected[given.inputs[1](k, 0) != 0.0 || given.inputs[1](partner, 0) != 0.0 ? 0 : 1].push_back(t(k, k).real());
  }
  Index k = 0;
  for (const auto& part : expected) {
    for (const double value : part) {
      if (!(std::abs(found.at("values")(k++, 0).real() - value) < 0.1)) return infinity;
    }
  }
  return schur_error(t, found.at("s"), found.at("z"), found.at("values"), dtype) / eig_limit;
});

/// Any Q, and a cyclic shift with signs.
Case bases_and_turns(Generator& generator, Dtype dtype, Shape shape, Index count) {
  const Index n = shape.order();
  Case made{{general_of(generator, dtype, shape, count), Dense(n, n, count)}};
  for (Index b = 0; b < count; ++b) {
    for (Index j = 0; j < n; ++j) made.inputs[1]((j + 1) % n, j, b) = j % 2 == 0 ? 1 : -1;
  }
  return made;
}

double turning_error(const Case& given, const Outputs& found, Dtype dtype) {
  const Dense& q = given.inputs[0];
  return in_error_units(one_norm(found.at("z") + times(q, given.inputs[1]) * -1), one_norm(q), q.rows, dtype);
}

const Example turn_basis_example("turn_basis", "", bases_and_turns, turning_error);

/// 1/condition against |yᴴ·x|.
double conditions_error(const Dense& conditions, const Dense& x, const Dense& y, Dtype dtype) {
  double worst = 0;
  for (Index k = 0; k < conditions.rows; ++k) {
    Number overlap = 0;
    for (Index i = 0; i < x.rows; ++i) overlap += std::conj(y(i, k)) * x(i, k);
    const double gap = std::abs(1 / conditions(k, 0).real() - std::abs(overlap));
    worst = std::isnan(gap) ? infinity : std::max(worst, in_error_units(gap, 1, x.rows, dtype));
  }
  return worst;
}

double geev_error(const Case& given, const Outputs& found, Dtype dtype) {
  const Dense& a = given.inputs[0];
  const Dense& values = found.at("values");
  const Dense& x = found.at("vectors");
  const Dense& y = found.at("left_vectors");
  if (!traits(dtype).complex && !(comes_in_pairs(values, x) && comes_in_pairs(values, y))) return infinity;
  return std::max({eigenvectors_error(a, values, x, dtype), left_eigenvectors_error(a, values, y, dtype),
                   conditions_error(found.at("conditions"), x, y, dtype)}) /
         eig_limit;
}

const Example geev_example(
    "geev", "",
    [](Generator& generator, Dtype dtype, Shape shape, Index count) {
      return geev_case(general_of(generator, dtype, shape, count));
    },
    geev_error);

/// The sums of the values and of their squares are the traces of A and A².
const Example geev_values_example(
    "geev", ", values alone",
    [](Generator& generator, Dtype dtype, Shape shape, Index count) {
      return geev_case(general_of(generator, dtype, shape, count), false);
    },
    [](const Case& given, const Outputs& found, Dtype dtype) {
      const Dense& a = given.inputs[0];
      Number gaps[2]{};
      for (Index k = 0; k < a.rows; ++k) {
        const Number value = found.at("values")(k, 0);
        gaps[0] += value - a(k, k);
        gaps[1] += value * value;
        for (Index i = 0; i < a.rows; ++i) gaps[1] -= a(k, i) * a(i, k);
      }
      if (!all_finite(found.at("values"))) return infinity;
      const long double norm = one_norm(a);
      return std::max(in_error_units(std::abs(gaps[0]), norm, a.rows, dtype),
                      in_error_units(std::abs(gaps[1]), norm * norm, a.rows, dtype)) /
             eig_limit;
    });

}  // namespace
}  // namespace verla::testing
