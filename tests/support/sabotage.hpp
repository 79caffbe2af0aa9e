// Faults for the check to catch: one job of a queue is left out, or replaced by a broken one.
#pragma once

#include <cstdint>
#include <string_view>

#include "verify/specimens/dtype.hpp"
#include "verla/queue.hpp"

namespace verla::testing {

using namespace specimens;

enum class Fault : std::uint8_t {
  // A job runs, and then one number that it wrote is changed.
  lost_diagonal,
  lost_off_diagonal,
  lost_reflector,
  repeated_eigenvalue,
  lost_eigenvector,
  lost_real_half,
  // The eigenvalues of the leaves are NaNs, no two with the same bits.
  distinct_nans,
  // The last merge gives true eigenvectors, but starts one too late.
  later_eigenvectors,
  // Least squares drops columns of which a hundredth remains; or takes any matrix for one of full rank.
  rank_too_low,
  rank_too_high,
  // Its x is a minimiser whose last free variable is zero; or the shortest, whatever rounding does to the residual.
  longer_solution,
  reckless_solution,
  // Pivoted QR starts with the first column, whatever its norm.
  lost_norms,
};

/// Plants a fault in an idle queue, until the end of its own scope. Only one may exist at a time.
class Sabotage {
 public:
  Sabotage(const Queue& queue, Dtype dtype, Fault fault);
  /// The job of this name, such as "FactorPanel", does not run in any type.
  Sabotage(const Queue& queue, Dtype dtype, std::string_view job);
  Sabotage(const Sabotage&) = delete;
  Sabotage& operator=(const Sabotage&) = delete;
  /// Fails the running test if the fault never struck.
  ~Sabotage();

 private:
  Queue queue_;
  void (*restore_)(detail::Stream&);
};

}  // namespace verla::testing
