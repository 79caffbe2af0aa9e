// `verla expm`.
#include "commands/matrix_function.hpp"
#include "verla/exponential.hpp"

namespace verla::cli {
namespace {

/// The input, four matrices of scratch with their traces, and the result.
constexpr double exponential_copies = 6.3;

void run_expm(const MatrixArguments& arguments, Options options, Summary& summary) {
  run_matrix_function(arguments, std::move(options), summary, "exponential", exponential_copies,
                      [](const Queue& queue, const auto& a) { return expm(queue, a); });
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
