#include "eigh.hpp"

#include <cmath>

#include "not_hermitian.hpp"
#include "work.hpp"

namespace verla::cli {
namespace {

// The memory of a solve, in matrices: the input, its reduced copy and, with vectors, the result and two for merging.
constexpr double copies_with_vectors = 5;
constexpr double copies_without_vectors = 3;

struct EighCommand {
  const EighArguments& arguments;
  const Options& options;
  Input& input;
  Output& output;
  const Work& work;
  Summary& summary;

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
      return work.solve(check_limit<T>(a.view.rows),
                        [&] { return solver(work.queue, a.view, EighOptions{.triangle = arguments.triangle}); });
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

}  // namespace

void run_eigh(const EighArguments& arguments, Options options, Summary& summary) {
  // Everything that the header decides comes before the device, since a GPU can take seconds to start.
  options.read.square = true;
  Input input(arguments.path, options);
  summary.input(input);
  input.require_memory(arguments.values_only ? copies_without_vectors
                                             : copies_with_vectors + copies_to_write(options.format));
  input.require_square();

  Output output(options, {&input});
  output.plan("eigenvalues", 1);
  if (!arguments.values_only) output.plan("eigenvectors", 2);

  const Work work(options, summary, static_cast<double>(input.header().count()) * std::pow(input.header().rows, 3));
  EighCommand command{arguments, options, input, output, work, summary};
  with_type(input.dtype(), [&]<class T>(T) { command.run<T>(); });
}

}  // namespace verla::cli
