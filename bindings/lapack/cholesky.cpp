// ?potrf and ?potrs, with the arguments and the rules of LAPACK 3.11.
#include <algorithm>
#include <cmath>

#include "call.hpp"
#include "exports.hpp"

namespace verla::lapack {
namespace {

/// The order at which a factorization is as much work as the least QR that repays the copies to a GPU.
constexpr Wide gpu_cholesky_order = 256;

/// The triangle that holds the matrix or its factor, seen as the lower one of a matrix that may be its transpose.
verla_view as_lower_triangle(verla_view a, bool upper) {
  if (upper) std::swap(a.row_stride, a.col_stride);
  return a;
}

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

/// Two plain substitutions, for what Verla refuses: LAPACK lets NaN and Inf spread through their own column alone.
void substitute_by_definition(const verla_view& factor, bool upper, const verla_view& b) {
  with_type(b.type, [&]<class T>(T) {
    const auto conjugate = [](T x) {
      if constexpr (std::is_floating_point_v<T>) {
        return x;
      } else {
        return std::conj(x);
      }
    };
    const auto l = [&](Wide i, Wide j) { return upper ? conjugate(at<T>(factor, j, i)) : at<T>(factor, i, j); };
    for (Wide column = 0; column < b.cols; ++column) {
      T* const x = &at<T>(b, 0, column);
      for (Wide i = 0; i < b.rows; ++i) {
        for (Wide k = 0; k < i; ++k) x[i] -= l(i, k) * x[k];
        x[i] /= l(i, i);
      }
      for (Wide i = b.rows - 1; i >= 0; --i) {
        for (Wide k = i + 1; k < b.rows; ++k) x[i] -= conjugate(l(k, i)) * x[k];
        x[i] /= conjugate(l(i, i));
      }
    }
  });
}

void potrf(const char* name, verla_type type, const char* uplo, Integer n, void* a, Integer lda, Integer* info) {
  const Call call(name, info);
  call.require(1, is_one_of(uplo, "LU"));
  call.require(2, n >= 0);
  call.require(4, lda >= std::max(1, n));
  const bool upper = is_one_of(uplo, "U");
  const verla_view input = matrix(type, a, n, n, lda);
  call.run({}, {}, [&] {
    static const auto cholesky = reinterpret_cast<decltype(&verla_cholesky)>(library_function("verla_cholesky"));
    if (cholesky == nullptr) return call.fail({}, library_too_old);
    const Wide order = factor_leading_block(call, cholesky, input, upper);
    if (order < 0) return set_lower_triangle(nullptr, as_lower_triangle(input, upper));
    if (order < n) *info = static_cast<Integer>(order + 1);
  });
}

void potrs(const Call& call, verla_type type, const char* uplo, Integer n, Integer sides, void* a, Integer lda, void* b,
           Integer ldb) {
  call.require(1, is_one_of(uplo, "LU"));
  call.require(2, n >= 0);
  call.require(3, sides >= 0);
  call.require(5, lda >= std::max(1, n));
  call.require(7, ldb >= std::max(1, n));
  const bool upper = is_one_of(uplo, "U");
  const verla_view factor = matrix(type, a, n, n, lda);
  const verla_view x = matrix(type, b, n, sides, ldb);
  verla_report report{};
  verla_cholesky_options options = cholesky_options(upper);
  options.reports = &report;
  call.run({}, {x}, [&] {
    static const auto solve = reinterpret_cast<decltype(&verla_cho_solve)>(library_function("verla_cho_solve"));
    if (solve == nullptr) return call.fail({x}, library_too_old);
    // A call that fails has written nothing.
    const verla_status status = call.solve(std::min(n, sides) >= gpu_cholesky_order,
                                           [&](verla_queue* on) { return solve(on, &factor, &x, &x, &options); });
    if (status == VERLA_SUCCESS) return;
    const bool refused = report.verdict == VERLA_NON_FINITE_INPUT || report.verdict == VERLA_NOT_POSITIVE_DEFINITE ||
                         report.verdict == VERLA_OUT_OF_RANGE;
    if (!refused) return call.fail({x}, library()->message());
    call.trace("by its definition", "");
    substitute_by_definition(factor, upper, x);
  });
}

}  // namespace

#define VERLA_CHOLESKY_ROUTINES(x, X, type)                                                                   \
  VERLA_EXPORT x##potrf_(const char* uplo, In n, void* a, In lda, Integer* info) {                            \
    VERLA_PASS_ON(uplo, n, a, lda, info);                                                                     \
    potrf(X "POTRF", type, uplo, *n, a, *lda, info);                                                          \
  }                                                                                                           \
  VERLA_EXPORT x##potrs_(const char* uplo, In n, In sides, void* a, In lda, void* b, In ldb, Integer* info) { \
    VERLA_PASS_ON(uplo, n, sides, a, lda, b, ldb, info);                                                      \
    potrs({X "POTRS", info}, type, uplo, *n, *sides, a, *lda, b, *ldb);                                       \
  }

VERLA_CHOLESKY_ROUTINES(s, "S", VERLA_FLOAT32)
VERLA_CHOLESKY_ROUTINES(d, "D", VERLA_FLOAT64)
VERLA_CHOLESKY_ROUTINES(c, "C", VERLA_COMPLEX64)
VERLA_CHOLESKY_ROUTINES(z, "Z", VERLA_COMPLEX128)

}  // namespace verla::lapack
