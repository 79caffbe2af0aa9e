// What a command tells the user: lines for people, or one object for --json.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "input.hpp"
#include "json.hpp"

namespace verla::cli {

/// Collects both forms as the facts become known, so that a failure still reports those that were.
class Summary {
 public:
  Summary();

  /// A line for people.
  void line(std::string_view label, std::string_view text);

  /// The object, for a command's own keys.
  Json& json() { return json_; }

  void input(const Input& input);
  void device(const DeviceInfo& info);
  void seconds(double seconds);
  void files(const std::vector<std::string>& paths);

  /// The status, and each figure that was measured beside the limit of the check.
  void report(const Report& report, double limit);

  /// The ends of the values and a histogram.
  void distribution(std::string_view label, std::span<const double> values, Dtype dtype);

  /// Prints to standard output.
  void print(bool as_json) const;

  /// Prints the message to standard error, and the object too if `as_json`.
  void print_failure(bool as_json, std::string_view status, std::string_view message);

 private:
  std::string text_;
  Json json_;
};

}  // namespace verla::cli
