// Matrix Market: every field, symmetry and layout. The reader keeps one line in memory.
#pragma once

#include "formats/array.hpp"
#include "formats/file.hpp"
#include "formats/reader.hpp"

namespace verla::cli {

/// Whether a file that starts with these bytes has the banner.
bool is_matrix_market(std::string_view start);

std::unique_ptr<Reader> open_matrix_market(InputFile file);

void write_matrix_market(OutputFile& file, const Array& array);

}  // namespace verla::cli
