#include "lu/cpu/simd.hpp"
#include "backends/cpu/simd/lane_solvers.hpp"
#include "backends/cpu/simd/tables.hpp"
#include "lu/lanes.hpp"

namespace verla::detail::cpu {
namespace {

template <class T>
constexpr LuKernels<T> table_of<LuKernels<T>>{solve_in_lanes<LaneLu, T>};

}  // namespace

VERLA_EXPORT_TABLES(LuKernels)

}  // namespace verla::detail::cpu
