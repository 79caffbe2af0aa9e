// The lines of a delimited file, and where among their titles and labels the matrix lies.
#pragma once

#include <string>
#include <vector>

#include "formats/cells.hpp"
#include "formats/file.hpp"
#include "formats/reader.hpp"

namespace verla::cli {

struct TableRow {
  std::string text;
  Index line = 0;
  std::size_t first = 0;  ///< The first cell that is not empty.
  std::size_t end = 0;    ///< One past the last.
};

struct Table {
  std::vector<TableRow> rows;  ///< Without comments and empty rows; at least one.
  char separator = ' ';

  [[nodiscard]] std::vector<Cell> cells(std::size_t row) const { return split_cells(rows[row].text, separator); }
};

/// With a `separator` of 0, it is chosen from the text.
Table read_table(InputFile& file, char separator);

/// The matrix takes the rows from `top` on, and the cells from `left` up to `right`.
struct Frame {
  std::size_t top = 0;
  std::size_t left = 0;
  std::size_t right = 0;
  bool row_labels = false;
  Labels doubtful = Labels::none;  ///< An edge of the matrix that counts 0, 1, 2, and so could be labels.
};

/// `top` is the number of rows if none of them holds a number.
Frame find_matrix(const Table& table, const ReadOptions& options);

}  // namespace verla::cli
