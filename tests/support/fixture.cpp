#include "support/fixture.hpp"

#include <algorithm>

namespace verla::testing {
namespace {

using ::testing::AssertionFailure;
using ::testing::AssertionSuccess;

Verdict within_limit(const Answer& answer, const std::vector<double>& errors, Status status) {
  if (answer.reports.size() != errors.size()) return AssertionFailure() << answer.reports.size() << " reports";
  for (std::size_t b = 0; b < errors.size(); ++b) {
    const Report& report = answer.reports[b];
    if (report.status == status && errors[b] < eigh_limit) continue;
    return AssertionFailure() << "member " << b << " of " << errors.size() << ", n = " << answer.values.rows
                              << (answer.vectors.cols > 0 ? ", with vectors: " : ", values only: ")
                              << to_string(report.status) << " (residual " << report.residual << ", orthogonality "
                              << report.orthogonality << "), and off by " << errors[b] << " n·ε";
  }
  return AssertionSuccess();
}

}  // namespace

Verdict Fixture::passes(const Dense& a, const Answer& answer, Status status) const {
  if (std::ssize(answer.vectors.entries) != a.rows * answer.values.rows * a.count)
    return AssertionFailure() << "the vectors have another shape";
  return within_limit(answer, eigh_errors(a, answer.values, answer.vectors, dtype), status);
}

Verdict Fixture::has_spectrum(const Dense& a, const Answer& answer, const Dense& expected, Status status) const {
  if (answer.values.rows != expected.rows) return AssertionFailure() << answer.values.rows << " eigenvalues";
  return within_limit(answer, spectrum_errors(a, answer.values, expected, dtype), status);
}

Verdict Fixture::solves(const Dense& a, Request request) const {
  request.vectors = true;
  const Answer full = solve(a, request);
  if (Verdict verdict = passes(a, full); !verdict) return verdict;
  request.vectors = false;
  return has_spectrum(a, solve(a, request), full.values);
}

Dense from_rows(const std::vector<std::vector<Number>>& rows) {
  return tabulate(std::ssize(rows), std::ssize(rows.front()), [&](Index i, Index j) { return rows[i][j]; });
}

Dense column_of(const std::vector<Number>& entries) {
  Dense x(std::ssize(entries), 1);
  x.entries = entries;
  return x;
}

Dense in_form(const Dense& a, Form form) {
  const bool transposes = form == Form::transposed || form == Form::adjoint;
  const bool conjugates = form == Form::conjugated || form == Form::adjoint;
  Dense formed(transposes ? a.cols : a.rows, transposes ? a.rows : a.cols, a.count);
  for (Index at = 0; at < std::ssize(a.entries); ++at) {
    const Index i = at % a.rows;
    const Index j = at / a.rows % a.cols;
    const Index b = at / a.rows / a.cols;
    (transposes ? formed(j, i, b) : formed(i, j, b)) = conjugates ? std::conj(a.entries[at]) : a.entries[at];
  }
  return formed;
}

std::set<Index> around_edges(Sizes edges, Index largest) {
  for (Index power = 2; power <= largest; power *= 2) edges.insert(edges.end(), {power, power / 2 * 3});
  std::set<Index> sizes;
  for (const Index edge : edges) {
    if (0 < edge && edge <= largest) sizes.insert({edge - 1, edge, edge + 1});
  }
  return sizes;
}

Index largest_fused_order(const detail::Tuning& tuning, Dtype dtype, Index count) {
  Index n = 0;
  while (dispatch(dtype, [&]<class T>() { return detail::is_fused<T>(tuning, n + 1, count, true); })) ++n;
  return n;
}

Verdict same_bits(const Answer& first, const Answer& second) {
  if (!identical(first.values, second.values)) return AssertionFailure() << "the eigenvalues differ";
  if (!identical(first.vectors, second.vectors)) return AssertionFailure() << "the eigenvectors differ";
  if (!std::ranges::equal(std::as_bytes(std::span(first.reports)), std::as_bytes(std::span(second.reports)))) {
    return AssertionFailure() << "the reports differ";
  }
  return AssertionSuccess();
}

Verdict is_refused(const Answer& answer, Status status) {
  const Status got = answer.reports.at(0).status;
  if (got != status)
    return AssertionFailure() << "the status is " << to_string(got) << " at n = " << answer.values.rows;
  if (!all_nan(answer.values) || !all_nan(answer.vectors)) return AssertionFailure() << "an output holds numbers";
  return AssertionSuccess();
}

Verdict mentions(const std::string& message, std::initializer_list<std::string_view> words) {
  for (const std::string_view word : words) {
    if (message.find(word) == std::string::npos) return AssertionFailure() << '"' << message << "\" lacks " << word;
  }
  return AssertionSuccess();
}

}  // namespace verla::testing
