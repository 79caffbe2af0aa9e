#include "qr.hpp"

#include <algorithm>

#include "library.hpp"
#include "reflectors.hpp"

namespace verla::lapack {
namespace {

/// From this size on, a GPU repays the copies there and back. docs/lapack.md has the measurement.
constexpr double gpu_qr_volume = 160.0 * 160 * 160;

bool is_large(const verla_view& a, const verla_view& tau) {
  return static_cast<double>(a.rows) * static_cast<double>(a.cols) * static_cast<double>(tau.rows) >= gpu_qr_volume;
}

/// A copy of `target` is kept, so that the definition can start afresh if the check does not pass.
void multiply(const Call& call, const verla_view& target, const verla_view& tau,
              const std::function<verla_status(verla_queue*)>& checked, const std::function<void()>& by_definition) {
  const Copy original(target);
  if (original.memory == nullptr) return call.fail({target}, "out of host memory");
  const verla_status status = call.solve(is_large(target, tau), checked);
  if (status == VERLA_SUCCESS) return;
  if (status != VERLA_NUMERICAL_ERROR) return call.fail({target}, library()->message());
  call.trace("by its definition", "");
  copy(original.view, target);
  by_definition();
}

/// Whether the first column needs no reflector: it is a real number above zeros. If so, τ becomes 0.
bool skip_reduced_column(const verla_view& a, const verla_view& tau) {
  return with_type(a.type, [&]<class T>(T) {
    const T* const column = &at<T>(a, 0, 0);
    at<T>(tau, 0, 0) = T{};
    return std::imag(*column) == 0 && std::all_of(column + 1, column + a.rows, [](T x) { return x == T{}; });
  });
}

}  // namespace

void factor(const Call& call, const verla_view& a, const verla_view& tau) {
  for (Wide done = 0; done < tau.rows;) {
    const verla_view rest = block(a, done, done, a.rows - done, a.cols - done);
    const verla_view finite = block(rest, 0, 0, rest.rows, finite_columns(rest));
    const verla_view factors = block(tau, done, 0, std::min(finite.rows, finite.cols), 1);
    if (finite.cols > 0) {
      const auto work = [&](verla_queue* on) { return library()->geqrf(on, &finite, &factors, nullptr, nullptr); };
      if (call.solve(is_large(finite, factors), work) != VERLA_SUCCESS)
        return call.fail({a, tau}, library()->message());
      apply_by_definition(true, true, finite, factors, block(rest, 0, finite.cols, rest.rows, rest.cols - finite.cols));
    } else if (!skip_reduced_column(rest, factors)) {
      return call.spoil({rest, block(tau, done, 0, tau.rows - done, 1)}, "non_finite_input, from its column on");
    }
    done += std::max<Wide>(factors.rows, 1);
  }
}

void form(const Call& call, const verla_view& packed, const verla_view& tau) {
  const auto checked = [&](verla_queue* on) { return library()->ungqr(on, &packed, &tau, nullptr); };
  multiply(call, packed, tau, checked, [&] { form_by_definition(packed, tau); });
}

void apply(const Call& call, bool left, bool adjoint, const verla_view& packed, const verla_view& tau,
           const verla_view& c) {
  if (are_entangled(packed, c)) {  // LAPACK lets c lie where the reflectors are not read, and Verla does not
    const Copy apart(packed);
    if (apart.memory == nullptr) return call.fail({c}, "out of host memory");
    return apply(call, left, adjoint, apart.view, tau, c);
  }
  const auto checked = [&](verla_queue* on) {
    return library()->unmqr(on, left ? VERLA_LEFT : VERLA_RIGHT, adjoint ? VERLA_ADJOINT : VERLA_PLAIN, &packed, &tau,
                            &c, nullptr);
  };
  multiply(call, c, tau, checked, [&] { apply_by_definition(left, adjoint, packed, tau, c); });
}

}  // namespace verla::lapack
