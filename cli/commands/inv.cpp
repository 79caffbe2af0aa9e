// `verla inv`.
#include "commands/matrix_function.hpp"
#include "verla/lu.hpp"

namespace verla::cli {
namespace {

/// The input, its factors, the scaled inverse, the check's right sides and the inverse.
constexpr double inverse_copies = 5.2;

void run_inv(const MatrixArguments& arguments, Options options, Summary& summary) {
  run_matrix_function(arguments, std::move(options), summary, "inverse", inverse_copies,
                      [&](const Queue& queue, const auto& a) { return inv(queue, a, {.rcond = arguments.rcond}); });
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
