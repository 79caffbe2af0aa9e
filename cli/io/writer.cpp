#include "io/writer.hpp"

#include <array>

#include "io/formats.hpp"

namespace verla::cli {

std::string_view extension_of(Format format) {
  constexpr std::array<std::string_view, 7> extensions{"npy", "h5", "mtx", "mtx.gz", "csv", "tsv", "txt"};
  return extensions.at(static_cast<std::size_t>(format));
}

void write_array(const std::string& path, Format format, const std::string& name, const Array& array) {
  OutputFile file(path, format == Format::mtx_gz);
  if (format == Format::npy) {
    write_npy(file, array);
  } else if (format == Format::h5) {
    write_hdf5(file, name, array);
  } else if (format == Format::mtx || format == Format::mtx_gz) {
    write_matrix_market(file, array);
  } else {
    write_delimited(file, array, format == Format::csv ? ',' : format == Format::tsv ? '\t' : ' ');
  }
  file.close();
}

}  // namespace verla::cli
