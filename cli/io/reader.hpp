// Reading a matrix file of any format: first its header, then its entries, one at a time, into a sink.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/dtype.hpp"
#include "io/number.hpp"

namespace verla::cli {

/// Which edges of a delimited table hold labels.
enum class Labels : std::uint8_t { automatic, none, top, left, both };

enum class FileKind : std::uint8_t { matrix_market, npy, npz, hdf5, delimited };

struct Header {
  FileKind kind = FileKind::delimited;
  std::vector<Index> stack;  ///< The leading dimensions; empty for one matrix.
  Index rows = 0;
  Index cols = 0;
  Dtype dtype = Dtype::float64;      ///< What the file is solved in unless the user chooses.
  bool integers = false;             ///< Its type is an integer, or it is text of integers that a double would round.
  std::optional<Index> stored;       ///< The most entries that a sparse file delivers.
  bool by_rows = false;              ///< Entries come row after row, so that layout is the fastest to fill.
  bool transposed = false;           ///< The file stores the transpose of the matrix that is delivered.
  bool vectors = false;              ///< The file holds vectors, which are delivered as matrices of one column.
  char decimal_comma_separator = 0;  ///< What separates the cells, if the text has decimal commas.
  Index line = 0;                    ///< Where the size stands, if on a line.
  std::vector<std::string> notes;    ///< Decisions of the reader that the user should see.

  /// Vectors have no dimension for their one column.
  [[nodiscard]] std::vector<Index> shape() const;

  /// The number of matrices. Opening a file makes sure that it fits in an Index.
  [[nodiscard]] Index count() const;
};

struct ReadOptions {
  std::string dataset;      ///< HDF5: which one; empty for the only one.
  bool transposed = false;  ///< HDF5: the last two dimensions are columns and rows.
  Labels labels = Labels::automatic;
  char separator = 0;            ///< Text: 0 to choose it from the text.
  std::optional<bool> comments;  ///< Text: whether # and % start comments; by default unless the line could be a row.
  bool skip_empty = false;       ///< Text: empty rows and margins are no missing values.
  bool square = false;           ///< A table with one row or column too many may have a line of numbers as labels.
  std::optional<Header> left_side;  ///< The matrices, if this file holds their right-hand sides, which may be vectors.
  std::string_view prefix = "--";   ///< Of the names of this file's options, for messages.
};

struct Entry : Number {
  Index row = 0;
  Index col = 0;
  Index line = 0;    ///< 0 in a binary file.
  Index member = 0;  ///< Position in the stack, with its last dimension running fastest.
};

class EntrySink {
 public:
  virtual ~EntrySink() = default;

  /// Indices start at 0 and are in range. An entry that comes twice is the sum; one that never comes is zero.
  virtual void add(const Entry& entry) = 0;
};

class Reader {
 public:
  virtual ~Reader() = default;

  [[nodiscard]] const Header& header() const { return header_; }

  /// Delivers all entries, with symmetric storage written out. Call it once.
  virtual void read(EntrySink& sink) = 0;

 protected:
  /// Takes the stack, rows and columns from the dimensions of an array, or refuses them.
  void set_shape(const std::string& path, std::vector<std::uint64_t> dimensions, const ReadOptions& options);

  Header header_;
};

/// Recognises the format by the content, and reads the header. Here and in read(), a fault is a Refusal.
std::unique_ptr<Reader> open_matrix(const std::string& path, const ReadOptions& options);

}  // namespace verla::cli
