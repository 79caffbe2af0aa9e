// Turns reports into what the caller sees.
#pragma once

#include <vector>

#include "verla/error.hpp"

namespace verla::detail {

inline constexpr Status last_status = Status::defective;

/// For a message.
VERLA_API std::string_view meaning_of(Status status);

/// The error for a batch of `count` in which `failed` members failed, of which `known` are the first.
NumericalError failure_error(const char* routine, std::vector<NumericalError::Failure> known, Index failed,
                             Index count);

VERLA_API BatchReport summarize(std::vector<Report> members);

/// Throws NumericalError unless every member succeeded.
VERLA_API void demand_success(const char* routine, const std::vector<Report>& members);

/// Whether another route might succeed where this one did not.
constexpr bool is_worth_retrying(Status status) {
  return status == Status::not_run || status == Status::not_converged || status == Status::check_failed;
}

}  // namespace verla::detail
