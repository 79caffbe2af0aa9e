#include "commands/lstsq.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/refusal.hpp"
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

// The corner of X that the summary shows.
constexpr Index rows_shown = 20;
constexpr Index columns_shown = 4;

/// A line for each row of X, counting from 1.
void show_solution(Summary& summary, MatrixView<const std::complex<double>> x, Dtype dtype) {
  const int digits = digits_shown(dtype);
  const int width = (digits + 7) * (holds_complex(dtype) ? 2 : 1);
  for (Index i = 0; i < std::min(x.rows, rows_shown) && x.cols > 0; ++i) {
    std::string text;
    for (Index j = 0; j < std::min(x.cols, columns_shown); ++j) {
      std::string entry = fmt::format("{:.{}g}", x(i, j).real(), digits);
      if (holds_complex(dtype)) entry += fmt::format("{:+.{}g}j", x(i, j).imag(), digits);
      text += fmt::format("{:<{}} ", entry, j + 1 < x.cols ? width : 0);
    }
    text.pop_back();
    summary.line(fmt::format("x {}", i + 1), x.cols > columns_shown ? text + " ..." : text);
  }
  if (x.rows > rows_shown) summary.line("", fmt::format("and {} more rows, which -o writes", x.rows - rows_shown));
}

struct LstsqCommand {
  const LstsqArguments& arguments;
  const Options& options;
  Input& a_file;
  Input& b_file;
  Output& output;
  const Work& work;
  Summary& summary;

  template <Scalar T>
  void run() {
    const LeastSquares<T> fit = solve<T>();
    if (b_file.header().vectors) {
      output.save<T>("x", work.queue, fit.x.column(0));
    } else {
      output.save<T>("x", work.queue, fit.x);
    }
    const std::vector<std::string> files = output.commit();

    show_ranks(fit.ranks);
    const std::vector<Real<T>> norms = fit.residual_norms.to_host();
    show_norms({norms.begin(), norms.end()});
    if (options.json || fit.x.count == 1) {
      std::vector<T> x(static_cast<std::size_t>(fit.x.rows * fit.x.cols * fit.x.count));
      work.queue.copy<T>(fit.x, row_major(x.data(), fit.x.rows, fit.x.cols, fit.x.count)).wait();
      show_x({x.begin(), x.end()});
    }
    summary.files(files);
  }

  template <Scalar T>
  LeastSquares<T> solve() {
    const Dense<T> a = work.load<T>(a_file);
    const Dense<T> b = work.load<T>(b_file);
    return work.solve(check_limit<T>(std::max(a.view.rows, a.view.cols)),
                      [&] { return lstsq(work.queue, a.view, b.view, {.rcond = arguments.rcond}); });
  }

  /// The dimensions of a result: `leading`, and then one for the right-hand sides unless B holds vectors.
  [[nodiscard]] std::vector<Index> with_sides(std::vector<Index> leading) const {
    if (!b_file.header().vectors) leading.push_back(b_file.header().cols);
    return leading;
  }

  void show_ranks(const std::vector<Index>& ranks) {
    if (options.json) summary.for_each_matrix("rank", ranks, {});
    if (ranks.empty()) return;
    const auto [least, most] = std::ranges::minmax(ranks);
    const Index unknowns = a_file.header().cols;
    summary.line("rank", fmt::format("{}{} of {} columns{}", least, most > least ? fmt::format(" to {}", most) : "",
                                     unknowns, least < unknowns ? "; x is the shortest of many solutions" : ""));
  }

  void show_norms(const std::vector<double>& norms) {
    if (options.json) summary.for_each_matrix("residual_norms", norms, with_sides({}));
    summary.distribution("|A x - b|", norms, a_file.dtype());
  }

  /// `x` is row-major.
  void show_x(const std::vector<std::complex<double>>& x) {
    const Header& a = a_file.header();
    if (!options.json) return show_solution(summary, row_major(x.data(), a.cols, b_file.header().cols), a_file.dtype());
    summary.numbers("x", x, with_sides({a.cols}), holds_complex(a_file.dtype()));
  }
};

void require_matching(const Input& a, const Input& b) {
  const Header& left = a.header();
  const Header& right = b.header();
  if (right.stack == left.stack && right.rows == left.rows) return;
  std::vector<Index> wanted = left.stack;
  wanted.push_back(left.rows);
  std::string cause = fmt::format("B does not match A ({0}): expected the shape ({1}) or ({1}, p), got ({2})",
                                  a.description(), fmt::join(wanted, ", "), fmt::join(right.shape(), ", "));
  const auto either_is = [&](FileKind kind) { return left.kind == kind || right.kind == kind; };
  if (either_is(FileKind::delimited) && std::abs(left.rows - right.rows) == 1) {
    cause += "; a row may be missing, or hold labels, which --labels and --b-labels name";
  }
  if (either_is(FileKind::hdf5) && !left.transposed && !right.transposed) {
    cause += "; for HDF5 from Julia or MATLAB, give --transposed";
  }
  throw Refusal(located(b.path(), right.line, cause));
}

}  // namespace

void run_lstsq(const LstsqArguments& arguments, const Options& options, Summary& summary) {
  Input a(arguments.a_path, options);
  Options b_options = options;
  b_options.read = arguments.b_read;
  b_options.read.transposed = options.read.transposed;
  b_options.read.left_side = a.header();
  Input b(arguments.b_path, b_options);
  promote(a, b);
  summary.input(a);
  summary.input(b);
  require_matching(a, b);

  const auto m = static_cast<double>(a.header().rows);
  const auto n = static_cast<double>(a.header().cols);
  const auto sides = static_cast<double>(b.header().cols);
  a.require_memory(arguments.rcond ? copies_of_a_by_svd : copies_of_a,
                   copies_of_top * std::min(m, n) * n + entries_beside_each_column * (n + sides) +
                       (copies_of_b * m + (copies_of_x + copies_to_write(options.format)) * n) * sides);

  Output output(options, {&a, &b});
  output.plan("x", b.header().vectors ? 1 : 2);

  const Work work(options, summary, static_cast<double>(a.header().count()) * m * n * (std::min(m, n) + sides));
  LstsqCommand command{arguments, options, a, b, output, work, summary};
  with_type(a.dtype(), [&]<class T>(T) { command.run<T>(); });
}

}  // namespace verla::cli
