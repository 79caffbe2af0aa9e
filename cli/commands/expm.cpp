// `verla expm`.
#include <cmath>

#include "commands/matrix_command.hpp"
#include "commands/show_matrices.hpp"
#include "verla/exponential.hpp"
#include "work.hpp"

namespace verla::cli {
namespace {

/// The input, four matrices of scratch with their traces, and the result.
constexpr double exponential_copies = 6.3;

template <Scalar T>
Matrix<T> exponentiate(Input& input, const Work& work) {
  const Dense<T> a = work.load<T>(input);
  return work.solve(check_limit<T>(a.view.rows), [&] { return expm(work.queue, a.view); }).x;
}

void run_expm(const MatrixArguments& arguments, Options options, Summary& summary) {
  options.read.square = true;
  Input input(arguments.path, options);
  summary.input(input);
  input.require_memory(exponential_copies + copies_to_show(options) + copies_to_write(options.format));
  input.require_square();

  Output output(options, {&input});
  output.plan("exponential", 2);

  const Work work(options, summary, static_cast<double>(input.header().count()) * std::pow(input.header().rows, 3));
  with_type(input.dtype(), [&]<class T>(T) {
    const Matrix<T> x = exponentiate<T>(input, work);
    output.save<T>("exponential", work.queue, x);
    const std::vector<std::string> files = output.commit();
    show_matrices<T>(summary, options, "exponential", work.queue, x, {x.rows, x.cols});
    summary.files(files);
  });
}

const NewMatrixCommand expm_command({.name = "expm",
                                     .description = "The exponential of a square matrix",
                                     .examples = "  verla expm matrix.csv -o results --format csv\n"
                                                 "  verla expm stack.npy --device cuda -o results\n",
                                     .hermitian = false,
                                     .flags = {},
                                     .run = run_expm});

}  // namespace
}  // namespace verla::cli
