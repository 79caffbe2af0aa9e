// ?sygv, ?sygvd, ?sygvx and their complex forms, with the arguments and the rules of LAPACK 3.11.
#include <algorithm>

#include "cholesky.hpp"
#include "exports.hpp"

namespace verla::lapack {
namespace {

/// The arguments that all the drivers share.
struct Pencil {
  const char* name;
  verla_type type;
  Integer kind;
  const char* jobz;
  const char* uplo;
  Integer n;
  void* a;
  Integer lda;
  void* b;
  Integer ldb;
  Integer* info;

  [[nodiscard]] bool with_vectors() const { return is_one_of(jobz, "V"); }
  [[nodiscard]] bool is_real() const { return type == real_type(type); }
  [[nodiscard]] Wide workspace(Wide with, Wide without) const { return n <= 1 ? 1 : with_vectors() ? with : without; }

  /// With a `range`, the later arguments come one place later.
  [[nodiscard]] Call start(const char* range = nullptr) const {
    const Call call(name, info);
    const int later = range != nullptr ? 1 : 0;
    call.require(1, 1 <= kind && kind <= 3);
    call.require(2, is_one_of(jobz, "NV"));
    call.require(3, range == nullptr || is_one_of(range, "AVI"));
    call.require(3 + later, is_one_of(uplo, "LU"));
    call.require(4 + later, n >= 0);
    call.require(6 + later, lda >= std::max(1, n));
    call.require(8 + later, ldb >= std::max(1, n));
    return call;
  }

  /// Leaves the factor in B, and says whether there is an answer. The upper triangles are taken as the lower ones of
  /// the transposes, whose vectors are the conjugates.
  [[nodiscard]] bool solve(const Call& call, Wide first, const verla_view& values, const verla_view& vectors) const {
    static const auto eigh =
        reinterpret_cast<decltype(&verla_eigh_generalized)>(library_function("verla_eigh_generalized"));
    if (eigh == nullptr) return call.fail({values, vectors}, library_too_old), false;
    const bool upper = is_one_of(uplo, "U");
    const auto as_lower = [&](const verla_view& x) { return upper ? transposed(x) : x; };
    const verla_view factor = as_lower(matrix(type, b, n, n, ldb));
    const Copy kept(matrix(type, b, n, n, ldb));
    if (kept.memory == nullptr) return call.fail({values, vectors}, "out of host memory"), false;
    const Wide order = factor_definite(call, matrix(type, b, n, n, ldb), upper);
    if (order < 0) return fill_with_nan(values), fill_with_nan(vectors), false;
    if (order < n) return *info = static_cast<Integer>(n + order + 1), false;

    const verla_view input = as_lower(matrix(type, a, n, n, lda));
    const verla_view metric = as_lower(kept.view);
    verla_generalized_options options{};
    options.size = sizeof options;
    options.triangle = VERLA_LOWER;
    options.type = kind;
    options.first = first;
    options.factor = &factor;
    const auto work = [&](verla_queue* on) { return eigh(on, &input, &metric, &values, &vectors, &options); };
    if (call.solve(n >= gpu_eigen_order, work) != VERLA_SUCCESS)
      return call.fail({values, vectors}, library()->message()), false;
    if (upper) conjugate(vectors);
    return true;
  }

  void solve_all(void* w, std::initializer_list<Workspace> workspaces) const {
    const Call call = start();
    const verla_view values = matrix(real_type(type), w, n, 1, n);
    const verla_view vectors = matrix(type, a, n, with_vectors() ? n : 0, lda);
    call.run(workspaces, {values, vectors}, [&] { static_cast<void>(n == 0 || solve(call, 0, values, vectors)); });
  }

 private:
  static void conjugate(const verla_view& x) {
    with_type(x.type, [&]<class T>(T) {
      if constexpr (!std::is_floating_point_v<T>) {
        for (Wide j = 0; j < x.cols; ++j) {
          for (Wide i = 0; i < x.rows; ++i) at<T>(x, i, j) = std::conj(at<T>(x, i, j));
        }
      }
    });
  }
};

void sygv(const Pencil& p, void* w, void* work, Integer lwork) {
  p.solve_all(w, {{11, p.type, work, lwork, (p.is_real() ? 3 : 2) * Wide{p.n} - 1}});
}

void sygvd(const Pencil& p, void* w, void* work, Integer lwork, Integer* iwork, Integer liwork) {
  const Wide n = p.n;
  p.solve_all(w, {{11, p.type, work, lwork, p.workspace(1 + 6 * n + 2 * n * n, 2 * n + 1)},
                  {13, VERLA_INT32, iwork, liwork, p.workspace(3 + 5 * n, 1)}});
}

void hegvd(const Pencil& p, void* w, void* work, Integer lwork, void* rwork, Integer lrwork, Integer* iwork,
           Integer liwork) {
  const Wide n = p.n;
  p.solve_all(w, {{11, p.type, work, lwork, p.workspace(2 * n + n * n, n + 1)},
                  {13, real_type(p.type), rwork, lrwork, p.workspace(1 + 5 * n + 2 * n * n, n)},
                  {15, VERLA_INT32, iwork, liwork, p.workspace(3 + 5 * n, 1)}});
}

/// What ?sygvx takes beside. The bounds are read only where the range asks for them.
struct Selection {
  const char* range;
  const void* low;
  const void* high;
  In first;
  In last;
  Integer* found;
  void* w;
  void* z;
  Integer ldz;
  Integer* failures;
};

double real_at(verla_type type, const void* x, Wide i = 0) {
  return real_type(type) == VERLA_FLOAT32 ? static_cast<const float*>(x)[i] : static_cast<const double*>(x)[i];
}

/// The caller may have room only for the vectors that an interval turns out to hold. Returns how many they are.
Wide solve_interval(const Call& call, const Pencil& p, const Selection& s) {
  const verla_view values = matrix(real_type(p.type), s.w, p.n, 1, p.n);
  const Temporary all(p.type, p.n, p.with_vectors() ? p.n : 1);
  if (all.memory == nullptr) return call.fail({values}, "out of host memory"), 0;
  if (!p.solve(call, 0, values, block(all.view, 0, 0, p.n, p.with_vectors() ? p.n : 0))) return 0;
  const auto up_to = [&](const void* end) {
    Wide count = 0;
    while (count < p.n && real_at(p.type, s.w, count) <= real_at(p.type, end)) ++count;
    return count;
  };
  const Wide first = up_to(s.low);
  const Wide found = up_to(s.high) - first;
  with_type(values.type, [&]<class R>(R) {
    for (Wide j = 0; j < found; ++j) at<R>(values, j, 0) = at<R>(values, first + j, 0);
  });
  if (p.with_vectors())
    copy(block(all.view, 0, first, p.n, found), matrix(p.type, s.z, p.n, static_cast<Integer>(found), s.ldz));
  return found;
}

void sygvx(const Pencil& p, const Selection& s, void* work, Integer lwork) {
  const Call call = p.start(s.range);
  const bool by_value = is_one_of(s.range, "V");
  const bool by_index = is_one_of(s.range, "I");
  call.require(11, !by_value || p.n == 0 || real_at(p.type, s.low) < real_at(p.type, s.high));
  call.require(12, !by_index || (1 <= *s.first && *s.first <= std::max(1, p.n)));
  call.require(13, !by_index || (std::min(p.n, *s.first) <= *s.last && *s.last <= p.n));
  call.require(18, s.ldz >= std::max(1, p.with_vectors() ? p.n : 1));
  call.run({{20, p.type, work, lwork, (p.is_real() ? 8 : 2) * Wide{p.n}}}, {}, [&] {
    *s.found = 0;
    if (p.n == 0) return;
    const Integer length = by_index ? *s.last + 1 - *s.first : p.n;
    if (by_value) {
      *s.found = static_cast<Integer>(solve_interval(call, p, s));
    } else if (p.solve(call, by_index ? *s.first - 1 : 0, matrix(real_type(p.type), s.w, length, 1, length),
                       matrix(p.type, s.z, p.n, p.with_vectors() ? length : 0, s.ldz))) {
      *s.found = length;
    }
    if (p.with_vectors()) std::fill_n(s.failures, *s.found, 0);
  });
}

}  // namespace

#define VERLA_PENCIL_PARAMETERS In kind, const char *jobz, const char *uplo, In n, void *a, In lda, void *b, In ldb
#define VERLA_PENCIL_ARGUMENTS kind, jobz, uplo, n, a, lda, b, ldb
#define VERLA_PENCIL(name, type) {name, type, *kind, jobz, uplo, *n, a, *lda, b, *ldb, info}

#define VERLA_SELECTION_PARAMETERS                                                                          \
  In kind, const char *jobz, const char *range, const char *uplo, In n, void *a, In lda, void *b, In ldb,   \
      const void *low, const void *high, In first, In last, const void *tolerance, Integer *found, void *w, \
      void *z_data, In ldz, void *work, In lwork
#define VERLA_SELECTION_ARGUMENTS \
  kind, jobz, range, uplo, n, a, lda, b, ldb, low, high, first, last, tolerance, found, w, z_data, ldz, work, lwork
#define VERLA_SELECTION {range, low, high, first, last, found, w, z_data, *ldz, failures}

#define VERLA_REAL_PENCILS(x, X, type)                                                                      \
  VERLA_EXPORT x##sygv_(VERLA_PENCIL_PARAMETERS, void* w, void* work, In lwork, Integer* info) {            \
    VERLA_PASS_ON(VERLA_PENCIL_ARGUMENTS, w, work, lwork, info);                                            \
    sygv(VERLA_PENCIL(X "SYGV", type), w, work, *lwork);                                                    \
  }                                                                                                         \
  VERLA_EXPORT x##sygvd_(VERLA_PENCIL_PARAMETERS, void* w, void* work, In lwork, Integer* iwork, In liwork, \
                         Integer* info) {                                                                   \
    VERLA_PASS_ON(VERLA_PENCIL_ARGUMENTS, w, work, lwork, iwork, liwork, info);                             \
    sygvd(VERLA_PENCIL(X "SYGVD", type), w, work, *lwork, iwork, *liwork);                                  \
  }                                                                                                         \
  VERLA_EXPORT x##sygvx_(VERLA_SELECTION_PARAMETERS, Integer* iwork, Integer* failures, Integer* info) {    \
    VERLA_PASS_ON(VERLA_SELECTION_ARGUMENTS, iwork, failures, info);                                        \
    sygvx(VERLA_PENCIL(X "SYGVX", type), VERLA_SELECTION, work, *lwork);                                    \
  }

#define VERLA_COMPLEX_PENCILS(x, X, type)                                                                             \
  VERLA_EXPORT x##hegv_(VERLA_PENCIL_PARAMETERS, void* w, void* work, In lwork, void* rwork, Integer* info) {         \
    VERLA_PASS_ON(VERLA_PENCIL_ARGUMENTS, w, work, lwork, rwork, info);                                               \
    sygv(VERLA_PENCIL(X "HEGV", type), w, work, *lwork);                                                              \
  }                                                                                                                   \
  VERLA_EXPORT x##hegvd_(VERLA_PENCIL_PARAMETERS, void* w, void* work, In lwork, void* rwork, In lrwork,              \
                         Integer* iwork, In liwork, Integer* info) {                                                  \
    VERLA_PASS_ON(VERLA_PENCIL_ARGUMENTS, w, work, lwork, rwork, lrwork, iwork, liwork, info);                        \
    hegvd(VERLA_PENCIL(X "HEGVD", type), w, work, *lwork, rwork, *lrwork, iwork, *liwork);                            \
  }                                                                                                                   \
  VERLA_EXPORT x##hegvx_(VERLA_SELECTION_PARAMETERS, void* rwork, Integer* iwork, Integer* failures, Integer* info) { \
    VERLA_PASS_ON(VERLA_SELECTION_ARGUMENTS, rwork, iwork, failures, info);                                           \
    sygvx(VERLA_PENCIL(X "HEGVX", type), VERLA_SELECTION, work, *lwork);                                              \
  }

VERLA_REAL_PENCILS(s, "S", VERLA_FLOAT32)
VERLA_REAL_PENCILS(d, "D", VERLA_FLOAT64)
VERLA_COMPLEX_PENCILS(c, "C", VERLA_COMPLEX64)
VERLA_COMPLEX_PENCILS(z, "Z", VERLA_COMPLEX128)

}  // namespace verla::lapack
