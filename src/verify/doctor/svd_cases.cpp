// SVDs built from their answers: two sine transforms and evenly spaced values. Then the faults of other libraries.
#include <bit>

#include "verify/doctor/examiner.hpp"
#include "verify/specimens/singular_faults.hpp"
#include "verla/svd.hpp"

namespace verla::diagnosing {
namespace {

using specimens::listed;

/// One or more for each kernel that a device chooses by shape.
constexpr std::array<std::pair<Index, Index>, 9> svd_shapes{
    {{1, 1}, {3, 3}, {5, 8}, {16, 16}, {32, 20}, {40, 40}, {50, 64}, {150, 12}, {130, 110}}};

struct KnownSvd {
  Index m;
  Index n;
  Index k;
  Index count;
  Dense u;
  Dense v;
  Dense s;  ///< From 2 down towards 1.

  KnownSvd(bool complex, Index rows, Index cols)
      : m(rows),
        n(cols),
        k(std::min(m, n)),
        count(std::max(m, n) <= 32   ? 3
              : std::max(m, n) <= 40 ? 2
                                     : 1),
        u(leading_block(sine_basis(complex, m), m, k)),
        v(leading_block(conjugate_transpose(sine_basis(complex, n)), n, k)),
        s(specimens::tabulate(k, 1,
                              [&](Index j, Index) { return 2 - static_cast<double>(j) / static_cast<double>(k); })) {}

  /// left·Σ^power·rightᴴ
  [[nodiscard]] Dense product(const Dense& left, int power, const Dense& right) const {
    const auto weighted = [&](Index i, Index j) { return left(i, j) * std::pow(s(j, 0).real(), power); };
    return times_adjoint(specimens::tabulate(left.rows, k, weighted), right);
  }
};

/// Calls on `count` copies of one matrix. An answer that is not unique has no name, and is left to the routine's check.
template <class T>
class SvdCases {
 public:
  /// The variants make no difference unless it `varies`.
  SvdCases(Examiner& examiner, const Dense& a, Dense s, Index count, const std::string& name = {}, bool varies = true)
      : examiner_(examiner),
        a_(repeated(a, count)),
        s_(std::move(s)),
        name_(name.empty() ? std::to_string(a.rows) + " by " + std::to_string(a.cols) : name),
        order_(varies ? std::max(a.rows, a.cols) : 0) {}

  void examine_factors(const Expected& u, const Expected& v) const {
    // Its columns are the rows of Vᴴ, each of which has a phase of its own.
    const Dense rows =
        specimens::tabulate(a_.cols, v.values.cols, [&](Index i, Index j) { return conj(v.values(i, j)); });
    const SvdVectors vectors = u.values.cols + rows.cols > 2 * s_.rows ? SvdVectors::full : SvdVectors::reduced;
    examine("gesdd", [&](Trial& trial, MatrixView<T> a, VectorView<Real<T>> s) {
      const auto left = output(trial, u.name, u.values, true);
      const auto right = output(trial, v.name, rows, true).transposed();
      const Index bytes = gesdd_scratch_size<T>(trial.queue, a.rows, a.cols, vectors, a.count);
      return gesdd<T>(trial.queue, a, left, s, right, trial.options<GesddOptions>(bytes, a.count));
    });
    examine("gesdd_values", [&](Trial& trial, MatrixView<T> a, VectorView<Real<T>> s) {
      const Index bytes = gesdd_scratch_size<T>(trial.queue, a.rows, a.cols, SvdVectors::none, a.count);
      return gesdd_values(trial.queue, a, s, trial.options<GesddOptions>(bytes, a.count));
    });
  }

  void examine_check(const Dense& u, const Dense& vh) const {
    examiner_.examine({"check_svd", type_of<T>, name_}, [&](Trial& trial) {
      const auto a = trial.input<T>(a_);
      const auto s = trial.input<Real<T>>(repeated(s_, a.count)).column(0);
      const auto right = trial.input<T>(repeated(vh, a.count));
      expect_check_to_tell(repeated(u, a.count), [&](const Dense& factor) {
        const auto left = trial.input<T>(factor);
        trial.await_arrays();
        return check_svd(trial.queue, a, left, s, right);
      });
      return Event{};
    });
  }

  void examine_polar(const Expected& u, const Dense& p) const {
    examine("gepolar", [&](Trial& trial, MatrixView<T> a, VectorView<Real<T>> s) {
      const auto unitary = output(trial, u.name, u.values);
      const auto definite = output(trial, "p", p);
      const Index bytes = gepolar_scratch_size<T>(trial.queue, a.rows, a.cols, Side::right, a.count);
      return gepolar<T>(trial.queue, a, unitary, definite, s, trial.options<GepolarOptions>(bytes, a.count));
    });
  }

  void examine_inverse(const Dense& inverse, Index rank, std::optional<double> rtol = {}) const {
    examine("gepinv", [&](Trial& trial, MatrixView<T> a, VectorView<Real<T>> s) {
      const auto x = output(trial, "x", inverse);
      const auto found = ranks(trial, rank);
      auto options = trial.options<GelsdOptions>(gepinv_scratch_size<T>(trial.queue, a.rows, a.cols, a.count), a.count);
      options.rtol = rtol;
      return gepinv<T>(trial.queue, a, x, found, s, options);
    });
  }

  void examine_fit(const Dense& sides, const Dense& solution) const {
    examine("gelsd", [&](Trial& trial, MatrixView<T> a, VectorView<Real<T>> s) {
      const auto b = trial.input<T>(repeated(sides, a.count));
      const auto x = output(trial, "x", solution);
      const auto found = ranks(trial, s.size);
      const auto norms = trial.output<Real<T>>({nullptr, Dense(b.cols, 1, a.count)}).column(0);
      const Index bytes = gelsd_scratch_size<T>(trial.queue, a.rows, a.cols, b.cols, a.count);
      return gelsd<T>(trial.queue, a, b, x, found, norms, s, trial.options<GelsdOptions>(bytes, a.count));
    });
  }

 private:
  /// The gaps between the values are 1/k of the norm, so the vectors are as well determined as this.
  [[nodiscard]] double tolerance() const {
    return specimens::svd_limit * static_cast<double>(std::max(a_.rows, a_.cols)) * epsilon_of(type_of<T>);
  }

  void examine(const char* routine,
               const std::function<Event(Trial&, MatrixView<T>, VectorView<Real<T>>)>& launch) const {
    examiner_.examine({routine, type_of<T>, name_, order_}, [&](Trial& trial) {
      const auto a = trial.input<T>(a_);
      return launch(trial, a, trial.output<Real<T>>({"s", repeated(s_, a.count), tolerance()}).column(0));
    });
  }
  MatrixView<T> output(Trial& trial, const char* name, const Dense& expected, bool up_to_phase = false) const {
    return trial.output<T>({name, repeated(expected, a_.count), tolerance(), up_to_phase});
  }
  std::span<Index> ranks(Trial& trial, Index rank) const {
    return {trial.output<Index>({"ranks", Dense(a_.count, 1, 1, static_cast<double>(rank))}).data,
            static_cast<std::size_t>(a_.count)};
  }

  Examiner& examiner_;
  Dense a_;
  Dense s_;
  std::string name_;
  Index order_;
};

template <class T>
void examine_known_svd(Examiner& examiner, const KnownSvd& known) {
  const SvdCases<T> cases(examiner, known.product(known.u, 1, known.v), known.s, known.count);
  cases.examine_factors({"u", known.u}, {"the transpose of vh", known.v});
  cases.examine_check(known.u, conjugate_transpose(known.v));
  cases.examine_polar({"u", times_adjoint(known.u, known.v)}, known.product(known.v, 1, known.v));
  const Dense inverse = known.product(known.v, -1, known.u);
  cases.examine_inverse(inverse, known.k);
  const Dense sides = small_integers(type_of<T>, known.m, 2);
  cases.examine_fit(sides, times(inverse, sides));
}

template <class T>
void examine_svd_faults(Examiner& examiner, specimens::Dtype dtype) {
  for (const auto& [name, a, s] : singular_faults(dtype)) {
    SvdCases<T>(examiner, a, s, 1, name)
        .examine_factors({nullptr, Dense(a.rows, a.rows)}, {nullptr, Dense(a.cols, a.cols)});
  }
  for (const double size : {1, 0}) {
    SvdCases<T>(examiner, listed(2, 2, {3, 4}) * size, listed(2, 1, {5 * size}), 1,
                size == 0 ? "zero" : "a row of zeros")
        .examine_polar({nullptr, Dense(2, 2)}, listed(2, 2, {9, 12, 12, 16}) * (size / 5));
  }
  SvdCases<T>(examiner, listed(3, 3, {1, -1, 0, -1, 2, -1, 0, -1, 1}), listed(3, 1, {3, 1}), 1, "a path's Laplacian")
      .examine_inverse(listed(3, 3, {5, -1, -4, -1, 2, -1, -4, -1, 5}) * (1.0 / 9), 2);
  SvdCases<T>(examiner, specimens::identity(3) * 1e-9, Dense(3, 1, 1, 1e-9), 1, "a small identity")
      .examine_inverse(specimens::identity(3) * 1e9, 3);

  // The inverse is right only if the least value has relative accuracy, which forced block sizes do not promise.
  const auto hadamard = [](Index i, Index j) {
    return std::popcount(static_cast<unsigned>(i & j)) % 2 == 0 ? 0.5 : -0.5;
  };
  const auto weight = [](Index j, Index = 0) { return std::exp2(-14 * static_cast<double>(j)); };
  const Dense graded = specimens::tabulate(4, 4, [&](Index i, Index j) { return hadamard(i, j) * weight(j); });
  SvdCases<T>(examiner, graded, specimens::tabulate(4, 1, weight), 1, "graded columns", false)
      .examine_inverse(specimens::tabulate(4, 4, [&](Index i, Index j) { return hadamard(j, i) / weight(i); }), 4, 0);
}

}  // namespace

void examine_svd(Examiner& examiner) {
  if (!examiner.wants({"gesdd", "gesdd_values", "check_svd", "gepolar", "gepinv", "gelsd"})) return;
  for (const specimens::Dtype dtype : specimens::all_dtypes) {
    dispatch(dtype, [&]<class T>() {
      for (const auto& [m, n] : svd_shapes) examine_known_svd<T>(examiner, {is_complex<T>, m, n});
      examine_svd_faults<T>(examiner, dtype);
    });
  }
}

}  // namespace verla::diagnosing
