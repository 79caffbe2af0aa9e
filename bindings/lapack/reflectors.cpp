#include "reflectors.hpp"

#include <algorithm>
#include <array>

namespace verla::lapack {
namespace {

/// Columns that share a pass over a reflector; a cache line of them if they are the rows of the caller's matrix.
constexpr Wide columns_at_once = 16;

/// Sums are taken in double precision, since they may have millions of terms.
template <class T>
auto widened(T x, bool conjugated = false) {
  if constexpr (std::is_floating_point_v<T>) {
    return double{x};
  } else {
    return std::complex<double>(x.real(), conjugated ? -x.imag() : x.imag());
  }
}

/// Multiplies rows j onwards of `c`, which is narrow, by I − τ·v·vᴴ. A zero in τ or v spreads no NaN.
template <class T, class Sum>
void reflect(const verla_view& packed, Wide j, Sum tau, bool conjugates_v, const verla_view& c) {
  if (tau == 0.0) return;
  std::array<Sum, columns_at_once> sums{};
  const auto for_each_entry = [&](auto visit) {
    for (Wide i = j; i < c.rows; ++i) {
      const Sum v = i == j ? 1.0 : widened(at<T>(packed, i, j), conjugates_v);
      for (Wide k = 0; k < c.cols && v != 0.0; ++k) visit(v, at<T>(c, i, k), sums[k]);
    }
  };
  for_each_entry([](Sum v, T x, Sum& sum) { sum += widened(v, true) * widened(x); });
  for (Sum& sum : sums) sum *= tau;
  for_each_entry([](Sum v, T& x, Sum sum) { x = static_cast<T>(widened(x) - v * sum); });
}

}  // namespace

// c·H is (Hᵀ·cᵀ)ᵀ, and Hᵀ is H with v conjugated.
void apply_by_definition(bool left, bool adjoint, const verla_view& packed, const verla_view& tau,
                         const verla_view& c) {
  const Wide lines = left ? c.cols : c.rows;
  with_type(c.type, [&]<class T>(T) {
    for (Wide first = 0; first < lines; first += columns_at_once) {
      const Wide width = std::min(columns_at_once, lines - first);
      const verla_view part = left ? block(c, 0, first, c.rows, width) : transposed(block(c, first, 0, width, c.cols));
      for (Wide step = 0; step < tau.rows; ++step) {
        const Wide j = left == adjoint ? step : tau.rows - 1 - step;
        reflect<T>(packed, j, widened(at<T>(tau, j, 0), adjoint), !left, part);
      }
    }
  });
}

// Column j of Q is H₁⋯Hⱼ·eⱼ. Going from the last to the first, each reflector is overwritten after its last use.
void form_by_definition(const verla_view& packed, const verla_view& tau) {
  with_type(packed.type, [&]<class T>(T) {
    for (Wide j = packed.cols - 1; j >= 0; --j) {
      const T factor = j < tau.rows ? at<T>(tau, j, 0) : T{};
      const Wide height = packed.rows - j;
      if (factor != T{}) {
        apply_by_definition(true, false, block(packed, j, j, height, 1), block(tau, j, 0, 1, 1),
                            block(packed, j, j + 1, height, packed.cols - j - 1));
      }
      for (Wide i = 0; i < packed.rows; ++i)
        at<T>(packed, i, j) = i < j || factor == T{} ? T{} : -factor * at<T>(packed, i, j);
      at<T>(packed, j, j) = T{1} - factor;
    }
  });
}

}  // namespace verla::lapack
