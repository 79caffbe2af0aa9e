// Matrices on the host, held as complex<double> whatever type they are solved in.
#pragma once

#include <complex>
#include <functional>
#include <limits>
#include <vector>

#include "verify/specimens/dtype.hpp"
#include "verla/view.hpp"

namespace verla::specimens {

using Number = std::complex<double>;

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// `count` packed, column-major matrices. They start as zero.
struct Dense {
  Index rows = 0;
  Index cols = 0;
  Index count = 0;
  std::vector<Number> entries;

  Dense() = default;
  Dense(Index height, Index width, Index number = 1, Number fill = 0)
      : rows(height), cols(width), count(number), entries(height * width * number, fill) {}

  Number& operator()(Index i, Index j, Index b = 0) { return entries[(b * cols + j) * rows + i]; }
  const Number& operator()(Index i, Index j, Index b = 0) const { return entries[(b * cols + j) * rows + i]; }

  [[nodiscard]] Dense member(Index b) const;
  [[nodiscard]] MatrixView<const Number> view() const { return column_major(entries.data(), rows, cols, count); }
};

/// One matrix with entry(i, j) in each place.
Dense tabulate(Index rows, Index cols, const std::function<Number(Index, Index)>& entry);

/// The members of all the parts, which have one shape, as one batch.
Dense stack(const std::vector<Dense>& parts);

Dense operator*(Dense a, double factor);
Dense operator+(Dense a, const Dense& b);

/// Beyond this order, test matrices are made with the library's product and QR on the CPU. Plain loops take minutes.
inline constexpr Index largest_plain_order = 2500;

/// a·bᴴ, for single matrices.
Dense times_adjoint(const Dense& a, const Dense& b);

/// (a + aᴴ)/2 for each member.
Dense hermitian_part(const Dense& a);

/// The nearest matrices that `dtype` can hold.
Dense rounded(Dense a, Dtype dtype);

/// Tells −0 from 0, and finds a NaN equal to itself.
bool identical(const Dense& a, const Dense& b);

bool all_nan(const Dense& a);

}  // namespace verla::specimens
