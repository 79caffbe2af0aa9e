// The inner loops of products and transposition.
#pragma once

#include "backends/cpu/simd/operands.hpp"

namespace verla::detail::cpu {

/// The register tile of the matrix product, and the block of its left factor that stays in the L2 cache.
/// All count real numbers.
struct ProductShape {
  Index tile_rows;
  Index tile_cols;
  Index block_rows;
  Index block_depth;
};

/// Rows of a narrow product that stay in the L1 cache together.
template <class T>
inline constexpr Index narrow_run = 256 / sizeof(T);

enum class Update : std::uint8_t { assign, subtract };

template <class T>
struct BlasKernels {
  /// Packs alpha·a for multiply_strip. A complex entry z becomes the real 2×2 block [z, ±i·z], which multiplies the
  /// two parts of an entry of b, or of its conjugate: so a complex product is a real one, and b needs no packing.
  void (*pack)(const Operand<T>& a, T alpha, bool conjugate_b, Real<T>* packed);

  void (*transpose)(const Columns<const T>& from, const Columns<T>& to);

  /// y += a·x
  void (*add_product)(const Columns<const T>& a, const T* x, T* y);

  /// y = aᴴ·x
  void (*adjoint_product)(const Columns<const T>& a, const T* x, T* y);

  /// y += H·x, for the part of a Hermitian H that columns first..end − 1 of the lower triangle of a define.
  void (*add_hermitian_product)(const Columns<const T>& a, Index first, Index end, const T* x, T* y);

  /// c = aᴴ·b
  void (*inner_products)(const Columns<const T>& a, const Columns<const T>& b, const Columns<T>& c);

  /// c = a·b, or c −= a·b. A c of one column may be a itself.
  void (*combine_columns)(const Columns<const T>& a, const Columns<const T>& b, const Columns<T>& c, Update update);

  /// y −= a·x in each lane.
  void (*subtract_bundle_product)(const Operand<Bundle<T>>& a, const Bundle<T>* x, Bundle<T>* y);
};

/// What is wanted after a strip of a product, which fetches it bit by bit among its multiply-adds. Any may be null.
template <class R>
struct Upcoming {
  const R* b = nullptr;  ///< The corners of the next strip, which has the same strides.
  const R* c = nullptr;
  Columns<const R> a = {};  ///< Some of what will be packed next.
};

template <class R>
struct ProductKernels {
  ProductShape shape;

  /// c = packed·b, or c += packed·b, for at most shape.tile_cols columns. `packed` starts at a tile.
  void (*multiply_strip)(const R* packed, const Columns<const R>& b, const Columns<R>& c, bool accumulate,
                         const Upcoming<R>& next);
};

}  // namespace verla::detail::cpu
