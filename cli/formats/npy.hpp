// Matrices in NumPy's .npy: any numeric type, either order, either endianness.
#pragma once

#include "formats/array.hpp"
#include "formats/npy_array.hpp"

namespace verla::cli {

std::unique_ptr<Reader> open_npy(InputFile file, const ReadOptions& options);

void write_npy(OutputFile& file, const Array& array);

}  // namespace verla::cli
