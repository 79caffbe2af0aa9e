#include "commands/qr.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "work.hpp"

namespace verla::cli {
namespace {

/// The input, and scratch of up to twice its size.
constexpr double copies_of_input = 3;

constexpr std::size_t pivots_shown = 20;

struct QrCommand : Factorization {
  const QrArguments& arguments;

  template <Scalar T>
  void run() {
    if (arguments.pivot) {
      const PivotedQrFactors<T> factors = solve<T>(pivoted_qr<T>);
      publish<T>(factors.q, factors.r, factors.pivots);
    } else {
      const QrFactors<T> factors = solve<T>(qr<T>);
      publish<T>(factors.q, factors.r, {});
    }
  }

  template <Scalar T, class Solver>
  auto solve(Solver solver) {
    const Dense<T> a = work.load<T>(input);
    return work.solve(check_limit<T>(a.view.rows),
                      [&] { return solver(work.queue, a.view, QrOptions{.mode = arguments.mode}); });
  }

  template <Scalar T>
  void publish(MatrixView<T> q, MatrixView<T> r, VectorView<Index> pivots) {
    if (arguments.mode != QrMode::r) output.save<T>("q", work.queue, q);
    output.save<T>("r", work.queue, r);
    if (arguments.pivot) output.save<Index>("pivots", work.queue, pivots);
    const std::vector<std::string> files = output.commit();

    const std::string shape_of_q = arguments.mode == QrMode::r ? "" : fmt::format("Q is {} x {}, ", q.rows, q.cols);
    summary.line("factors", fmt::format("{}R is {} x {}", shape_of_q, r.rows, r.cols));
    show_diagonal<T>({r.data, std::min(r.rows, r.cols), r.row_stride + r.col_stride, r.count, r.batch_stride});
    if (arguments.pivot) show_pivots(pivots);
    summary.files(files);
  }

  /// It is real.
  template <Scalar T>
  void show_diagonal(VectorView<T> diagonal) {
    std::vector<double> values;
    for (const T entry : Vector<T>(work.queue, diagonal).to_host()) values.push_back(std::real(entry));
    if (options.json) summary.for_each_matrix("diagonal", values, {diagonal.size});
    for (double& value : values) value = std::abs(value);
    summary.distribution("|diagonal|", values, dtype_of<T>);
  }

  void show_pivots(VectorView<Index> pivots) {
    const std::vector<Index> order = Vector<Index>(work.queue, pivots).to_host();
    if (options.json) summary.for_each_matrix("pivots", order, {pivots.size});
    if (pivots.count != 1 || order.empty()) return;
    const std::span<const Index> shown = std::span(order).first(std::min(order.size(), pivots_shown));
    summary.line("pivots", fmt::format("{}{}", fmt::join(shown.begin(), shown.end(), " "),
                                       shown.size() < order.size() ? " ..." : ""));
  }
};

}  // namespace

void run_qr(const QrArguments& arguments, const Options& options, Summary& summary) {
  Input input(arguments.path, options);
  summary.input(input);
  const auto m = static_cast<double>(input.header().rows);
  const auto n = static_cast<double>(input.header().cols);
  const double r_rows = arguments.mode == QrMode::complete ? m : std::min(m, n);
  const double q_entries = arguments.mode == QrMode::r ? 0 : m * r_rows;
  const double written = options.directory.empty() ? 0 : 1 + copies_to_write(options.format);
  input.require_memory(copies_of_input, q_entries + r_rows * n + written * std::max(q_entries, r_rows * n) +
                                            entries_beside_each_column * n);

  Output output(options, {&input});
  output.plan("q", 2, arguments.mode != QrMode::r);
  output.plan("r", 2);
  output.plan("pivots", 1, arguments.pivot);

  const Work work(options, summary, static_cast<double>(input.header().count()) * m * n * r_rows);
  QrCommand command{{options, input, output, work, summary}, arguments};
  with_type(input.dtype(), [&]<class T>(T) { command.run<T>(); });
}

}  // namespace verla::cli
