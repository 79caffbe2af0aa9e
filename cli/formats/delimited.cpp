#include "formats/delimited.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "formats/refusal.hpp"
#include "formats/table.hpp"
#include "formats/text.hpp"

namespace verla::cli {
namespace {

class DelimitedReader final : public Reader {
 public:
  DelimitedReader(InputFile& file, const ReadOptions& options) : path_(file.path()), prefix_(options.prefix) {
    // One column with decimal commas would look like two.
    const Table table = read_table(file, options.left_side ? options.left_side->decimal_comma_separator : '\0');
    const Frame frame = find_matrix(table, options);
    if (frame.top == table.rows.size()) {
      refuse(table.rows[0].line, "no row of numbers in the file, which starts with " + excerpt(table.rows[0].text));
    }
    header_.rows = static_cast<Index>(table.rows.size() - frame.top);
    header_.cols = static_cast<Index>(frame.right - frame.left);
    header_.by_rows = true;
    for (std::size_t row = frame.top; row < table.rows.size(); ++row) parse_row(table, frame, row);
    settle_decimal_mark(table.separator);

    if (frame.top > 0) {
      header_.notes.push_back(fmt::format("the matrix starts on line {}, below titles or labels", lines_.front()));
    }
    if (frame.row_labels) header_.notes.emplace_back("the first column is taken as labels");
    if (frame.doubtful != Labels::none) settle_doubt(table, frame);
    if (options.left_side) recognise_vector(options.left_side->rows);
  }

  void read(EntrySink& sink) override {
    std::size_t k = 0;
    for (Index row = 0; row < header_.rows; ++row) {
      const Index line = lines_[std::min(static_cast<std::size_t>(row), lines_.size() - 1)];
      for (Index col = 0; col < header_.cols; ++col, ++k) {
        sink.add({.row = row, .col = col, .value = values_[k], .line = line, .missing = missing_[k]});
      }
    }
  }

 private:
  struct Example {
    std::string text;
    Index line;
  };

  [[noreturn]] void refuse(Index line, std::string_view cause) const { throw Refusal(located(path_, line, cause)); }

  void parse_row(const Table& table, const Frame& frame, std::size_t row) {
    const Index line = table.rows[row].line;
    const std::vector<Cell> cells = table.cells(row);
    for (std::size_t k = frame.left; k < std::min(frame.right, cells.size()); ++k) {
      const CellValue value = evaluate(cells[k], table.separator);
      if (value.kind == CellKind::text) {
        refuse(line, fmt::format(
                         "{} in field {} is not a number; {}", excerpt(cells[k].text), k + 1,
                         row == frame.top || k == frame.left
                             ? fmt::format("write numbers like -1234.5 or 1+2j, and name labels with {}labels", prefix_)
                             : "write numbers like -1234.5 or 1+2j"));
      }
      if (value.kind == CellKind::complex) header_.dtype = Dtype::complex128;
      note_decimal_mark(cells[k].text, value, line);
      values_.push_back(value.number);
      missing_.push_back(value.kind == CellKind::missing);
    }
    if (cells.size() < frame.right) {
      std::size_t widest = frame.top;
      while (table.rows[widest].end < frame.right) ++widest;
      refuse(line, fmt::format("{}this row has {} of the {} fields that line {} has",
                               row + 1 == table.rows.size() ? "truncated: " : "", cells.size(), frame.right,
                               table.rows[widest].line));
    }
    lines_.push_back(line);
  }

  void note_decimal_mark(std::string_view text, const CellValue& value, Index line) {
    const char mark = value.decimal_comma ? ',' : '.';
    if (text.find(mark) == std::string_view::npos) return;
    std::optional<Example>& first = value.decimal_comma ? comma_ : point_;
    if (!first) first = {std::string(text), line};
    surely_decimal_ = surely_decimal_ || !could_be_thousands(text, mark);
  }

  /// A file has one decimal mark. A comma must prove that it does not separate thousands, and so must a point
  /// between semicolons, which is how a spreadsheet saves 1234 where the decimal mark is a comma.
  void settle_decimal_mark(char separator) {
    constexpr std::string_view advice =
        "save the numbers with decimal points, commas between them, and no thousands separator";
    if (comma_ && point_) {
      refuse(comma_->line, fmt::format("{} has a comma but {} on line {} has a point; {}", excerpt(comma_->text),
                                       excerpt(point_->text), point_->line, advice));
    }
    if (!surely_decimal_ && (comma_ || (point_ && separator == ';'))) {
      const Example& example = comma_ ? *comma_ : *point_;
      refuse(example.line, fmt::format("the {} in {} could mark decimals or thousands; {}", comma_ ? "comma" : "point",
                                       excerpt(example.text), advice));
    }
    if (!comma_) return;
    header_.notes.emplace_back("commas are taken as decimal marks");
    header_.decimal_comma_separator = separator;
  }

  /// pandas writes its labels as whole numbers and its floating-point data never so. Such a table is refused.
  void settle_doubt(const Table& table, const Frame& frame) {
    const bool top = frame.doubtful == Labels::top;
    const std::string doubt = fmt::format("the first {} counts up from 0", top ? "row" : "column");
    const std::string advice =
        fmt::format("if it holds labels, give {}labels {}", prefix_,
                    top ? (frame.row_labels ? "both" : "top") : (frame.top > 0 ? "both" : "left"));
    for (std::size_t row = frame.top + (top ? 1 : 0); row < table.rows.size(); ++row) {
      const std::vector<Cell> cells = table.cells(row);
      for (std::size_t k = frame.left + (top ? 0 : 1); k < frame.right; ++k) {
        if (!parse_index(cells[k].text)) continue;
        header_.notes.push_back(fmt::format("{} and is taken as data; {}", doubt, advice));
        return;
      }
    }
    const char* as_data = frame.row_labels ? "left" : frame.top > 0 ? "top" : "none";
    refuse(lines_.front(),
           fmt::format("{}, as labels do; {}, and otherwise {}labels {}", doubt, advice, prefix_, as_data));
  }

  /// One column is a vector, and so is one row of the length that is needed.
  void recognise_vector(Index length) {
    if (header_.rows == 1 && header_.cols == length) std::swap(header_.rows, header_.cols);
    header_.vectors = header_.cols == 1;
  }

  std::string path_;
  std::string_view prefix_;
  std::vector<std::complex<double>> values_;
  std::vector<bool> missing_;
  std::vector<Index> lines_;
  std::optional<Example> comma_;
  std::optional<Example> point_;
  bool surely_decimal_ = false;
};

}  // namespace

std::unique_ptr<Reader> open_delimited(InputFile file, const ReadOptions& options) {
  return std::make_unique<DelimitedReader>(file, options);
}

void write_delimited(OutputFile& file, const Array& array, char separator) {
  for (Index i = 0; i < array.rows(); ++i) {
    for (Index j = 0; j < array.cols(); ++j) {
      file.write(array.text(i, j) + (j + 1 < array.cols() ? separator : '\n'));
    }
  }
}

}  // namespace verla::cli
