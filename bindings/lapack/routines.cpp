// The eigensolvers and QR of libverla-lapack.so, with the arguments and the rules of LAPACK 3.11.
#include <algorithm>

#include "exports.hpp"
#include "qr.hpp"

namespace verla::lapack {
namespace {

/// The arguments that all four drivers start with.
struct Eigenproblem {
  const char* name;
  verla_type type;
  const char* jobz;
  const char* uplo;
  Integer n;
  void* a;
  Integer lda;
  void* w;
  Integer* info;

  [[nodiscard]] Wide workspace(Wide with_vectors, Wide without) const {
    return n <= 1 ? 1 : is_one_of(jobz, "V") ? with_vectors : without;
  }

  void solve(std::initializer_list<Workspace> workspaces) const {
    const Call call(name, info);
    call.require(1, is_one_of(jobz, "NV"));
    call.require(2, is_one_of(uplo, "LU"));
    call.require(3, n >= 0);
    call.require(5, lda >= std::max(1, n));
    const bool with_vectors = is_one_of(jobz, "V");
    const verla_view input = matrix(type, a, n, n, lda);
    const verla_view vectors = matrix(type, a, n, with_vectors ? n : 0, lda);
    const verla_view values = matrix(real_type(type), w, n, 1, n);
    verla_eigh_options options{};
    options.size = sizeof options;
    options.triangle = is_one_of(uplo, "L") ? VERLA_LOWER : VERLA_UPPER;
    const auto work = [&](verla_queue* queue) {
      return library()->eigh(queue, &input, &values, with_vectors ? &vectors : nullptr, &options);
    };
    call.run(workspaces, {values, vectors}, [&] {
      if (call.solve(n >= gpu_eigen_order, work) != VERLA_SUCCESS) call.fail({values, vectors}, library()->message());
    });
  }
};

void syev(const Eigenproblem& problem, void* work, Integer lwork) {
  const Wide per_column = problem.type == real_type(problem.type) ? 3 : 2;
  problem.solve({{8, problem.type, work, lwork, per_column * problem.n - 1}});
}

void syevd(const Eigenproblem& problem, void* work, Integer lwork, Integer* iwork, Integer liwork) {
  const Wide n = problem.n;
  problem.solve({{8, problem.type, work, lwork, problem.workspace(1 + 6 * n + 2 * n * n, 2 * n + 1)},
                 {10, VERLA_INT32, iwork, liwork, problem.workspace(3 + 5 * n, 1)}});
}

void heevd(const Eigenproblem& problem, void* work, Integer lwork, void* rwork, Integer lrwork, Integer* iwork,
           Integer liwork) {
  const Wide n = problem.n;
  problem.solve({{8, problem.type, work, lwork, problem.workspace(2 * n + n * n, n + 1)},
                 {10, real_type(problem.type), rwork, lrwork, problem.workspace(1 + 5 * n + 2 * n * n, n)},
                 {12, VERLA_INT32, iwork, liwork, problem.workspace(3 + 5 * n, 1)}});
}

void geqrf(const Call& call, verla_type type, Integer m, Integer n, void* a, Integer lda, void* tau, void* work,
           Integer lwork) {
  call.require(1, m >= 0);
  call.require(2, n >= 0);
  call.require(4, lda >= std::max(1, m));
  const Integer k = std::min(m, n);
  const verla_view packed = matrix(type, a, m, n, lda);
  const verla_view factors = matrix(type, tau, k, 1, k);
  call.run({{7, type, work, lwork, m > 0 ? n : 1}}, {packed, factors}, [&] { factor(call, packed, factors); });
}

void ungqr(const Call& call, verla_type type, Integer m, Integer n, Integer k, void* a, Integer lda, void* tau,
           void* work, Integer lwork) {
  call.require(1, m >= 0);
  call.require(2, 0 <= n && n <= m);
  call.require(3, 0 <= k && k <= n);
  call.require(5, lda >= std::max(1, m));
  const verla_view packed = matrix(type, a, m, n, lda);
  const verla_view factors = matrix(type, tau, k, 1, k);
  call.run({{8, type, work, lwork, n}}, {packed}, [&] { form(call, packed, factors); });
}

void unmqr(const Call& call, verla_type type, const char* side, const char* trans, Integer m, Integer n, Integer k,
           void* a, Integer lda, void* tau, void* c, Integer ldc, void* work, Integer lwork) {
  const bool left = is_one_of(side, "L");
  const Integer order = left ? m : n;
  call.require(1, is_one_of(side, "LR"));
  call.require(2, is_one_of(trans, type == real_type(type) ? "NT" : "NC"));
  call.require(3, m >= 0);
  call.require(4, n >= 0);
  call.require(5, 0 <= k && k <= order);
  call.require(7, lda >= std::max(1, order));
  call.require(10, ldc >= std::max(1, m));
  const verla_view packed = matrix(type, a, order, k, lda);
  const verla_view factors = matrix(type, tau, k, 1, k);
  const verla_view product = matrix(type, c, m, n, ldc);
  call.run({{12, type, work, lwork, left ? n : m}}, {product},
           [&] { apply(call, left, !is_one_of(trans, "N"), packed, factors, product); });
}

}  // namespace

#define VERLA_REAL_DRIVERS(x, X, type)                                                                             \
  VERLA_EXPORT x##syev_(const char* jobz, const char* uplo, In n, void* a, In lda, void* w, void* work, In lwork,  \
                        Integer* info) {                                                                           \
    VERLA_PASS_ON(jobz, uplo, n, a, lda, w, work, lwork, info);                                                    \
    syev({X "SYEV", type, jobz, uplo, *n, a, *lda, w, info}, work, *lwork);                                        \
  }                                                                                                                \
  VERLA_EXPORT x##syevd_(const char* jobz, const char* uplo, In n, void* a, In lda, void* w, void* work, In lwork, \
                         Integer* iwork, In liwork, Integer* info) {                                               \
    VERLA_PASS_ON(jobz, uplo, n, a, lda, w, work, lwork, iwork, liwork, info);                                     \
    syevd({X "SYEVD", type, jobz, uplo, *n, a, *lda, w, info}, work, *lwork, iwork, *liwork);                      \
  }

#define VERLA_COMPLEX_DRIVERS(x, X, type)                                                                          \
  VERLA_EXPORT x##heev_(const char* jobz, const char* uplo, In n, void* a, In lda, void* w, void* work, In lwork,  \
                        void* rwork, Integer* info) {                                                              \
    VERLA_PASS_ON(jobz, uplo, n, a, lda, w, work, lwork, rwork, info);                                             \
    syev({X "HEEV", type, jobz, uplo, *n, a, *lda, w, info}, work, *lwork);                                        \
  }                                                                                                                \
  VERLA_EXPORT x##heevd_(const char* jobz, const char* uplo, In n, void* a, In lda, void* w, void* work, In lwork, \
                         void* rwork, In lrwork, Integer* iwork, In liwork, Integer* info) {                       \
    VERLA_PASS_ON(jobz, uplo, n, a, lda, w, work, lwork, rwork, lrwork, iwork, liwork, info);                      \
    heevd({X "HEEVD", type, jobz, uplo, *n, a, *lda, w, info}, work, *lwork, rwork, *lrwork, iwork, *liwork);      \
  }

#define VERLA_QR_ROUTINES(x, X, xun, XUN, type)                                                               \
  VERLA_EXPORT x##geqrf_(In m, In n, void* a, In lda, void* tau, void* work, In lwork, Integer* info) {       \
    VERLA_PASS_ON(m, n, a, lda, tau, work, lwork, info);                                                      \
    geqrf({X "GEQRF", info}, type, *m, *n, a, *lda, tau, work, *lwork);                                       \
  }                                                                                                           \
  VERLA_EXPORT xun##gqr_(In m, In n, In k, void* a, In lda, void* tau, void* work, In lwork, Integer* info) { \
    VERLA_PASS_ON(m, n, k, a, lda, tau, work, lwork, info);                                                   \
    ungqr({XUN "GQR", info}, type, *m, *n, *k, a, *lda, tau, work, *lwork);                                   \
  }                                                                                                           \
  VERLA_EXPORT xun##mqr_(const char* side, const char* trans, In m, In n, In k, void* a, In lda, void* tau,   \
                         void* c_data, In ldc, void* work, In lwork, Integer* info) {                         \
    VERLA_PASS_ON(side, trans, m, n, k, a, lda, tau, c_data, ldc, work, lwork, info);                         \
    unmqr({XUN "MQR", info}, type, side, trans, *m, *n, *k, a, *lda, tau, c_data, *ldc, work, *lwork);        \
  }

VERLA_REAL_DRIVERS(s, "S", VERLA_FLOAT32)
VERLA_REAL_DRIVERS(d, "D", VERLA_FLOAT64)
VERLA_COMPLEX_DRIVERS(c, "C", VERLA_COMPLEX64)
VERLA_COMPLEX_DRIVERS(z, "Z", VERLA_COMPLEX128)
VERLA_QR_ROUTINES(s, "S", sor, "SOR", VERLA_FLOAT32)
VERLA_QR_ROUTINES(d, "D", dor, "DOR", VERLA_FLOAT64)
VERLA_QR_ROUTINES(c, "C", cun, "CUN", VERLA_COMPLEX64)
VERLA_QR_ROUTINES(z, "Z", zun, "ZUN", VERLA_COMPLEX128)

}  // namespace verla::lapack
