// From a file to dense matrices in host memory, refusing what would give a wrong answer.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "options.hpp"
#include "verla/eigen.hpp"

namespace verla::cli {

template <Scalar T>
struct Dense {
  std::vector<T> storage;
  MatrixView<T> view;
};

/// An open matrix file whose entries have not been loaded.
class Input {
 public:
  /// Refuses options that do not apply to the file's format.
  Input(std::string path, const Options& options);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const Header& header() const { return header_; }
  [[nodiscard]] Dtype dtype() const { return dtype_; }
  [[nodiscard]] std::string_view type_name() const { return other_type_.empty() ? name_of(dtype_) : other_type_; }
  [[nodiscard]] std::string_view option_prefix() const { return options_.prefix; }

  /// For a command that reads the entries into a type of its own. The name has static storage.
  void use_type(std::string_view name) { other_type_ = name; }

  /// Gives both files the narrowest type that holds each.
  friend void promote(Input& first, Input& second);

  /// "3 x 3 float64", "vector of 3 float64", or "stack of 2 x 5 matrices, each 3 x 3 float64".
  [[nodiscard]] std::string description() const;

  /// "row 2, column 3", counting from 1.
  [[nodiscard]] static std::string position(Index row, Index col);

  /// " of matrix [1, 0]", by NumPy's indices; empty unless the file holds a stack.
  [[nodiscard]] std::string of_member(Index member) const;

  /// Refuses the shape unless it is square.
  void require_square();

  /// Refuses the size unless this many copies of the dense matrices fit in memory, with `more_entries` for each.
  void require_memory(double copies, double more_entries = 0) const;

  /// Refuses the size unless this many bytes fit in memory.
  void require_bytes(double needed) const;

  /// Refuses an entry: "the entry in row 1, column 2 is 3" and then `fault`.
  [[noreturn]] void refuse_entry(const Entry& entry, std::string_view fault,
                                 std::string_view status = "bad_input") const;

  /// Refuses an entry that became 0 or Inf when it was read.
  void require_in_range(const Entry& entry) const;

  /// Delivers the entries. Call this or `load`, once.
  void read(EntrySink& sink);

  /// Reads the entries of `part` and leaves the others zero. Refuses one that is not finite or does not fit in T.
  template <Scalar T>
  Dense<T> load(Triangle part);

  /// The last line that gave entry (row, col), found by reading the file again; 0 if there is none to name.
  [[nodiscard]] Index line_of(Index row, Index col) const;

 private:
  std::string path_;
  ReadOptions options_;
  std::unique_ptr<Reader> reader_;
  Header header_;
  Dtype dtype_;
  std::string_view other_type_;
};

}  // namespace verla::cli
