// What a family gives the contract suite: for each routine, calls of any size, and a measure of their answers.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "support/fixture.hpp"

namespace verla::testing {

struct Shape {
  Index rows;
  Index cols;

  /// For a routine of square matrices.
  [[nodiscard]] Index order() const { return rows > 12 * cols ? cols : rows; }
};
using Shapes = std::vector<Shape>;

using CallOptions = std::map<std::string, double>;

struct Case {
  std::vector<Dense> inputs;      ///< As they are declared, rounded, with NaN in all that must not be read.
  std::map<char, Index> sizes{};  ///< The letters that no input has.
  CallOptions options{};

  [[nodiscard]] Case member(Index b) const;
};

/// By name. Indices are held as numbers.
using Outputs = std::map<std::string, Dense>;

/// Making one adds it to the suite.
struct Example {
  using Make = std::function<Case(Generator&, Dtype, Shape, Index count)>;
  /// The error of one member, by the tests' own arithmetic, as a share of what is allowed.
  using Error = std::function<double(const Case&, const Outputs&, Dtype)>;

  Example(const char* routine_name, const char* variant, Make maker, Error measure, bool with_probes = true);

  static const std::vector<const Example*>& all();
  static const Example& first_of(std::string_view routine_name);

  const char* routine;
  std::string name;
  Make make;
  Error error;
  bool draws_probes;  ///< Its check does, on the blocked paths.
};

}  // namespace verla::testing
