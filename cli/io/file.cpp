#include "io/file.hpp"

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "io/refusal.hpp"

namespace verla::cli {
namespace {

constexpr unsigned block_size = 1U << 16;

std::system_error last_error() { return {errno, std::generic_category()}; }

InputFile::Source open_source(const std::string& path) {
  const auto refuse = [path](std::string_view cause) { throw Refusal(located(path, 0, cause)); };
  const std::shared_ptr<gzFile_s> file(gzopen(path.c_str(), "rb"), CloseFile{});
  if (!file) refuse("cannot open it: " + last_error().code().message());
  return [file, refuse](std::span<char> buffer) {
    const int got = gzread(file.get(), buffer.data(), static_cast<unsigned>(buffer.size()));
    int error = Z_OK;
    gzerror(file.get(), &error);
    if (error == Z_ERRNO) refuse("cannot read it: " + last_error().code().message());
    if (error == Z_BUF_ERROR) refuse("truncated: the gzip stream ends early");
    if (error != Z_OK || got < 0) refuse("the gzip stream is damaged");
    return static_cast<std::size_t>(got);
  };
}

}  // namespace

void CloseFile::operator()(gzFile_s* file) const { gzclose(file); }

InputFile::InputFile(const std::string& path) : InputFile(path, open_source(path)) {}

void InputFile::refuse(std::string_view cause) const { throw Refusal(located(path_, line_, cause)); }

std::string_view InputFile::buffered(std::size_t size) {
  while (buffer_.size() - position_ < size && !ended_) {
    buffer_.erase(0, std::exchange(position_, 0));
    const std::size_t kept = buffer_.size();
    buffer_.resize(kept + block_size);
    const std::size_t got = source_(std::span(buffer_).subspan(kept));
    buffer_.resize(kept + got);
    ended_ = got == 0;
  }
  return std::string_view(buffer_).substr(position_);
}

std::string_view InputFile::peek() {
  constexpr std::size_t size = 4096;
  return buffered(size).substr(0, size);
}

std::string_view InputFile::take(std::size_t size) {
  const std::string_view bytes = buffered(size).substr(0, size);
  position_ += bytes.size();
  return bytes;
}

std::optional<std::string_view> InputFile::next_line() {
  std::size_t length = 0;
  std::string_view rest;
  // One byte past the line end must be in the buffer, to tell CRLF from CR.
  do {
    rest = buffered(length + 2);
    while (length < rest.size() && rest[length] != '\n' && rest[length] != '\r') ++length;
  } while (length + 2 > rest.size() && !ended_);
  if (rest.empty()) return std::nullopt;

  position_ += std::min(rest.size(), length + (rest.substr(length).starts_with("\r\n") ? 2 : 1));
  std::string_view text = rest.substr(0, length);
  if (++line_ == 1 && text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  return text;
}

OutputFile::OutputFile(const std::string& path, bool gzipped) : file_(gzopen(path.c_str(), gzipped ? "wb" : "wbT")) {
  if (!file_) throw last_error();
  gzbuffer(file_.get(), block_size);
}

void OutputFile::write(std::string_view bytes) {
  if (gzfwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) throw last_error();
}

void OutputFile::close() {
  if (gzclose(file_.release()) != Z_OK) throw last_error();
}

}  // namespace verla::cli
