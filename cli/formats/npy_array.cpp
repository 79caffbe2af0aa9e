#include "formats/npy_array.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "formats/refusal.hpp"
#include "formats/text.hpp"
#include "verla/half.hpp"

namespace verla::cli {

/// How to read a real number, or one part of a complex one.
struct NpyArray::Codec {
  char kind;
  std::size_t size;
  Entry (*decode)(std::string_view stored, bool swapped);
};

namespace {

template <class T>
Entry decode(std::string_view stored, bool swapped) {
  std::array<char, sizeof(T)> bytes{};
  stored.copy(bytes.data(), bytes.size());
  if (swapped) std::ranges::reverse(bytes);
  const auto number = std::bit_cast<T>(bytes);
  Entry entry;
  entry.value = static_cast<double>(static_cast<std::conditional_t<HalfScalar<T>, float, T>>(number));
  if constexpr (std::is_integral_v<T>) {
    if (std::in_range<Index>(number)) entry.whole = static_cast<Index>(number);
  }
  return entry;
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
class Dictionary {
 public:
  explicit Dictionary(InputFile& file) : file_(file) {
    const int version = static_cast<unsigned char>(take_header(npy_magic.size() + 2)[npy_magic.size()]);
    if (version < 1 || version > 3) file_.refuse(fmt::format("expected .npy version 1, 2 or 3, got {}", version));
    std::size_t length = 0;
    int shift = 0;
    for (const char byte : take_header(version == 1 ? 2 : 4)) {
      length |= std::size_t{static_cast<unsigned char>(byte)} << shift;
      shift += 8;
    }
    constexpr std::size_t longest_header = 1 << 20;
    if (length > longest_header) file_.refuse(fmt::format("the .npy header is damaged: it claims {} bytes", length));
    text_ = take_header(length);
    std::ranges::replace(text_, '"', '\'');
  }

  /// The rest of the header, from the value of `key` on.
  [[nodiscard]] std::string_view value_of(std::string_view key) const {
    const std::size_t colon = text_.find(':', text_.find(fmt::format("'{}'", key)));
    if (colon == std::string::npos) damaged();
    return trimmed(std::string_view(text_).substr(colon + 1));
  }

  [[noreturn]] void damaged() const { file_.refuse("the .npy header is damaged: " + excerpt(text_)); }

  /// Such as "<f8".
  [[nodiscard]] std::string_view type() const {
    std::string_view type = value_of("descr");
    if (!type.starts_with('\'')) file_.refuse("expected an array of numbers, got one of records");
    type = type.substr(1, type.find('\'', 1) - 1);
    if (type.size() < 2 || std::string_view("<>|=").find(type[0]) == std::string_view::npos) damaged();
    return type;
  }

  [[nodiscard]] std::vector<std::uint64_t> shape() const {
    std::string_view tuple = value_of("shape");
    const std::size_t end = tuple.find(')');
    if (!tuple.starts_with('(') || end == std::string_view::npos) damaged();
    std::string extents(tuple.substr(1, end - 1));
    // Python 2 wrote long integers as 3L.
    std::ranges::replace_if(extents, [](char c) { return c == ',' || c == 'L'; }, ' ');
    std::vector<std::uint64_t> dimensions;
    for (tuple = extents; !trimmed(tuple).empty();) {
      const Index extent = parse_index(take_word(tuple)).value_or(-1);
      if (extent < 0) damaged();
      dimensions.push_back(static_cast<std::uint64_t>(extent));
    }
    return dimensions;
  }

 private:
  std::string_view take_header(std::size_t size) {
    const std::string_view bytes = file_.take(size);
    if (bytes.size() < size) file_.refuse("truncated: the file ends inside the .npy header");
    return bytes;
  }

  InputFile& file_;
  std::string text_;
};

}  // namespace

NpyArray::NpyArray(InputFile file) : file_(std::move(file)) {
  const Dictionary header(file_);
  const std::string_view type = header.type();
  swapped_ = (type[0] == '<' || type[0] == '>') && type[0] != npy_native_order;
  complex_ = type[1] == 'c';
  const auto bytes = static_cast<std::size_t>(parse_index(type.substr(2)).value_or(0));
  codec_ = std::ranges::find_if(codecs, [&](const Codec& c) {
    return complex_ ? c.kind == 'f' && 2 * c.size == bytes : c.kind == type[1] && c.size == bytes;
  });
  if (codec_ == codecs.end()) file_.refuse("expected an array of numbers, got the type " + excerpt(type));

  shape_ = header.shape();
  for (const std::uint64_t extent : shape_) {
    if (__builtin_mul_overflow(size_, extent, &size_)) size_ = std::numeric_limits<Index>::max();
  }
  const std::string_view order = header.value_of("fortran_order");
  fortran_ = order.starts_with("True");
  if (!fortran_ && !order.starts_with("False")) header.damaged();
}

std::string NpyArray::read_string(InputFile file) {
  const Dictionary header(file);
  std::string text(file.peek());
  std::erase(text, '\0');  // padding, and the high bytes of UTF-32
  return text;
}

Dtype NpyArray::dtype() const { return make_dtype(complex_, codec_->kind == 'f' && codec_->size <= sizeof(float)); }

bool NpyArray::holds_integers() const { return codec_->kind != 'f'; }

Entry NpyArray::next() {
  const std::size_t size = codec_->size * (complex_ ? 2 : 1);
  const std::string_view bytes = file_.take(size);
  if (bytes.size() < size) file_.refuse(fmt::format("truncated: the file ends after {} of {} entries", read_, size_));
  ++read_;
  Entry entry = codec_->decode(bytes, swapped_);
  if (complex_) entry.value.imag(codec_->decode(bytes.substr(codec_->size), swapped_).value.real());
  return entry;
}

void NpyArray::finish() {
  if (file_.peek().empty()) return;
  file_.refuse(fmt::format("more data follows the {} entries that the header gives; save one array to a file", size_));
}

}  // namespace verla::cli
