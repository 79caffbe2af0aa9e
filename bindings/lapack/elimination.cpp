#include "elimination.hpp"

#include <algorithm>
#include <cmath>

namespace verla::lapack {
namespace {

template <class T>
T entry_in_form(T entry, verla_form form) {
  if constexpr (std::is_floating_point_v<T>) {
    return entry;
  } else {
    return form == VERLA_ADJOINT ? std::conj(entry) : entry;
  }
}

template <class T>
void substitute_column(const verla_view& a, Factor triangle, verla_form form, T* x) {
  const bool upper = triangle == Factor::upper;
  const bool divides = triangle != Factor::unit_lower;
  for (Wide step = 0; step < a.rows; ++step) {
    const Wide k = upper == (form == VERLA_PLAIN) ? a.rows - 1 - step : step;
    const T* const column = &at<T>(a, 0, k);
    const Wide first = upper ? 0 : k + 1;
    const Wide end = upper ? k : a.rows;
    if (form != VERLA_PLAIN) {
      for (Wide i = first; i < end; ++i) x[k] -= entry_in_form(column[i], form) * x[i];
      if (divides) x[k] /= entry_in_form(column[k], form);
    } else if (x[k] != T{}) {  // as in the reference BLAS, which so solves 0·x = 0
      if (divides) x[k] /= column[k];
      for (Wide i = first; i < end; ++i) x[i] -= column[i] * x[k];
    }
  }
}

}  // namespace

void exchange_rows(const verla_view& a, Wide i, Wide other) {
  with_type(a.type, [&]<class T>(T) {
    for (Wide j = 0; j < a.cols; ++j) std::swap(at<T>(a, i, j), at<T>(a, other, j));
  });
}

void eliminate(const verla_view& a, Wide* pivots) {
  with_type(a.type, [&]<class T>(T) {
    const auto size = [](T x) { return std::abs(std::real(x)) + std::abs(std::imag(x)); };
    for (Wide k = 0; k < std::min(a.rows, a.cols); ++k) {
      T* const l = &at<T>(a, 0, k);
      pivots[k] = std::max_element(l + k, l + a.rows, [&](T x, T y) { return size(x) < size(y); }) - l;
      exchange_rows(a, k, pivots[k]);
      for (Wide i = k + 1; i < a.rows && l[k] != T{}; ++i) l[i] /= l[k];
      for (Wide j = k + 1; j < a.cols; ++j) {
        T* const column = &at<T>(a, 0, j);
        const T u = column[k];
        for (Wide i = k + 1; i < a.rows; ++i) column[i] -= l[i] * u;
      }
    }
  });
}

void substitute(const verla_view& a, Factor triangle, verla_form form, const verla_view& x) {
  with_type(x.type, [&]<class T>(T) {
    for (Wide j = 0; j < x.cols; ++j) substitute_column(a, triangle, form, &at<T>(x, 0, j));
  });
}

}  // namespace verla::lapack
