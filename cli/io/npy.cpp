// Matrices in NumPy's .npy: any numeric type, either order, either endianness.
#include <fmt/format.h>

#include <array>
#include <utility>

#include "io/dense_walk.hpp"
#include "io/formats.hpp"
#include "io/npy_array.hpp"

namespace verla::cli {
namespace {

class NpyReader final : public Reader {
 public:
  NpyReader(InputFile file, const ReadOptions& options) : array_(std::move(file)) {
    header_.kind = FileKind::npy;
    header_.dtype = array_.dtype();
    header_.integers = array_.holds_integers();
    header_.by_rows = !array_.in_fortran_order();
    set_shape(array_.file().path(), array_.shape(), options);
  }

  void read(EntrySink& sink) override {
    walk_dense(header_, !header_.by_rows, sink, [&] { return array_.next(); });
    array_.finish();
  }

 private:
  NpyArray array_;
};

}  // namespace

std::unique_ptr<Reader> open_npy(InputFile file, const ReadOptions& options) {
  return std::make_unique<NpyReader>(std::move(file), options);
}

void write_npy(OutputFile& file, const Array& array) {
  const char kind = holds_complex(array.dtype) ? 'c' : array.dtype == Dtype::int64 ? 'i' : 'f';
  std::string dictionary =
      fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}{}), }}", npy_native_order, kind,
                  size_of(array.dtype), fmt::join(array.shape, ", "), array.shape.empty() ? "" : ",");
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
