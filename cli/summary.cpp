#include "summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <system_error>
#include <utility>

#include "io/refusal.hpp"
#include "printable.hpp"

namespace verla::cli {
namespace {

constexpr std::size_t values_at_each_end = 3;
constexpr std::size_t bin_count = 8;
constexpr std::size_t longest_bar = 32;

std::string join(std::span<const double> values, Dtype dtype) {
  std::string text;
  for (const double value : values)
    text += fmt::format("{}{:.{}g}", text.empty() ? "" : "  ", value, digits_shown(dtype));
  return text;
}

/// One line for each of the equal bins from `low` to `high`.
std::vector<std::string> histogram(std::span<const double> values, double low, double high) {
  // Dividing by the scale first keeps the width finite, and keeps it from underflow.
  const double scale = std::max(std::abs(low), std::abs(high));
  const double width = high / scale - low / scale;
  if (!(width > 0)) return {};
  std::array<std::size_t, bin_count> counts{};
  for (const double value : values) {
    ++counts.at(std::min(bin_count - 1, static_cast<std::size_t>((value / scale - low / scale) / width * bin_count)));
  }
  const std::size_t fullest = std::ranges::max(counts);
  const auto edge = [&](std::size_t bin) { return std::lerp(low, high, static_cast<double>(bin) / bin_count); };
  std::vector<std::string> lines;
  for (std::size_t bin = 0; bin < bin_count; ++bin) {
    const std::string bar((counts.at(bin) * longest_bar + fullest - 1) / fullest, '#');
    lines.push_back(
        fmt::format("{:>10.4g} to {:<10.4g} {:<{}} {}", edge(bin), edge(bin + 1), bar, longest_bar, counts.at(bin)));
  }
  return lines;
}

}  // namespace

Summary::Summary() { json_.set("status", to_string(Status::not_run)); }

void Summary::line(std::string_view label, std::string_view text) {
  text_ += fmt::format("{:<15}{}\n", label, printable(text));
}

void Summary::row(std::string_view text) {
  text_ += printable(text.substr(0, text.find_last_not_of(' ') + 1), "\n") + '\n';
}

void Summary::input(const Input& input) {
  line("input", fmt::format("{}: {}", input.path(), input.description()));
  for (const std::string& text : input.header().notes) note(has_input_ ? located(input.path(), 0, text) : text);
  if (!std::exchange(has_input_, true)) {
    stack_ = input.header().stack;
    json_.set("dtype", input.type_name());
    json_.set("shape", input.header().shape());
  }
  json_.set("notes", notes_);
}

void Summary::note(const std::string& text) {
  line("note", text);
  notes_.push_back(text);
  json_.set("notes", notes_);
}

void Summary::device(const DeviceInfo& info) {
  line("device", fmt::format("{}: {}", info.device.name(), info.description));
  json_.set("device", info.device.name());
}

void Summary::seconds(double seconds) {
  line("time", seconds < 1 ? fmt::format("{:.3g} ms", seconds * 1e3) : fmt::format("{:.2f} s", seconds));
  json_.set("seconds", seconds);
}

void Summary::files(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) line("wrote", path);
  json_.set("files", paths);
}

void Summary::report(const Report& report, double limit) {
  line("status", to_string(report.status));
  json_.set("status", to_string(report.status));
  const auto figure = [&](const std::string& name, double value) {
    if (!std::isnan(value)) line(name, fmt::format("{:.2e} (limit {:.2e})", value, limit));
    json_.set(name, value);
  };
  figure("residual", report.residual);
  figure("orthogonality", report.orthogonality);
  json_.set("limit", limit);
  if (!std::isnan(report.rcond)) {
    line("rcond", fmt::format("{:.2e}", report.rcond));
    json_.set("rcond", double{report.rcond});
  }
  if (report.index >= 0) json_.set("index", Index{report.index});
}

void Summary::ranks(const std::vector<Index>& ranks) {
  for_each_matrix("rank", ranks, {});
  if (ranks.empty()) return;
  const auto [least, most] = std::ranges::minmax(ranks);
  line("rank", least == most ? fmt::format("{}", least) : fmt::format("{} to {}", least, most));
}

void Summary::numbers(const std::string& key, std::span<const std::complex<double>> values, std::vector<Index> shape,
                      bool complex) {
  std::vector<double> parts;
  for (const std::complex<double> value : values) {
    parts.push_back(value.real());
    if (complex) parts.push_back(value.imag());
  }
  if (complex) shape.push_back(2);
  for_each_matrix(key, parts, shape);
}

void Summary::distribution(std::string_view label, std::span<const double> values, Dtype dtype) {
  std::vector<double> ends(std::min(values.size(), 2 * values_at_each_end));
  std::ranges::partial_sort_copy(values, ends);
  if (values.size() == ends.size()) {
    line(label, values.empty() ? "none" : join(ends, dtype));
    return;
  }
  const std::span<double> highest = std::span(ends).last(values_at_each_end);
  std::partial_sort_copy(values.begin(), values.end(), highest.rbegin(), highest.rend(), std::greater<>{});
  line(label, fmt::format("{}  ...  {}", join(std::span(ends).first(values_at_each_end), dtype), join(highest, dtype)));
  for (const std::string& bin : histogram(values, ends.front(), ends.back())) line("", bin);
}

void Summary::print(bool as_json) const {
  const std::string text = as_json ? json_.text() + '\n' : text_;
  if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    throw Refusal("cannot write to standard output: " + std::generic_category().message(errno), "output_failed");
  }
}

void Summary::print_failure(bool as_json, std::string_view status, std::string_view message) {
  // Only findings come several to a message, one on each line.
  std::fputs(fmt::format("verla: {}\n", printable(message, status == "wrong" ? "\n" : "")).c_str(), stderr);
  json_.set("status", status);
  json_.set("message", message);
  if (as_json) std::puts(json_.text().c_str());
}

void Summary::print_finding(bool as_json, std::string_view message) {
  if (!as_json) std::fputs(text_.c_str(), stdout);
  std::fflush(stdout);
  print_failure(as_json, "wrong", message);
}

}  // namespace verla::cli
