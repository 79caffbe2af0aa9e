// `verla inv`.
#include <cmath>

#include "commands/matrix_command.hpp"
#include "commands/show_matrices.hpp"
#include "verla/lu.hpp"
#include "work.hpp"

namespace verla::cli {
namespace {

/// The input, its factors, the scaled inverse, the check's right sides and the inverse.
constexpr double inverse_copies = 5.2;

template <Scalar T>
Matrix<T> invert(Input& input, const Work& work, const InvOptions& chosen) {
  const Dense<T> a = work.load<T>(input);
  return work.solve(check_limit<T>(a.view.rows), [&] { return inv(work.queue, a.view, chosen); }).x;
}

void run_inv(const MatrixArguments& arguments, Options options, Summary& summary) {
  options.read.square = true;
  Input input(arguments.path, options);
  summary.input(input);
  input.require_memory(inverse_copies + copies_to_show(options) + copies_to_write(options.format));
  input.require_square();

  Output output(options, {&input});
  output.plan("inverse", 2);

  const Work work(options, summary, static_cast<double>(input.header().count()) * std::pow(input.header().rows, 3));
  with_type(input.dtype(), [&]<class T>(T) {
    const Matrix<T> x = invert<T>(input, work, {.rcond = arguments.rcond});
    output.save<T>("inverse", work.queue, x);
    const std::vector<std::string> files = output.commit();
    show_matrices<T>(summary, options, "inverse", work.queue, x, {x.rows, x.cols});
    summary.files(files);
  });
}

const NewMatrixCommand inv_command({.name = "inv",
                                    .description = "The inverse of a square matrix",
                                    .examples = "  verla inv matrix.csv -o results --format csv\n"
                                                "  verla inv stack.npy --device cuda --rcond 1e-8 -o results\n",
                                    .hermitian = false,
                                    .inverts = true,
                                    .flags = {},
                                    .run = run_inv});

}  // namespace
}  // namespace verla::cli
