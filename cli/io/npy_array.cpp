#include "io/npy_array.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "io/refusal.hpp"
#include "io/text.hpp"
#include "verla/half.hpp"

namespace verla::cli {

/// How to read a real number, or one part of a complex one.
struct NpyArray::Codec {
  char kind;
  std::size_t size;
  Number (*decode)(std::string_view stored, bool swapped);
};

namespace {

template <class T>
Number decode(std::string_view stored, bool swapped) {
  std::array<char, sizeof(T)> bytes{};
  stored.copy(bytes.data(), bytes.size());
  if (swapped) std::ranges::reverse(bytes);
  return number_of(static_cast<std::conditional_t<HalfScalar<T>, float, T>>(std::bit_cast<T>(bytes)));
}

template <class T>
constexpr NpyArray::Codec codec(char kind) {
  return {kind, sizeof(T), decode<T>};
}

constexpr std::array codecs{codec<std::uint8_t>('b'),  codec<std::int8_t>('i'),   codec<std::int16_t>('i'),
                            codec<std::int32_t>('i'),  codec<std::int64_t>('i'),  codec<std::uint8_t>('u'),
                            codec<std::uint16_t>('u'), codec<std::uint32_t>('u'), codec<std::uint64_t>('u'),
                            codec<Float16>('f'),       codec<float>('f'),         codec<double>('f'),
                            codec<long double>('f')};

/// The Python dictionary that is the header.
std::string take_header(InputFile& file) {
  const auto take = [&](std::size_t size) {
    const std::string_view bytes = file.take(size);
    if (bytes.size() < size) file.refuse("truncated: the file ends inside the .npy header");
    return bytes;
  };
  const int version = static_cast<unsigned char>(take(npy_magic.size() + 2)[npy_magic.size()]);
  if (version < 1 || version > 3) file.refuse(fmt::format("expected .npy version 1, 2 or 3, got {}", version));
  const auto decode_length = version == 1 ? decode<std::uint16_t> : decode<std::uint32_t>;
  const Index length = *decode_length(take(version == 1 ? 2 : 4), npy_native_order != '<').whole;
  constexpr Index longest_header = 1 << 20;
  if (length > longest_header) file.refuse(fmt::format("the .npy header is damaged: it claims {} bytes", length));
  std::string text(take(length));
  std::ranges::replace(text, '"', '\'');
  return text;
}

}  // namespace

NpyArray::NpyArray(InputFile file) : file_(std::move(file)) {
  const std::string header = take_header(file_);
  const auto require = [&](bool sound) {
    if (!sound) file_.refuse("the .npy header is damaged: " + excerpt(header));
  };
  const auto value_of = [&](const char* key) {
    const std::size_t colon = header.find(':', header.find(key));
    require(colon != nowhere);
    return trimmed(std::string_view(header).substr(colon + 1));
  };

  std::string_view type = value_of("'descr'");  // such as '<f8'
  if (!type.starts_with('\'')) file_.refuse("expected an array of numbers, got one of records");
  type = type.substr(1, type.find('\'', 1) - 1);
  require(type.size() >= 2 && type.find_first_of("<>|=") == 0);
  swapped_ = (type[0] == '<' || type[0] == '>') && type[0] != npy_native_order;
  complex_ = type[1] == 'c';
  const auto bytes = static_cast<std::size_t>(parse_index(type.substr(2)).value_or(0));
  codec_ = std::ranges::find_if(codecs, [&](const Codec& c) {
    return complex_ ? c.kind == 'f' && 2 * c.size == bytes : c.kind == type[1] && c.size == bytes;
  });
  if (codec_ == codecs.end()) file_.refuse("expected an array of numbers, got the type " + excerpt(type));

  std::string_view tuple = value_of("'shape'");
  require(tuple.starts_with('(') && tuple.find(')') != nowhere);
  std::string extents(tuple.substr(1, tuple.find(')') - 1));
  std::ranges::replace_if(extents, [](char c) { return c == ',' || c == 'L'; }, ' ');  // Python 2 wrote 3L
  for (tuple = extents; !trimmed(tuple).empty();) {
    const Index extent = parse_index(take_word(tuple)).value_or(-1);
    require(extent >= 0);
    shape_.push_back(extent);
    if (__builtin_mul_overflow(size_, extent, &size_)) size_ = INT64_MAX;
  }
  fortran_ = value_of("'fortran_order'").starts_with("True");
  require(fortran_ || value_of("'fortran_order'").starts_with("False"));
}

std::string NpyArray::read_string(InputFile file) {
  take_header(file);
  std::string text(file.peek());
  std::erase(text, '\0');  // padding, and the high bytes of UTF-32
  return text;
}

Dtype NpyArray::dtype() const { return make_dtype(complex_, codec_->kind == 'f' && codec_->size <= sizeof(float)); }

bool NpyArray::holds_integers() const { return codec_->kind != 'f'; }

Number NpyArray::next() {
  const std::size_t size = codec_->size * (complex_ ? 2 : 1);
  const std::string_view bytes = file_.take(size);
  if (bytes.size() < size) file_.refuse(fmt::format("truncated: the file ends after {} of {} entries", read_, size_));
  ++read_;
  const Number first = codec_->decode(bytes, swapped_);
  return complex_ ? complex_of(first, codec_->decode(bytes.substr(codec_->size), swapped_)) : first;
}

void NpyArray::finish() {
  if (file_.peek().empty()) return;
  file_.refuse(fmt::format("more data follows the {} entries that the header gives; save one array to a file", size_));
}

}  // namespace verla::cli
