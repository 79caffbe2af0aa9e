#include "formats/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "formats/dense_walk.hpp"
#include "formats/refusal.hpp"
#include "formats/text.hpp"

namespace verla::cli {
namespace {

constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

/// IEEE binary16: a sign, 5 bits of exponent with a bias of 15, and 10 bits of fraction.
struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    const int exponent = (bits >> 10) & 0x1f;
    const int fraction = bits & 0x3ff;
    double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 0x400, exponent - 25);
    if (exponent == 0x1f) size = fraction == 0 ? INFINITY : NAN;
    return (bits & 0x8000) != 0 ? -size : size;
  }
};

template <class T>
double decode(std::string_view stored, bool swapped) {
  std::array<char, sizeof(T)> bytes{};
  stored.copy(bytes.data(), bytes.size());
  if (swapped) std::ranges::reverse(bytes);
  return static_cast<double>(std::bit_cast<T>(bytes));
}

/// How to read a real number, or one part of a complex one.
struct Codec {
  char kind;
  std::size_t size;
  double (*decode)(std::string_view, bool);
};

template <class T>
constexpr Codec codec(char kind) {
  return {kind, sizeof(T), decode<T>};
}

constexpr std::array codecs{codec<std::uint8_t>('b'),  codec<std::int8_t>('i'),   codec<std::int16_t>('i'),
                            codec<std::int32_t>('i'),  codec<std::int64_t>('i'),  codec<std::uint8_t>('u'),
                            codec<std::uint16_t>('u'), codec<std::uint32_t>('u'), codec<std::uint64_t>('u'),
                            codec<Half>('f'),          codec<float>('f'),         codec<double>('f'),
                            codec<long double>('f')};

class NpyReader final : public Reader {
 public:
  explicit NpyReader(InputFile file) : file_(std::move(file)) {
    header_.kind = FileKind::npy;
    read_dictionary();
    parse_type();
    parse_shape();
    const std::string_view fortran = value_of("fortran_order");
    header_.by_rows = fortran.starts_with("False");
    if (!header_.by_rows && !fortran.starts_with("True")) damaged();
  }

  void read(EntrySink& sink) override {
    const std::size_t size = codec_.size * (complex_ ? 2 : 1);
    constexpr std::size_t entries_per_block = 4096;
    const Index total = header_.count() * header_.rows * header_.cols;
    Index done = 0;
    std::string_view block;
    walk_dense(header_, header_.by_rows ? StorageOrder::rows : StorageOrder::fortran, sink, [&] {
      if (block.empty()) block = file_.take(size * entries_per_block);
      if (block.size() < size)
        file_.refuse(fmt::format("truncated: the file ends after {} of {} entries", done, total));
      const std::complex value(codec_.decode(block, swapped_),
                               complex_ ? codec_.decode(block.substr(codec_.size), swapped_) : 0);
      block.remove_prefix(size);
      ++done;
      return value;
    });
    if (!block.empty() || !file_.peek().empty()) {
      file_.refuse(
          fmt::format("more data follows the {} entries that the header gives; save one array to a file", total));
    }
  }

 private:
  [[noreturn]] void damaged() const { file_.refuse("the .npy header is damaged: " + excerpt(dictionary_)); }

  std::string_view take_header(std::size_t size) {
    const std::string_view bytes = file_.take(size);
    if (bytes.size() < size) file_.refuse("truncated: the file ends inside the .npy header");
    return bytes;
  }

  void read_dictionary() {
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
    dictionary_ = take_header(length);
    std::ranges::replace(dictionary_, '"', '\'');
  }

  /// The rest of the header, from the value of `key` on.
  [[nodiscard]] std::string_view value_of(std::string_view key) const {
    const std::size_t colon = dictionary_.find(':', dictionary_.find(fmt::format("'{}'", key)));
    if (colon == std::string::npos) damaged();
    return trimmed(std::string_view(dictionary_).substr(colon + 1));
  }

  void parse_type() {
    std::string_view type = value_of("descr");
    if (!type.starts_with('\'')) file_.refuse("expected an array of numbers, got one of records");
    type = type.substr(1, type.find('\'', 1) - 1);
    if (type.size() < 2 || std::string_view("<>|=").find(type[0]) == std::string_view::npos) damaged();
    swapped_ = (type[0] == '<' || type[0] == '>') && type[0] != native_order;
    complex_ = type[1] == 'c';
    const auto size = static_cast<std::size_t>(parse_index(type.substr(2)).value_or(0));
    const auto* found = std::ranges::find_if(codecs, [&](const Codec& c) {
      return complex_ ? c.kind == 'f' && 2 * c.size == size : c.kind == type[1] && c.size == size;
    });
    if (found == codecs.end()) file_.refuse("expected an array of numbers, got the type " + excerpt(type));
    codec_ = *found;
    header_.dtype = make_dtype(complex_, codec_.kind == 'f' && codec_.size <= sizeof(float));
  }

  void parse_shape() {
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
    set_shape(file_.path(), dimensions);
  }

  InputFile file_;
  std::string dictionary_;
  Codec codec_{};
  bool complex_ = false;
  bool swapped_ = false;
};

}  // namespace

std::unique_ptr<Reader> open_npy(InputFile file) { return std::make_unique<NpyReader>(std::move(file)); }

void write_npy(OutputFile& file, const Array& array) {
  std::string dictionary =
      fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({},), }}", native_order,
                  holds_complex(array.dtype) ? 'c' : 'f', size_of(array.dtype), fmt::join(array.shape, ", "));
  // The format pads the header with spaces and a line feed, so that the data start at a multiple of 64 bytes.
  constexpr std::size_t alignment = 64;
  constexpr std::size_t prefix = npy_magic.size() + 4;
  dictionary.append(alignment - 1 - (prefix + dictionary.size()) % alignment, ' ').push_back('\n');
  const std::array<char, 4> version_and_length{1, 0, static_cast<char>(dictionary.size() & 0xff),
                                               static_cast<char>(dictionary.size() >> 8)};
  file.write(npy_magic);
  file.write({version_and_length.data(), version_and_length.size()});
  file.write(dictionary);
  file.write(array.bytes());
}

}  // namespace verla::cli
