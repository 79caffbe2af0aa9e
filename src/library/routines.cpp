#include "library/routines.hpp"

#include "blas/matrix_routines.hpp"
#include "cholesky/drivers.hpp"
#include "eig/drivers.hpp"
#include "eigh/driver.hpp"
#include "exponential/driver.hpp"
#include "functions/drivers.hpp"
#include "generalized/drivers.hpp"
#include "lstsq/driver.hpp"
#include "lu/drivers.hpp"
#include "qr/drivers.hpp"
#include "svd/drivers.hpp"

namespace verla::detail {

std::span<const Routine* const> routines() {
  static constexpr std::array all{
      &heevd_routine,
      &check_eigh_routine,  // eigh
      &factor_qr_routine,
      &pivoted_qr_routine,
      &check_qr_routine,
      &geqrf_routine,
      &geqp3_routine,
      &ungqr_routine,
      &unmqr_routine,  // qr
      &gelsy_routine,  // lstsq
      &potrf_routine,
      &potrs_routine,
      &pstrf_routine,
      &check_cholesky_routine,  // cholesky
      &getrf_routine,
      &plu_routine,
      &getrs_routine,
      &gesv_routine,
      &geinv_routine,
      &gedet_routine,
      &gelogdet_routine,  // lu
      &gesdd_routine,
      &check_svd_routine,
      &polar_routine,
      &pinv_routine,
      &gelsd_routine,  // svd
      &gemm_routine,
      &trsm_routine,  // blas
      &hegvd_routine,
      &hegvd_factored_routine,
      &hegvd_truncated_routine,  // generalized
      &hefun_routine,
      &hecomp_routine,  // functions
      &gehrd_routine,
      &gees_routine,
      &trsen_routine,
      &turn_basis_routine,
      &geev_routine,   // eig
      &geexp_routine,  // exponential
  };
  return all;
}

const Routine& find_routine(std::string_view name) {
  for (const Routine* routine : routines()) {
    if (routine->name == name) return *routine;
  }
  reject("verla", "the name of a routine", std::string(name));
}

}  // namespace verla::detail
