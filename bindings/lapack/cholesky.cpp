// ?potrf, ?potrs, ?posv and ?potri, with the arguments and the rules of LAPACK 3.11.
#include "cholesky.hpp"

#include <algorithm>
#include <cmath>

#include "elimination.hpp"
#include "exports.hpp"

namespace verla::lapack {
namespace {

/// The order at which a factorization is as much work as the least QR that repays the copies to a GPU.
constexpr Wide gpu_cholesky_order = 256;

/// The triangle that holds the matrix or its factor, seen as the lower one of a matrix that may be its transpose.
verla_view as_lower_triangle(const verla_view& a, bool upper) { return upper ? transposed(a) : a; }

/// The order of the largest leading block in which all that is read is finite.
Wide finite_order(const verla_view& lower) {
  return with_type(lower.type, [&]<class T>(T) {
    Wide order = lower.rows;
    for (Wide j = 0; j < order; ++j) {
      for (Wide i = j; i < order; ++i) {
        const T entry = at<T>(lower, i, j);
        if (!std::isfinite(std::real(entry)) || (i != j && !std::isfinite(std::imag(entry)))) order = i;
      }
    }
    return order;
  });
}

/// Sets the lower triangle of `to` to that of `from`, or to NaN if that is null.
void set_lower_triangle(const verla_view* from, const verla_view& to) {
  with_type(to.type, [&]<class T>(T) {
    for (Wide j = 0; j < to.cols; ++j) {
      for (Wide i = j; i < to.rows; ++i) at<T>(to, i, j) = from != nullptr ? at<T>(*from, i, j) : T(NAN) * T(NAN);
    }
  });
}

verla_cholesky_options cholesky_options(bool upper) {
  verla_cholesky_options options{};
  options.size = sizeof options;
  options.triangle = upper ? VERLA_UPPER : VERLA_LOWER;
  options.upper = upper ? 1 : 0;
  return options;
}

/// Factors the largest leading block that is positive definite, as LAPACK leaves it, and returns its order. NaN or Inf
/// ends it at its own row. Returns −1 if Verla fails for another cause.
Wide factor_leading_block(const Call& call, decltype(&verla_cholesky) cholesky, const verla_view& a, bool upper) {
  verla_cholesky_options options = cholesky_options(upper);
  for (Wide order = finite_order(as_lower_triangle(a, upper));;) {
    const verla_view leading = block(a, 0, 0, order, order);
    const Copy factor(leading);
    if (factor.memory == nullptr) return call.fail({}, "out of host memory"), -1;
    Wide pivot = -1;
    options.indices = &pivot;
    const auto work = [&](verla_queue* on) { return cholesky(on, &leading, &factor.view, nullptr, &options); };
    if (call.solve(order >= gpu_cholesky_order, work) == VERLA_SUCCESS) {
      const verla_view lower = as_lower_triangle(factor.view, upper);
      set_lower_triangle(&lower, as_lower_triangle(leading, upper));
      return order;
    }
    if (pivot < 0) return call.fail({}, library()->message()), -1;
    order = pivot;
  }
}

/// Replaces the right sides in `x` with their solutions, or with NaN if the call fails.
void solve_definite(const Call& call, const verla_view& factor, bool upper, const verla_view& x) {
  static const auto solve = reinterpret_cast<decltype(&verla_cho_solve)>(library_function("verla_cho_solve"));
  if (solve == nullptr) return call.fail({x}, library_too_old);
  verla_report report{};
  verla_cholesky_options options = cholesky_options(upper);
  options.reports = &report;
  // A call that fails has written nothing.
  const verla_status status = call.solve(std::min(x.rows, x.cols) >= gpu_cholesky_order,
                                         [&](verla_queue* on) { return solve(on, &factor, &x, &x, &options); });
  if (status == VERLA_SUCCESS) return;
  if (!is_refusal(report)) return call.fail({x}, library()->message());
  call.trace("by its definition", "");
  const Factor triangle = upper ? Factor::upper : Factor::lower;
  substitute(factor, triangle, upper ? VERLA_ADJOINT : VERLA_PLAIN, x);
  substitute(factor, triangle, upper ? VERLA_PLAIN : VERLA_ADJOINT, x);
}

/// The arguments that all four routines have.
struct DefiniteMatrix {
  const char* name;
  verla_type type;
  const char* uplo;
  Integer n;
  void* a;
  Integer lda;
  Integer* info;

  [[nodiscard]] bool upper() const { return is_one_of(uplo, "U"); }
  [[nodiscard]] verla_view view() const { return matrix(type, a, n, n, lda); }

  [[nodiscard]] Call start() const {
    const Call call(name, info);
    call.require(1, is_one_of(uplo, "LU"));
    call.require(2, n >= 0);
    return call;
  }

  [[nodiscard]] Call start_alone() const {
    const Call call = start();
    call.require(4, lda >= std::max(1, n));
    return call;
  }

  [[nodiscard]] Call start_with_sides(Integer sides, Integer ldb) const {
    const Call call = start();
    call.require(3, sides >= 0);
    call.require(5, lda >= std::max(1, n));
    call.require(7, ldb >= std::max(1, n));
    return call;
  }

  /// Factors it, and then solves for the right sides in `x`, if there are any.
  void factor_and_solve(const Call& call, const verla_view& x) const {
    call.run({}, {x}, [&] {
      const Wide order = factor_definite(call, view(), upper());
      if (order < 0) {
        fill_with_nan(x);
      } else if (order < n) {
        *info = static_cast<Integer>(order + 1);
      } else if (x.cols > 0) {
        solve_definite(call, view(), upper(), x);
      }
    });
  }
};

void potrf(const DefiniteMatrix& a) { a.factor_and_solve(a.start_alone(), matrix(a.type, nullptr, a.n, 0, a.n)); }

void posv(const DefiniteMatrix& a, Integer sides, void* b, Integer ldb) {
  a.factor_and_solve(a.start_with_sides(sides, ldb), matrix(a.type, b, a.n, sides, ldb));
}

void potrs(const DefiniteMatrix& a, Integer sides, void* b, Integer ldb) {
  const Call call = a.start_with_sides(sides, ldb);
  const verla_view x = matrix(a.type, b, a.n, sides, ldb);
  call.run({}, {x}, [&] { solve_definite(call, a.view(), a.upper(), x); });
}

void potri(const DefiniteMatrix& a) {
  const Call call = a.start_alone();
  const verla_view triangle = as_lower_triangle(a.view(), a.upper());
  call.run({}, {}, [&] {
    *a.info = zero_on_diagonal(triangle);
    if (*a.info != 0) return;
    const Temporary inverse(a.type, a.n, a.n);
    if (inverse.memory == nullptr) return call.fail({}, "out of host memory"), set_lower_triangle(nullptr, triangle);
    fill_with_identity(inverse.view);
    solve_definite(call, a.view(), a.upper(), inverse.view);
    const verla_view lower = as_lower_triangle(inverse.view, a.upper());
    set_lower_triangle(&lower, triangle);
    with_type(a.type, [&]<class T>(T) {
      for (Wide k = 0; k < a.n; ++k) at<T>(triangle, k, k) = std::real(at<T>(triangle, k, k));
    });
  });
}

}  // namespace

Wide factor_definite(const Call& call, const verla_view& a, bool upper) {
  static const auto cholesky = reinterpret_cast<decltype(&verla_cholesky)>(library_function("verla_cholesky"));
  if (cholesky == nullptr) return call.fail({}, library_too_old), -1;
  const Wide order = factor_leading_block(call, cholesky, a, upper);
  if (order < 0) set_lower_triangle(nullptr, as_lower_triangle(a, upper));
  return order;
}

#define VERLA_CHOLESKY_ROUTINES(x, X, type)                                                                   \
  VERLA_EXPORT x##potrf_(const char* uplo, In n, void* a, In lda, Integer* info) {                            \
    VERLA_PASS_ON(uplo, n, a, lda, info);                                                                     \
    potrf({X "POTRF", type, uplo, *n, a, *lda, info});                                                        \
  }                                                                                                           \
  VERLA_EXPORT x##potrs_(const char* uplo, In n, In sides, void* a, In lda, void* b, In ldb, Integer* info) { \
    VERLA_PASS_ON(uplo, n, sides, a, lda, b, ldb, info);                                                      \
    potrs({X "POTRS", type, uplo, *n, a, *lda, info}, *sides, b, *ldb);                                       \
  }                                                                                                           \
  VERLA_EXPORT x##posv_(const char* uplo, In n, In sides, void* a, In lda, void* b, In ldb, Integer* info) {  \
    VERLA_PASS_ON(uplo, n, sides, a, lda, b, ldb, info);                                                      \
    posv({X "POSV", type, uplo, *n, a, *lda, info}, *sides, b, *ldb);                                         \
  }                                                                                                           \
  VERLA_EXPORT x##potri_(const char* uplo, In n, void* a, In lda, Integer* info) {                            \
    VERLA_PASS_ON(uplo, n, a, lda, info);                                                                     \
    potri({X "POTRI", type, uplo, *n, a, *lda, info});                                                        \
  }

VERLA_CHOLESKY_ROUTINES(s, "S", VERLA_FLOAT32)
VERLA_CHOLESKY_ROUTINES(d, "D", VERLA_FLOAT64)
VERLA_CHOLESKY_ROUTINES(c, "C", VERLA_COMPLEX64)
VERLA_CHOLESKY_ROUTINES(z, "Z", VERLA_COMPLEX128)

}  // namespace verla::lapack
