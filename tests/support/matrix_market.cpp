#include "support/matrix_market.hpp"

#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>

namespace verla::testing {

Dense read_coordinates(const std::filesystem::path& file) {
  const auto require = [&](bool condition, const char* fault) {
    if (!condition) throw std::runtime_error(file.string() + ": " + fault);
  };
  std::ifstream in(file);
  std::string line;
  require(!std::getline(in, line).fail(), "cannot be read");
  const bool complex = line.ends_with("coordinate complex hermitian");
  const bool mirrored = complex || line.ends_with("coordinate real symmetric");
  require(mirrored || line.ends_with("coordinate real general"), "not a real or Hermitian matrix in coordinate form");
  while (line.starts_with('%')) require(!std::getline(in, line).fail(), "no size line");

  Index rows = 0;
  Index cols = 0;
  Index stored = 0;
  std::istringstream(line) >> rows >> cols >> stored;
  require(rows > 0 && rows == cols, "not square");

  Dense a(rows, cols);
  for (Index entry = 0; entry < stored; ++entry) {
    Index i = 0;
    Index j = 0;
    double re = 0;
    double im = 0;
    in >> i >> j >> re;
    if (complex) in >> im;
    require(!in.fail() && 1 <= j && j <= (mirrored ? i : cols) && 1 <= i && i <= rows, "bad entry");
    if (mirrored) a(j - 1, i - 1) = {re, -im};
    a(i - 1, j - 1) = {re, im};
  }
  return a;
}

}  // namespace verla::testing
