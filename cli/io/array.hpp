// A result on its way to a file.
#pragma once

#include <complex>
#include <functional>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "io/dtype.hpp"
#include "io/text.hpp"

namespace verla::cli {

/// A view of packed host memory in which the last dimension runs fastest.
struct Array {
  const void* data = nullptr;
  Dtype dtype = Dtype::float64;
  std::vector<Index> shape;

  [[nodiscard]] std::string_view bytes() const {
    const Index size = std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies<>{});
    return {static_cast<const char*>(data), static_cast<std::size_t>(size) * size_of(dtype)};
  }

  // Text holds up to two dimensions, and a vector as a column.
  [[nodiscard]] Index rows() const { return shape.empty() ? 1 : shape.front(); }
  [[nodiscard]] Index cols() const { return shape.size() < 2 ? 1 : shape[1]; }

  /// For the four floating-point types.
  [[nodiscard]] std::complex<double> operator()(Index i, Index j) const {
    return with_type(dtype,
                     [&]<class T>(T) { return std::complex<double>(static_cast<const T*>(data)[i * cols() + j]); });
  }

  /// An entry of any type, exactly.
  [[nodiscard]] std::string text(Index i, Index j) const {
    if (dtype == Dtype::int64) return std::to_string(static_cast<const Index*>(data)[i * cols() + j]);
    return format_number((*this)(i, j), holds_complex(dtype));
  }
};

}  // namespace verla::cli
