#include "formats/cells.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "formats/text.hpp"

namespace verla::cli {
namespace {

/// Where the cell that starts at `position` ends.
std::size_t end_of_cell(std::string_view line, std::size_t position, char separator) {
  bool at_start = true;
  for (; position < line.size(); ++position) {
    const char c = line[position];
    if (c == separator || (separator == ' ' && is_blank(c))) break;
    if (c == '"' || (c == '(' && at_start)) {
      const std::size_t close = line.find(c == '"' ? '"' : ')', position + 1);
      if (close != std::string_view::npos) position = close;
    }
    at_start = at_start && is_blank(c);
  }
  return position;
}

std::size_t skip_blanks(std::string_view line, std::size_t position) {
  while (position < line.size() && is_blank(line[position])) ++position;
  return position;
}

Cell make_cell(std::string_view text) {
  text = trimmed(text);
  const bool quoted = text.size() >= 2 && text.front() == text.back() && (text.front() == '"' || text.front() == '\'');
  return {quoted ? trimmed(text.substr(1, text.size() - 2)) : text, quoted};
}

std::vector<Cell> split_at_blanks(std::string_view line) {
  std::vector<Cell> cells;
  for (std::size_t start = skip_blanks(line, 0); start < line.size();) {
    std::size_t end = end_of_cell(line, start, ' ');
    const std::size_t next = skip_blanks(line, end);
    if (next + 1 < line.size() && (line[next] == '+' || line[next] == '-') && is_blank(line[next + 1])) {
      end = end_of_cell(line, skip_blanks(line, next + 1), ' ');
    }
    cells.push_back(make_cell(line.substr(start, end - start)));
    start = skip_blanks(line, end);
  }
  return cells;
}

CellValue parse_number(std::string_view text) {
  if (const auto real = parse_real(text)) return {.kind = CellKind::real, .number = *real};
  if (const auto complex = parse_complex(text)) return {.kind = CellKind::complex, .number = *complex};
  return {};
}

/// "(1,2)", as Fortran, C++ and Octave write a complex number.
CellValue parse_pair(std::string_view text) {
  const std::size_t comma = text.find(',');
  const auto real = parse_real(trimmed(text.substr(1, comma - 1)));
  const auto imaginary = parse_real(trimmed(text.substr(comma + 1, text.size() - comma - 2)));
  if (!real || !imaginary) return {};
  return {.kind = CellKind::complex, .number = {*real, *imaginary}};
}

}  // namespace

std::vector<Cell> split_cells(std::string_view line, char separator) {
  if (separator == ' ') return split_at_blanks(line);
  std::vector<Cell> cells;
  for (std::size_t start = 0; start <= line.size();) {
    const std::size_t end = end_of_cell(line, start, separator);
    cells.push_back(make_cell(line.substr(start, end - start)));
    start = end + 1;
  }
  return cells;
}

char choose_separator(std::span<const std::string_view> lines) {
  char best = ' ';
  Index best_score = std::numeric_limits<Index>::min();
  for (const char separator : {';', '\t', ',', '|', ' '}) {
    const auto appears = [&](std::string_view line) { return line.find(separator) != std::string_view::npos; };
    if (separator != ' ' && std::ranges::none_of(lines, appears)) continue;
    Index score = 0;
    for (const std::string_view line : lines) {
      for (const Cell& cell : split_cells(line, separator)) {
        const CellValue value = evaluate(cell, separator);
        if (value.kind != CellKind::missing) score += value.is_number() ? 2 : -1;
      }
    }
    if (score > best_score) {
      best = separator;
      best_score = score;
    }
  }
  return best;
}

CellValue evaluate(const Cell& cell, char separator) {
  const std::string_view text = cell.text;
  if (const CellValue value = parse_number(text); value.is_number()) return value;
  if (text.empty() || text == "NA" || text == "#N/A" || lowercase(text) == "n/a") {
    return {.kind = CellKind::missing, .number = NAN};
  }
  const std::size_t comma = text.find(',');
  if (comma == std::string_view::npos) return {};
  // Where a spreadsheet may have written it, (1,5) could be an accountant's -1.5.
  if (text.starts_with('(') && text.ends_with(')')) {
    return !cell.quoted && (separator == ' ' || separator == ',') ? parse_pair(text) : CellValue{};
  }
  if (comma + 1 == text.size() || !is_digit(text[comma + 1]) || text.find('.') != std::string_view::npos) return {};
  std::string pointed(text);
  std::ranges::replace(pointed, ',', '.');
  CellValue value = parse_number(pointed);
  value.decimal_comma = true;
  return value;
}

bool could_be_thousands(std::string_view text, char mark) {
  const std::size_t first = text.find_first_of("0123456789");
  const std::size_t at = text.find(mark);
  return first < at && text[first] != '0' && at - first <= 3 && text.size() - at == 4 &&
         std::ranges::all_of(text.substr(at + 1), is_digit);
}

}  // namespace verla::cli
