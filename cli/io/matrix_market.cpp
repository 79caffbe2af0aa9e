// Matrix Market: every field, symmetry and layout. The reader keeps one line in memory.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "io/formats.hpp"
#include "io/refusal.hpp"
#include "io/text.hpp"

namespace verla::cli {
namespace {

enum class Symmetry : std::uint8_t { general, symmetric, skew, hermitian };

class MatrixMarketReader final : public Reader {
 public:
  explicit MatrixMarketReader(InputFile file) : file_(std::move(file)) {
    header_.kind = FileKind::matrix_market;
    read_banner();
    read_size();
  }

  void read(EntrySink& sink) override {
    if (coordinate_) {
      read_coordinates(sink);
    } else {
      read_array(sink);
    }
    if (next_record()) file_.refuse(fmt::format("more entries than the {} that line {} gives", read_, header_.line));
  }

 private:
  /// Takes the next word of the banner, and returns its position in `choices`.
  std::size_t choose(std::string_view what, std::initializer_list<std::string_view> choices) {
    const std::string word = lowercase(take_word(rest_));
    const auto* found = std::ranges::find(choices, word);
    if (found == choices.end()) {
      file_.refuse(fmt::format("the banner's {} is {}; expected one of: {}", what, excerpt(word),
                               fmt::join(choices.begin(), choices.end(), ", ")));
    }
    return static_cast<std::size_t>(found - choices.begin());
  }

  void read_banner() {
    while (const auto line = file_.next_line()) {
      rest_ = *line;
      if (!take_word(rest_).empty()) break;
    }
    choose("object", {"matrix"});
    coordinate_ = choose("layout", {"array", "coordinate"}) == 1;
    constexpr std::array<std::size_t, 6> numbers_in_field{0, 1, 1, 1, 1, 2};
    const std::size_t field = choose("field", {"pattern", "real", "double", "integer", "unsigned-integer", "complex"});
    parts_ = numbers_in_field.at(field);
    header_.integers = field == 3 || field == 4;
    symmetry_ = static_cast<Symmetry>(choose("symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"}));
    if (parts_ == 0 && !coordinate_) file_.refuse("a pattern needs the coordinate layout");
    header_.dtype = make_dtype(parts_ == 2, false);
  }

  void read_size() {
    if (!next_record()) file_.refuse("truncated: the file ends before the line that gives the size");
    split_record(coordinate_ ? 3 : 2, coordinate_ ? "rows, columns and entries" : "rows and columns");
    header_.line = file_.line();
    header_.rows = extent(words_[0]);
    header_.cols = extent(words_[1]);
    if (coordinate_) {
      stored_ = extent(words_[2]);
      header_.stored = symmetry_ == Symmetry::general ? stored_ : 2 * std::min(stored_, INT64_MAX / 2);
    }
    if (symmetry_ != Symmetry::general && header_.rows != header_.cols) {
      file_.refuse(
          fmt::format("not square: the banner names a symmetry, but the size is {} x {}", header_.rows, header_.cols));
    }
  }

  void read_coordinates(EntrySink& sink) {
    std::array<Index, 2> first_line_on_side{};
    while (read_ < stored_) {
      next_entry();
      const Index row = position(words_[0], "row", header_.rows);
      const Index col = position(words_[1], "column", header_.cols);
      // Mirroring a file that already holds both triangles would double every entry off the diagonal.
      if (symmetry_ != Symmetry::general && row != col) {
        const std::size_t side = row > col ? 0 : 1;
        if (first_line_on_side[side] == 0) first_line_on_side[side] = file_.line();
        if (first_line_on_side[1 - side] != 0) {
          file_.refuse(
              fmt::format("this entry and that of line {} lie on opposite sides of the diagonal, but a file "
                          "with a symmetry stores one triangle; if it holds both, put 'general' in the banner",
                          first_line_on_side[1 - side]));
        }
      }
      deliver(sink, row, col);
    }
  }

  void read_array(EntrySink& sink) {
    const Index below = symmetry_ == Symmetry::skew ? 1 : 0;
    for (Index col = 0; col < header_.cols && header_.rows > 0; ++col) {
      for (Index row = symmetry_ == Symmetry::general ? 0 : col + below; row < header_.rows; ++row) {
        next_entry();
        deliver(sink, row, col);
      }
    }
  }

  void deliver(EntrySink& sink, Index row, Index col) {
    const std::size_t first = coordinate_ ? 2 : 0;
    Number entry = parts_ == 0 ? number_of(1) : number(words_[first]);
    if (parts_ == 2) entry = complex_of(entry, number(words_[first + 1]));
    sink.add({entry, row, col, file_.line()});
    if (symmetry_ == Symmetry::skew && row == col && entry.value != 0.0)
      file_.refuse("a skew-symmetric matrix has zeros on its diagonal; mend this entry, or the banner");
    if (symmetry_ == Symmetry::general || row == col) return;
    if (symmetry_ == Symmetry::hermitian) entry.value = conj(entry.value);
    if (symmetry_ == Symmetry::skew) entry = entry.whole > INT64_MIN ? number_of(-*entry.whole) : Number{-entry.value};
    sink.add({entry, col, row, file_.line()});
  }

  /// Moves to the next line that is neither blank nor a comment.
  bool next_record() {
    while (const auto line = file_.next_line()) {
      rest_ = trimmed(*line);
      if (!rest_.empty() && rest_.front() != '%') return true;
    }
    return false;
  }

  void next_entry() {
    if (!next_record()) {
      file_.refuse(fmt::format("truncated: the file ends after {} entries, but line {} calls for {}", read_,
                               header_.line, coordinate_ ? std::to_string(stored_) : "more"));
    }
    split_record(parts_ + (coordinate_ ? 2 : 0), "one entry of this banner's layout and field");
    ++read_;
  }

  void split_record(std::size_t expected, std::string_view meaning) {
    std::string_view rest = rest_.substr(0, std::min(rest_.find(" %"), rest_.find("\t%")));
    for (std::size_t k = 0; k < expected; ++k) words_.at(k) = take_word(rest);
    if (!words_.at(expected - 1).empty() && trimmed(rest).empty()) return;
    const std::string cause =
        fmt::format("expected {} number{} ({}), got {}", expected, expected == 1 ? "" : "s", meaning, excerpt(rest_));
    const bool cut_short = words_.at(expected - 1).empty() && file_.peek().empty();
    file_.refuse(cut_short ? "truncated: " + cause : cause);
  }

  [[nodiscard]] Index extent(std::string_view word) const {
    const auto value = parse_index(word);
    if (!value || *value < 0) file_.refuse(fmt::format("{} is not a size from 0 to 2^63 - 1", excerpt(word)));
    return *value;
  }

  [[nodiscard]] Index position(std::string_view word, std::string_view axis, Index size) const {
    const auto value = parse_index(word);
    if (!value) file_.refuse(fmt::format("{} index {} is not a whole number from 1 to {}", axis, excerpt(word), size));
    if (*value < 1 || *value > size) {
      file_.refuse(fmt::format("{} index {} is out of range 1 to {}{}", axis, *value, size,
                               *value == 0 ? "; Matrix Market counts from 1" : ""));
    }
    return *value - 1;
  }

  [[nodiscard]] Number number(std::string_view word) const {
    const auto value = parse_real(word);
    if (!value) file_.refuse(fmt::format("{} is not a number", excerpt(word)));
    return *value;
  }

  InputFile file_;
  bool coordinate_ = false;
  std::size_t parts_ = 1;  ///< Numbers in one value: 0 for a pattern, 2 for complex.
  Symmetry symmetry_ = Symmetry::general;
  Index stored_ = 0;
  Index read_ = 0;
  std::string_view rest_;
  std::array<std::string_view, 4> words_;
};

}  // namespace

bool is_matrix_market(std::string_view start) {
  if (start.starts_with(byte_order_mark)) start.remove_prefix(byte_order_mark.size());
  const std::string text = lowercase(start.substr(std::min(start.size(), start.find_first_not_of(" \t\r\n"))));
  return text.starts_with("%%matrixmarket") || text.starts_with("%matrixmarket");
}

std::unique_ptr<Reader> open_matrix_market(InputFile file) {
  return std::make_unique<MatrixMarketReader>(std::move(file));
}

void write_matrix_market(OutputFile& file, const Array& array) {
  const bool complex = holds_complex(array.dtype);
  const char* field = complex ? "complex" : array.dtype == Dtype::int64 ? "integer" : "real";
  file.write(fmt::format("%%MatrixMarket matrix array {} general\n{} {}\n", field, array.rows(), array.cols()));
  for (Index j = 0; j < array.cols(); ++j) {
    for (Index i = 0; i < array.rows(); ++i) {
      file.write(complex ? fmt::format("{} {}\n", array(i, j).real(), array(i, j).imag()) : array.text(i, j) + '\n');
    }
  }
}

}  // namespace verla::cli
