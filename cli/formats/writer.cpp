#include "formats/writer.hpp"

#include <array>

#include "formats/delimited.hpp"
#include "formats/hdf5.hpp"
#include "formats/matrix_market.hpp"
#include "formats/npy.hpp"

namespace verla::cli {

std::string_view extension_of(Format format) {
  constexpr std::array<std::string_view, 7> extensions{"npy", "h5", "mtx", "mtx.gz", "csv", "tsv", "txt"};
  return extensions.at(static_cast<std::size_t>(format));
}

void write_array(const std::string& path, Format format, const std::string& name, const Array& array) {
  OutputFile file(path, format == Format::mtx_gz);
  switch (format) {
    case Format::npy:
      write_npy(file, array);
      break;
    case Format::h5:
      write_hdf5(file, name, array);
      break;
    case Format::mtx:
    case Format::mtx_gz:
      write_matrix_market(file, array);
      break;
    case Format::csv:
      write_delimited(file, array, ',');
      break;
    case Format::tsv:
      write_delimited(file, array, '\t');
      break;
    case Format::txt:
      write_delimited(file, array, ' ');
      break;
  }
  file.close();
}

}  // namespace verla::cli
