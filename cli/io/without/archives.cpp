// In the place of hdf5.cpp and npz.cpp, in a build without HDF5 and libzip.
#include <filesystem>

#include "io/formats.hpp"
#include "io/refusal.hpp"
#include "system.hpp"

namespace verla::cli {

bool is_hdf5(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path_of(path), ignored) && InputFile(path).peek().starts_with("\x89HDF");
}

std::unique_ptr<Reader> open_hdf5(const std::string& path, const ReadOptions& /*options*/) {
  throw Refusal(located(path, 0, "this build reads no HDF5; save it as .npy"));
}

std::unique_ptr<Reader> open_npz(const std::string& path) {
  throw Refusal(located(path, 0, "this build reads no .npz; save it as Matrix Market"));
}

void write_hdf5(OutputFile& /*file*/, const std::string& /*dataset*/, const Array& /*array*/) {
  throw Refusal("this build writes no HDF5; choose --format npy");
}

}  // namespace verla::cli
