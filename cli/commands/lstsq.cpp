#include "commands/lstsq.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "commands/show_matrices.hpp"
#include "verla/least_squares.hpp"
#include "work.hpp"

namespace verla::cli {
namespace {

// The memory of a solve, in copies of A, of its first min(m, n) rows, of B and of X.
constexpr double copies_of_a = 2.7;
constexpr double copies_of_a_by_svd = 5;
constexpr double copies_of_top = 3;
constexpr double copies_of_b = 2;
constexpr double copies_of_x = 6;

struct LstsqCommand {
  const SystemArguments& arguments;
  const Options& options;
  LinearSystem& system;
  Output& output;
  const Work& work;
  Summary& summary;

  template <Scalar T>
  void run() {
    const LeastSquares<T> fit = solve<T>();
    const std::vector<std::string> files = system.write<T>(output, work.queue, fit.x);

    show_ranks(fit.ranks);
    const std::vector<Real<T>> norms = fit.residual_norms.to_host();
    show_norms({norms.begin(), norms.end()});
    show_matrices<T>(summary, options, "x", work.queue, fit.x, system.with_sides({fit.x.rows}));
    summary.files(files);
  }

  template <Scalar T>
  LeastSquares<T> solve() {
    const Dense<T> a = work.load<T>(system.a);
    const Dense<T> b = work.load<T>(system.b);
    return work.solve(check_limit<T>(std::max(a.view.rows, a.view.cols)),
                      [&] { return lstsq(work.queue, a.view, b.view, {.rcond = arguments.rcond}); });
  }

  void show_ranks(const std::vector<Index>& ranks) {
    if (options.json) summary.for_each_matrix("rank", ranks, {});
    if (ranks.empty()) return;
    const auto [least, most] = std::ranges::minmax(ranks);
    const Index unknowns = system.a.header().cols;
    summary.line("rank", fmt::format("{}{} of {} columns{}", least, most > least ? fmt::format(" to {}", most) : "",
                                     unknowns, least < unknowns ? "; x is the shortest of many solutions" : ""));
  }

  void show_norms(const std::vector<double>& norms) {
    if (options.json) summary.for_each_matrix("residual_norms", norms, system.with_sides({}));
    summary.distribution("|A x - b|", norms, system.a.dtype());
  }
};

}  // namespace

void run_lstsq(const SystemArguments& arguments, const Options& options, Summary& summary) {
  LinearSystem system(arguments, options, summary);
  const Input& a = system.a;
  const Input& b = system.b;
  system.require_matching();

  const auto m = static_cast<double>(a.header().rows);
  const auto n = static_cast<double>(a.header().cols);
  const auto sides = static_cast<double>(b.header().cols);
  a.require_memory(arguments.rcond ? copies_of_a_by_svd : copies_of_a,
                   copies_of_top * std::min(m, n) * n + entries_beside_each_column * (n + sides) +
                       (copies_of_b * m + (copies_of_x + copies_to_write(options.format)) * n) * sides);

  Output output(options, {&a, &b});
  output.plan("x", b.header().vectors ? 1 : 2);

  const Work work(options, summary, static_cast<double>(a.header().count()) * m * n * (std::min(m, n) + sides));
  LstsqCommand command{arguments, options, system, output, work, summary};
  with_type(a.dtype(), [&]<class T>(T) { command.run<T>(); });
}

}  // namespace verla::cli
