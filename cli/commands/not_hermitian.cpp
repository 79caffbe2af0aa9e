#include "commands/not_hermitian.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "io/refusal.hpp"

namespace verla::cli {
namespace {

template <Scalar T>
std::string format_entry(T x) {
  return is_complex<T> ? fmt::format("{}{:+}j", std::real(x), std::imag(x)) : fmt::format("{}", std::real(x));
}

}  // namespace

template <Scalar T>
void refuse_not_hermitian(const Input& input, MatrixView<T> matrices, Index member) {
  const MatrixView<T> a = matrices.member(member);
  const auto entry = [&](Index i, Index j) { return std::complex<double>(a(i, j)); };
  std::vector<double> roots(a.rows);  // of the largest entry in each row and column
  for (Index j = 0; j < a.cols; ++j) {
    for (Index i = 0; i < a.rows; ++i) {
      for (const Index k : {i, j}) roots[k] = std::max(roots[k], std::sqrt(std::abs(entry(i, j))));
    }
  }
  Index row = 0;
  Index col = 0;
  double worst = 0;
  for (Index j = 0; j < a.cols; ++j) {
    for (Index i = j; i < a.rows; ++i) {
      const double difference = std::abs(entry(i, j) - std::conj(entry(j, i))) / roots[i] / roots[j];
      if (difference > worst) {
        worst = difference;
        row = i;
        col = j;
      }
    }
  }

  const Index line = input.line_of(row, col);
  std::string cause = fmt::format("not Hermitian: the entry in {}{} is {}", Input::position(row, col),
                                  input.of_member(member), format_entry(a(row, col)));
  if (row == col) {
    cause += ", but the diagonal must be real";
  } else {
    const Index other_line = input.line_of(col, row);
    cause += fmt::format(", but that in {}{} is {}{}, and no pair differs more for the size of its rows",
                         Input::position(col, row), other_line == 0 ? "" : fmt::format(" (line {})", other_line),
                         format_entry(a(col, row)), is_complex<T> ? " and not its conjugate" : "");
  }
  throw Refusal(located(input.path(), line, cause + "; to read one triangle only, give --uplo lower or --uplo upper"),
                "not_hermitian");
}

template void refuse_not_hermitian(const Input&, MatrixView<float>, Index);
template void refuse_not_hermitian(const Input&, MatrixView<double>, Index);
template void refuse_not_hermitian(const Input&, MatrixView<std::complex<float>>, Index);
template void refuse_not_hermitian(const Input&, MatrixView<std::complex<double>>, Index);

}  // namespace verla::cli
