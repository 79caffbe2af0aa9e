// Sparse matrices as scipy.sparse.save_npz writes them: CSR, CSC, COO, BSR and DIA. They are read as streams.
#pragma once

#include "formats/reader.hpp"

namespace verla::cli {

inline constexpr std::string_view zip_magic = "PK\x03\x04";

std::unique_ptr<Reader> open_npz(const std::string& path);

}  // namespace verla::cli
