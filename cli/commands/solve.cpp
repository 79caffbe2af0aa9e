#include "commands/solve.hpp"

#include "commands/not_hermitian.hpp"
#include "commands/show_matrices.hpp"
#include "io/refusal.hpp"
#include "work.hpp"

namespace verla::cli {
namespace {

/// The input and its factors.
constexpr double copies_of_square = 2.2;

/// B, the scaled solution, the check's right sides and X.
constexpr double copies_of_sides = 4;

Triangle part_read(const SolveArguments& arguments) {
  if (arguments.assume == Assume::lower_triangular) return Triangle::lower;
  return arguments.assume == Assume::upper_triangular ? Triangle::upper : arguments.triangle;
}

template <Scalar T>
Matrix<T> solve_system(const SolveArguments& arguments, LinearSystem& system, const Work& work) {
  const Dense<T> a = work.load<T>(system.a, part_read(arguments));
  const Dense<T> b = work.load<T>(system.b);
  const SolveOptions chosen{arguments.assume, arguments.triangle, arguments.rcond};
  try {
    return work.solve(check_limit<T>(a.view.rows), [&] { return solve(work.queue, a.view, b.view, chosen); }).x;
  } catch (const NumericalError& error) {
    for (const auto& [member, report] : error.failures()) {
      if (report.status == Status::not_hermitian) refuse_not_hermitian(system.a, a.view, member);
    }
    throw;
  }
}

}  // namespace

void run_solve(const SolveArguments& arguments, Options options, Summary& summary) {
  if (arguments.triangle != Triangle::both && arguments.assume != Assume::positive_definite)
    throw Refusal("--uplo is for --assume positive-definite; see --help", "bad_usage");
  options.read.square = true;
  LinearSystem system(arguments, options, summary);
  const auto n = static_cast<double>(system.a.header().rows);
  const auto sides = static_cast<double>(system.b.header().cols);
  system.a.require_memory(
      copies_of_square, entries_beside_each_column * (n + sides) +
                            (copies_of_sides + copies_to_show(options) + copies_to_write(options.format)) * n * sides);
  system.a.require_square();
  system.require_matching();

  Output output(options, {&system.a, &system.b});
  output.plan("x", system.b.header().vectors ? 1 : 2);

  const Work work(options, summary, static_cast<double>(system.a.header().count()) * n * n * (n / 3 + sides));
  with_type(system.a.dtype(), [&]<class T>(T) {
    const Matrix<T> x = solve_system<T>(arguments, system, work);
    const std::vector<std::string> files = system.write<T>(output, work.queue, x);
    show_matrices<T>(summary, options, "x", work.queue, x, system.with_sides({x.rows}));
    summary.files(files);
  });
}

}  // namespace verla::cli
