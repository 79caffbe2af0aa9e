// Times one solver on one Gaussian matrix of float64, with vectors, and prints a line of JSON. Every answer but that of
// `plain` then goes through mpi::check_eigh.
#include <sys/resource.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <stdexcept>

#include "numerics/gaussian.hpp"
#include "peers.hpp"

namespace verla::bench {
namespace {

constexpr const char* usage =
    "expected words such as solver=verla n=4000 block=64 rows=1 device=cpu arrays=host turns=3 stages=0, where the "
    "solver is verla, plain, pdsyevd, elpa1 or elpa2, and arrays may be device";

class Settings {
 public:
  Settings(int count, char** words) {
    for (const std::string word : std::span(words + 1, count - 1)) {
      const std::size_t sign = word.find('=');
      if (sign == std::string::npos || !all.contains(word.substr(0, sign))) throw std::runtime_error(usage);
      all[word.substr(0, sign)] = word.substr(sign + 1);
    }
    if (number("n") < 1 || number("rows") < 1 || number("turns") < 1) throw std::runtime_error(usage);
  }

  [[nodiscard]] const std::string& text(const char* name) const { return all.at(name); }
  [[nodiscard]] int number(const char* name) const { return std::stoi(text(name)); }

  std::map<std::string, std::string> all{{"solver", "verla"}, {"n", "4000"},      {"block", "64"}, {"rows", "1"},
                                         {"device", "cpu"},   {"arrays", "host"}, {"turns", "3"},  {"stages", "0"}};
};

double most_of_ranks(double value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return value;
}

void fill(const mpi::Grid& grid, const mpi::BlockCyclic<double>& a) {
  std::vector<Index> rows(a.local.rows);
  for (Index row = 0; row < a.local.rows; ++row) rows[row] = grid.global_row(a.layout, row);
  for (Index col = 0; col < a.local.cols; ++col) {
    const Index j = grid.global_col(a.layout, col);
    for (Index row = 0; row < a.local.rows; ++row)
      a.local(row, col) = detail::gaussian<double>(1, std::min(rows[row], j) * a.layout.rows + std::max(rows[row], j));
  }
}

/// Verla reads one triangle, as its peers do.
std::function<void()> prepare(const std::string& solver, const Eigenproblem& problem) {
  const EighOptions options{.triangle = Triangle::lower};
  if (solver == "verla") return [=] { mpi::eigh<double>(problem.grid, problem.a, problem.w, problem.v, options); };
  if (solver == "pdsyevd") return prepare_pdsyevd(problem);
  if (solver == "elpa1" || solver == "elpa2") return prepare_elpa(problem, solver.back() - '0');
  if (solver != "plain" || problem.grid_rows * problem.grid_cols > 1) throw std::runtime_error(usage);
  return [=] { eigh(problem.grid.queue(), problem.a.local, options); };
}

/// Adds up the time of each stage on this rank.
struct StageClock {
  std::map<std::string, double> seconds;
  std::string current;
  double since = 0;

  void begin(std::string_view name) {
    const double now = MPI_Wtime();
    if (!current.empty()) seconds[current] += now - since;
    current = name;
    since = now;
  }
};

void run(const Settings& settings) {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int grid_rows = settings.number("rows");
  const mpi::Grid grid(MPI_COMM_WORLD, grid_rows, ranks / grid_rows, mpi::GridOptions{settings.text("device")});
  const Index n = settings.number("n");
  const mpi::Layout layout{n, n, settings.number("block"), settings.number("block")};
  const Index rows = grid.local_rows(layout);
  const Index cols = grid.local_cols(layout);
  const bool on_device = settings.text("arrays") == "device";
  const Queue keeper = on_device ? grid.queue() : Queue(Device::cpu(), {.threads = 1, .blocking = true});
  std::vector<double> input(rows * cols);
  std::vector<double> w(n);
  const mpi::BlockCyclic<double> original{layout, column_major(input.data(), rows, cols)};
  fill(grid, original);
  const Matrix<double> a(keeper, original.local);
  const Matrix<double> v(keeper, original.local);
  const Eigenproblem problem{grid, grid_rows, ranks / grid_rows, {layout, a}, contiguous(w.data(), n), {layout, v}};
  const std::function<void()> solve = prepare(settings.text("solver"), problem);

  StageClock clock;
  if (settings.number("stages") != 0) grid.queue().observe_stages([&](std::string_view name) { clock.begin(name); });
  std::vector<double> times;
  for (int turn = 0; turn < settings.number("turns"); ++turn) {
    keeper.copy<double>(original.local, a).wait();
    clock = {};
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    solve();
    times.push_back(most_of_ranks(MPI_Wtime() - start));
  }
  grid.queue().observe_stages({});

  std::string line = "{\"ranks\": " + std::to_string(ranks);
  const auto add = [&](const std::string& name, const std::string& value) { line += ", \"" + name + "\": " + value; };
  const auto add_most = [&](const char* name, Index value) {
    add(name, std::to_string(static_cast<Index>(most_of_ranks(static_cast<double>(value)))));
  };
  for (const auto& [name, value] : settings.all) add(name, '"' + value + '"');
  std::ranges::sort(times);
  add("median_seconds", std::to_string(times[times.size() / 2]));
  add("least_seconds", std::to_string(times.front()));
  const mpi::Cost cost = grid.last_cost();
  rusage used{};
  getrusage(RUSAGE_SELF, &used);
  add_most("bytes", cost.bytes);
  add_most("messages", cost.messages);
  add_most("host_memory", cost.host_memory);
  add_most("device_memory", cost.device_memory);
  add_most("resident", used.ru_maxrss * 1024);
  for (const auto& [name, seconds] : clock.seconds) add(name, std::to_string(seconds));
  if (settings.text("solver") != "plain") {
    const Report report = mpi::check_eigh(grid, original, problem.w, problem.v, {Triangle::lower});
    add("check", '"' + std::string(to_string(report.status)) + '"');
  }
  if (grid.row() == 0 && grid.col() == 0) std::printf("%s}\n", line.c_str());
}

}  // namespace
}  // namespace verla::bench

int main(int count, char** words) {
  MPI_Init(&count, &words);
  try {
    verla::bench::run({count, words});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "verla-mpi-bench: %s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
