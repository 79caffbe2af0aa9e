// The routines of the SVD's family. verla/svd.hpp says what each does.
#pragma once

#include "routine/request.hpp"
#include "svd/product_tasks.hpp"

namespace verla::detail {

extern const Routine gesdd_routine;
extern const Routine check_svd_routine;
extern const Routine polar_routine;
extern const Routine pinv_routine;
extern const Routine gelsd_routine;

/// For the last two. It rejects NaN, which in a request would stand for the default.
void set_cut_off(Request& request, std::string_view option, double value);

/// The values with the cut-off that such a request asks for.
template <class R>
CutSpectrum<R> cut_spectrum(const Request& request, VectorView<const R> values) {
  const auto as_real = [](double x) { return static_cast<R>(lesser<double>(x, largest_finite<R>)); };
  const R by_default = static_cast<R>(greater(request.rows("a"), request.cols("a"))) * epsilon<R>;
  return {values, request.has("rtol") ? as_real(request.option("rtol")) : by_default, as_real(request.option("atol"))};
}

}  // namespace verla::detail
