// How each format is recognised, opened and written.
#pragma once

#include "io/array.hpp"
#include "io/file.hpp"
#include "io/reader.hpp"

namespace verla::cli {

/// Also true behind a user block, as in MATLAB's v7.3 files. False for a pipe, which it leaves unread.
bool is_hdf5(const std::string& path);
bool is_matrix_market(std::string_view start);

std::unique_ptr<Reader> open_delimited(InputFile file, const ReadOptions& options);
std::unique_ptr<Reader> open_hdf5(const std::string& path, const ReadOptions& options);
std::unique_ptr<Reader> open_matrix_market(InputFile file);
std::unique_ptr<Reader> open_npy(InputFile file, const ReadOptions& options);
std::unique_ptr<Reader> open_npz(const std::string& path);

void write_delimited(OutputFile& file, const Array& array, char separator);
void write_hdf5(OutputFile& file, const std::string& dataset, const Array& array);
void write_matrix_market(OutputFile& file, const Array& array);
void write_npy(OutputFile& file, const Array& array);

}  // namespace verla::cli
