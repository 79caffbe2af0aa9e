// `verla svd`.
#include "verla/svd.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "commands/matrix_command.hpp"
#include "io/refusal.hpp"
#include "work.hpp"

namespace verla::cli {
namespace {

// The input and the scratch, in copies of the input.
constexpr double svd_copies = 6;
constexpr double svdvals_copies = 4;

/// Σs² of the values from `kept` on, over that of all.
double discarded_weight(std::span<const double> s, Index kept) {
  if (s.empty() || s[0] == 0) return 0;
  double all = 0;
  double tail = 0;
  for (Index j = std::ssize(s) - 1; j >= 0; --j) {
    all += std::pow(s[j] / s[0], 2);
    if (j == kept) tail = all;
  }
  return tail / all;
}

struct SvdCommand : Factorization {
  bool values_only;
  bool full;
  std::optional<Index> largest;

  template <Scalar T>
  void run() {
    if (values_only) return publish<T>(solve<T>(svdvals<T>).s);
    const Svd<T> factors = solve<T>(svd<T>);
    const MatrixView<T> u = factors.u.columns(0, kept_of(factors.u.cols));
    const MatrixView<T> vh = factors.vh.block(0, 0, kept_of(factors.vh.rows), factors.vh.cols);
    output.save<T>("u", work.queue, u);
    output.save<T>("vh", work.queue, vh);
    summary.line("factors", fmt::format("U is {} x {}, V^H is {} x {}", u.rows, u.cols, vh.rows, vh.cols));
    publish<T>(factors.s);
  }

  [[nodiscard]] Index kept_of(Index all) const { return std::min(all, largest.value_or(all)); }

  template <Scalar T, class Solver>
  auto solve(Solver solver) {
    const Dense<T> a = work.load<T>(input);
    return work.solve(check_limit<T>(std::max(a.view.rows, a.view.cols)),
                      [&] { return solver(work.queue, a.view, SvdOptions{.full_matrices = full}); });
  }

  template <Scalar T>
  void publish(const Vector<Real<T>>& s) {
    const Index kept = kept_of(s.size);
    output.save<Real<T>>("s", work.queue, s.slice(0, kept));
    const std::vector<std::string> files = output.commit();

    const std::vector<Real<T>> host = s.to_host();
    std::vector<double> values;
    std::vector<double> discarded;
    for (Index b = 0; b < s.count; ++b) {
      const std::vector<double> own(host.begin() + b * s.size, host.begin() + (b + 1) * s.size);
      values.insert(values.end(), own.begin(), own.begin() + kept);
      if (largest) discarded.push_back(discarded_weight(own, kept));
    }
    summary.distribution("values", values, dtype_of<T>);
    if (options.json) summary.for_each_matrix("singular_values", values, {kept});
    if (largest) summary.distribution("discarded", discarded, dtype_of<T>);
    if (largest && options.json) summary.for_each_matrix("discarded", discarded, {});
    summary.files(files);
  }
};

constexpr const char* largest_option = "-k,--largest";

void run_svd(const MatrixArguments& arguments, Options options, Summary& summary) {
  const bool values_only = arguments.flags.contains("--values-only");
  const bool full = arguments.flags.contains("--full");
  std::optional<Index> largest;
  if (arguments.counts.contains(largest_option)) largest = arguments.counts.at(largest_option);
  if (full && (values_only || largest)) throw Refusal("--full excludes --values-only and --largest", "bad_usage");

  Input input(arguments.path, options);
  summary.input(input);
  const auto m = static_cast<double>(input.header().rows);
  const auto n = static_cast<double>(input.header().cols);
  const double k = std::min(m, n);
  const double results = values_only ? 0 : full ? m * m + n * n : (m + n) * k;
  const double written = options.directory.empty() ? 0 : 1 + copies_to_write(options.format);
  input.require_memory(values_only ? svdvals_copies : svd_copies,
                       (1 + written) * results + entries_beside_each_column * (k + 1));

  Output output(options, {&input});
  output.plan("u", 2, !values_only);
  output.plan("s", 1);
  output.plan("vh", 2, !values_only);

  const Work work(options, summary, static_cast<double>(input.header().count()) * (m * n + results) * k);
  SvdCommand command{{options, input, output, work, summary}, values_only, full, largest};
  with_type(input.dtype(), [&]<class T>(T) { command.run<T>(); });
}

const NewMatrixCommand svd_command(
    {.name = "svd",
     .description = "The singular value decomposition U diag(s) V^H of a matrix of any shape",
     .examples = "  verla svd measurements.csv --values-only\n"
                 "  verla svd stack.npy --device cuda --largest 16 -o results\n"
                 "  verla svd matrix.mtx --full -o results\n",
     .hermitian = false,
     .flags = {{"--values-only", "Compute no singular vectors"},
               {"--full", "Give square U and V^H; by default they have min(m, n) vectors"}},
     .counts = {{largest_option, "Keep at most K values and their vectors, and give the discarded weight"}},
     .run = run_svd});

}  // namespace
}  // namespace verla::cli
