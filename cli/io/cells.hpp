// The cells of a line of delimited text, and what each one holds.
#pragma once

#include <span>
#include <vector>

#include "io/text.hpp"

namespace verla::cli {

struct Cell {
  /// A spoilt cell stands where a number was meant, as #NV, NULL and 5% do. It is no number, and no label either.
  enum Kind : std::uint8_t { real, complex, missing, spoilt, word };

  std::string_view text;  ///< Without quotes and surrounding blanks.
  bool quoted = false;
  bool decimal_comma = false;
  Kind kind = missing;
  Number number = missing_number;

  [[nodiscard]] bool is_number() const { return kind == real || kind == complex; }
  [[nodiscard]] bool is_word() const { return kind == word; }
  [[nodiscard]] bool is_filled() const { return !text.empty(); }
};

/// Splits at separators outside quotes and parentheses. A space stands for any run of blanks, except around the sign
/// in "1 + 2im". Stops after `most` cells.
std::vector<Cell> split_cells(std::string_view line, char separator, std::size_t most = SIZE_MAX);

/// Cuts off a " # remark" if a number stands before it. "Lot # 4" is a label.
std::string_view without_remark(std::string_view line, char separator);

/// The separator under which these lines look most like numbers.
char choose_separator(std::span<const std::string_view> lines);

}  // namespace verla::cli
