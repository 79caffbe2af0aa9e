// NumPy's .npy, versions 1 to 3: any numeric type, either order, either endianness.
#pragma once

#include "formats/array.hpp"
#include "formats/file.hpp"
#include "formats/reader.hpp"

namespace verla::cli {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

std::unique_ptr<Reader> open_npy(InputFile file);

void write_npy(OutputFile& file, const Array& array);

}  // namespace verla::cli
