// The body of a command that takes a square matrix to another one.
#pragma once

#include <cmath>

#include "commands/matrix_command.hpp"
#include "commands/show_matrices.hpp"
#include "work.hpp"

namespace verla::cli {

/// Shows and saves function(queue, matrices).x under this name. The function holds so many copies of the input.
template <class Function>
void run_matrix_function(const MatrixArguments& arguments, Options options, Summary& summary, const char* name,
                         double copies, Function function) {
  options.read.square = true;
  Input input(arguments.path, options);
  summary.input(input);
  input.require_memory(copies + copies_to_show(options) + copies_to_write(options.format));
  input.require_square();

  Output output(options, {&input});
  output.plan(name, 2);

  const Work work(options, summary, static_cast<double>(input.header().count()) * std::pow(input.header().rows, 3));
  with_type(input.dtype(), [&]<class T>(T) {
    const Matrix<T> x = [&] {
      const Dense<T> a = work.load<T>(input);
      return work.solve(check_limit<T>(a.view.rows), [&] { return function(work.queue, a.view); }).x;
    }();
    output.save<T>(name, work.queue, x);
    const std::vector<std::string> files = output.commit();
    show_matrices<T>(summary, options, name, work.queue, x, {x.rows, x.cols});
    summary.files(files);
  });
}

}  // namespace verla::cli
