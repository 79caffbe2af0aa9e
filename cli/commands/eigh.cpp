#include "commands/eigh.hpp"

#include <fmt/format.h>

#include <cmath>

#include "commands/not_hermitian.hpp"
#include "io/refusal.hpp"
#include "work.hpp"

namespace verla::cli {
namespace {

// The memory of a solve, in matrices: the input, its reduced copy and, with vectors, the result and two for merging.
constexpr double copies_with_vectors = 5;
constexpr double copies_without_vectors = 3;

struct EighCommand : Factorization {
  const EighArguments& arguments;

  template <Scalar T>
  void run() {
    if (arguments.values_only) {
      publish<T>(solve<T>(eigvalsh<T>));
    } else {
      const Eigensystem<T> system = solve<T>(eigh<T>);
      output.save<T>("eigenvectors", work.queue, system.eigenvectors);
      publish<T>(system);
    }
  }

  template <Scalar T, class Solver>
  auto solve(Solver solver) {
    const Dense<T> a = work.load<T>(input, arguments.triangle);
    try {
      return work.solve(check_limit<T>(a.view.rows), [&] {
        return solver(work.queue, a.view, EighOptions{.triangle = arguments.triangle, .subset = arguments.subset});
      });
    } catch (const NumericalError& error) {
      for (const auto& [member, report] : error.failures()) {
        if (report.status == Status::not_hermitian) refuse_not_hermitian(input, a.view, member);
      }
      throw;
    }
  }

  template <Scalar T, class Result>
  void publish(const Result& result) {
    output.save<Real<T>>("eigenvalues", work.queue, result.eigenvalues);
    const std::vector<std::string> files = output.commit();

    const std::vector<Real<T>> host = result.eigenvalues.to_host();
    const std::vector<double> values(host.begin(), host.end());
    summary.distribution("eigenvalues", values, dtype_of<T>);
    if (options.json) summary.for_each_matrix("eigenvalues", values, {result.eigenvalues.size});
    summary.files(files);
  }
};

void require_subset(const Subset& subset, const Input& input) {
  const auto refuse = [](const std::string& message) { throw Refusal(message, "bad_usage"); };
  const Index n = input.header().rows;
  if (const auto* range = std::get_if<IndexRange>(&subset)) {
    if (0 <= range->first && range->first <= range->last && range->last < n) return;
    refuse(fmt::format("--subset-by-index: expected 0 <= FIRST <= LAST < {}, got {} and {}", n, range->first,
                       range->last));
  }
  if (const auto* interval = std::get_if<ValueInterval>(&subset)) {
    if (!(interval->low < interval->high))
      refuse(fmt::format("--subset-by-value: expected LOW < HIGH, got {} and {}", interval->low, interval->high));
    if (input.header().count() != 1)
      refuse("--subset-by-value takes a single matrix; for a stack, use --subset-by-index");
  }
}

}  // namespace

void run_eigh(const EighArguments& arguments, Options options, Summary& summary) {
  // Everything that the header decides comes before the device, since a GPU can take seconds to start.
  options.read.square = true;
  Input input(arguments.path, options);
  summary.input(input);
  input.require_memory(arguments.values_only ? copies_without_vectors
                                             : copies_with_vectors + copies_to_write(options.format));
  input.require_square();
  require_subset(arguments.subset, input);

  Output output(options, {&input});
  output.plan("eigenvalues", 1);
  output.plan("eigenvectors", 2, !arguments.values_only);

  const Work work(options, summary, static_cast<double>(input.header().count()) * std::pow(input.header().rows, 3));
  EighCommand command{{options, input, output, work, summary}, arguments};
  with_type(input.dtype(), [&]<class T>(T) { command.run<T>(); });
}

}  // namespace verla::cli
