// Faults for the check to catch: one job of a queue is replaced by a broken one.
#pragma once

#include <cstdint>

#include "verify/specimens/dtype.hpp"
#include "verla/queue.hpp"

namespace verla::testing {

using namespace specimens;

enum class Fault : std::uint8_t {
  // A job does not run.
  no_small_solve,
  no_survey,
  no_load,
  no_arranged_load,
  no_reduction,
  no_column_reduction,
  no_band,
  no_chase,
  no_undoing_of_chase,
  no_product,
  no_leaves,
  no_merge,
  no_triangular_factor,
  no_reflection,
  no_bisection,
  no_scaling_back,
  no_permutation,
  no_probes,
  no_probe_of_input,
  no_probe_of_factor,
  no_probe_of_values,
  no_conclusion,
  no_small_qr,
  no_column_survey,
  no_scaling,
  no_panel,
  no_chunks,
  no_expansion,
  no_unscaling,
  no_squares,
  no_pivot_choice,
  no_pivot_update,
  no_elimination,
  no_rank_revealing,
  no_substitution,
  no_solution,
  no_run_norms,
  no_witnesses,
  no_qr_conclusion,
  no_fit_conclusion,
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
};

enum class Duration : std::uint8_t { once, always };

/// Plants a fault in an idle queue, until the end of its own scope. Only one may exist at a time.
class Sabotage {
 public:
  Sabotage(const Queue& queue, Dtype dtype, Fault fault, Duration duration = Duration::always);
  Sabotage(const Sabotage&) = delete;
  Sabotage& operator=(const Sabotage&) = delete;
  /// Fails the running test if the fault never struck.
  ~Sabotage();

 private:
  Queue queue_;
  void (*restore_)(detail::Stream&);
};

}  // namespace verla::testing
