// Reads the public test data. It shares nothing with the command's reader.
#pragma once

#include <filesystem>

#include "verify/specimens/dense.hpp"

namespace verla::testing {

using namespace specimens;

/// Reads a square real or complex Hermitian matrix in coordinate form, and throws for any other file.
Dense read_coordinates(const std::filesystem::path& file);

}  // namespace verla::testing
