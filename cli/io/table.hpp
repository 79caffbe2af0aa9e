// Where the matrix lies among the titles, labels, margins and comments of a delimited file.
#pragma once

#include "io/cells.hpp"
#include "io/file.hpp"
#include "io/reader.hpp"

namespace verla::cli {

struct Table {
  struct Row {
    std::string text;
    Index line = 0;
    std::size_t size = 0;   ///< The number of cells.
    std::size_t first = 0;  ///< The first cell that is not empty.
    std::size_t end = 0;    ///< One past the last; 0 in an empty row.
  };

  std::vector<Row> rows;  ///< Of the matrix; at least one.
  std::size_t left = 0;   ///< The matrix takes the cells from `left` up to `right`.
  std::size_t right = 0;
  char separator = ' ';
  std::vector<std::string> notes;  ///< What was left out.
};

/// Refuses to leave out what might be data, or to keep what might be labels, and names the option that settles it.
Table read_table(InputFile& file, const ReadOptions& options);

}  // namespace verla::cli
