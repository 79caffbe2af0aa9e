// What a command tells the user: lines for people, or one object for --json.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "input.hpp"
#include "json.hpp"

namespace verla::cli {

/// Of a number in the lines for people.
constexpr int digits_shown(Dtype dtype) { return holds_single(dtype) ? 6 : 10; }

/// Collects both forms as the facts become known, so that a failure still reports those that were.
class Summary {
 public:
  Summary();

  /// A line for people.
  void line(std::string_view label, std::string_view text);

  /// The same without a label.
  void row(std::string_view text);

  /// The object, for a command's own keys.
  Json& json() { return json_; }

  /// A further input adds its notes, and leaves `shape` that of the first.
  void input(const Input& input);
  void note(const std::string& text);
  void device(const DeviceInfo& info);
  void seconds(double seconds);
  void files(const std::vector<std::string>& paths);

  /// The status, the index of a failed pivot, a system's rcond, and each figure that was measured beside the limit of
  /// the check.
  void report(const Report& report, double limit);

  /// A key of the object, with values of this shape for each matrix of the input.
  template <class Values>
  void for_each_matrix(const std::string& key, const Values& values, const std::vector<Index>& shape) {
    std::vector<Index> whole = stack_;
    whole.insert(whole.end(), shape.begin(), shape.end());
    json_.set(key, values, whole);
  }

  /// The same for numbers that may be complex. JSON has no such numbers, so they become pairs.
  void numbers(const std::string& key, std::span<const std::complex<double>> values, std::vector<Index> shape,
               bool complex);

  /// One for each matrix in the object, and their range for people.
  void ranks(const std::vector<Index>& ranks);

  /// The ends of the values and a histogram.
  void distribution(std::string_view label, std::span<const double> values, Dtype dtype);

  /// Prints to standard output.
  void print(bool as_json) const;

  /// Prints the message to standard error, and the object too if `as_json`.
  void print_failure(bool as_json, std::string_view status, std::string_view message);

  /// The same after the lines for people, for a command that ran to its end and found something wrong.
  void print_finding(bool as_json, std::string_view message);

 private:
  std::string text_;
  Json json_;
  bool has_input_ = false;
  std::vector<Index> stack_;
  std::vector<std::string> notes_;
};

}  // namespace verla::cli
