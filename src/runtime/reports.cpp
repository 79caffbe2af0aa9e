#include "verla/report.hpp"

#include <array>
#include <sstream>

#include "numerics/verdict.hpp"
#include "runtime/reports.hpp"
#include "verla/any_view.hpp"

namespace verla {
namespace {

struct StatusText {
  std::string_view name;
  std::string_view meaning;
};

StatusText text_of(Status status) {
  constexpr std::array<StatusText, static_cast<std::size_t>(detail::last_status) + 1> texts{{
      {"not_run", "the work never ran"},
      {"ok", "solved and checked"},
      {"recovered", "solved and checked at the second attempt"},
      {"unchecked", "solved with the check off"},
      {"non_finite_input", "it holds NaN or Inf"},
      {"not_hermitian", "it differs from its conjugate transpose; if only one triangle is filled, name that triangle"},
      {"out_of_range", "the answer does not fit in its type, or an eigenvalue is outside the function's domain"},
      {"not_converged", "an iteration did not converge"},
      {"check_failed", "the answer failed its check"},
      {"not_positive_definite", "its factorization met a pivot that is not positive"},
      {"singular", "its reciprocal condition is under rcond, or too small for an answer that can be trusted"},
      {"defective", "its eigenvectors are no basis, as in a Jordan block; its eigenvalues and its Schur form exist"},
  }};
  const auto index = static_cast<std::size_t>(status);
  return index < texts.size() ? texts[index] : StatusText{"invalid", "its report is corrupt"};
}

}  // namespace

std::string_view to_string(Type type) {
  constexpr std::array names{"float16",   "bfloat16",   "complex32", "float32", "float64",
                             "complex64", "complex128", "int32",     "int64"};
  return names.at(static_cast<std::size_t>(type));
}

std::string_view to_string(Status status) { return text_of(status).name; }

template <Scalar T>
double check_limit(Index rows) {
  return detail::error_limit<Real<T>>(rows);
}

template double check_limit<float>(Index);
template double check_limit<double>(Index);
template double check_limit<std::complex<float>>(Index);
template double check_limit<std::complex<double>>(Index);

namespace detail {

std::string_view meaning_of(Status status) { return text_of(status).meaning; }

NumericalError failure_error(const char* routine, std::vector<NumericalError::Failure> known, Index failed,
                             Index count) {
  constexpr Index most_named = 5;
  const Index named = lesser(most_named, std::ssize(known));
  std::ostringstream message;
  message << routine << ": ";
  if (count > 1) message << failed << " of " << count << " matrices failed: ";
  for (Index i = 0; i < named; ++i) {
    const auto& [index, report] = known[static_cast<std::size_t>(i)];
    const StatusText text = text_of(report.status);
    message << (i > 0 ? "; " : "") << (count > 1 ? "matrix " + std::to_string(index) : "the matrix") << " is "
            << text.name << " (" << text.meaning << ")";
    if (report.index >= 0) message << " at pivot " << report.index;
    if (report.status == Status::singular && report.rcond > 0) message << " at " << report.rcond;
  }
  if (failed > named) message << "; and " << failed - named << " more";
  return {message.str(), std::move(known)};
}

BatchReport summarize(std::vector<Report> members) {
  BatchReport batch{{Status::ok, 0, 0}, std::move(members)};
  for (const Report& member : batch.members) {
    // The first failure stands; among successes, the enumerators go from best to worst.
    if (succeeded(batch.status) && (!succeeded(member.status) || member.status > batch.status)) {
      batch.status = member.status;
      batch.index = member.index;
    }
    batch.residual = greater_magnitude(batch.residual, magnitude(member.residual));
    batch.orthogonality = greater_magnitude(batch.orthogonality, magnitude(member.orthogonality));
    batch.rcond = std::fmin(batch.rcond, member.rcond);
  }
  return batch;
}

void demand_success(const char* routine, const std::vector<Report>& members) {
  std::vector<NumericalError::Failure> failures;
  for (std::size_t b = 0; b < members.size(); ++b) {
    if (succeeded(members[b].status)) continue;
    failures.push_back({static_cast<Index>(b), members[b]});
    if (members[b].status == Status::not_run) failures.back().report.index = -1;  // it is all zero bytes
  }
  const Index failed = std::ssize(failures);
  if (failed > 0) throw failure_error(routine, std::move(failures), failed, std::ssize(members));
}

}  // namespace detail
}  // namespace verla
