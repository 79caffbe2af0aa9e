#include "verify/specimens/dense.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "verla/blas.hpp"

namespace verla::specimens {

Dense Dense::member(Index b) const {
  Dense one(rows, cols);
  std::copy_n(entries.begin() + b * rows * cols, rows * cols, one.entries.begin());
  return one;
}

Dense tabulate(Index rows, Index cols, const std::function<Number(Index, Index)>& entry) {
  Dense a(rows, cols);
  for (Index j = 0; j < cols; ++j) {
    for (Index i = 0; i < rows; ++i) a(i, j) = entry(i, j);
  }
  return a;
}

Dense stack(const std::vector<Dense>& parts) {
  Dense batch(parts.front().rows, parts.front().cols, 0);
  for (const Dense& part : parts) {
    batch.entries.insert(batch.entries.end(), part.entries.begin(), part.entries.end());
    batch.count += part.count;
  }
  return batch;
}

Dense operator*(Dense a, double factor) {
  for (Number& x : a.entries) x *= factor;
  return a;
}

Dense operator+(Dense a, const Dense& b) {
  std::transform(a.entries.begin(), a.entries.end(), b.entries.begin(), a.entries.begin(), std::plus{});
  return a;
}

Dense times_adjoint(const Dense& a, const Dense& b) {
  Dense c(a.rows, b.rows);
  if (c.rows > largest_plain_order) {
    const auto product = column_major(c.entries.data(), c.rows, c.cols);
    gemm<Number>(Queue(Device::cpu()), 1, a.view(), b.view(), 0, product, {.b = Form::adjoint}).wait();
    return c;
  }
  for (Index j = 0; j < c.cols; ++j) {
    for (Index k = 0; k < a.cols; ++k) {
      const Number factor = std::conj(b(j, k));
      for (Index i = 0; i < c.rows; ++i) c(i, j) += a(i, k) * factor;
    }
  }
  return c;
}

Dense hermitian_part(const Dense& a) {
  Dense h(a.rows, a.cols, a.count);
  for (Index b = 0; b < a.count; ++b) {
    for (Index j = 0; j < a.cols; ++j) {
      for (Index i = 0; i < a.rows; ++i) h(i, j, b) = a(i, j, b) / 2.0 + std::conj(a(j, i, b)) / 2.0;
    }
  }
  return h;
}

Dense rounded(Dense a, Dtype dtype) {
  // The volatile keeps an optimiser from folding the conversion to float and back.
  const auto to_single = [](double x) {
    const volatile auto single = static_cast<float>(x);
    return static_cast<double>(single);
  };
  const Traits type = traits(dtype);
  for (Number& x : a.entries) {
    if (!type.complex) x.imag(0);
    if (type.single) x = {to_single(x.real()), to_single(x.imag())};
  }
  return a;
}

bool identical(const Dense& a, const Dense& b) {
  return a.rows == b.rows && a.cols == b.cols && a.count == b.count &&
         (a.entries.empty() || std::memcmp(a.entries.data(), b.entries.data(), a.entries.size() * sizeof(Number)) == 0);
}

bool all_nan(const Dense& a) {
  return std::ranges::all_of(a.entries, [](Number x) { return std::isnan(x.real()); });
}

}  // namespace verla::specimens
