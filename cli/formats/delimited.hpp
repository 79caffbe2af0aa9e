// Delimited text, as spreadsheets, NumPy, pandas, R, Julia, MATLAB and Fortran write it.
#pragma once

#include "formats/array.hpp"
#include "formats/file.hpp"
#include "formats/reader.hpp"

namespace verla::cli {

/// Reads the whole file at once, since nothing else tells its size and type.
std::unique_ptr<Reader> open_delimited(InputFile file, const ReadOptions& options);

void write_delimited(OutputFile& file, const Array& array, char separator);

}  // namespace verla::cli
