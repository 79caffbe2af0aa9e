#include "support/problem.hpp"

#include "contract/fixture.hpp"

namespace verla::testing {

Dense as_given(const Dense& a, Dtype dtype, Triangle triangle) {
  Dense given = a;
  for (Index b = 0; b < a.count && triangle != Triangle::both; ++b) {
    for (Index j = 0; j < a.cols; ++j) {
      for (Index i = j + 1; i < a.rows; ++i) {
        (triangle == Triangle::upper ? given(i, j, b) : given(j, i, b)) = {not_a_number, not_a_number};
      }
    }
  }
  return rounded(std::move(given), dtype);
}

Dense whole_hermitian(const Dense& given) {
  return tabulate(given.rows, given.cols, [&](Index i, Index j) {
    return i == j ? given(i, i).real() : std::isnan(given(i, j).real()) ? std::conj(given(j, i)) : given(i, j);
  });
}

Answer Answer::member(Index b) const {
  return {values.member(b), vectors.count > 0 ? vectors.member(b) : Dense{}, {reports.at(b)}};
}

Trial heevd_call(const Dense& a, Dtype dtype, const Request& request) {
  const auto* const range = std::get_if<IndexRange>(&request.subset);
  const Index wanted = range != nullptr ? range->last + 1 - range->first : a.rows;
  Case given{{as_given(a, dtype, request.triangle)},
             {{'j', wanted}, {'c', request.vectors ? wanted : 0}},
             {{"triangle", static_cast<double>(request.triangle)}}};
  if (range != nullptr) given.options["first"] = static_cast<double>(range->first);
  return Trial::of("heevd", std::move(given), request);
}

Answer answer_of(const Operands& operands) {
  auto [outputs, reports] = operands.results();
  return {std::move(outputs.at("w")), std::move(outputs.at("v")), std::move(reports)};
}

Answer solve(const Queue& queue, Dtype dtype, const Dense& a, const Request& request) {
  const Operands operands(queue, dtype, heevd_call(a, dtype, request));
  const HeevdOptions options{{}, operands.scratch(), operands.reports(), request.triangle, request.check, request.seed};
  const auto* const range = std::get_if<IndexRange>(&request.subset);
  dispatch(dtype, [&]<class T>() {
    const MatrixView<T> input = operands.request.matrices<T>("a");
    const VectorView<Real<T>> w = operands.request.vectors<Real<T>>("w");
    const MatrixView<T> v = request.vectors ? operands.request.matrices<T>("v") : MatrixView<T>{};
    EXPECT_EQ(range != nullptr ? heevd_subset_scratch_size<T>(queue, a.rows, v.cols, a.count)
                               : scratch_size(queue, dtype, a.rows, a.count, request.vectors),
              detail::scratch_size(queue, operands.request));
    if (range != nullptr) return heevd_subset<T>(queue, input, range->first, w, v, options);
    return request.vectors ? heevd<T>(queue, input, w, v, options) : heevd_values(queue, input, w, options);
  }).wait();
  operands.expect_inputs_kept();
  return answer_of(operands);
}

Answer solve_by_value(const Queue& queue, Dtype dtype, const Dense& a, const Request& request) {
  const Dense given = as_given(a, dtype, request.triangle);
  const GuardedArray input(queue, dtype, given, request.input);
  const EighOptions options{request.triangle, request.check, request.seed, request.subset};
  Answer answer = dispatch(dtype, [&]<class T>() -> Answer {
    if (!request.vectors) {
      const auto [w, report] = eigvalsh(queue, input.view<T>(), options);
      return {dense_of(w), {}, report.members};
    }
    const auto [w, v, report] = eigh(queue, input.view<T>(), options);
    return {dense_of(w), dense_of(v), report.members};
  });
  EXPECT_TRUE(identical(input.read(), given)) << "the input was changed";
  return answer;
}

BatchReport check_factors(const Queue& queue, Dtype dtype, const Dense& a, const Answer& factors,
                          const Request& request) {
  const GuardedArray input(queue, dtype, as_given(a, dtype, request.triangle), request.input);
  const GuardedArray w(queue, traits(dtype).real, factors.values, request.output);
  const GuardedArray v(queue, dtype, factors.vectors, request.output);
  return dispatch(dtype, [&]<class T>() {
    return check_eigh(queue, input.view<T>(), w.view<Real<T>>().column(0), v.view<T>(),
                      {request.triangle, request.seed});
  });
}

Index scratch_size(const Queue& queue, Dtype dtype, Index n, Index count, bool vectors) {
  return dispatch(dtype, [&]<class T>() {
    return vectors ? heevd_scratch_size<T>(queue, n, count) : heevd_values_scratch_size<T>(queue, n, count);
  });
}

}  // namespace verla::testing
