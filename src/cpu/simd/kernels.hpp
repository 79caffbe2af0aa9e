// The inner loops of the CPU back end, as one table of plain function pointers for each instruction set.
// A kernel runs on one thread, and its result does not depend on how its arrays are aligned.
#pragma once

#include "backend/band_jobs.hpp"
#include "backend/basic_jobs.hpp"
#include "numerics/secular.hpp"
#include "numerics/verdict.hpp"

namespace verla::detail::cpu {

/// The real numbers in a T.
template <class T>
inline constexpr int parts = is_complex<T> ? 2 : 1;

inline constexpr Index cache_line_bytes = 64;

template <class T>
inline constexpr Index line_entries = cache_line_bytes / sizeof(T);

/// A block with a row stride of 1.
template <class T>
struct Columns {
  T* data;
  Index rows;
  Index cols;
  Index stride;
};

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

/// Rows of a product with probes that a thread takes at once.
inline constexpr Index probe_band_rows = 64;

/// The two halves of the WideSums of a block of probes, each stored row after row.
template <class T>
struct ProbeSums {
  T* sums;
  T* errors;
};

enum class Update : std::uint8_t { assign, subtract };

/// The same entry of several small matrices. Each part of it fills the widest vector of any instruction set.
template <class T>
struct Bundle {
  static constexpr Index size = 64 / sizeof(Real<T>);

  Real<T> part[parts<T>][size];

  VERLA_INLINE T operator[](Index lane) const { return make_scalar<T>(part[0][lane], part[parts<T> - 1][lane]); }
  VERLA_INLINE void set(Index lane, T x) {
    part[0][lane] = real_part(x);
    if constexpr (is_complex<T>) part[1][lane] = imaginary_part(x);
  }
};

template <class T>
struct ScalarKernels {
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

  /// y += a·x for a block of probes x, stored row after row. a has at most short_sum_length columns.
  void (*add_probe_product)(const Operand<T>& a, const T* x, ProbeSums<T> y);

  /// c = aᴴ·b
  void (*inner_products)(const Columns<const T>& a, const Columns<const T>& b, const Columns<T>& c);

  /// c = a·b, or c −= a·b. A c of one column may be a itself.
  void (*combine_columns)(const Columns<const T>& a, const Columns<const T>& b, const Columns<T>& c, Update update);

  /// y += a·x, where x and y have band_width columns. y is stored row after row, and so is each panel of `row_part`
  /// columns of x, one panel after the other.
  void (*add_row_product)(const Operand<T>& a, const T* x, T* y);
  Index row_part;

  /// w = τ·B·v. Here and below, a square has band_width columns with no gap between them, and the square
  /// after it in memory is likely to be wanted next.
  void (*multiply_square)(const T* square, const T* v, T tau, T* w);

  /// c = Q·c or c = Qᴴ·c for the ChaseReflectors of one step of `count` sweeps. Each row of c fills a cache line, and
  /// the rows just before and after those that change are read too.
  void (*reflect_band_rows)(const T* stored, Index count, bool adjoint, T* c, Index cols);

  /// B = Hᴴ·(B − w·last_vᴴ) with H = I − τ·v·vᴴ.
  void (*turn_bulge)(T* square, const T* w, const T* last_v, const T* v, T tau);

  /// D = Hᴴ·D·H on both triangles of a Hermitian square.
  void (*turn_diagonal)(T* square, const T* v, T tau);

  /// c −= τ·v·vᴴ·c in each lane. v₀ is taken as 1.
  void (*reflect_bundles)(const Bundle<T>* v, const Bundle<T>& tau, const Columns<Bundle<T>>& c);

  /// a = Hᴴ·a·H in each lane, on the lower triangle of a Hermitian a of order ≤ max_fused_order. v₀ is stored.
  void (*reflect_hermitian_bundles)(const Bundle<T>* v, const Bundle<T>& tau, const Columns<Bundle<T>>& a);

  /// y −= a·x in each lane.
  void (*subtract_bundle_product)(const Operand<Bundle<T>>& a, const Bundle<T>* x, Bundle<T>* y);
};

template <class R>
struct RealKernels {
  ProductShape shape;

  /// c = packed·b, or c += packed·b, for at most shape.tile_cols columns. `packed` starts at a tile.
  void (*multiply_strip)(const R* packed, const Columns<const R>& b, const Columns<R>& c, bool accumulate);

  SecularSum<R> (*secular_sum)(const R* poles, const R* weights, Index count, SecularRoot<R> root);

  /// Entries first..end − 1 of the `count` weights for which the roots are exact.
  void (*exact_weights)(const R* poles, const SecularRoot<R>* roots, Index count, Index first, Index end, R* weights);

  /// The unit vector along couplings[i] / (poles[i] − root).
  void (*secular_vector)(const R* poles, const R* couplings, Index count, SecularRoot<R> root, R* vector);

  /// As count_eigenvalues, at each of `count` points x. `slopes` gets Σ 1/(x − λ) over the eigenvalues, or NaN.
  void (*sturm_counts)(const R* d, const R* e, Index n, const R* points, Index count, Index* counts, R* slopes);

  /// The QL iteration in each lane, on a tridiagonal matrix with as many rows as `basis` has columns. It leaves the
  /// eigenvalues in d, in no order, and turns the basis with them. A lane of the result is zero if it converged.
  Bundle<R> (*diagonalize_bundles)(Bundle<R>* d, Bundle<R>* e, const Columns<Bundle<R>>& basis);
};

struct KernelTable : ScalarKernels<float>,
                     ScalarKernels<double>,
                     ScalarKernels<Complex<float>>,
                     ScalarKernels<Complex<double>>,
                     RealKernels<float>,
                     RealKernels<double> {};

extern const KernelTable baseline_kernels;
#ifdef __x86_64__
extern const KernelTable avx2_kernels;
extern const KernelTable avx512_kernels;
#endif

}  // namespace verla::detail::cpu
