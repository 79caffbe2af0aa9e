// HDF5, with complex numbers as a compound of r and i (h5py, Julia) or real and imag (MATLAB, Octave).
#pragma once

#include "formats/array.hpp"
#include "formats/file.hpp"
#include "formats/reader.hpp"

namespace verla::cli {

inline constexpr std::string_view hdf5_magic = "\x89HDF\r\n";

/// Also true behind a user block, as in MATLAB's v7.3 files. False for a pipe, which it leaves unread.
bool is_hdf5(const std::string& path);

std::unique_ptr<Reader> open_hdf5(const std::string& path, const ReadOptions& options);

/// Writes a file with one dataset.
void write_hdf5(OutputFile& file, const std::string& dataset, const Array& array);

}  // namespace verla::cli
