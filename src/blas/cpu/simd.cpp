// Fills the tables of blas/cpu/, once for each instruction set.
#include "blas/cpu/simd.hpp"
#include "backends/cpu/simd/slices.hpp"
#include "backends/cpu/simd/tables.hpp"
#include "backends/cpu/simd/transpose.hpp"
#include "blas/cpu/simd/matrix_product.hpp"
#include "blas/cpu/simd/panel_product.hpp"
#include "blas/cpu/simd/substitution.hpp"
#include "blas/cpu/simd/vector_product.hpp"

namespace verla::detail::cpu {
namespace {

template <class T>
void subtract_bundle_product(const Operand<Bundle<T>>& operand, const Bundle<T>* x, Bundle<T>* y) {
  using S = Slice<T>;
  const MatrixView<const Bundle<T>> a = operand.view;
  // y − conj(a)·x is the conjugate of conj(y) − a·conj(x).
  const auto oriented = [conjugated = operand.conjugated](S s)
                            VERLA_INLINE_LAMBDA { return is_complex<T> && conjugated ? s.conjugated() : s; };
  for_each_slice_group<T>(a.rows, [&]<int Height>(Index first, Index lane) {
    S sums[Height];
    VERLA_UNROLL for (int i = 0; i < Height; ++i) sums[i] = oriented(S::read(y[first + i], lane));
    for (Index k = 0; k < a.cols; ++k) {
      const S factor = -oriented(S::read(x[k], lane));
      VERLA_UNROLL for (int i = 0; i < Height; ++i) {
        sums[i] = sums[i].plus(S::read(a.data[(first + i) * a.row_stride + k * a.col_stride], lane), factor);
      }
    }
    VERLA_UNROLL for (int i = 0; i < Height; ++i) oriented(sums[i]).write(y[first + i], lane);
  });
}

template <class T>
constexpr BlasKernels<T> table_of<BlasKernels<T>>{
    pack<T>,           transpose<T>,       add_matrix_vector_product<T>, adjoint_product<T>, add_hermitian_product<T>,
    inner_products<T>, combine_columns<T>, subtract_bundle_product<T>};

template <class T>
constexpr SubstitutionKernels<T> table_of<SubstitutionKernels<T>>{substitute_rows<T>};

template <class R>
constexpr ProductKernels<R> table_of<ProductKernels<R>>{product_shape<R>, multiply_strip<R>};

}  // namespace

VERLA_EXPORT_TABLES(BlasKernels)
VERLA_EXPORT_TABLES(SubstitutionKernels)
VERLA_EXPORT_REAL_TABLES(ProductKernels)

}  // namespace verla::detail::cpu
