// Files as streams of bytes or lines, gzipped or not.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "verla/scalar.hpp"

struct gzFile_s;

namespace verla::cli {

struct CloseFile {
  void operator()(gzFile_s* file) const;
};

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

/// Reads once, front to back, so a pipe will do. A view that it returns lasts until the next call.
class InputFile {
 public:
  /// Fills as much of the buffer as it likes, and returns how much: 0 at the end. Throws a Refusal.
  using Source = std::function<std::size_t(std::span<char>)>;

  explicit InputFile(const std::string& path);
  InputFile(std::string path, Source source) : path_(std::move(path)), source_(std::move(source)) {}

  [[nodiscard]] const std::string& path() const { return path_; }

  /// The next few thousand bytes, which stay unread.
  std::string_view peek();

  /// The next `size` bytes, or fewer at the end of the file.
  std::string_view take(std::size_t size);

  /// The next line without its LF, CRLF or CR, and the first without a byte order mark.
  std::optional<std::string_view> next_line();

  /// The number of the last line that was returned, from 1.
  [[nodiscard]] Index line() const { return line_; }

  /// Throws a Refusal that names the file and the last line, if one was read.
  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  /// The unread bytes: at least `size`, unless the file ends first.
  std::string_view buffered(std::size_t size);

  std::string path_;
  Source source_;
  std::string buffer_;
  std::size_t position_ = 0;
  bool ended_ = false;
  Index line_ = 0;
};

/// Throws std::system_error if the bytes cannot be written.
class OutputFile {
 public:
  OutputFile(const std::string& path, bool gzipped);

  void write(std::string_view bytes);

  /// The file is whole only once this has returned.
  void close();

 private:
  std::unique_ptr<gzFile_s, CloseFile> file_;
};

}  // namespace verla::cli
