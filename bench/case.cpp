#include "case.hpp"

#include <charconv>
#include <sstream>

namespace verla::bench {
namespace {

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> fields;
  std::istringstream stream(text);
  for (std::string field; std::getline(stream, field, separator);) fields.push_back(field);
  return fields;
}

[[noreturn]] void reject_name(const std::string& name, const std::string& expected) {
  throw InvalidArgument("case " + name + ": expected " + expected);
}

}  // namespace

Case Case::parse(const std::string& name) {
  std::vector<std::string> fields = split(name, ':');
  if (fields.size() == 3) fields.emplace_back();
  if (fields.size() != 4) reject_name(name, "ROUTINE:DTYPE:SHAPE[:INPUT], such as eigh:float32:4096x32");
  Case parsed{fields[0], fields[1], {}, fields[3]};
  for (const std::string& digits : split(fields[2], 'x')) {
    Index size = 0;
    const char* end = digits.data() + digits.size();
    if (std::from_chars(digits.data(), end, size).ptr != end || size <= 0) reject_name(name, "positive sizes");
    parsed.shape.push_back(size);
  }
  return parsed;
}

std::string Case::name() const {
  std::ostringstream text;
  text << routine << ':' << dtype;
  for (std::size_t i = 0; i < shape.size(); ++i) text << (i == 0 ? ':' : 'x') << shape[i];
  if (!input.empty()) text << ':' << input;
  return text.str();
}

void Case::reject(const std::string& expected) const { reject_name(name(), expected); }

const Timing* Result::fastest_peer() const {
  const Timing* fastest = nullptr;
  for (const Timing& peer : peers) {
    if (peer.valid() && (fastest == nullptr || peer.median() < fastest->median())) fastest = &peer;
  }
  return fastest;
}

std::optional<double> Result::ratio() const {
  const Timing* peer = fastest_peer();
  if (peer == nullptr || !verla.valid()) return std::nullopt;
  return peer->median() / verla.median();
}

std::optional<double> Result::scratch_ratio() const {
  if (input_bytes == 0) return std::nullopt;
  return static_cast<double>(scratch_bytes) / static_cast<double>(input_bytes);
}

std::optional<double> Result::check_share() const {
  if (!verla.valid() || !unchecked.valid()) return std::nullopt;
  return 1 - unchecked.median() / verla.median();
}

}  // namespace verla::bench
