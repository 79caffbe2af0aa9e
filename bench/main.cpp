// verla-bench: times Verla against the fastest route through the vendor's library.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <fstream>
#include <iostream>
#include <memory>

#include "output.hpp"
#include "peers/cpu_rig.hpp"
#include "suites/suite.hpp"
// It needs Suite.
#include "all_suites.hpp"
#ifdef VERLA_BENCH_CUDA
#include "peers/cuda_rig.hpp"
#endif

namespace verla::bench {
namespace {

constexpr int exit_wrong_answer = 1;
constexpr int exit_bad_usage = 2;

struct Options {
  std::vector<std::string> cases;
  std::vector<std::string> filters;
  std::string device = "auto";
  std::string json;
  int threads = 0;
  bool list = false;
  RaceOptions race;
};

std::vector<Suite> all_suites() {
  std::vector<Suite> suites(suite_makers.size());
  std::ranges::transform(suite_makers, suites.begin(), [](auto make) { return make(); });
  return suites;
}

void declare(CLI::App& app, Options& options) {
  app.add_option("cases", options.cases, "Cases to run instead of the default ones: ROUTINE:DTYPE:SHAPE[:INPUT]");
  app.add_option("--filter", options.filters, "Run only cases whose name contains this; if repeated, all of these")
      ->allow_extra_args(false);
  app.add_option("--device", options.device, "auto, cpu, cuda or cuda:N");
  app.add_option("--json", options.json, "Write the results to this file too");
  app.add_option("--openblas", options.race.openblas, "The CPU's peer: an OpenBLAS with 32-bit integers, or libmkl_rt")
      ->envname("VERLA_OPENBLAS");
  app.add_option("--threads", options.threads, "CPU threads, for Verla and its peer")->check(CLI::PositiveNumber);
  app.add_option("--turns", options.race.turns, "Turns that each contender gets (3)")->check(CLI::PositiveNumber);
  app.add_flag("--stages", options.race.stages, "Show the time of each stage");
  app.add_flag("--no-peers", options.race.no_peers, "Time only Verla");
  app.add_flag("--list", options.list, "Name the cases without running them");
  std::string usage = "Cases:";
  for (const Suite& suite : all_suites()) usage += "\n  " + suite.usage;
  app.footer(usage);
}

Suite suite_of(const Case& wanted) {
  for (const Suite& suite : all_suites()) {
    if (std::ranges::count(suite.routines, wanted.routine) > 0) return suite;
  }
  wanted.reject("a routine that --help lists");
}

std::vector<Case> choose_cases(const Options& options, DeviceKind kind) {
  std::vector<std::string> names = options.cases;
  if (names.empty()) {
    for (const Suite& suite : all_suites()) std::ranges::copy(suite.default_cases(kind), std::back_inserter(names));
  }
  std::vector<Case> cases;
  for (const std::string& name : names) {
    const auto matches = [&](const std::string& filter) { return name.find(filter) != std::string::npos; };
    if (std::ranges::all_of(options.filters, matches)) cases.push_back(Case::parse(name));
  }
  if (cases.empty()) throw InvalidArgument("no case matches the filter; --list names them all");
  return cases;
}

std::unique_ptr<Rig> open_rig(const Options& options, Device device) {
  if (device.kind == DeviceKind::cpu) return std::make_unique<CpuRig>(options.threads, options.race.openblas);
#ifdef VERLA_BENCH_CUDA
  if (device.kind == DeviceKind::cuda) return std::make_unique<CudaRig>(device);
#endif
  throw DeviceError("this verla-bench was built without support for " + device.name());
}

int run(const Options& options) {
  const Device device = Device::parse(options.device);
  const std::vector<Case> cases = choose_cases(options, device.kind);
  if (options.list) {
    for (const Case& listed : cases) std::cout << listed.name() << '\n';
    return 0;
  }
  const std::unique_ptr<Rig> rig = open_rig(options, device);
  print_heading(std::cout, *rig);
  std::vector<Result> results;
  for (const Case& next : cases) {
    results.push_back(suite_of(next).run(*rig, next, options.race));
    results.back().measured = next;
    print_result(std::cout, results.back());
    if (options.json.empty()) continue;
    std::ofstream file(options.json);  // after every case, so that an interrupted run keeps what it measured
    write_json(file, *rig, results);
    if (!file.flush()) throw InvalidArgument("cannot write " + options.json);
  }
  const auto is_right = [](const Result& result) { return result.verla.valid() && result.unchecked.problem.empty(); };
  return std::ranges::all_of(results, is_right) ? 0 : exit_wrong_answer;
}

int parse_and_run(int argc, char** argv) {
  CLI::App app("Times Verla, with its check on, against the fastest route through the vendor's library.");
  Options options;
  declare(app, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : exit_bad_usage;
  }
  return run(options);
}

}  // namespace
}  // namespace verla::bench

int main(int argc, char** argv) {
  try {
    return verla::bench::parse_and_run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "verla-bench: " << error.what() << '\n';
    return verla::bench::exit_bad_usage;
  }
}
