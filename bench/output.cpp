#include "output.hpp"

#include <array>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>

namespace verla::bench {
namespace {

using Json = nlohmann::ordered_json;
using Row = std::array<std::string, 8>;

constexpr int name_width = 48;
constexpr int figure_width = 12;

std::string figure(std::optional<double> value, double scale, int decimals, const char* unit = "") {
  if (!value) return "-";
  std::ostringstream text;
  text << std::fixed << std::setprecision(decimals) << *value * scale << unit;
  return text.str();
}

std::string milliseconds(double seconds) { return figure(seconds, 1e3, 3); }

std::string median_text(const Timing* timing) {
  return timing != nullptr && timing->valid() ? milliseconds(timing->median()) : "-";
}

void print_row(std::ostream& out, const Row& row) {
  out << std::left << std::setw(name_width) << row.front() << std::right;
  for (std::size_t i = 1; i + 1 < row.size(); ++i) out << std::setw(figure_width) << row[i];
  out << "  " << row.back() << '\n';
}

void print_problem(std::ostream& out, const Timing& timing) {
  if (!timing.problem.empty()) out << "    " << timing.name << " failed: " << timing.problem << '\n';
}

Json or_null(std::optional<double> value) { return value ? Json(*value) : Json(); }

Json timing_json(const Timing& timing) {
  if (!timing.problem.empty()) return {{"name", timing.name}, {"problem", timing.problem}};
  if (!timing.valid()) return nullptr;
  return {{"name", timing.name},
          {"seconds", timing.median()},
          {"best_seconds", timing.best()},
          {"runs", timing.seconds.size()}};
}

Json result_json(const Result& result) {
  Json peers = Json::array();
  for (const Timing& peer : result.peers) peers.push_back(timing_json(peer));
  Json stages = Json::object();
  for (const auto& [name, seconds] : result.stages) stages[name] = seconds;
  const Timing* fastest = result.fastest_peer();
  return {{"case", result.measured.name()},
          {"routine", result.measured.routine},
          {"dtype", result.measured.dtype},
          {"shape", result.measured.shape},
          {"input", result.measured.input},
          {"verla", timing_json(result.verla)},
          {"unchecked", timing_json(result.unchecked)},
          {"peer", fastest != nullptr ? timing_json(*fastest) : Json()},
          {"ratio", or_null(result.ratio())},
          {"scratch_bytes", result.scratch_bytes},
          {"scratch_ratio", or_null(result.scratch_ratio())},
          {"check_share", or_null(result.check_share())},
          {"peers", peers},
          {"stages", stages}};
}

}  // namespace

void print_heading(std::ostream& out, const Rig& rig) {
  out << "Verla " << version() << " on " << rig.queue().device().name() << ": " << rig.describe_device()
      << "\nPeers: " << rig.describe_peers() << "\n\n";
  print_row(out, {"case", "Verla ms", "peer ms", "ratio", "scratch MB", "of input", "check", "fastest peer"});
}

void print_result(std::ostream& out, const Result& result) {
  const Timing* peer = result.fastest_peer();
  print_row(out,
            {result.measured.name(), median_text(&result.verla), median_text(peer), figure(result.ratio(), 1, 2, "x"),
             figure(static_cast<double>(result.scratch_bytes), 1e-6, 1), figure(result.scratch_ratio(), 1, 2, "x"),
             figure(result.check_share(), 100, 0, "%"), peer != nullptr ? peer->name : "-"});
  print_problem(out, result.verla);
  print_problem(out, result.unchecked);
  for (const Timing& other : result.peers) print_problem(out, other);
  for (const auto& [name, seconds] : result.stages) {
    out << "    " << std::left << std::setw(name_width - 4) << name << std::right << std::setw(figure_width)
        << milliseconds(seconds) << '\n';
  }
  out.flush();
}

void write_json(std::ostream& out, const Rig& rig, const std::vector<Result>& results) {
  Json cases = Json::array();
  for (const Result& result : results) cases.push_back(result_json(result));
  const Json document{{"version", version()},
                      {"device", rig.queue().device().name()},
                      {"device_description", rig.describe_device()},
                      {"peer_versions", rig.describe_peers()},
                      {"cases", cases}};
  out << document.dump(2) << '\n';
}

}  // namespace verla::bench
