#include "formats/table.hpp"

#include <algorithm>
#include <span>

#include "formats/matrix_market.hpp"
#include "formats/text.hpp"

namespace verla::cli {
namespace {

/// Whether `text` starts with a spreadsheet's error value, such as #DIV/0!, and so is data and no comment.
bool is_error_value(std::string_view text) {
  const std::size_t end = text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ/0", 1);
  return text.starts_with("#N/A") ||
         (text.starts_with('#') && end > 1 && end < text.size() && (text[end] == '!' || text[end] == '?'));
}

std::string_view without_comment(std::string_view line) {
  const std::string_view text = trimmed(line);
  for (const std::string_view marker : {"#", "%", "//", "```"}) {
    if (text.starts_with(marker) && !is_error_value(text)) return {};
  }
  const std::size_t comment = std::min({line.find(" # "), line.find("\t# "), line.find(" % ")});
  const std::size_t quote = line.rfind('"');
  return quote != std::string_view::npos && quote > comment ? line : line.substr(0, comment);
}

char separator_of(const std::vector<TableRow>& rows) {
  // Titles come first, and may use other punctuation than the numbers do.
  constexpr std::size_t sample_size = 4;
  std::vector<std::string_view> sample;
  for (const TableRow& row : std::span(rows).last(std::min(sample_size, rows.size()))) sample.emplace_back(row.text);
  return choose_separator(sample);
}

/// Whether the cells are the whole numbers from `start` upwards.
bool count_from(Index start, std::span<const Cell> cells) {
  return !cells.empty() &&
         std::ranges::all_of(cells, [&](const Cell& cell) { return parse_index(cell.text) == start++; });
}

bool count_up(std::span<const Cell> cells) { return count_from(0, cells) || count_from(1, cells); }

/// Finds labels only where reading them as numbers could give no matrix, or none of the shape that is needed.
class LabelFinder {
 public:
  LabelFinder(const Table& table, const ReadOptions& options) : table_(table), options_(options) {}

  Frame find(Frame frame) {
    const std::vector<Cell> first_row = cells_in(frame, frame.top);
    std::vector<Cell> first_column;
    for (std::size_t i = frame.top; i < table_.rows.size(); ++i) first_column.push_back(cells_in(frame, i).front());
    const std::span<const Cell> across = std::span(first_row).subspan(1);
    const std::span<const Cell> down = std::span(first_column).subspan(1);

    const bool empty_corner = first_row[0].text.empty() && count_up(across) && (count_up(down) || all_text(down));
    const bool named_corner = all_text({first_row.data(), 1}) && count_from(0, across) && count_from(0, down);
    if (empty_corner || named_corner) {
      ++frame.top;
      frame.row_labels = true;
      return frame;
    }

    const bool headed = frame.top > 0;
    const std::size_t height = first_column.size();
    const std::size_t width = first_row.size();
    const bool under_empty_corner =
        headed && table_.rows[frame.top - 1].first == frame.left + 1 && table_.rows[frame.top - 1].end == frame.right;
    const bool quoted_numbers = width > 1 && first_row[0].quoted && !first_row[1].quoted && count_up(first_column);
    const bool numbered = options_.square && width == height + 1 && (headed || height > 1) && count_up(first_column) &&
                          (headed || first_row[0].quoted || first_row[0].text == "0");
    frame.row_labels = (width > 1 && all_text(first_column)) || under_empty_corner || quoted_numbers || numbered;

    const std::span<const Cell> heading = frame.row_labels ? across : std::span(first_row);
    const bool counts_across = count_from(0, heading);
    if (options_.square) {
      if (counts_across && height == heading.size() + 1 && height > 2) ++frame.top;
      return frame;
    }

    // No shape tells whether the header or the index that pandas writes by default is data, except that right-hand
    // sides must have the height of their matrix.
    const bool top = counts_across && !headed && !options_.left_side && height > 1 && heading.size() > 1;
    const bool left = !frame.row_labels && width > 1 && height > 1 && count_from(0, first_column);
    frame.doubtful = top ? Labels::top : left ? Labels::left : Labels::none;
    return frame;
  }

 private:
  /// Exactly the frame's cells of a row, filled up with empty ones.
  [[nodiscard]] std::vector<Cell> cells_in(const Frame& frame, std::size_t row) const {
    std::vector<Cell> cells = table_.cells(row);
    cells.resize(frame.right);
    cells.erase(cells.begin(), cells.begin() + static_cast<std::ptrdiff_t>(frame.left));
    return cells;
  }

  [[nodiscard]] bool all_text(std::span<const Cell> cells) const {
    return std::ranges::all_of(
        cells, [&](const Cell& cell) { return evaluate(cell, table_.separator).kind == CellKind::text; });
  }

  const Table& table_;
  const ReadOptions& options_;
};

bool holds_number(const Table& table, std::size_t row) {
  return std::ranges::any_of(table.cells(row),
                             [&](const Cell& cell) { return evaluate(cell, table.separator).is_number(); });
}

}  // namespace

Table read_table(InputFile& file, char separator) {
  Table table;
  while (const auto line = file.next_line()) {
    // Otherwise a banner behind quotes or colour codes would pass for a title, and the coordinates for a matrix.
    const std::string_view start = line->substr(0, 64);
    if (is_matrix_market(start.substr(std::min(start.size(), start.find('%')))))
      file.refuse("a Matrix Market banner must be the first line of the file, with nothing before it");
    const std::string_view text = without_comment(*line);
    const bool names_separator = table.rows.empty() && text.starts_with("sep=");
    if (!names_separator && text.find_first_not_of(" \t,;\"") != std::string_view::npos) {
      table.rows.push_back({.text = std::string(text), .line = file.line()});
    }
  }
  table.separator = separator != 0 ? separator : separator_of(table.rows);
  for (TableRow& row : table.rows) {
    const std::vector<Cell> cells = split_cells(row.text, table.separator);
    row.end = cells.size();
    while (row.end > 0 && cells[row.end - 1].text.empty()) --row.end;
    while (row.first < row.end && cells[row.first].text.empty()) ++row.first;
  }
  std::erase_if(table.rows, [](const TableRow& row) { return row.end == 0; });
  if (table.rows.empty()) file.refuse("the file is empty, or holds only comments");
  return table;
}

Frame find_matrix(const Table& table, const ReadOptions& options) {
  const Labels labels = options.labels;
  Frame frame{.top = labels == Labels::top || labels == Labels::both ? 1U : 0U};
  if (labels == Labels::automatic) {
    while (frame.top < table.rows.size() && !holds_number(table, frame.top)) ++frame.top;
  }
  if (frame.top == table.rows.size()) return frame;

  frame.left = table.rows[frame.top].first;
  for (const TableRow& row : std::span(table.rows).subspan(frame.top)) {
    frame.left = std::min(frame.left, row.first);
    frame.right = std::max(frame.right, row.end);
  }
  frame.row_labels = labels == Labels::left || labels == Labels::both;
  if (labels == Labels::automatic) frame = LabelFinder(table, options).find(frame);
  if (frame.row_labels) ++frame.left;
  return frame;
}

}  // namespace verla::cli
