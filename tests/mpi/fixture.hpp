// What the tests of verla::mpi share. Every rank runs every test, and makes the whole of each matrix for itself. A test
// never returns early on one rank, since the others would wait for it.
#pragma once

#include <gtest/gtest.h>

#include <optional>

#include "verify/specimens/spectral.hpp"
#include "verla/mpi.hpp"

namespace verla::testing {

using namespace specimens;

int world_rank();
int world_size();

/// The back end that VERLA_TEST_BACKENDS names: cpu, emulator or cuda, or with "+cpu" the CPU on every second rank.
bool is_on(std::string_view backend);

/// A size for hardware, and one for the emulator.
inline Index effort(Index hardware, Index emulator) { return is_on("emulator") ? emulator : hardware; }

/// One way to make a call. The numbers go through the types, the shapes of the grid, the blocks, the triangles and the
/// places and orders of the arrays, each with a period of its own.
class Setting {
 public:
  explicit Setting(int given, Index memory_limit = INT64_MAX);

  [[nodiscard]] mpi::Layout layout(Index rows, Index cols) const;

  /// Whether it is this rank's turn to measure an answer that all have.
  [[nodiscard]] bool judges() const { return number % world_size() == world_rank(); }

  int number;
  Dtype dtype;
  Triangle triangle;
  mpi::Grid grid;
};

std::ostream& operator<<(std::ostream& out, const Setting& setting);

/// This rank's part of a matrix, with a canary after each of its lines.
class Part {
 public:
  /// What `read` does not name is NaN.
  Part(const Setting& setting, const Dense& whole, Triangle read = Triangle::both);

  /// Collective. It also looks at the canaries.
  [[nodiscard]] Dense gather() const;

  template <class T>
  [[nodiscard]] mpi::BlockCyclic<T> as() const {
    return {layout_, local_.as<T>()};
  }

 private:
  const Setting& setting_;
  mpi::Layout layout_;
  mutable std::vector<std::byte> host_;
  std::optional<Vector<std::byte>> device_;
  AnyView local_;
};

struct Answer {
  Report report;
  Dense values;
  Dense factor;
};

struct Eigenproblem {
  Dense a;
  std::optional<Dense> b{};
  Subset subset{};
  bool vectors = true;
  bool check = true;
};

// These return a NumericalError's report, and expect all ranks to have the same bits of it and of the values.

Answer solve(const Setting& setting, const Eigenproblem& problem);
Answer factor(const Setting& setting, const Dense& a, bool upper = false);
Report check(const Setting& setting, const Eigenproblem& problem, const Answer& answer);
Report check_factor(const Setting& setting, const Dense& a, const Dense& l);

/// Solves, and expects `ok` and small errors by the tests' own arithmetic.
Answer expect_solved(const Setting& setting, const Dense& a);

void expect_same_on_all_ranks(const void* data, Index bytes);

/// The message of the Exception that all ranks are expected to throw alike.
template <class Exception>
std::string message_of(const std::function<void()>& call) {
  std::string message = "nothing was thrown";
  try {
    call();
  } catch (const Exception& error) {
    message = error.what();
  }
  expect_same_on_all_ranks(message.data(), std::ssize(message));
  return message;
}

}  // namespace verla::testing
