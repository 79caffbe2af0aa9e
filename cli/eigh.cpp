#include "eigh.hpp"

#include <chrono>
#include <cmath>

#include "devices.hpp"
#include "not_hermitian.hpp"
#include "output.hpp"
#include "progress.hpp"
#include "verla/error.hpp"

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
  const Queue& queue;
  const Progress& progress;
  Summary& summary;

  template <Scalar T>
  void run() {
    if (arguments.values_only) {
      publish<T>(solve<T>(eigvalsh<T>));
    } else {
      const Eigensystem<T> system = solve<T>(eigh<T>);
      output.save<T>("eigenvectors", queue, system.eigenvectors);
      publish<T>(system);
    }
  }

  template <Scalar T, class Solver>
  auto solve(Solver solver) {
    progress.show("reading");
    const Dense<T> a = input.load<T>(arguments.triangle);
    const auto start = std::chrono::steady_clock::now();
    const auto stop_clock = [&] {
      summary.seconds(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    };
    try {
      auto result = solver(queue, a.view, EighOptions{.triangle = arguments.triangle});
      stop_clock();
      if (output.wanted()) progress.show("writing");
      return result;
    } catch (const NumericalError& error) {
      stop_clock();
      for (const auto& [member, report] : error.failures()) {
        if (report.status == Status::not_hermitian) refuse_not_hermitian(input, a.view, member);
      }
      if (!error.failures().empty()) summary.report(error.failures().front().report, check_limit<T>(a.view.rows));
      throw;
    }
  }

  template <Scalar T, class Result>
  void publish(const Result& result) {
    output.save<Real<T>>("eigenvalues", queue, result.eigenvalues);
    const std::vector<std::string> files = output.commit();

    const Header& header = input.header();
    const std::vector<Real<T>> host = result.eigenvalues.to_host();
    const std::vector<double> values(host.begin(), host.end());
    summary.report(result.report, check_limit<T>(header.rows));
    summary.distribution("eigenvalues", values, dtype_of<T>);
    if (options.json) {
      std::vector<Index> shape = header.shape();
      shape.pop_back();
      summary.json().set("eigenvalues", values, shape);
    }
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

  Output output(options, input);
  output.plan("eigenvalues", 1);
  if (!arguments.values_only) output.plan("eigenvectors", 2);

  const Queue queue = open_device(options, summary);
  const Progress progress(queue, static_cast<double>(input.header().count()) * std::pow(input.header().rows, 3));
  EighCommand command{arguments, options, input, output, queue, progress, summary};
  with_type(input.dtype(), [&]<class T>(T) { command.run<T>(); });
}

}  // namespace verla::cli
