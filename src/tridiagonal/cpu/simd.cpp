// Fills the tables of tridiagonal/cpu/simd.hpp, once for each instruction set.
#include "tridiagonal/cpu/simd.hpp"
#include "backends/cpu/simd/tables.hpp"
#include "tridiagonal/cpu/simd/band.hpp"
#include "tridiagonal/cpu/simd/bundles.hpp"
#include "tridiagonal/cpu/simd/chase_block.hpp"
#include "tridiagonal/cpu/simd/secular.hpp"

namespace verla::detail::cpu {
namespace {

template <class T>
constexpr ReductionKernels<T> table_of<ReductionKernels<T>>{
    add_row_product<T>,           row_part<T>,          multiply_square<T>,
    reflect_band_rows<T>,         turn_bulge<T>,        turn_diagonal<T>,
    reflect_hermitian_bundles<T>, apply_chase_block<T>, chase_block_vectors<T>* lanes<T>};

template <class R>
constexpr TridiagonalKernels<R> table_of<TridiagonalKernels<R>>{secular_sum<R>, exact_weights<R>, secular_vector<R>,
                                                                sturm_counts<R>, diagonalize_bundles<R>};

}  // namespace

VERLA_EXPORT_TABLES(ReductionKernels)
VERLA_EXPORT_REAL_TABLES(TridiagonalKernels)

}  // namespace verla::detail::cpu
