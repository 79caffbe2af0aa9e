// ?geev and ?gees, with the arguments and the rules of LAPACK 3.11.
#include <algorithm>
#include <vector>

#include "call.hpp"
#include "exports.hpp"

namespace verla::lapack {
namespace {

/// The order from which a problem goes to a GPU, where the iteration on one small matrix leaves it mostly idle.
constexpr Integer gpu_schur_order = 512;

template <class T>
using ComplexFor = std::complex<decltype(std::real(T{}))>;

/// The matrix and its eigenvalues, which both routines take. A real type has their parts in two arrays.
struct GeneralProblem {
  const char* name;
  verla_type type;
  Integer n;
  void* a;
  Integer lda;
  void* w;
  void* wi;
  Integer* info;

  [[nodiscard]] bool is_real() const { return type == real_type(type); }
  [[nodiscard]] bool is_large() const { return n >= gpu_schur_order; }
  [[nodiscard]] int extra() const { return is_real() ? 1 : 0; }  ///< What `wi` adds to the later positions.
  [[nodiscard]] verla_type complex() const {
    return real_type(type) == VERLA_FLOAT32 ? VERLA_COMPLEX64 : VERLA_COMPLEX128;
  }
  [[nodiscard]] verla_view input() const { return matrix(type, a, n, n, lda); }
  [[nodiscard]] verla_view values() const { return matrix(type, w, n, 1, n); }
  [[nodiscard]] verla_view imaginary_parts() const { return matrix(type, wi, n, extra(), n); }

  void store_values(const verla_view& found) const {
    with_type(type, [&]<class T>(T) {
      for (Wide k = 0; k < n; ++k) {
        const auto value = at<ComplexFor<T>>(found, k, 0);
        if constexpr (std::is_floating_point_v<T>) {
          at<T>(values(), k, 0) = value.real();
          at<T>(imaginary_parts(), k, 0) = value.imag();
        } else {
          at<T>(values(), k, 0) = value;
        }
      }
    });
  }
};

/// Vectors that may not be wanted.
struct WantedVectors {
  const char* job;
  void* data;
  Integer leading;

  [[nodiscard]] bool is_wanted() const { return is_one_of(job, "V"); }
  [[nodiscard]] bool has_room_for(Integer n) const { return leading >= 1 && (!is_wanted() || leading >= n); }
  [[nodiscard]] verla_view place(const GeneralProblem& problem) const {
    return matrix(problem.type, data, problem.n, is_wanted() ? problem.n : 0, leading);
  }
};

/// In a real type, the two columns of a conjugate pair hold the real and imaginary parts of its first vector.
void store_vectors(const verla_view& values, const verla_view& found, const verla_view& to) {
  with_type(to.type, [&]<class T>(T) {
    if constexpr (std::is_floating_point_v<T>) {
      for (Wide j = 0; j < to.cols; ++j) {
        const bool is_second = at<ComplexFor<T>>(values, j, 0).imag() < 0;
        for (Wide i = 0; i < to.rows; ++i) {
          const auto entry = at<ComplexFor<T>>(found, i, j);
          at<T>(to, i, j) = is_second ? -entry.imag() : entry.real();
        }
      }
    } else {
      copy(block(found, 0, 0, to.rows, to.cols), to);
    }
  });
}

/// Both sides are found whatever the jobs, since a spoiled vector of either decides whether balancing is kept, and
/// LAPACK's callers count on the same bits from every job. Returns the cause of a failure, or null.
const char* find_eigensystem(const Call& call, const GeneralProblem& problem, const verla_view& vl,
                             const verla_view& vr) {
  static const auto eig = reinterpret_cast<decltype(&verla_eig)>(library_function("verla_eig"));
  if (eig == nullptr) return library_too_old;
  const Temporary values(problem.complex(), problem.n, 1);
  const Temporary left(problem.complex(), problem.n, problem.n);
  const Temporary right(problem.complex(), problem.n, problem.n);
  if (values.memory == nullptr || left.memory == nullptr || right.memory == nullptr) return "out of host memory";
  const verla_view a = problem.input();
  const verla_eig_options options{sizeof options, nullptr, 0, nullptr, &left.view, nullptr, 0, 1};
  const auto work = [&](verla_queue* on) { return eig(on, &a, &values.view, &right.view, &options); };
  if (call.solve(problem.is_large(), work) != VERLA_SUCCESS) return library()->message();
  problem.store_values(values.view);
  store_vectors(values.view, left.view, vl);
  store_vectors(values.view, right.view, vr);
  return nullptr;
}

void geev(const GeneralProblem& problem, const WantedVectors& left, const WantedVectors& right, void* work,
          Integer lwork) {
  const Call call(problem.name, problem.info);
  call.require(1, is_one_of(left.job, "NV"));
  call.require(2, is_one_of(right.job, "NV"));
  call.require(3, problem.n >= 0);
  call.require(5, problem.lda >= std::max(1, problem.n));
  call.require(8 + problem.extra(), left.has_room_for(problem.n));
  call.require(10 + problem.extra(), right.has_room_for(problem.n));
  const Wide per_row = !problem.is_real() ? 2 : left.is_wanted() || right.is_wanted() ? 4 : 3;
  const verla_view vl = left.place(problem);
  const verla_view vr = right.place(problem);
  const std::initializer_list<verla_view> outputs{problem.values(), problem.imaginary_parts(), vl, vr};
  call.run({{12 + problem.extra(), problem.type, work, lwork, per_row * problem.n}}, outputs, [&] {
    if (problem.n == 0) return;
    if (const char* const cause = find_eigensystem(call, problem, vl, vr)) call.fail(outputs, cause);
  });
}

/// A LOGICAL function of a complex eigenvalue, or in a real type of its two parts.
using Selector = void (*)();

/// For each stored eigenvalue. Both halves of a conjugate pair are selected if either is.
std::vector<Wide> selection(const GeneralProblem& problem, Selector select) {
  std::vector<Wide> selected(problem.n);
  with_type(problem.type, [&]<class T>(T) {
    for (Wide k = 0; k < problem.n; ++k) {
      T* const value = &at<T>(problem.values(), k, 0);
      if constexpr (std::is_floating_point_v<T>) {
        T* const imaginary = &at<T>(problem.imaginary_parts(), k, 0);
        selected[k] = reinterpret_cast<Integer (*)(T*, T*)>(select)(value, imaginary) != 0 ? 1 : 0;
        if (*imaginary < 0 && k > 0) selected[k] = selected[k - 1] = std::max(selected[k], selected[k - 1]);
      } else {
        selected[k] = reinterpret_cast<Integer (*)(T*)>(select)(value) != 0 ? 1 : 0;
      }
    }
  });
  return selected;
}

/// `select` is null if nothing is to be sorted. Returns the cause of a failure, or null.
const char* find_schur_form(const Call& call, const GeneralProblem& problem, const verla_view& vs, Selector select,
                            Integer* sdim) {
  static const auto schur = reinterpret_cast<decltype(&verla_schur)>(library_function("verla_schur"));
  static const auto reorder = reinterpret_cast<decltype(&verla_reorder_schur)>(library_function("verla_reorder_schur"));
  if (schur == nullptr || reorder == nullptr) return library_too_old;
  const Temporary values(problem.complex(), problem.n, 1);
  const Temporary t(problem.type, problem.n, problem.n);
  const Temporary q(problem.type, problem.n, problem.n);
  if (values.memory == nullptr || t.memory == nullptr || q.memory == nullptr) return "out of host memory";
  const verla_view a = problem.input();
  const auto decompose = [&](verla_queue* on) { return schur(on, &a, &t.view, &q.view, &values.view, nullptr); };
  if (call.solve(problem.is_large(), decompose) != VERLA_SUCCESS) return library()->message();
  problem.store_values(values.view);
  copy(t.view, a);
  copy(block(q.view, 0, 0, vs.rows, vs.cols), vs);
  if (select == nullptr) return nullptr;

  std::vector<Wide> selected = selection(problem, select);
  const verla_view choice = matrix(VERLA_INT64, selected.data(), problem.n, 1, problem.n);
  verla_report report{};
  const verla_options options{sizeof options, &report, 0};
  const auto sort = [&](verla_queue* on) {
    return reorder(on, &t.view, &q.view, &choice, &a, vs.cols > 0 ? &vs : nullptr, &values.view, &options);
  };
  if (call.solve(problem.is_large(), sort) == VERLA_SUCCESS) {
    problem.store_values(values.view);
    if (problem.is_real()) selected = selection(problem, select);  // rounding has moved the pairs
    if (problem.is_real() && !std::ranges::is_sorted(selected, std::greater{})) *problem.info = problem.n + 2;
  } else if (report.verdict == VERLA_NOT_CONVERGED) {
    *problem.info = problem.n + 1;
  } else {
    return library()->message();
  }
  *sdim = static_cast<Integer>(std::ranges::count(selected, 1));
  return nullptr;
}

void gees(const GeneralProblem& problem, const WantedVectors& vectors, const char* sort, Selector select, Integer* sdim,
          void* work, Integer lwork) {
  const Call call(problem.name, problem.info);
  call.require(1, is_one_of(vectors.job, "NV"));
  call.require(2, is_one_of(sort, "NS"));
  call.require(4, problem.n >= 0);
  call.require(6, problem.lda >= std::max(1, problem.n));
  call.require(10 + problem.extra(), vectors.has_room_for(problem.n));
  const verla_view vs = vectors.place(problem);
  const std::initializer_list<verla_view> outputs{problem.input(), problem.values(), problem.imaginary_parts(), vs};
  call.run({{12 + problem.extra(), problem.type, work, lwork, Wide{2 + problem.extra()} * problem.n}}, outputs, [&] {
    *sdim = 0;
    if (problem.n == 0) return;
    const Selector chosen = is_one_of(sort, "S") ? select : nullptr;
    if (const char* const cause = find_schur_form(call, problem, vs, chosen, sdim)) call.fail(outputs, cause);
  });
}

}  // namespace

#define VERLA_REAL_EIG(x, X, type)                                                                                  \
  VERLA_EXPORT x##geev_(const char* jobvl, const char* jobvr, In n, void* a, In lda, void* wr, void* wi, void* vl,  \
                        In ldvl, void* vr, In ldvr, void* work, In lwork, Integer* info) {                          \
    VERLA_PASS_ON(jobvl, jobvr, n, a, lda, wr, wi, vl, ldvl, vr, ldvr, work, lwork, info);                          \
    geev({X "GEEV", type, *n, a, *lda, wr, wi, info}, {jobvl, vl, *ldvl}, {jobvr, vr, *ldvr}, work, *lwork);        \
  }                                                                                                                 \
  VERLA_EXPORT x##gees_(const char* jobvs, const char* sort, Selector select, In n, void* a, In lda, Integer* sdim, \
                        void* wr, void* wi, void* vs, In ldvs, void* work, In lwork, void* bwork, Integer* info) {  \
    VERLA_PASS_ON(jobvs, sort, select, n, a, lda, sdim, wr, wi, vs, ldvs, work, lwork, bwork, info);                \
    gees({X "GEES", type, *n, a, *lda, wr, wi, info}, {jobvs, vs, *ldvs}, sort, select, sdim, work, *lwork);        \
  }

#define VERLA_COMPLEX_EIG(x, X, type)                                                                                \
  VERLA_EXPORT x##geev_(const char* jobvl, const char* jobvr, In n, void* a, In lda, void* w, void* vl, In ldvl,     \
                        void* vr, In ldvr, void* work, In lwork, void* rwork, Integer* info) {                       \
    VERLA_PASS_ON(jobvl, jobvr, n, a, lda, w, vl, ldvl, vr, ldvr, work, lwork, rwork, info);                         \
    geev({X "GEEV", type, *n, a, *lda, w, nullptr, info}, {jobvl, vl, *ldvl}, {jobvr, vr, *ldvr}, work, *lwork);     \
  }                                                                                                                  \
  VERLA_EXPORT x##gees_(const char* jobvs, const char* sort, Selector select, In n, void* a, In lda, Integer* sdim,  \
                        void* w, void* vs, In ldvs, void* work, In lwork, void* rwork, void* bwork, Integer* info) { \
    VERLA_PASS_ON(jobvs, sort, select, n, a, lda, sdim, w, vs, ldvs, work, lwork, rwork, bwork, info);               \
    gees({X "GEES", type, *n, a, *lda, w, nullptr, info}, {jobvs, vs, *ldvs}, sort, select, sdim, work, *lwork);     \
  }

VERLA_REAL_EIG(s, "S", VERLA_FLOAT32)
VERLA_REAL_EIG(d, "D", VERLA_FLOAT64)
VERLA_COMPLEX_EIG(c, "C", VERLA_COMPLEX64)
VERLA_COMPLEX_EIG(z, "Z", VERLA_COMPLEX128)

}  // namespace verla::lapack
