#include "formats/npz.hpp"

#include <fmt/format.h>
#include <zip.h>

#include <array>
#include <utility>

#include "formats/npy_array.hpp"
#include "formats/refusal.hpp"

namespace verla::cli {
namespace {

class Archive {
 public:
  explicit Archive(std::string path)
      : path_(std::move(path)), zip_(zip_open(path_.c_str(), ZIP_RDONLY, nullptr), zip_discard) {
    if (!zip_) refuse("the zip archive is truncated or damaged, or comes through gzip or a pipe");
  }

  [[noreturn]] void refuse(std::string_view cause) const { throw Refusal(located(path_, 0, cause)); }

  [[nodiscard]] bool has(const std::string& name) const {
    return zip_name_locate(zip_.get(), (name + ".npy").c_str(), 0) >= 0;
  }

  /// The file must not outlive the archive.
  [[nodiscard]] InputFile open(const std::string& name) const {
    if (!has(name)) {
      refuse(
          fmt::format("the archive has no array '{}', so it is not from scipy.sparse.save_npz; unpack it, or export a "
                      "spreadsheet as UTF-8 CSV",
                      name));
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

 private:
  std::string path_;
  std::unique_ptr<zip_t, decltype(&zip_discard)> zip_;
};

/// An array of integers, each of which is held to a range as it is read.
class IndexArray {
 public:
  IndexArray(const Archive& archive, const std::string& name) : array_(archive.open(name)) {
    if (!array_.holds_integers()) refuse("expected integers");
  }

  IndexArray(const Archive& archive, const std::string& name, Index size) : IndexArray(archive, name) {
    if (array_.size() != size) refuse(fmt::format("expected {} numbers, got {}", size, array_.size()));
  }

  [[nodiscard]] Index size() const { return array_.size(); }

  Index next(Index least, Index most) {
    const Entry entry = array_.next();
    if (!entry.whole || *entry.whole < least || *entry.whole > most) {
      refuse(fmt::format("{} at position {} is out of range {} to {}", entry.value.real(), position_, least, most));
    }
    if (++position_ == size()) array_.finish();  // which also tests the checksum
    return *entry.whole;
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const { array_.file().refuse(cause); }

  NpyArray array_;
  Index position_ = 0;
};

class NpzReader final : public Reader {
 public:
  explicit NpzReader(const std::string& path)
      : archive_(path), format_(NpyArray::read_string(archive_.open("format"))), data_(archive_.open("data")) {
    header_.kind = FileKind::npz;
    header_.dtype = data_.dtype();
    header_.integers = data_.holds_integers();
    header_.stored = data_.size();
    IndexArray shape(archive_, "shape");
    one_dimension_ = shape.size() == 1;
    if (!one_dimension_ && shape.size() != 2)
      archive_.refuse(fmt::format("expected 1 or 2 dimensions, got {}", shape.size()));
    header_.rows = shape.next(0, INT64_MAX - 1);
    header_.cols = one_dimension_ ? 1 : shape.next(0, INT64_MAX - 1);
    if (one_dimension_) header_.notes.emplace_back("the array has one dimension, and is taken as a column");
  }

  void read(EntrySink& sink) override {
    const std::size_t rank = format_ == "bsr" ? 3 : format_ == "dia" ? 2 : 1;
    if (data_.shape().size() != rank) {
      data_.file().refuse(
          fmt::format("expected {} dimensions for {}, got {}", rank, excerpt(format_), data_.shape().size()));
    }
    if (format_ == "csr" || format_ == "csc") {
      read_compressed(sink, format_ == "csc" || one_dimension_);
    } else if (format_ == "coo") {
      read_coordinates(sink);
    } else if (format_ == "bsr") {
      read_blocks(sink);
    } else if (format_ == "dia") {
      read_diagonals(sink);
    } else {
      archive_.refuse("expected the format csr, csc, coo, bsr or dia, got " + excerpt(format_));
    }
    data_.finish();
  }

 private:
  [[nodiscard]] Index extent(std::size_t dimension) const { return static_cast<Index>(data_.shape()[dimension]); }

  void deliver(EntrySink& sink, Index row, Index col) {
    Entry entry = data_.next();
    entry.row = row;
    entry.col = col;
    if (row >= 0 && row < header_.rows && col < header_.cols) sink.add(entry);  // diagonals are stored with padding
  }

  /// Calls visit(line, index) for each item of a compressed structure.
  template <class Visit>
  void walk_lines(Index lines, Index width, Visit visit) const {
    const Index items = extent(0);
    IndexArray offsets(archive_, "indptr", lines + 1);
    IndexArray indices(archive_, "indices", items);
    Index item = offsets.next(lines == 0 ? items : 0, 0);
    for (Index line = 0; line < lines; ++line) {
      for (const Index stop = offsets.next(line + 1 == lines ? items : item, items); item < stop; ++item)
        visit(line, indices.next(0, width - 1));
    }
  }

  void read_compressed(EntrySink& sink, bool by_columns) {
    if (by_columns) return walk_lines(header_.cols, header_.rows, [&](Index j, Index i) { deliver(sink, i, j); });
    walk_lines(header_.rows, header_.cols, [&](Index i, Index j) { deliver(sink, i, j); });
  }

  void read_coordinates(EntrySink& sink) {
    IndexArray rows(archive_, one_dimension_ ? "coords" : "row", extent(0));
    std::optional<IndexArray> cols;
    if (!one_dimension_) cols.emplace(archive_, "col", extent(0));
    for (Index k = 0; k < extent(0); ++k) {
      const Index row = rows.next(0, header_.rows - 1);
      deliver(sink, row, cols ? cols->next(0, header_.cols - 1) : 0);
    }
  }

  void read_blocks(EntrySink& sink) {
    const Index height = extent(1);
    const Index width = extent(2);
    if (height == 0 || width == 0 || header_.rows % height != 0 || header_.cols % width != 0)
      data_.file().refuse(fmt::format("blocks of {} x {} do not tile the matrix", height, width));
    std::vector<std::array<Index, 2>> corners;
    walk_lines(header_.rows / height, header_.cols / width,
               [&](Index i, Index j) { corners.push_back({i * height, j * width}); });
    for (Index k = 0; k < data_.size(); ++k) {
      const auto [block, i, j] = data_.in_fortran_order()
                                     ? std::array{k % extent(0), k / extent(0) % height, k / extent(0) / height}
                                     : std::array{k / width / height, k / width % height, k % width};
      deliver(sink, corners[block][0] + i, corners[block][1] + j);
    }
  }

  void read_diagonals(EntrySink& sink) {
    IndexArray stored(archive_, "offsets", extent(0));
    std::vector<Index> offsets;
    while (std::ssize(offsets) < extent(0)) offsets.push_back(stored.next(-INT64_MAX / 2, INT64_MAX / 2));
    for (Index k = 0; k < data_.size(); ++k) {
      const auto [diagonal, j] = data_.in_fortran_order() ? std::array{k % extent(0), k / extent(0)}
                                                          : std::array{k / extent(1), k % extent(1)};
      deliver(sink, j - offsets[diagonal], j);
    }
  }

  Archive archive_;
  std::string format_;
  NpyArray data_;
  bool one_dimension_ = false;
};

}  // namespace

std::unique_ptr<Reader> open_npz(const std::string& path) { return std::make_unique<NpzReader>(path); }

}  // namespace verla::cli
