// The cells of a line of delimited text, and what each one holds.
#pragma once

#include <complex>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace verla::cli {

struct Cell {
  std::string_view text;  ///< Without quotes and surrounding blanks.
  bool quoted = false;
};

/// Splits at separators outside quotes and parentheses. A space stands for any run of blanks, except around the sign
/// in "1 + 2im".
std::vector<Cell> split_cells(std::string_view line, char separator);

/// The separator under which these lines look most like numbers.
char choose_separator(std::span<const std::string_view> lines);

enum class CellKind : std::uint8_t { real, complex, missing, text };

struct CellValue {
  CellKind kind = CellKind::text;
  std::complex<double> number;
  bool decimal_comma = false;

  [[nodiscard]] bool is_number() const { return kind == CellKind::real || kind == CellKind::complex; }
};

CellValue evaluate(const Cell& cell, char separator);

/// Whether `mark` could as well separate thousands, as in 1,234 or 1.234.
bool could_be_thousands(std::string_view text, char mark);

}  // namespace verla::cli
