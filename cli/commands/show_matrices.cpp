#include "commands/show_matrices.hpp"

#include <fmt/format.h>

namespace verla::cli {

std::string shown_number(std::complex<double> number, Dtype dtype) {
  const std::string real = fmt::format("{:.{}g}", number.real(), digits_shown(dtype));
  return real + (holds_complex(dtype) ? fmt::format("{:+.{}g}j", number.imag(), digits_shown(dtype)) : "");
}

void show_corner(Summary& summary, const std::string& name, MatrixView<const std::complex<double>> corner, Index rows,
                 Index cols, Dtype dtype) {
  const int width = (digits_shown(dtype) + 7) * (holds_complex(dtype) ? 2 : 1);
  for (Index i = 0; i < corner.rows && cols > 0; ++i) {
    std::string text;
    for (Index j = 0; j < corner.cols; ++j)
      text += fmt::format("{:<{}} ", shown_number(corner(i, j), dtype), j + 1 < cols ? width : 0);
    text.pop_back();
    summary.line(fmt::format("{} {}", name, i + 1), cols > corner.cols ? text + " ..." : text);
  }
  if (rows > corner.rows) summary.line("", fmt::format("and {} more rows, which -o writes", rows - corner.rows));
}

}  // namespace verla::cli
