// `verla det`.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "commands/matrix_command.hpp"
#include "commands/show_matrices.hpp"
#include "verla/lu.hpp"
#include "work.hpp"

namespace verla::cli {
namespace {

/// The input and its factors.
constexpr double determinant_copies = 2.2;

constexpr std::size_t determinants_shown = 6;

struct DetCommand : Factorization {
  template <Scalar T>
  void give_values() {
    try {
      publish("det", solve<T>(det<T>).values);
    } catch (const NumericalError& error) {
      if (error.failures().empty() || error.failures().front().report.status != Status::out_of_range) throw;
      throw NumericalError(error.what() + std::string("; --log gives its sign and logarithm"), error.failures());
    }
  }

  template <Scalar T>
  void give_logarithms() {
    const LogDeterminants<T> result = solve<T>(slogdet<T>);
    publish("sign", result.signs);
    publish("logabsdet", result.logarithms);
  }

  template <Scalar T, class Solver>
  auto solve(Solver solver) {
    const Dense<T> a = work.load<T>(input);
    return work.solve(check_limit<T>(a.view.rows), [&] { return solver(work.queue, a.view, LuOptions{}); });
  }

  template <Scalar T>
  void publish(const std::string& name, const std::vector<T>& numbers) {
    output.save(name, numbers);
    const std::vector<std::complex<double>> wide(numbers.begin(), numbers.end());
    if (options.json) return summary.numbers(name, wide, {}, is_complex<T>);
    std::string text;
    for (std::size_t b = 0; b < std::min(wide.size(), determinants_shown); ++b)
      text += (b > 0 ? "  " : "") + shown_number(wide[b], dtype_of<T>);
    if (wide.size() > determinants_shown)
      text += fmt::format("  and {} more, which -o writes", wide.size() - determinants_shown);
    summary.line(name, wide.empty() ? "none" : text);
  }
};

void run_det(const MatrixArguments& arguments, Options options, Summary& summary) {
  const bool logarithm = arguments.flags.contains("--log");
  options.read.square = true;
  Input input(arguments.path, options);
  summary.input(input);
  input.require_memory(determinant_copies, entries_beside_each_column + 2 * copies_to_show(options));
  input.require_square();

  Output output(options, {&input});
  output.plan("det", 0, !logarithm);
  output.plan("sign", 0, logarithm);
  output.plan("logabsdet", 0, logarithm);

  const Work work(options, summary, static_cast<double>(input.header().count()) * std::pow(input.header().rows, 3) / 3);
  DetCommand command{{options, input, output, work, summary}};
  with_type(input.dtype(), [&]<class T>(T) { logarithm ? command.give_logarithms<T>() : command.give_values<T>(); });
  summary.files(output.commit());
}

const NewMatrixCommand det_command(
    {.name = "det",
     .description = "The determinant of a square matrix",
     .examples = "  verla det matrix.csv\n"
                 "  verla det stack.npy --log --device cuda -o results\n",
     .hermitian = false,
     .flags = {{"--log", "Give its sign and the natural logarithm of its size, which never overflow"}},
     .run = run_det});

}  // namespace
}  // namespace verla::cli
