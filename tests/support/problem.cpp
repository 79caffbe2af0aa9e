#include "support/problem.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <random>

namespace verla::testing {
namespace {

/// Scratch may have any alignment.
constexpr Index scratch_misalignment = 3;

std::vector<std::byte> scratch_contents(Index size, ScratchFill fill) {
  std::vector<std::byte> bytes(size, fill == ScratchFill::nan ? std::byte{0xff} : std::byte{0});
  if (fill == ScratchFill::junk) {
    std::mt19937_64 engine(size);
    for (Index at = 0; at < size; at += 8) {
      const std::uint64_t word = engine();
      std::memcpy(&bytes[at], &word, std::min<Index>(8, size - at));
    }
  }
  return bytes;
}

/// Reports that claim success, as a reused buffer would: the library must not leave them so.
std::vector<std::byte> stale_reports(Index count) {
  const std::vector<Report> reports(count, Report{Status::ok, 0, 0});
  const auto bytes = std::as_bytes(std::span(reports));
  return {bytes.begin(), bytes.end()};
}

Index values_wanted(const Request& request, Index n) {
  const auto* range = std::get_if<IndexRange>(&request.subset);
  return range != nullptr ? range->last + 1 - range->first : n;
}

Index scratch_for(const Queue& queue, Dtype dtype, const Dense& a, const Request& request) {
  if (request.subset.index() == 0) return scratch_size(queue, dtype, a.rows, a.count, request.vectors);
  const Index vectors = request.vectors ? values_wanted(request, a.rows) : 0;
  return dispatch(dtype, [&]<class T>() { return heevd_subset_scratch_size<T>(queue, a.rows, vectors, a.count); });
}

}  // namespace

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

Answer Answer::member(Index b) const {
  return {values.member(b), vectors.count > 0 ? vectors.member(b) : Dense{}, {reports.at(b)}};
}

CallMemory::CallMemory(const Queue& queue, const Request& request, Index count, Index scratch_bytes) {
  if (request.reports) reports_.emplace(queue, stale_reports(count));
  if (request.scratch != ScratchFill::pool)
    scratch_.emplace(queue, scratch_contents(scratch_bytes, request.scratch), scratch_misalignment);
}

std::span<Report> CallMemory::reports() const {
  if (!reports_) return {};
  return {reinterpret_cast<Report*>(reports_->span().data()), reports_->span().size() / sizeof(Report)};
}

std::vector<Report> CallMemory::read() const {
  if (scratch_) std::ignore = scratch_->read();
  std::vector<Report> read_back(reports().size());
  if (reports_) std::ranges::copy(reports_->read(), std::as_writable_bytes(std::span(read_back)).begin());
  return read_back;
}

Problem::Problem(const Queue& queue, Dtype dtype, const Dense& a, const Request& request)
    : dtype_(dtype),
      request_(request),
      input_(queue, dtype, as_given(a, dtype, request.triangle), request.input),
      values_(queue, traits(dtype).real, Dense(values_wanted(request, a.rows), 1, a.count, stale_output),
              request.output),
      memory_(queue, request, a.count, scratch_for(queue, dtype, a, request)) {
  if (request.vectors && !request.in_place) {
    vectors_.emplace(queue, dtype, Dense(a.rows, values_wanted(request, a.cols), a.count, stale_output),
                     request.output);
  }
}

Event Problem::launch(const Queue& queue, const std::vector<Event>& after) const {
  const HeevdOptions options{.after = after,
                             .scratch = memory_.scratch(),
                             .reports = memory_.reports(),
                             .triangle = request_.triangle,
                             .check = request_.check,
                             .seed = request_.seed};
  return dispatch(dtype_, [&]<class T>() {
    const MatrixView<T> a = input_.view<T>();
    const VectorView<Real<T>> w = values_.view<Real<T>>().column(0);
    if (const auto* range = std::get_if<IndexRange>(&request_.subset))
      return heevd_subset<T>(queue, a, range->first, w, vectors_ ? vectors_->view<T>() : MatrixView<T>{}, options);
    if (!request_.vectors) return heevd_values(queue, a, w, options);
    return heevd<T>(queue, a, w, vectors_ ? vectors_->view<T>() : a, options);
  });
}

Answer Problem::answer() const {
  Answer answer{values_.read(), {}, memory_.read()};
  if (request_.vectors) answer.vectors = vectors_ ? vectors_->read() : input_.read();
  return answer;
}

Answer solve(const Queue& queue, Dtype dtype, const Dense& a, const Request& request) {
  const Problem problem(queue, dtype, a, request);
  problem.launch(queue).wait();
  if (!request.vectors || !request.in_place) {
    EXPECT_TRUE(identical(problem.input().read(), as_given(a, dtype, request.triangle))) << "the input was changed";
  }
  return problem.answer();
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
