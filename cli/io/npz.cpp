// Sparse matrices as scipy.sparse.save_npz writes them: CSR, CSC, COO, BSR and DIA.
#include <fmt/format.h>
#include <zip.h>

#include <algorithm>
#include <array>

#include "io/formats.hpp"
#include "io/npy_array.hpp"
#include "io/refusal.hpp"

namespace verla::cli {
namespace {

/// Each format is a list of items with a row and a column: single entries, blocks, or diagonals.
class NpzReader final : public Reader {
 public:
  explicit NpzReader(std::string path)
      : path_(std::move(path)),
        zip_(zip_open(path_.c_str(), ZIP_RDONLY, nullptr), zip_discard),
        format_(NpyArray::read_string(open("format"))),
        data_(open("data")),
        one_dimension_(NpyArray(open("shape")).size() == 1) {
    header_.kind = FileKind::npz;
    header_.dtype = data_.dtype();
    header_.integers = data_.holds_integers();
    header_.stored = data_.size();
    const std::vector<Index> shape = indices("shape", one_dimension_ ? 1 : 2, 0, INT64_MAX - 1);
    header_.rows = shape[0];
    header_.cols = one_dimension_ ? 1 : shape[1];
    if (one_dimension_) header_.notes.emplace_back("the array has one dimension, and is taken as a column");
  }

  void read(EntrySink& sink) override {
    const bool diagonals = format_ == "dia";
    const std::vector<Index> shape(data_.shape().begin(), data_.shape().end());
    const std::size_t rank = format_ == "bsr" ? 3 : diagonals ? 2 : 1;
    if (shape.size() != rank)
      refuse(fmt::format("data: expected {} dimensions for {}, got {}", rank, excerpt(format_), shape.size()));
    const Index items = shape[0];
    const Index height = rank == 3 ? shape[1] : 1;
    const Index width = rank == 1 ? 1 : shape.back();
    const auto [rows, cols] = locate(items, height, width);
    for (Index k = 0; k < data_.size(); ++k) {
      const auto [item, i, j] = data_.in_fortran_order()
                                    ? std::array{k % items, k / items % height, k / items / height}
                                    : std::array{k / width / height, k / width % height, k % width};
      const Entry entry{data_.next(), diagonals ? j - rows[item] : rows[item] * height + i, cols[item] * width + j};
      if (entry.row >= 0 && entry.row < header_.rows && entry.col < header_.cols) sink.add(entry);  // not padding
    }
    data_.finish();
  }

 private:
  using Indices = std::vector<Index>;

  [[noreturn]] void refuse(std::string_view cause) const { throw Refusal(located(path_, 0, cause)); }

  /// The file must not outlive the reader.
  [[nodiscard]] InputFile open(const std::string& name) const {
    if (!zip_) refuse("the zip archive is truncated or damaged, or comes through gzip or a pipe");
    if (zip_name_locate(zip_.get(), (name + ".npy").c_str(), 0) < 0) {
      refuse("the archive has no array '" + name +
             "', so it is not from scipy.sparse.save_npz; unpack it, or export a spreadsheet as UTF-8 CSV");
    }
    zip_file_t* const opened = zip_fopen(zip_.get(), (name + ".npy").c_str(), 0);
    if (opened == nullptr) refuse(fmt::format("{}: {}", name, zip_strerror(zip_.get())));
    const std::string path = fmt::format("{}: {}", path_, name);
    return {path, [path, file = std::shared_ptr<zip_file_t>(opened, zip_fclose)](std::span<char> buffer) {
              const zip_int64_t got = zip_fread(file.get(), buffer.data(), buffer.size());
              if (got < 0) throw Refusal(located(path, 0, fmt::format("damaged: {}", zip_file_strerror(file.get()))));
              return static_cast<std::size_t>(got);
            }};
  }

  [[nodiscard]] Indices indices(const std::string& name, Index size, Index least, Index most) const {
    NpyArray array(open(name));
    if (!array.holds_integers()) refuse(name + ": expected integers");
    if (array.size() != size) refuse(fmt::format("{}: expected {} numbers, got {}", name, size, array.size()));
    Indices all;
    for (Index k = 0; k < size; ++k) {
      const Number index = array.next();
      if (!index.whole || *index.whole < least || *index.whole > most)
        refuse(fmt::format("{}: {} at position {} is out of range {} to {}", name, index.value.real(), k, least, most));
      all.push_back(*index.whole);
    }
    array.finish();  // which also tests the checksum
    return all;
  }

  /// The line of each item of a compressed format, and its place in that line.
  [[nodiscard]] std::array<Indices, 2> expand(Index items, Index lines, Index length) const {
    const Indices offsets = indices("indptr", lines + 1, 0, items);
    if (offsets.front() != 0 || offsets.back() != items || !std::ranges::is_sorted(offsets))
      refuse(fmt::format("indptr: expected numbers that ascend from 0 to {}", items));
    std::array<Indices, 2> places{Indices{}, indices("indices", items, 0, length - 1)};
    for (Index line = 0; line < lines; ++line) places[0].resize(offsets[line + 1], line);
    return places;
  }

  /// The row and the column of each item. A diagonal has its offset, and column 0.
  [[nodiscard]] std::array<Indices, 2> locate(Index items, Index height, Index width) const {
    if (format_ == "dia") return {indices("offsets", items, -INT64_MAX / 2, INT64_MAX / 2), Indices(items)};
    if (format_ == "coo" && one_dimension_) return {indices("coords", items, 0, header_.rows - 1), Indices(items)};
    if (format_ == "coo")
      return {indices("row", items, 0, header_.rows - 1), indices("col", items, 0, header_.cols - 1)};
    if (format_ == "csc" || (format_ == "csr" && one_dimension_)) {
      auto [cols, rows] = expand(items, header_.cols, header_.rows);
      return {std::move(rows), std::move(cols)};
    }
    if (format_ != "csr" && format_ != "bsr")
      refuse("expected the format csr, csc, coo, bsr or dia, got " + excerpt(format_));
    if (height == 0 || width == 0 || header_.rows % height != 0 || header_.cols % width != 0)
      refuse(fmt::format("blocks of {} x {} do not tile the matrix", height, width));
    return expand(items, header_.rows / height, header_.cols / width);
  }

  std::string path_;
  std::unique_ptr<zip_t, decltype(&zip_discard)> zip_;
  std::string format_;
  NpyArray data_;
  bool one_dimension_;
};

}  // namespace

std::unique_ptr<Reader> open_npz(const std::string& path) { return std::make_unique<NpzReader>(path); }

}  // namespace verla::cli
