#include "io/reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "io/formats.hpp"
#include "io/npy_array.hpp"
#include "io/refusal.hpp"

namespace verla::cli {

std::vector<Index> Header::shape() const {
  std::vector<Index> all = stack;
  all.push_back(rows);
  if (!vectors) all.push_back(cols);
  return all;
}

Index Header::count() const { return std::accumulate(stack.begin(), stack.end(), Index{1}, std::multiplies<>{}); }

void Reader::set_shape(const std::string& path, std::vector<std::uint64_t> dimensions, const ReadOptions& options) {
  // A vector beside a stack is let through too, to be refused with both shapes.
  header_.vectors =
      options.left_side && (dimensions.size() == options.left_side->stack.size() + 1 || dimensions.size() == 1);
  if (header_.vectors) dimensions.push_back(1);
  if (dimensions.size() < 2) {
    const char* found = dimensions.empty() ? "a single number" : "a vector";
    throw Refusal(located(path, 0, fmt::format("expected a matrix or a stack of matrices, got {}", found)));
  }
  constexpr double most_entries = 0x1p62;
  double entries = 1;
  for (const std::uint64_t extent : dimensions) entries *= std::max(1.0, static_cast<double>(extent));
  if (entries > most_entries) {
    throw Refusal(
        located(path, 0, fmt::format("the header claims {:.3g} entries, more than any memory holds", entries)));
  }
  header_.stack.assign(dimensions.begin(), dimensions.end() - 2);
  header_.rows = static_cast<Index>(dimensions[dimensions.size() - 2]);
  header_.cols = static_cast<Index>(dimensions.back());
}

std::unique_ptr<Reader> open_matrix(const std::string& path, const ReadOptions& options) {
  InputFile file(path);
  if (is_hdf5(path)) return open_hdf5(path, options);

  const std::string_view start = file.peek();
  if (start.starts_with(npy_magic)) return open_npy(std::move(file), options);
  if (start.starts_with("PK\x03\x04")) return open_npz(path);
  if (is_matrix_market(start)) return open_matrix_market(std::move(file));
  if (start.starts_with("\x89HDF")) file.refuse("HDF5 cannot be read through gzip or a pipe; save it as a plain file");
  if (start.find('\0') != nowhere) {
    file.refuse(
        "not Matrix Market, .npy, .npz, HDF5 or UTF-8 text; unpack an archive, export a spreadsheet or "
        "UTF-16 text as UTF-8 CSV, and save a MATLAB file with -v7.3");
  }
  return open_delimited(std::move(file), options);
}

}  // namespace verla::cli
