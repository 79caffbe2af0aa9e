// ?gesdd, ?gesvd and ?gelsd, with the arguments and the rules of LAPACK 3.11.
#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "call.hpp"
#include "exports.hpp"

namespace verla::lapack {
namespace {

/// The lesser side from which a problem goes to a GPU. It is that of an eigenproblem, which is less work.
constexpr Integer gpu_svd_order = 96;

/// The matrix and its values, which all three routines take.
struct SingularProblem {
  const char* name;
  verla_type type;
  Integer m;
  Integer n;
  void* a;
  Integer lda;
  void* s;
  Integer* info;

  [[nodiscard]] Wide shorter() const { return std::max(std::min(m, n), 0); }
  [[nodiscard]] Wide longer() const { return std::max(m, n); }
  [[nodiscard]] bool is_real() const { return type == real_type(type); }
  [[nodiscard]] bool is_large() const { return shorter() >= gpu_svd_order; }
  [[nodiscard]] verla_view input() const { return matrix(type, a, m, n, lda); }
  [[nodiscard]] verla_view values() const { return matrix(real_type(type), s, shorter(), 1, shorter()); }
};

/// The vectors of one side, with the job's letter as ?gesvd has it.
struct Vectors {
  const char* job;
  void* data;
  Integer leading;

  /// How many there are, of this length.
  [[nodiscard]] Wide number(Wide length, Wide k) const {
    return is_one_of(job, "A") ? length : is_one_of(job, "N") ? 0 : k;
  }

  [[nodiscard]] bool has_room_for(Wide rows) const { return leading >= 1 && (is_one_of(job, "NO") || leading >= rows); }

  [[nodiscard]] verla_view place(const SingularProblem& problem, Wide rows, Wide cols) const {
    return is_one_of(job, "O") ? block(problem.input(), 0, 0, rows, cols)
                               : matrix(problem.type, data, rows, cols, leading);
  }
};

/// Verla gives both sides or neither, so one that has no entries here gets a temporary. Returns the verdict.
std::int32_t decompose(const Call& call, const SingularProblem& problem, const verla_view& u, const verla_view& vh) {
  static const auto svd = reinterpret_cast<decltype(&verla_svd)>(library_function("verla_svd"));
  const verla_view a = problem.input();
  const verla_view s = problem.values();
  const auto fail = [&](const char* cause) { call.fail({s, u, vh}, cause); };
  if (svd == nullptr) return fail(library_too_old), VERLA_NOT_RUN;
  const Wide k = s.rows;
  const bool with_vectors = u.cols + vh.rows > 0;
  const Temporary spare(a.type, u.cols > 0 ? k : a.rows, (u.cols > 0) == (vh.rows > 0) ? 0 : u.cols > 0 ? a.cols : k);
  if (spare.memory == nullptr) return fail("out of host memory"), VERLA_NOT_RUN;
  const auto side = [&](const verla_view& wanted, Wide number) {
    return number > 0 ? &wanted : with_vectors ? &spare.view : nullptr;
  };
  verla_report report{};
  const verla_options options{sizeof options, &report, 0};
  const auto work = [&](verla_queue* on) { return svd(on, &a, side(u, u.cols), &s, side(vh, vh.rows), &options); };
  if (call.solve(problem.is_large(), work) != VERLA_SUCCESS) fail(library()->message());
  return report.verdict;
}

/// `first` is the position of `m` among the arguments. Returns the verdict.
std::int32_t run_svd(const Call& call, int first, const SingularProblem& problem, const Vectors& left,
                     const Vectors& right, const Workspace& workspace) {
  const Wide k = problem.shorter();
  call.require(first, problem.m >= 0);
  call.require(first + 1, problem.n >= 0);
  call.require(first + 3, problem.lda >= std::max(1, problem.m));
  call.require(first + 6, left.has_room_for(problem.m));
  call.require(first + 8, right.has_room_for(right.number(problem.n, k)));
  const verla_view u = left.place(problem, problem.m, left.number(problem.m, k));
  const verla_view vh = right.place(problem, right.number(problem.n, k), problem.n);
  std::int32_t verdict = VERLA_NOT_RUN;
  call.run({workspace}, {problem.values(), u, vh}, [&] {
    if (k > 0) verdict = decompose(call, problem, u, vh);
  });
  return verdict;
}

void gesvd(const SingularProblem& problem, const Vectors& left, const Vectors& right, void* work, Integer lwork) {
  const Call call(problem.name, problem.info);
  call.require(1, is_one_of(left.job, "ASON"));
  call.require(2, is_one_of(right.job, is_one_of(left.job, "O") ? "ASN" : "ASON"));
  const Wide k = problem.shorter();
  const Wide least = problem.is_real() ? std::max(3 * k + problem.longer(), 5 * k) : 2 * k + problem.longer();
  run_svd(call, 3, problem, left, right, {13, problem.type, work, lwork, least, (problem.is_real() ? 5 : 3) * k});
}

Wide gesdd_workspace(const SingularProblem& problem, const char* job) {
  const Wide k = problem.shorter();
  const Wide longer = problem.longer();
  const bool real = problem.is_real();
  if (is_one_of(job, "N")) return real ? 3 * k + std::max(longer, 7 * k) : 2 * k + longer;
  if (is_one_of(job, "O")) return real ? 3 * k + std::max(longer, 5 * k * k + 4 * k) : 2 * k * k + 2 * k + longer;
  // LAPACK's own query is then shorter than it documents, since it needs no room for a first QR.
  if (real && longer < 11 * k / 6) return 3 * k * k + 7 * k;
  if (is_one_of(job, "S")) return real ? 4 * k * k + 7 * k : k * k + 3 * k;
  return real ? 4 * k * k + 6 * k + longer : k * k + 2 * k + longer;
}

void gesdd(const SingularProblem& problem, Vectors left, Vectors right, void* work, Integer lwork) {
  const Call call(problem.name, problem.info);
  call.require(1, is_one_of(left.job, "ASON"));
  const Workspace workspace{12,
                            problem.type,
                            work,
                            lwork,
                            gesdd_workspace(problem, left.job),
                            (problem.is_real() ? 8 : 3) * problem.shorter()};
  // Only the longer vectors overwrite A.
  if (is_one_of(left.job, "O")) (problem.m >= problem.n ? right : left).job = "S";
  if (run_svd(call, 2, problem, left, right, workspace) == VERLA_NON_FINITE_INPUT) *problem.info = -4;
}

/// What LAPACK does, and not what it says: 0, and a share from 1 on, also stand for its ε, which is the unit roundoff.
double relative_cut_off(verla_type real, const void* rcond) {
  const bool single = real == VERLA_FLOAT32;
  const double given = single ? *static_cast<const float*>(rcond) : *static_cast<const double*>(rcond);
  const double roundoff = single ? 0x1p-24 : 0x1p-53;
  return given <= 0 || given >= 1 ? roundoff : given;
}

/// Below x, LAPACK leaves numbers whose squares add up to that of the residual's norm. Here the first has it all.
void store_residual_norms(const verla_view& norms, const verla_view& below) {
  fill_with_zeros(below);
  with_type(below.type, [&]<class T>(T) {
    for (Wide j = 0; j < below.cols && below.rows > 0; ++j)
      at<T>(below, 0, j) = at<decltype(std::abs(T{}))>(norms, j, 0);
  });
}

/// `b` has max(m, n) rows. As in LAPACK, a right-hand side that is not finite spoils no other. Returns the rank.
Wide fit_by_svd(const Call& call, const SingularProblem& problem, const verla_view& b, double rtol) {
  static const auto gelsd = reinterpret_cast<decltype(&verla_gelsd)>(library_function("verla_gelsd"));
  const verla_view a = problem.input();
  const verla_view s = problem.values();
  const auto fail = [&](const char* cause) { return call.fail({s, b}, cause), 0; };
  if (gelsd == nullptr) return fail(library_too_old);
  const Copy sides(block(b, 0, 0, a.rows, b.cols));
  const Temporary norms(s.type, b.cols, 1);
  if (sides.memory == nullptr || norms.memory == nullptr) return fail("out of host memory");
  std::vector<Wide> spoilt;
  for (Wide j = 0; j < b.cols; ++j) {
    const verla_view column = block(sides.view, 0, j, a.rows, 1);
    if (finite_columns(column) == 1) continue;
    fill_with_zeros(column);
    spoilt.push_back(j);
  }
  Wide rank = 0;
  const verla_rank_options options{sizeof options, nullptr, 0, &rtol, 0, &rank};
  const verla_view x = block(b, 0, 0, a.cols, b.cols);
  const auto work = [&](verla_queue* on) { return gelsd(on, &a, &sides.view, &x, &s, &norms.view, &options); };
  if (call.solve(problem.is_large(), work) != VERLA_SUCCESS) return fail(library()->message());
  store_residual_norms(norms.view, block(b, a.cols, 0, b.rows - a.cols, b.cols));
  for (const Wide j : spoilt) call.spoil({block(b, 0, j, b.rows, 1)}, "non_finite_input, in one right-hand side");
  return rank;
}

/// `rwork` is null in a real type.
void gelsd(const SingularProblem& problem, Integer sides, void* b, Integer ldb, const void* rcond, Integer* rank,
           void* work, Integer lwork, void* rwork, Integer* iwork) {
  const Call call(problem.name, problem.info);
  call.require(1, problem.m >= 0);
  call.require(2, problem.n >= 0);
  call.require(3, sides >= 0);
  call.require(5, problem.lda >= std::max(1, problem.m));
  call.require(7, ldb >= std::max<Wide>(1, problem.longer()));
  const verla_view x = matrix(problem.type, b, problem.longer(), sides, ldb);
  const auto solve = [&] {
    if (problem.m == 0) fill_with_zeros(x);
    const double rtol = relative_cut_off(real_type(problem.type), rcond);
    *rank = problem.shorter() == 0 ? 0 : static_cast<Integer>(fit_by_svd(call, problem, x, rtol));
  };

  // The lengths of `rwork` and `iwork` are no arguments, but a query gives them.
  constexpr Integer enough = std::numeric_limits<Integer>::max();
  constexpr Wide leaf = 25;
  const Wide k = problem.shorter();
  const Wide levels =
      k == 0 ? 0 : std::max<Wide>(static_cast<Wide>(std::log2(static_cast<double>(k) / (leaf + 1))) + 1, 0);
  const Wide tree = 2 * k * leaf + 8 * k * levels;
  const Wide square = (leaf + 1) * (leaf + 1);
  const Workspace integers{0, VERLA_INT32, iwork, enough, 3 * k * levels + 11 * k};
  const Wide least = k * sides + (problem.is_real() ? 12 * k + tree + square : 2 * k);
  const Workspace scalars{12, problem.type, work, lwork, least, 2 * k};
  if (problem.is_real()) return call.run({scalars, integers}, {problem.values(), x}, solve);
  const Wide reals =
      10 * k + tree + 3 * leaf * sides + std::max(square, problem.n * (Wide{1} + sides) + Wide{2} * sides);
  call.run({scalars, {0, real_type(problem.type), rwork, enough, reals}, integers}, {problem.values(), x}, solve);
}

}  // namespace

#define VERLA_REAL_SVD(x, X, type)                                                                                \
  VERLA_EXPORT x##gesdd_(const char* job, In m, In n, void* a, In lda, void* values, void* u, In ldu, void* vt,   \
                         In ldvt, void* work, In lwork, Integer* iwork, Integer* info) {                          \
    VERLA_PASS_ON(job, m, n, a, lda, values, u, ldu, vt, ldvt, work, lwork, iwork, info);                         \
    gesdd({X "GESDD", type, *m, *n, a, *lda, values, info}, {job, u, *ldu}, {job, vt, *ldvt}, work, *lwork);      \
  }                                                                                                               \
  VERLA_EXPORT x##gesvd_(const char* jobu, const char* jobvt, In m, In n, void* a, In lda, void* values, void* u, \
                         In ldu, void* vt, In ldvt, void* work, In lwork, Integer* info) {                        \
    VERLA_PASS_ON(jobu, jobvt, m, n, a, lda, values, u, ldu, vt, ldvt, work, lwork, info);                        \
    gesvd({X "GESVD", type, *m, *n, a, *lda, values, info}, {jobu, u, *ldu}, {jobvt, vt, *ldvt}, work, *lwork);   \
  }                                                                                                               \
  VERLA_EXPORT x##gelsd_(In m, In n, In sides, void* a, In lda, void* b, In ldb, void* values, const void* rcond, \
                         Integer* rank, void* work, In lwork, Integer* iwork, Integer* info) {                    \
    VERLA_PASS_ON(m, n, sides, a, lda, b, ldb, values, rcond, rank, work, lwork, iwork, info);                    \
    gelsd({X "GELSD", type, *m, *n, a, *lda, values, info}, *sides, b, *ldb, rcond, rank, work, *lwork, nullptr,  \
          iwork);                                                                                                 \
  }

#define VERLA_COMPLEX_SVD(x, X, type)                                                                                  \
  VERLA_EXPORT x##gesdd_(const char* job, In m, In n, void* a, In lda, void* values, void* u, In ldu, void* vt,        \
                         In ldvt, void* work, In lwork, void* rwork, Integer* iwork, Integer* info) {                  \
    VERLA_PASS_ON(job, m, n, a, lda, values, u, ldu, vt, ldvt, work, lwork, rwork, iwork, info);                       \
    gesdd({X "GESDD", type, *m, *n, a, *lda, values, info}, {job, u, *ldu}, {job, vt, *ldvt}, work, *lwork);           \
  }                                                                                                                    \
  VERLA_EXPORT x##gesvd_(const char* jobu, const char* jobvt, In m, In n, void* a, In lda, void* values, void* u,      \
                         In ldu, void* vt, In ldvt, void* work, In lwork, void* rwork, Integer* info) {                \
    VERLA_PASS_ON(jobu, jobvt, m, n, a, lda, values, u, ldu, vt, ldvt, work, lwork, rwork, info);                      \
    gesvd({X "GESVD", type, *m, *n, a, *lda, values, info}, {jobu, u, *ldu}, {jobvt, vt, *ldvt}, work, *lwork);        \
  }                                                                                                                    \
  VERLA_EXPORT x##gelsd_(In m, In n, In sides, void* a, In lda, void* b, In ldb, void* values, const void* rcond,      \
                         Integer* rank, void* work, In lwork, void* rwork, Integer* iwork, Integer* info) {            \
    VERLA_PASS_ON(m, n, sides, a, lda, b, ldb, values, rcond, rank, work, lwork, rwork, iwork, info);                  \
    gelsd({X "GELSD", type, *m, *n, a, *lda, values, info}, *sides, b, *ldb, rcond, rank, work, *lwork, rwork, iwork); \
  }

VERLA_REAL_SVD(s, "S", VERLA_FLOAT32)
VERLA_REAL_SVD(d, "D", VERLA_FLOAT64)
VERLA_COMPLEX_SVD(c, "C", VERLA_COMPLEX64)
VERLA_COMPLEX_SVD(z, "Z", VERLA_COMPLEX128)

}  // namespace verla::lapack
