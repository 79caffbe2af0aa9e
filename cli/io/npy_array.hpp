// One array in NumPy's .npy format, versions 1 to 3, read number by number.
#pragma once

#include <bit>
#include <vector>

#include "io/file.hpp"
#include "io/reader.hpp"

namespace verla::cli {

inline constexpr std::string_view npy_magic = "\x93NUMPY";
inline constexpr char npy_native_order = std::endian::native == std::endian::little ? '<' : '>';

class NpyArray {
 public:
  /// Reads the header, and refuses an array that does not hold numbers.
  explicit NpyArray(InputFile file);

  /// The content of a file that holds one ASCII string.
  static std::string read_string(InputFile file);

  [[nodiscard]] const InputFile& file() const { return file_; }
  [[nodiscard]] const std::vector<std::uint64_t>& shape() const { return shape_; }
  [[nodiscard]] bool in_fortran_order() const { return fortran_; }
  [[nodiscard]] Dtype dtype() const;
  [[nodiscard]] bool holds_integers() const;

  /// The number of entries, or the largest Index if there are more.
  [[nodiscard]] Index size() const { return size_; }

  Number next();

  /// Once all entries are read, refuses further data.
  void finish();

  struct Codec;

 private:
  InputFile file_;
  const Codec* codec_ = nullptr;
  bool complex_ = false;
  bool swapped_ = false;
  bool fortran_ = false;
  std::vector<std::uint64_t> shape_;
  Index size_ = 1;
  Index read_ = 0;
};

}  // namespace verla::cli
