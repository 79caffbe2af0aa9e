// `verla cholesky`.
#include "verla/cholesky.hpp"

#include <cmath>

#include "commands/matrix_command.hpp"
#include "commands/not_hermitian.hpp"
#include "work.hpp"

namespace verla::cli {
namespace {

/// The input, its scaled copy and the factor.
constexpr double cholesky_copies = 3;

struct CholeskyCommand : Factorization {
  Triangle triangle;
  bool upper;
  bool pivot;

  template <Scalar T>
  void run() {
    if (!pivot) return publish<T>(solve<T>(cholesky<T>, CholeskyOptions{triangle, upper}).factor);
    const PivotedCholeskyFactor<T> result = solve<T>(pivoted_cholesky<T>, PivotedCholeskyOptions{triangle, upper});
    output.save<Index>("pivots", work.queue, result.pivots);
    show_pivoting(result.pivots, result.ranks);
    publish<T>(result.factor);
  }

  template <Scalar T, class Solver, class SolverOptions>
  auto solve(Solver solver, const SolverOptions& chosen) {
    const Dense<T> a = work.load<T>(input, triangle);
    try {
      return work.solve(check_limit<T>(a.view.rows), [&] { return solver(work.queue, a.view, chosen); });
    } catch (const NumericalError& error) {
      for (const auto& [member, report] : error.failures()) {
        if (report.status == Status::not_hermitian) refuse_not_hermitian(input, a.view, member);
      }
      throw;
    }
  }

  template <Scalar T>
  void publish(MatrixView<T> factor) {
    output.save<T>(upper ? "u" : "l", work.queue, factor);
    const std::vector<std::string> files = output.commit();

    const VectorView<T> diagonal{factor.data, factor.rows, factor.rows + 1, factor.count, factor.batch_stride};
    std::vector<double> values;
    for (const T entry : Vector<T>(work.queue, diagonal).to_host()) values.push_back(std::real(entry));
    summary.distribution("diagonal", values, dtype_of<T>);
    if (options.json) summary.for_each_matrix("diagonal", values, {factor.rows});
    summary.files(files);
  }

  void show_pivoting(const Vector<Index>& pivots, const std::vector<Index>& ranks) {
    if (options.json) summary.for_each_matrix("pivots", pivots.to_host(), {pivots.size});
    summary.ranks(ranks);
  }
};

void run_cholesky(const MatrixArguments& arguments, Options options, Summary& summary) {
  const bool upper = arguments.flags.contains("--upper");
  const bool pivot = arguments.flags.contains("--pivot");
  options.read.square = true;
  Input input(arguments.path, options);
  summary.input(input);
  input.require_memory(cholesky_copies + copies_to_write(options.format));
  input.require_square();

  Output output(options, {&input});
  output.plan("l", 2, !upper);
  output.plan("u", 2, upper);
  output.plan("pivots", 1, pivot);

  const Work work(options, summary, static_cast<double>(input.header().count()) * std::pow(input.header().rows, 3) / 6);
  CholeskyCommand command{{options, input, output, work, summary}, arguments.triangle, upper, pivot};
  with_type(input.dtype(), [&]<class T>(T) { command.run<T>(); });
}

const NewMatrixCommand cholesky_command(
    {.name = "cholesky",
     .description = "The factor L of a Hermitian positive definite matrix L L^H",
     .examples = "  verla cholesky covariance.csv -o results\n"
                 "  verla cholesky stack.npy --device cuda --uplo lower --upper -o results\n"
                 "  verla cholesky gram.mtx --pivot --json\n",
     .hermitian = true,
     .flags = {{"--upper", "Give U = L^H instead"},
               {"--pivot", "For a semidefinite matrix: take the largest pivot first, and find the rank"}},
     .run = run_cholesky});

}  // namespace
}  // namespace verla::cli
