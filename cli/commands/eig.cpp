// `verla eig`.
#include "verla/eig.hpp"

#include <algorithm>
#include <cmath>

#include "commands/matrix_command.hpp"
#include "commands/show_matrices.hpp"
#include "io/refusal.hpp"
#include "work.hpp"

namespace verla::cli {
namespace {

/// The input and the scratch, in copies of the input.
constexpr double eig_copies = 10;

struct EigCommand : Factorization {
  EigOptions chosen;

  template <Scalar T>
  void give_values() {
    publish(solve<T>(eigvals<T>).values);
  }

  template <Scalar T>
  void give_vectors() {
    const Eig<T> result = explaining_defects([&] { return solve<T>(eig<T>); });
    output.save<ComplexOf<T>>("eigenvectors", work.queue, result.vectors);
    if (chosen.left) output.save<ComplexOf<T>>("left_eigenvectors", work.queue, result.left_vectors);
    publish(result.values);
    if (!chosen.conditions) return;
    output.save<Real<T>>("conditions", work.queue, result.conditions);
    const std::vector<Real<T>> host = result.conditions.to_host();
    const std::vector<double> conditions(host.begin(), host.end());
    summary.distribution("conditions", conditions, dtype_of<T>);
    if (options.json) summary.for_each_matrix("conditions", conditions, {result.conditions.size});
  }

  static auto explaining_defects(auto solver) {
    try {
      return solver();
    } catch (const NumericalError& error) {
      if (error.failures().empty() || error.failures().front().report.status != Status::defective) throw;
      throw NumericalError(error.what() + std::string("; see --values-only and --allow-defective"), error.failures());
    }
  }

  template <Scalar T, class Solver>
  auto solve(Solver solver) {
    const Dense<T> a = work.load<T>(input);
    return work.solve(check_limit<T>(a.view.rows), [&] { return solver(work.queue, a.view, chosen); });
  }

  template <Scalar C>
  void publish(const Vector<C>& values) {
    output.save<C>("eigenvalues", work.queue, values);
    const std::vector<C> host = values.to_host();
    std::vector<double> moduli(host.size());
    std::ranges::transform(host, moduli.begin(), [](std::complex<double> value) { return std::abs(value); });
    summary.distribution("moduli", moduli, dtype_of<C>);
    show_matrices<C>(summary, options, options.json ? "eigenvalues" : "value", work.queue, as_columns<C>(values),
                     {values.size});
  }
};

void run_eig(const MatrixArguments& arguments, Options options, Summary& summary) {
  const bool values_only = arguments.flags.contains("--values-only");
  const EigOptions chosen{.left = arguments.flags.contains("--left"),
                          .conditions = arguments.flags.contains("--conditions"),
                          .balance = !arguments.flags.contains("--no-balance"),
                          .allow_defective = arguments.flags.contains("--allow-defective")};
  if (values_only && (chosen.left || chosen.conditions))
    throw Refusal("--values-only excludes --left and --conditions", "bad_usage");

  options.read.square = true;
  Input input(arguments.path, options);
  summary.input(input);
  const auto n = static_cast<double>(input.header().rows);
  const double widening = holds_complex(input.dtype()) ? 1 : 2;
  const double sides = values_only ? 0 : chosen.left ? 2 : 1;
  const double written = options.directory.empty() ? 0 : 1 + copies_to_write(options.format);
  input.require_memory(eig_copies + widening * sides * (1 + written),
                       (entries_beside_each_column + 3 * copies_to_show(options)) * (n + 1));
  input.require_square();

  Output output(options, {&input});
  output.plan("eigenvalues", 1);
  output.plan("eigenvectors", 2, !values_only);
  output.plan("left_eigenvectors", 2, chosen.left);
  output.plan("conditions", 1, chosen.conditions);

  const Work work(options, summary, static_cast<double>(input.header().count()) * 10 * std::pow(n, 3));
  EigCommand command{{options, input, output, work, summary}, chosen};
  with_type(input.dtype(), [&]<class T>(T) { values_only ? command.give_values<T>() : command.give_vectors<T>(); });
  summary.files(output.commit());
}

const NewMatrixCommand eig_command({.name = "eig",
                                    .description = "The complex eigenvalues and eigenvectors of any square matrix",
                                    .examples = "  verla eig jacobian.mtx --values-only\n"
                                                "  verla eig stack.npy --device cuda --left --conditions -o results\n",
                                    .hermitian = false,
                                    .flags = {{"--values-only", "Compute no eigenvectors"},
                                              {"--left", "Also compute the left eigenvectors"},
                                              {"--conditions", "Also give the condition of each eigenvalue"},
                                              {"--no-balance", "Do not try a diagonal similarity first"},
                                              {"--allow-defective", "Give the eigenvectors even if they are no basis"}},
                                    .run = run_eig});

}  // namespace
}  // namespace verla::cli
