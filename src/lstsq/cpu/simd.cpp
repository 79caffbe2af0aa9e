#include "lstsq/cpu/simd.hpp"
#include "backends/cpu/simd/tables.hpp"
#include "lstsq/ordinary.hpp"

namespace verla::detail::cpu {
namespace {

struct TeamOfOne : Alone {
  VERLA_INLINE static int width() { return 1; }
};

template <class T>
__attribute__((flatten)) void fit_in_lanes(const FitCall<T>& call, Index first, Index count, Bundle<T>* memory) {
  using Number = std::conditional_t<is_complex<T>, Complex<Lanes<T>>, Lanes<T>>;
  const FitCall<T> own = call;  // no store through a view can change a local copy
  for (Index done = 0; done < count; done += lanes<Real<T>>) {
    OrdinaryFit<Number, TeamOfOne> fit(own, {}, {first + done, lesser(count - done, lanes<Real<T>>)},
                                       reinterpret_cast<Number*>(memory));
    fit.factor();
    fit.finish();
  }
}

template <class T>
constexpr FitKernels<T> table_of<FitKernels<T>>{fit_in_lanes<T>};

}  // namespace

VERLA_EXPORT_TABLES(FitKernels)

}  // namespace verla::detail::cpu
