// Writing an array in any format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/array.hpp"

namespace verla::cli {

enum class Format : std::uint8_t { npy, h5, mtx, mtx_gz, csv, tsv, txt };

/// Without the dot.
std::string_view extension_of(Format format);

/// Whether the format takes more than two dimensions.
constexpr bool holds_stacks(Format format) { return format == Format::npy || format == Format::h5; }

/// How many more copies of an array are in memory while it is written.
constexpr int copies_to_write(Format format) { return format == Format::h5 ? 2 : 0; }

/// `name` becomes the HDF5 dataset. Throws std::system_error if the file cannot be written.
void write_array(const std::string& path, Format format, const std::string& name, const Array& array);

}  // namespace verla::cli
