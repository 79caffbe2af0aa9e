#include "cholesky/cpu/simd.hpp"
#include "backends/cpu/simd/lane_solvers.hpp"
#include "backends/cpu/simd/tables.hpp"
#include "cholesky/lanes.hpp"

namespace verla::detail::cpu {
namespace {

template <class T>
constexpr CholeskyKernels<T> table_of<CholeskyKernels<T>>{solve_in_lanes<LaneCholesky, T>};

}  // namespace

VERLA_EXPORT_TABLES(CholeskyKernels)

}  // namespace verla::detail::cpu
