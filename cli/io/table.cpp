#include "io/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "io/formats.hpp"
#include "io/refusal.hpp"

namespace verla::cli {
namespace {

using Cells = std::span<const Cell>;
using Row = Table::Row;

bool is_empty(const Row& row) { return row.end == 0; }
bool all_words(Cells cells) { return std::ranges::all_of(cells, &Cell::is_word); }
bool counts_from(Index start, Cells cells) {
  return !cells.empty() && std::ranges::all_of(cells, [&](const Cell& c) { return parse_index(c.text) == start++; });
}
bool counts_up(Cells cells) { return counts_from(0, cells) || counts_from(1, cells); }

/// R's row names differ from each other, and are words or whole numbers.
bool are_row_names(Cells cells) {
  std::set<std::string_view> seen;
  const auto is_name = [&](const Cell& c) { return (!c.is_number() || c.number.whole) && seen.insert(c.text).second; };
  return std::ranges::all_of(cells, is_name);
}

class TableFinder : public Table {
 public:
  TableFinder(InputFile& file, const ReadOptions& options) : file_(file), options_(options) {
    read_lines();
    measure_rows();
    find_header();
    labelled_ = options.labels == Labels::left || options.labels == Labels::both;
    if (options.labels == Labels::automatic) find_labels();
    leave_out_comments();
    leave_out_empties();
    if (labelled_) notes.emplace_back("the first column is taken as labels");
    left += labelled_ ? 1 : 0;
    if (left == right) refuse(rows[0], "no number stands beside the labels");
  }

 private:
  /// `{0}` in the cause stands for the prefix of this file's options.
  [[noreturn]] void refuse(const Row& row, std::string_view cause, const auto&... parts) const {
    throw Refusal(located(file_.path(), row.line, fmt::format(fmt::runtime(cause), options_.prefix, parts...)));
  }

  void read_lines() {
    // One column with the decimal commas of its matrix would look like two.
    separator = options_.separator != 0 || !options_.left_side ? options_.separator
                                                               : options_.left_side->decimal_comma_separator;
    while (const auto line = file_.next_line()) {
      const std::string_view text = trimmed(*line);
      refuse_other_formats(text);
      const bool marked = text.starts_with('#') || text.starts_with('%') || text.starts_with("//");
      const bool second_cell = line->starts_with('\t') && text.find('\t') != nowhere;
      if (marked && !second_cell && !text.starts_with("#N/A") && options_.comments != false) {
        comments_.push_back({std::string(text), file_.line()});
      } else if (rows.empty() && text.starts_with("sep=")) {
        if (separator == 0 && line->size() == 5) separator = line->back();
      } else if (!text.starts_with("```") && (!rows.empty() || line->find_first_not_of(' ') != nowhere)) {
        rows.push_back({std::string(*line), file_.line()});
      }
    }
    while (!rows.empty() && rows.back().text.find_first_not_of(' ') == nowhere) rows.pop_back();
  }

  /// Their headers would pass for titles or comments, and their indices for a matrix.
  void refuse_other_formats(std::string_view text) const {
    if (is_matrix_market(text.substr(std::min(text.size(), text.find('%')), 16)))
      file_.refuse("a Matrix Market banner must be the first line of the file, with nothing before it");
    if (!text.starts_with("# type: ") || comments_.empty() || !comments_.back().text.starts_with("# name: ")) return;
    const std::set<std::string_view> dense{"matrix", "complex matrix", "float matrix", "float complex matrix",
                                           "scalar"};
    if (!rows.empty() || !dense.contains(text.substr(8)))
      file_.refuse("Octave's text is read only as one dense matrix of floats; save -ascii -double writes that");
  }

  void measure_rows() {
    // Titles come first, and may use other punctuation than the numbers do.
    std::vector<std::string_view> sample;
    for (auto row = rows.rbegin(); row != rows.rend() && sample.size() < 4; ++row)
      if (std::ranges::any_of(row->text, is_digit)) sample.emplace_back(row->text);
    if (separator == 0) separator = choose_separator(sample);
    for (Row& row : rows) {
      if (options_.comments != false) row.text.resize(without_remark(row.text, separator).size());
      const std::vector<Cell> cells = split_cells(row.text, separator);
      row.size = cells.size();
      row.first = std::ranges::find_if(cells, &Cell::is_filled) - cells.begin();
      row.end = cells.rend() - std::ranges::find_if(cells.rbegin(), cells.rend(), &Cell::is_filled);
      bare_ = bare_ || std::ranges::any_of(cells, [](const Cell& c) { return c.is_number() && !c.quoted; });
    }
  }

  /// Where numbers go without quotes, as R writes them, "2020" is a word.
  [[nodiscard]] std::vector<Cell> cells_of(const Row& row, std::size_t most = SIZE_MAX) const {
    std::vector<Cell> cells = split_cells(row.text, separator, most);
    for (Cell& cell : cells) cell.kind = bare_ && cell.quoted && cell.number.whole ? Cell::word : cell.kind;
    return cells;
  }

  /// A row of NA is data, and so is one that starts with a label.
  [[nodiscard]] bool is_heading(const Row& row) const {
    const std::vector<Cell> cells = cells_of(row);
    return is_empty(row) ||
           (std::ranges::none_of(cells, &Cell::is_number) &&
            std::ranges::any_of(Cells(cells).subspan(std::min(row.first + 1, row.end - 1)), &Cell::is_word));
  }

  void find_header() {
    const bool named = options_.labels == Labels::top || options_.labels == Labels::both;
    if (named) top_ = std::min<std::size_t>(rows.size(), std::ranges::find_if_not(rows, is_empty) - rows.begin() + 1);
    const std::size_t least = top_;
    while ((named || options_.labels == Labels::automatic) && top_ < rows.size() && is_heading(rows[top_])) ++top_;
    require_data();
    left = SIZE_MAX;
    for (const Row& row : std::span(rows).subspan(top_)) {
      if (is_empty(row)) continue;
      left = std::min(left, row.first);
      right = std::max(right, row.end);
      width_ = std::min(width_, row.size);
    }
    const auto is_title = [&](const Row& row) { return row.end <= left + (right > left + 1 && row.size + 1 != right); };
    for (below_header_ = top_; below_header_ > least && is_title(rows[below_header_ - 1]);) --below_header_;
    if (below_header_ > 0) header_ = rows[below_header_ - 1];
    // A column that has a name is no margin, even if it is empty.
    if (header_.size >= right) left = std::min(left, header_.first);
    right = std::max(right, std::min(header_.end, width_));
  }

  void require_data() const {
    if (!std::ranges::all_of(std::span(rows).subspan(top_), is_empty)) return;
    const std::string hint = comments_.empty() ? "" : "; if rows start with # or %, give {0}comments no";
    const auto first = std::ranges::find_if_not(rows, is_empty);
    if (first == rows.end()) refuse({}, "the file is empty, or holds only comments" + hint);
    refuse(*first, "no row of numbers in the file, which starts with {1}" + hint, excerpt(first->text));
  }

  void take_as_header() {
    header_ = rows[top_];
    below_header_ = ++top_;
    require_data();
  }

  void find_labels() {
    const std::vector<Cell> first_row = cells_of(rows[top_], right);
    const Cells across = Cells(first_row).subspan(left);
    std::vector<Cell> down;
    for (const Row& row : std::span(rows).subspan(top_))
      if (!is_empty(row)) down.push_back(cells_of(row, left + 1).back());
    const Cells beside = across.subspan(1);
    const Cells below = Cells(down).subspan(1);
    labelled_ = across[0].is_filled() ? across[0].is_word() && counts_from(0, beside) && counts_from(0, below)
                                      : counts_up(beside) && (counts_up(below) || all_words(below));
    if (labelled_) return take_as_header();
    if (first_row.size() < right) return;  // which is refused as too short

    const bool headed = !is_empty(header_);
    const bool counted = down.size() > 1 && counts_from(0, down);
    const bool one_too_wide = options_.square && right - left == down.size() + 1;
    labelled_ = right - left > 1 && ((headed && header_leaves_out(down)) || all_words(down) ||
                                     (one_too_wide && (counted || (headed && counts_up(down)))));
    const std::set<std::string> totals{"total", "totals", "grand total", "sum"};
    if (labelled_ && !options_.square && totals.contains(lowercase(down.back().text)))
      refuse(rows.back(), "this looks like a row of totals; remove it, or give {0}labels {1} to keep it",
             headed ? "both" : "left");
    const Cells names = labelled_ ? beside : across;
    const bool counted_names = names.size() > 1 && down.size() > 1 && counts_from(0, names);
    // No shape tells pandas' default labels from data, except that right-hand sides have the height of their matrix.
    if (options_.square) {
      if (counted_names && down.size() == names.size() + 1) take_as_header();
    } else if (counted_names && !headed && !options_.left_side) {
      doubt("row", labelled_ ? "both" : "top", labelled_ ? "left" : "none");
    } else if (counted && !labelled_ && right - left > 1) {
      doubt("column", headed ? "both" : "left", headed ? "top" : "none");
    }
  }

  /// Whether the header names all columns but the first: it has an empty corner, or is one cell short as R's is.
  [[nodiscard]] bool header_leaves_out(Cells down) const {
    if (header_.end == right && header_.first > left + 1 && !options_.square)
      refuse(header_,
             "several columns have no name; give {0}labels both if the first holds labels, or else {0}labels top");
    // Below a row of names, an empty corner is only a unit that is lacking.
    const Row& above = rows[std::max<std::size_t>(below_header_, 2) - 2];
    if (header_.end == right) return header_.first == left + 1 && (above.first > left || above.end < right);
    if (header_.size + 1 != right || below_header_ != top_ || (options_.square && right == down.size())) return false;
    const auto is_one_number = [](const Row& row) {
      return is_empty(row) || split_cells(row.text, ';')[0].is_number();
    };
    if (separator == ',' && options_.separator == 0 &&
        std::ranges::all_of(std::span(rows).subspan(top_), is_one_number))
      refuse(rows[top_],
             "the comma could mark decimals or cells; give {0}separator ';' for one column, or {0}separator ','");
    return are_row_names(down);
  }

  /// pandas writes its labels as whole numbers, and floating-point data never so.
  void doubt(std::string_view edge, std::string_view as_labels, std::string_view as_data) {
    const auto has_whole_number = [&](const Row& row) {
      const std::vector<Cell> cells = cells_of(row);
      return row.end > left && std::ranges::any_of(Cells(cells).subspan(left + 1),
                                                   [](const Cell& c) { return c.number.whole.has_value(); });
    };
    const std::string advice = fmt::format("if it holds labels, give {}labels {}", options_.prefix, as_labels);
    if (std::ranges::none_of(std::span(rows).subspan(top_ + 1), has_whole_number))
      refuse(rows[top_], "the first {1} counts up from 0, as labels do; {2}, and otherwise {0}labels {3}", edge, advice,
             as_data);
    notes.push_back(fmt::format("the first {} counts up from 0 and is taken as data; {}", edge, advice));
  }

  /// A comment that goes on like a row may be one, if it starts with a spreadsheet's error or where labels stand.
  void leave_out_comments() {
    if (comments_.empty()) return;
    notes.push_back(fmt::format("lines taken as comments: {}, from line {}", comments_.size(), comments_[0].line));
    for (const Row& comment : comments_) {
      const std::vector<Cell> cells = cells_of(comment);
      if (options_.comments || cells.size() < right - left) continue;
      const Cells values = Cells(cells).last(right - left - 1);
      const bool error =
          cells[0].kind == Cell::spoilt && comment.text[0] == '#' && cells.size() <= right + 1 - (separator == ' ');
      const bool label = (labelled_ || left > 0) && std::ranges::any_of(values, &Cell::is_filled);
      if (std::ranges::any_of(values, &Cell::is_word) || !(error || label)) continue;
      refuse(comment,
             "{1} in field 1 is not a number, and could start a comment or a row; give {0}comments yes to skip such "
             "lines, or {0}comments no to read them",
             excerpt(cells[0].text));
    }
  }

  /// Between spaces, an empty last cell is only a space at the end of each row, for which the header has a name.
  [[nodiscard]] bool names_the_spaces_after_rows() const {
    const auto spaces_after = [](const Row& row) { return row.text.size() - (row.text.find_last_not_of(' ') + 1); };
    const auto is_named = [&](const Row& row) {
      const std::size_t cells = right + spaces_after(row);
      return cells > right && (cells == header_.size || (labelled_ && cells == header_.size + 1));
    };
    return separator == ' ' && spaces_after(header_) == 0 && std::ranges::all_of(rows, is_named);
  }

  /// Empty cells are missing values, unless labels, a square shape or a margin above and to the left show otherwise.
  void leave_out_empties() {
    // Between the header and the first number, a label with nothing beside it is a row too.
    const auto is_row = [&](const Row& row) {
      return is_empty(row) || (labelled_ && row.first == left && row.size >= right);
    };
    if (!options_.skip_empty && std::all_of(&rows[below_header_], &rows[top_], is_row)) top_ = below_header_;
    const bool titled = !std::ranges::all_of(std::span(rows).first(top_), is_empty);
    const bool framed = left > 0 && is_empty(rows[0]);
    const bool named = separator == '|' || (header_.end == right && header_.size >= width_);
    rows.erase(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(top_));
    std::erase_if(rows, [&](const Row& row) { return is_empty(row) && row.size < right && right > 1; });
    const std::size_t start = std::ranges::find_if_not(rows, is_empty) - rows.begin();
    const auto require = [&](bool spacing, const Row& row, std::string_view what) {
      if (spacing || options_.skip_empty) return;
      refuse(row, "{1} is empty, and could be missing values; to leave it out, give {0}skip-empty", what);
    };
    for (std::size_t i = 0; i < rows.size(); ++i) {
      // In a Hermitian matrix, a row of missing values has a column like it.
      const bool unmatched = options_.square && (named || i < right || i >= width_);
      require(!is_empty(rows[i]) || labelled_ || unmatched || (framed && i < start), rows[i], "this row");
    }
    require(named || options_.square || left == 0 || framed, rows[start], "the first column");
    require(named || options_.square || width_ <= right, rows[start], "the last column");
    require(options_.square || !names_the_spaces_after_rows(), rows[start], "the last column");
    if (titled) notes.push_back(fmt::format("the matrix starts on line {}, below titles or labels", rows[start].line));
    if (std::erase_if(rows, is_empty) > 0 || left > 0 || width_ > right)
      notes.emplace_back("empty rows or margins are left out");
  }

  InputFile& file_;
  const ReadOptions& options_;
  std::vector<Row> comments_;
  Row header_;                    ///< The names of the columns; empty if there are none.
  std::size_t below_header_ = 0;  ///< The row after it.
  std::size_t top_ = 0;           ///< The first row of data.
  std::size_t width_ = SIZE_MAX;  ///< The fewest cells in a row of data, empty ones included.
  bool bare_ = false;             ///< Some number has no quotes.
  bool labelled_ = false;         ///< The first column holds labels.
};

}  // namespace

Table read_table(InputFile& file, const ReadOptions& options) { return TableFinder(file, options); }

}  // namespace verla::cli
