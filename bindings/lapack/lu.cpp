// ?getrf, ?getrs, ?gesv and ?getri, with the arguments and the rules of LAPACK 3.11.
#include <algorithm>
#include <limits>
#include <numeric>
#include <optional>

#include "call.hpp"
#include "elimination.hpp"
#include "exports.hpp"

namespace verla::lapack {
namespace {

/// The order at which a factorization is as much work as the least QR that repays the copies to a GPU.
constexpr Wide gpu_lu_order = 200;

/// Room for pivots as Verla has them: in 64 bits, and from 0.
struct WidePivots : Temporary {
  explicit WidePivots(Wide length) : Temporary(VERLA_FLOAT64, length, 1) { view.type = VERLA_INT64; }

  [[nodiscard]] Wide* data() const { return static_cast<Wide*>(view.data); }
};

verla_lu_options lu_options(verla_report& report) {
  verla_lu_options options{};
  options.size = sizeof options;
  options.reports = &report;
  return options;
}

/// Returns false if the call has failed. Even then the pivots name rows.
bool factor_general(const Call& call, const verla_view& a, Integer* ipiv) {
  static const auto factor = reinterpret_cast<decltype(&verla_lu_factor)>(library_function("verla_lu_factor"));
  const Wide steps = std::min(a.rows, a.cols);
  std::iota(ipiv, ipiv + steps, 1);
  if (factor == nullptr) return call.fail({a}, library_too_old), false;
  const WidePivots pivots(steps);
  if (pivots.memory == nullptr) return call.fail({a}, "out of host memory"), false;
  verla_report report{};
  const verla_lu_options options = lu_options(report);
  // A call that fails has written nothing.
  const auto work = [&](verla_queue* on) { return factor(on, &a, &a, &pivots.view, &options); };
  if (call.solve(steps >= gpu_lu_order, work) != VERLA_SUCCESS) {
    if (!is_refusal(report)) return call.fail({a}, library()->message()), false;
    // To divide by an entry that has overflowed leaves no trace in a solution.
    if (report.verdict == VERLA_OUT_OF_RANGE) call.warn("LAPACK's unchecked one", library()->message());
    call.trace("by its definition", "");
    eliminate(a, pivots.data());
  }
  std::transform(pivots.data(), pivots.data() + steps, ipiv, [](Wide row) { return static_cast<Integer>(row + 1); });
  return true;
}

void substitute_with_pivots(const verla_view& lu, const Wide* pivots, verla_form form, const verla_view& x) {
  if (form == VERLA_PLAIN) {
    for (Wide i = 0; i < x.rows; ++i) exchange_rows(x, i, pivots[i]);
    substitute(lu, Factor::unit_lower, form, x);
    substitute(lu, Factor::upper, form, x);
  } else {
    substitute(lu, Factor::upper, form, x);
    substitute(lu, Factor::unit_lower, form, x);
    for (Wide i = x.rows - 1; i >= 0; --i) exchange_rows(x, i, pivots[i]);
  }
}

/// Replaces the right sides in `x` with their solutions, whatever the condition; or with NaN if the call fails.
void solve_general(const Call& call, const verla_view& lu, const Integer* ipiv, verla_form form, const verla_view& x) {
  static const auto solve = reinterpret_cast<decltype(&verla_lu_solve)>(library_function("verla_lu_solve"));
  if (x.cols == 0) return;
  if (solve == nullptr) return call.fail({x}, library_too_old);
  if (std::any_of(ipiv, ipiv + x.rows, [&](Integer row) { return row < 1 || row > x.rows; }))
    return call.fail({x}, "an entry of ipiv names no row");
  const WidePivots pivots(x.rows);
  if (pivots.memory == nullptr) return call.fail({x}, "out of host memory");
  std::transform(ipiv, ipiv + x.rows, pivots.data(), [](Integer row) { return row - 1; });
  verla_report report{};
  verla_lu_options options = lu_options(report);
  const double least_rcond = 0;
  options.rcond = &least_rcond;
  const auto work = [&](verla_queue* on) { return solve(on, form, &lu, &pivots.view, &x, &x, &options); };
  if (call.solve(std::min(x.rows, x.cols) >= gpu_lu_order, work) == VERLA_SUCCESS) return;
  if (!is_refusal(report)) return call.fail({x}, library()->message());
  call.trace("by its definition", "");
  substitute_with_pivots(lu, pivots.data(), form, x);
}

void getrf(const char* name, const verla_view& a, Integer* ipiv, Integer* info) {
  const Call call(name, info);
  call.require(1, a.rows >= 0);
  call.require(2, a.cols >= 0);
  call.require(4, a.col_stride >= std::max<Wide>(1, a.rows));
  call.run({}, {a}, [&] {
    if (factor_general(call, a, ipiv)) *info = zero_on_diagonal(a);
  });
}

/// The arguments n, nrhs, a, lda, ipiv, b and ldb, of which the first has this position.
void require_system(const Call& call, int first, const verla_view& a, const verla_view& b) {
  call.require(first, a.rows >= 0);
  call.require(first + 1, b.cols >= 0);
  call.require(first + 3, a.col_stride >= std::max<Wide>(1, a.rows));
  call.require(first + 6, b.col_stride >= std::max<Wide>(1, a.rows));
}

void getrs(const Call& call, const char* trans, const verla_view& lu, const Integer* ipiv, const verla_view& b) {
  call.require(1, is_one_of(trans, "NTC"));
  require_system(call, 2, lu, b);
  const verla_form form = is_one_of(trans, "N")   ? VERLA_PLAIN
                          : is_one_of(trans, "T") ? VERLA_TRANSPOSED
                                                  : VERLA_ADJOINT;
  call.run({}, {b}, [&] { solve_general(call, lu, ipiv, form, b); });
}

/// Whether U may be rounded among the subnormal numbers, and so give a worse solution than A itself.
bool has_tiny_entry(const verla_view& a) {
  return with_type(a.type, [&]<class T>(T) {
    using Limits = std::numeric_limits<decltype(std::real(T{}))>;
    for (Wide j = 0; j < a.cols; ++j) {
      for (Wide i = 0; i < a.rows; ++i) {
        const auto size = std::abs(std::real(at<T>(a, i, j))) + std::abs(std::imag(at<T>(a, i, j)));
        if (0 < size && size < Limits::min() / Limits::epsilon()) return true;
      }
    }
    return false;
  });
}

/// Returns false, and leaves x alone, if there is no checked solution.
bool solve_without_factors(const Call& call, const verla_view& a, const verla_view& x) {
  static const auto solve = reinterpret_cast<decltype(&verla_solve)>(library_function("verla_solve"));
  verla_report report{};
  verla_lu_options options = lu_options(report);
  const double least_rcond = 0;
  options.rcond = &least_rcond;
  return solve != nullptr &&
         call.solve(false, [&](verla_queue* on) { return solve(on, &a, &x, &x, &options); }) == VERLA_SUCCESS;
}

void gesv(const char* name, const verla_view& a, Integer* ipiv, const verla_view& b, Integer* info) {
  const Call call(name, info);
  require_system(call, 1, a, b);
  call.run({}, {a, b}, [&] {
    std::optional<Copy> given;
    if (b.cols > 0 && has_tiny_entry(a)) given.emplace(a);
    if (given && given->memory == nullptr) return call.fail({a, b}, "out of host memory");
    if (!factor_general(call, a, ipiv)) return fill_with_nan(b);
    *info = zero_on_diagonal(a);
    if (*info != 0 || (given && solve_without_factors(call, given->view, b))) return;
    solve_general(call, a, ipiv, VERLA_PLAIN, b);
  });
}

/// It solves Aᵀ·Xᵀ = I, since LAPACK's inverse is the one for which X·A − I is small.
void getri(const char* name, const verla_view& a, const Integer* ipiv, const Workspace& workspace, Integer* info) {
  const Call call(name, info);
  call.require(1, a.rows >= 0);
  call.require(3, a.col_stride >= std::max<Wide>(1, a.rows));
  call.run({workspace}, {a}, [&] {
    *info = zero_on_diagonal(a);
    if (*info != 0) return;
    const Temporary rows(a.type, a.rows, a.rows);
    if (rows.memory == nullptr) return call.fail({a}, "out of host memory");
    fill_with_identity(rows.view);
    solve_general(call, a, ipiv, VERLA_TRANSPOSED, rows.view);
    with_type(a.type, [&]<class T>(T) {
      for (Wide j = 0; j < a.cols; ++j) {
        for (Wide i = 0; i < a.rows; ++i) at<T>(a, i, j) = at<T>(rows.view, j, i);
      }
    });
  });
}

}  // namespace

#define VERLA_LU_ROUTINES(x, X, type)                                                                        \
  VERLA_EXPORT x##getrf_(In m, In n, void* a, In lda, Integer* ipiv, Integer* info) {                        \
    VERLA_PASS_ON(m, n, a, lda, ipiv, info);                                                                 \
    getrf(X "GETRF", matrix(type, a, *m, *n, *lda), ipiv, info);                                             \
  }                                                                                                          \
  VERLA_EXPORT x##getrs_(const char* trans, In n, In sides, void* a, In lda, In ipiv, void* b, In ldb,       \
                         Integer* info) {                                                                    \
    VERLA_PASS_ON(trans, n, sides, a, lda, ipiv, b, ldb, info);                                              \
    getrs({X "GETRS", info}, trans, matrix(type, a, *n, *n, *lda), ipiv, matrix(type, b, *n, *sides, *ldb)); \
  }                                                                                                          \
  VERLA_EXPORT x##gesv_(In n, In sides, void* a, In lda, Integer* ipiv, void* b, In ldb, Integer* info) {    \
    VERLA_PASS_ON(n, sides, a, lda, ipiv, b, ldb, info);                                                     \
    gesv(X "GESV", matrix(type, a, *n, *n, *lda), ipiv, matrix(type, b, *n, *sides, *ldb), info);            \
  }                                                                                                          \
  VERLA_EXPORT x##getri_(In n, void* a, In lda, In ipiv, void* work, In lwork, Integer* info) {              \
    VERLA_PASS_ON(n, a, lda, ipiv, work, lwork, info);                                                       \
    getri(X "GETRI", matrix(type, a, *n, *n, *lda), ipiv, {6, type, work, *lwork, *n}, info);                \
  }

VERLA_LU_ROUTINES(s, "S", VERLA_FLOAT32)
VERLA_LU_ROUTINES(d, "D", VERLA_FLOAT64)
VERLA_LU_ROUTINES(c, "C", VERLA_COMPLEX64)
VERLA_LU_ROUTINES(z, "Z", VERLA_COMPLEX128)

}  // namespace verla::lapack
