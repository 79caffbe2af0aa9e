// Delimited text, as spreadsheets, NumPy, pandas, R, Julia, MATLAB and Fortran write it.
#include <fmt/core.h>

#include <algorithm>

#include "io/formats.hpp"
#include "io/refusal.hpp"
#include "io/table.hpp"

namespace verla::cli {
namespace {

/// Whether `mark` could as well separate thousands, as in 1,234 or 1.234.
bool could_be_thousands(std::string_view text, char mark) {
  const std::size_t first = text.find_first_of("0123456789");
  const std::size_t at = text.find(mark);
  return first < at && text[first] != '0' && at - first <= 3 && text.size() - at == 4 &&
         std::ranges::all_of(text.substr(at + 1), is_digit);
}

/// Keeps the whole text, since nothing else tells its size and type.
class DelimitedReader final : public Reader {
 public:
  DelimitedReader(InputFile& file, const ReadOptions& options) : path_(file.path()), table_(read_table(file, options)) {
    header_.rows = std::ssize(table_.rows);
    header_.cols = static_cast<Index>(table_.right - table_.left);
    header_.by_rows = true;
    for (const Table::Row& row : table_.rows) survey(row, options.prefix);
    header_.integers = all_whole_ && some_rounded_;
    settle_decimal_mark();
    header_.notes.insert(header_.notes.end(), table_.notes.begin(), table_.notes.end());
    // One column is a vector, and so is one row of the length that is needed.
    if (options.left_side && header_.rows == 1 && header_.cols == options.left_side->rows)
      std::swap(header_.rows, header_.cols);
    header_.vectors = options.left_side && header_.cols == 1;
  }

  void read(EntrySink& sink) override {
    Index at = 0;
    for (const Table::Row& row : table_.rows) {
      const std::vector<Cell> cells = split_cells(row.text, table_.separator);
      for (std::size_t k = table_.left; k < table_.right; ++k, ++at)
        sink.add({cells[k].number, at / header_.cols, at % header_.cols, row.line});
    }
  }

 private:
  struct Example {
    std::string_view text;
    Index line;
  };

  [[noreturn]] void refuse(Index line, std::string_view cause) const { throw Refusal(located(path_, line, cause)); }

  void survey(const Table::Row& row, std::string_view prefix) {
    const std::vector<Cell> cells = split_cells(row.text, table_.separator);
    const auto advice = [&](bool edge) {
      return edge || &row == &table_.rows.front() ? fmt::format("; name labels with {}labels", prefix) : "";
    };
    for (std::size_t k = table_.left; k < std::min(table_.right, cells.size()); ++k) {
      const Cell& cell = cells[k];
      if (!cell.is_number() && cell.kind != Cell::missing) {
        refuse(row.line, fmt::format("{} in field {} is not a number; write numbers like -1234.5 or 1+2j{}",
                                     excerpt(cell.text), k + 1, advice(k == table_.left)));
      }
      if (cell.kind == Cell::complex) header_.dtype = Dtype::complex128;
      all_whole_ = all_whole_ && cell.number.whole;
      some_rounded_ = some_rounded_ || std::abs(cell.number.value.real()) >= first_inexact;
      const char mark = cell.decimal_comma ? ',' : '.';
      if (cell.text.find(mark) == nowhere) continue;
      if (auto& first = cell.decimal_comma ? comma_ : point_; !first) first = {cell.text, row.line};
      surely_decimal_ = surely_decimal_ || !could_be_thousands(cell.text, mark);
    }
    if (cells.size() >= table_.right) return;
    refuse(row.line, fmt::format("{}this row has {} of the {} fields that line {} has{}",
                                 &row == &table_.rows.back() ? "truncated: " : "", cells.size(), table_.right,
                                 std::ranges::max(table_.rows, {}, &Table::Row::size).line, advice(false)));
  }

  /// A file has one decimal mark. A comma must prove that it does not separate thousands, and so must a point
  /// between semicolons, which is how a spreadsheet saves 1234 where the decimal mark is a comma.
  void settle_decimal_mark() {
    constexpr std::string_view advice =
        "save the numbers with decimal points, commas between them, and no thousands separator";
    if (comma_ && point_) {
      refuse(comma_->line, fmt::format("{} has a comma but {} on line {} has a point; {}", excerpt(comma_->text),
                                       excerpt(point_->text), point_->line, advice));
    }
    if (!surely_decimal_ && (comma_ || (point_ && table_.separator == ';'))) {
      const Example& example = comma_ ? *comma_ : *point_;
      refuse(example.line, fmt::format("the {} in {} could mark decimals or thousands; {}", comma_ ? "comma" : "point",
                                       excerpt(example.text), advice));
    }
    if (!comma_) return;
    header_.notes.emplace_back("commas are taken as decimal marks");
    header_.decimal_comma_separator = table_.separator;
  }

  std::string path_;
  Table table_;
  std::optional<Example> comma_;
  std::optional<Example> point_;
  bool surely_decimal_ = false;
  bool all_whole_ = true;
  bool some_rounded_ = false;
};

}  // namespace

std::unique_ptr<Reader> open_delimited(InputFile file, const ReadOptions& options) {
  return std::make_unique<DelimitedReader>(file, options);
}

void write_delimited(OutputFile& file, const Array& array, char separator) {
  for (Index i = 0; i < array.rows(); ++i) {
    for (Index j = 0; j < array.cols(); ++j) file.write(array.text(i, j) + (j + 1 < array.cols() ? separator : '\n'));
  }
}

}  // namespace verla::cli
