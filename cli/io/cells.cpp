#include "io/cells.hpp"

#include <algorithm>
#include <array>

namespace verla::cli {
namespace {

/// Where the cell that starts at `position` ends.
std::size_t end_of_cell(std::string_view line, std::size_t position, char separator) {
  for (const std::size_t start = line.find_first_not_of(" \t", position); position < line.size(); ++position) {
    const char c = line[position];
    if (c == separator || (separator == ' ' && is_blank(c))) break;
    if (c != '"' && (c != '(' || position != start)) continue;
    const std::size_t close = line.find_first_of(c == '"' ? "\"" : "()", position + 1);
    if (close != nowhere && line[close] != '(') position = close;
  }
  return position;
}

bool is_spoilt(std::string_view text) {
  constexpr std::array stand_ins{"na", "<na>", "null", "none", "missing", "true", "false", "-", "--", "?", "."};
  if (std::ranges::count(stand_ins, lowercase(text)) > 0) return true;
  // A spreadsheet's errors are capitals in any language, and a column that is too narrow shows ####.
  if (text.size() > 1 && text[0] == '#' && (text[1] == '#' || static_cast<unsigned char>(text[1]) >= 'A'))
    return text.find_first_of(" abcdefghijklmnopqrstuvwxyz") == nowhere;
  // Digits among signs of currency (in UTF-8), percentage and thousands, unless they are a date.
  const bool date = text.find('-', 1) < text.size() - 1 || text.find('.', text.find('.') + 1) - text.find('.') - 1 < 3;
  return !date && std::ranges::any_of(text, is_digit) &&
         text.find_first_not_of("0123456789+-.,' ()%$£€¥\u00a0\u202f") == nowhere;
}

Cell make_cell(std::string_view text, char separator) {
  text = trimmed(text);
  const bool quoted = text.size() >= 2 && text.front() == text.back() && (text.front() == '"' || text.front() == '\'');
  if (quoted) text = trimmed(text.substr(1, text.size() - 2));
  const auto take = [&](std::string_view spelled, bool decimal_comma) -> std::optional<Cell> {
    if (const auto real = parse_real(spelled)) return Cell{text, quoted, decimal_comma, Cell::real, *real};
    if (const auto both = parse_complex(spelled)) return Cell{text, quoted, decimal_comma, Cell::complex, *both};
    return std::nullopt;
  };
  if (const auto cell = take(text, false)) return *cell;
  if (text.empty() || text == "NA" || text == "#N/A" || lowercase(text) == "n/a") return {text, quoted};

  const std::size_t comma = text.find(',');
  if (comma != nowhere && text.starts_with('(') && text.ends_with(')')) {
    // Fortran's complex number, except where a spreadsheet may have written it: (1,5) is an accountant's -1.5.
    const auto real = parse_real(trimmed(text.substr(1, comma - 1)));
    const auto imaginary = parse_real(trimmed(text.substr(comma + 1, text.size() - comma - 2)));
    if (real && imaginary && !quoted && (separator == ' ' || separator == ','))
      return {text, quoted, false, Cell::complex, complex_of(*real, *imaginary)};
  } else if (comma < text.size() - 1 && is_digit(text[comma + 1]) && text.find('.') == nowhere) {
    std::string pointed(text);
    std::ranges::replace(pointed, ',', '.');
    if (const auto cell = take(pointed, true)) return *cell;
  }
  return {text, quoted, false, is_spoilt(text) ? Cell::spoilt : Cell::word};
}

}  // namespace

std::vector<Cell> split_cells(std::string_view line, char separator, std::size_t most) {
  const auto skip = [&](std::size_t at) { return separator == ' ' ? line.find_first_not_of(" \t", at) : at; };
  std::vector<Cell> cells;
  for (std::size_t start = skip(0), end = 0; start <= line.size() && cells.size() < most; start = skip(end + 1)) {
    end = end_of_cell(line, start, separator);
    const std::size_t sign = separator == ' ' ? skip(end) : nowhere;
    if (sign < line.size() - 1 && (line[sign] == '+' || line[sign] == '-') && is_blank(line[sign + 1]))
      end = end_of_cell(line, skip(sign + 1), ' ');
    cells.push_back(make_cell(line.substr(start, end - start), separator));
  }
  return cells;
}

std::string_view without_remark(std::string_view line, char separator) {
  const std::string_view start = line.substr(0, std::min(line.find(" # "), line.find("\t# ")));
  return start.size() < line.size() && std::ranges::any_of(split_cells(start, separator), &Cell::is_number) ? start
                                                                                                            : line;
}

char choose_separator(std::span<const std::string_view> lines) {
  std::pair best{INT64_MIN, ' '};
  for (const char separator : {';', '\t', ',', '|', ' '}) {
    const auto has_tab = [](std::string_view line) { return trimmed(line).find('\t') != nowhere; };
    const auto lacks = [&](std::string_view line) { return line.find(separator) == nowhere; };
    // Between tabs, a space is part of its cell, as in "Week 1".
    if (separator == ' ' ? std::ranges::all_of(lines, has_tab) : std::ranges::all_of(lines, lacks)) continue;
    Index score = 0;
    for (const std::string_view line : lines) {
      for (const Cell& cell : split_cells(without_remark(line, separator), separator))
        score += cell.is_number() ? 2 : -(cell.kind != Cell::missing);
    }
    if (score > best.first) best = {score, separator};
  }
  return best.second;
}

}  // namespace verla::cli
