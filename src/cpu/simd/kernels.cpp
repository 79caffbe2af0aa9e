// One table of kernels. This file is compiled once for each instruction set, with VERLA_KERNEL_TABLE as its name.
//
// The linker keeps one copy of an inline function, and might pick one built here for a processor that cannot run it.
// So the headers below put everything in an unnamed namespace, and call only built-ins and VERLA_INLINE functions:
// nothing from the standard library, and no member function of a view.
#include "cpu/simd/kernels.hpp"

#include "cpu/simd/band.hpp"
#include "cpu/simd/bundle_eigen.hpp"
#include "cpu/simd/bundles.hpp"
#include "cpu/simd/matrix_product.hpp"
#include "cpu/simd/panel_product.hpp"
#include "cpu/simd/probe_product.hpp"
#include "cpu/simd/transpose.hpp"
#include "cpu/simd/tridiagonal.hpp"
#include "cpu/simd/vector_product.hpp"

namespace verla::detail::cpu {
namespace {

template <class T>
constexpr ScalarKernels<T> scalar_table{pack<T>,
                                        transpose<T>,
                                        add_matrix_vector_product<T>,
                                        adjoint_product<T>,
                                        add_hermitian_product<T>,
                                        add_probe_product<T>,
                                        inner_products<T>,
                                        combine_columns<T>,
                                        add_row_product<T>,
                                        row_part<T>,
                                        multiply_square<T>,
                                        reflect_band_rows<T>,
                                        turn_bulge<T>,
                                        turn_diagonal<T>,
                                        reflect_bundles<T>,
                                        reflect_hermitian_bundles<T>,
                                        subtract_bundle_product<T>};

template <class R>
constexpr RealKernels<R> real_table{product_shape<R>,  multiply_strip<R>, secular_sum<R>,        exact_weights<R>,
                                    secular_vector<R>, sturm_counts<R>,   diagonalize_bundles<R>};

}  // namespace

constinit const KernelTable VERLA_KERNEL_TABLE{
    scalar_table<float>,           scalar_table<double>, scalar_table<Complex<float>>,
    scalar_table<Complex<double>>, real_table<float>,    real_table<double>};

}  // namespace verla::detail::cpu
