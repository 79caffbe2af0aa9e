// The fixture of every test: a queue on one back end, a type, and the rule by which an answer passes.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <initializer_list>
#include <set>
#include <string>
#include <string_view>

#include "support/backends.hpp"
#include "support/problem.hpp"
#include "verify/specimens/generators.hpp"
#include "verify/specimens/residuals.hpp"

namespace verla {
inline void PrintTo(Status status, std::ostream* out) { *out << to_string(status); }
}  // namespace verla

namespace verla::testing {

using Verdict = ::testing::AssertionResult;
using Sizes = std::vector<Index>;

Dense from_rows(const std::vector<std::vector<Number>>& rows);
Dense column_of(const std::vector<Number>& entries);

/// Of each member. Each form is its own inverse.
Dense in_form(const Dense& a, Form form);

/// Each edge, power of two and three times a power of two up to `largest`, and their neighbours.
std::set<Index> around_edges(Sizes edges, Index largest);

Index largest_fused_order(const detail::Tuning& tuning, Dtype dtype, Index count = 1);

class Fixture : public ::testing::TestWithParam<Target> {
 protected:
  /// The size of a case: in full on real hardware, less where the CPU imitates a GPU, and least in a light run.
  template <class T = Index>
  [[nodiscard]] T effort(const std::type_identity_t<T>& full, const std::type_identity_t<T>& emulated,
                         const std::type_identity_t<T>& light) const {
    return is_light_run() ? light : imitates_a_gpu(backend) ? emulated : full;
  }

  [[nodiscard]] Answer solve(const Dense& a, const Request& request = {}) const {
    return testing::solve(queue, dtype, a, request);
  }

  /// Whether every member has this status, and a residual and loss of orthogonality within the limit.
  [[nodiscard]] Verdict passes(const Dense& a, const Answer& answer, Status status = Status::ok) const;

  /// Whether every member has this status, and ascending eigenvalues within the limit of `expected`.
  [[nodiscard]] Verdict has_spectrum(const Dense& a, const Answer& answer, const Dense& expected,
                                     Status status = Status::ok) const;

  /// Whether `a` passes with vectors, and has the same eigenvalues without them.
  [[nodiscard]] Verdict solves(const Dense& a, Request request = {}) const;

  const Backend backend = GetParam().backend;
  const Dtype dtype = GetParam().dtype;
  const Traits type = traits(dtype);
  Queue queue = open_queue(backend);
  Generator generator{dtype};
  /// One order for the fused solver, and one for the blocked path.
  const Sizes both_paths{7, largest_fused_order(tuning_of(queue), dtype) + 3};
};

/// Whether the eigenvalues, eigenvectors and reports agree in every bit.
Verdict same_bits(const Answer& first, const Answer& second);

/// Whether a single matrix has this status and nothing but NaN in its outputs.
Verdict is_refused(const Answer& answer, Status status);

Verdict mentions(const std::string& message, std::initializer_list<std::string_view> words);

/// Whether `action` throws an Exception whose message has all the words.
template <class Exception>
Verdict throws(const std::function<void()>& action, std::initializer_list<std::string_view> words = {}) {
  try {
    action();
  } catch (const Exception& error) {
    return mentions(error.what(), words);
  }
  return ::testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace verla::testing

/// Runs the tests of a fixture on the targets, which may be none. Instances are named like Suite.Test/cpu_float32.
#define VERLA_INSTANTIATE(Suite, targets)               \
  GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Suite); \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::ValuesIn(targets), ::testing::PrintToStringParamName())
