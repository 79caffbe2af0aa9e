// Schur forms built from their answers, and turned by a sine transform. Then the faults of other libraries.
//
// Eigenvalues come in no particular order, so the answers are measured, and not compared element by element.
#include "verify/doctor/examiner.hpp"
#include "verify/specimens/general_faults.hpp"
#include "verla/eig.hpp"
#include "verla/error.hpp"

namespace verla::diagnosing {
namespace {

/// One or more for each kernel that a device chooses by size.
constexpr std::array<Index, 5> general_orders{1, 3, 8, 20, 92};

/// Its diagonal falls from 2 towards 1, and every third eigenvalue is real. The coupling is too weak to spoil their
/// conditions.
specimens::KnownSpectrum known_schur_form(bool complex, Index n) {
  const auto size = static_cast<double>(n);
  const Dense values = specimens::tabulate(n, 1, [&](Index k, Index) {
    const Index first = k % 3 == 2 ? k - 1 : k;
    const bool is_real = k % 3 == 0 || first + 1 == n;
    return Number(2 - static_cast<double>(first) / size, is_real ? 0 : k == first ? 0.5 : -0.5);
  });
  const Dense coupling = small_integers(complex ? Type::complex128 : Type::float64, n, n);
  const Dense t = specimens::tabulate(n, n, [&](Index i, Index j) -> Number {
    if (i == j) return complex ? values(i, 0) : values(i, 0).real();
    const double turn = values(i, 0).imag();
    if (!complex && turn != 0 && j == (turn > 0 ? i + 1 : i - 1)) return turn;
    return i < j ? coupling(i, j) / (8 * size) : 0;
  });
  return {"order " + std::to_string(n), t, values};
}

/// The outputs of one member, in the order of their making.
using Outputs = std::vector<Dense>;

/// Calls on copies of one matrix.
template <class T>
class GeneralCases {
 public:
  using C = ComplexOf<T>;

  GeneralCases(Examiner& examiner, specimens::Dtype dtype, const specimens::KnownSpectrum& known)
      : examiner_(examiner),
        dtype_(dtype),
        name_(known.name),
        a_(rounded(known.matrix, dtype)),
        values_(known.values),
        n_(a_.rows),
        count_(n_ <= 8 ? 3 : 1) {}

  void examine_hessenberg() const {
    examine("gehrd", [&](Trial& trial, MatrixView<T> a) {
      const auto h = output<T>(trial, "h", n_);
      const auto q = output<T>(trial, "q", n_);
      measure(trial, "the factors", [this](const Outputs& x) { return hessenberg_error(a_, x[0], x[1], dtype_); });
      const Index bytes = gehrd_scratch_size<T>(trial.queue, n_, count_);
      return gehrd<T>(trial.queue, a, h, q, trial.options<GeesOptions>(bytes, count_));
    });
  }

  void examine_schur() const {
    examine("gees", [&](Trial& trial, MatrixView<T> a) {
      const auto [t, q, values] = schur_outputs(trial);
      return gees<T>(trial.queue, a, t, q, values, schur_options(trial));
    });
  }

  /// For a matrix that is in Schur form. Its last eigenvalue is to come first.
  void examine_reordering() const {
    examine("trsen", [&](Trial& trial, MatrixView<T> a) {
      const Dense last = specimens::tabulate(n_, 1, [&](Index i, Index) { return i + 1 == n_ ? 1.0 : 0.0; });
      const auto selected = trial.input<Index>(repeated(last, count_)).column(0);
      const auto [s, z, values] = schur_outputs(trial);
      measure(trial, "the leading value", [this](const Outputs& x) {
        return in_error_units(std::abs(x[2](0, 0).real() - values_(n_ - 1, 0).real()), 1, n_, dtype_);
      });
      return trsen<T>(trial.queue, a, selected, s, z, values, schur_options(trial));
    });
  }

  void examine_eigensystem() const {
    examine("geev", [&](Trial& trial, MatrixView<T> a) {
      const auto values = output<C>(trial, "values", 1).column(0);
      const auto right = output<C>(trial, "vectors", n_);
      const auto left = output<C>(trial, "left_vectors", n_);
      const auto conditions = output<Real<T>>(trial, "conditions", 1).column(0);
      measure(trial, "the values", [this](const Outputs& x) {
        const bool is_paired = is_complex<T> || (comes_in_pairs(x[0], x[1]) && comes_in_pairs(x[0], x[2]));
        return is_paired ? eigenvalues_error(x[0], values_, dtype_) : specimens::infinity;
      });
      measure(trial, "the vectors", [this](const Outputs& x) { return eigenvectors_error(a_, x[0], x[1], dtype_); });
      measure(trial, "the left vectors",
              [this](const Outputs& x) { return left_eigenvectors_error(a_, x[0], x[2], dtype_); });
      measure(trial, "the conditions", [this](const Outputs& x) { return conditions_error(x[1], x[2], x[3]); });
      auto options = trial.options<GeevOptions<T>>(geev_scratch_size<T>(trial.queue, n_, count_), count_);
      options.left_vectors = left;
      options.conditions = conditions;
      return geev(trial.queue, a, values, right, options);
    });
  }

  /// For a defective matrix, whose values alone have no fault.
  void examine_refusal() const {
    examine("geev", [&](Trial& trial, MatrixView<T> a) {
      const auto values = output<C>(trial, "values", 1).column(0);
      measure(trial, "the values", [this](const Outputs& x) { return eigenvalues_error(x[0], values_, dtype_); });
      trial.await_arrays();
      if (!is_told_defective(trial.queue, a)) throw Error("a defective matrix is not reported as one");
      const Index bytes = geev_scratch_size<T>(trial.queue, n_, count_);
      return geev(trial.queue, a, values, {}, trial.options<GeevOptions<T>>(bytes, count_));
    });
  }

 private:
  static bool is_told_defective(const Queue& queue, MatrixView<T> a) {
    try {
      eig(queue, a);
    } catch (const NumericalError& error) {
      return error.failures().front().report.status == Status::defective;
    }
    return false;
  }

  [[nodiscard]] double conditions_error(const Dense& right, const Dense& left, const Dense& conditions) const {
    double gap = 0;
    for (Index k = 0; k < n_; ++k) {
      Number overlap = 0;
      for (Index i = 0; i < n_; ++i) overlap += conj(left(i, k)) * right(i, k);
      gap = std::max(gap, std::abs(std::abs(overlap) - 1 / conditions(k, 0).real()));
    }
    return in_error_units(gap, 1, n_, dtype_);
  }

  void examine(const char* routine, const std::function<Event(Trial&, MatrixView<T>)>& launch) const {
    examiner_.examine({routine, type_of<T>, name_, n_},
                      [&](Trial& trial) { return launch(trial, trial.input<T>(repeated(a_, count_))); });
  }

  /// Any number is near enough to what it expects, but NaN is not.
  template <class Entry>
  MatrixView<Entry> output(Trial& trial, const char* name, Index cols) const {
    return trial.output<Entry>({name, Dense(n_, cols, count_, 1), specimens::infinity});
  }

  auto schur_outputs(Trial& trial) const {
    const auto t = output<T>(trial, "t", n_);
    const auto q = output<T>(trial, "q", n_);
    measure(trial, "the factors", [this](const Outputs& x) { return schur_error(a_, x[0], x[1], x[2], dtype_); });
    measure(trial, "the values", [this](const Outputs& x) { return eigenvalues_error(x[2], values_, dtype_); });
    return std::tuple(t, q, output<C>(trial, "values", 1).column(0));
  }

  GeesOptions schur_options(Trial& trial) const {
    return trial.options<GeesOptions>(gees_scratch_size<T>(trial.queue, n_, count_), count_);
  }

  static void measure(Trial& trial, const char* name, std::function<double(const Outputs&)> error) {
    trial.measures.push_back({name, std::move(error), specimens::eig_limit});
  }

  Examiner& examiner_;
  specimens::Dtype dtype_;
  std::string name_;
  Dense a_;
  Dense values_;
  Index n_;
  Index count_;
};

template <class T>
void examine_general_type(Examiner& examiner, specimens::Dtype dtype) {
  for (const Index n : general_orders) {
    specimens::KnownSpectrum known = known_schur_form(is_complex<T>, n);
    if (n <= 20) GeneralCases<T>(examiner, dtype, known).examine_reordering();
    const Dense q = sine_basis(is_complex<T>, n);
    known.matrix = times_adjoint(times(q, known.matrix), q);
    const GeneralCases<T> cases(examiner, dtype, known);
    if (n <= 20) cases.examine_hessenberg();
    cases.examine_schur();
    cases.examine_eigensystem();
  }
  for (const specimens::KnownSpectrum& fault : general_faults(dtype)) {
    const GeneralCases<T> cases(examiner, dtype, fault);
    cases.examine_schur();
    cases.examine_eigensystem();
  }
  const Dense defective = specimens::listed(3, 3, {1, 1, 1, 0, 1, 0, 0, 0, 1});
  GeneralCases<T>(examiner, dtype, {"defective", defective, Dense(3, 1, 1, 1)}).examine_refusal();
}

}  // namespace

void examine_eig(Examiner& examiner) {
  if (!examiner.wants({"gehrd", "gees", "trsen", "geev"})) return;
  for (const specimens::Dtype dtype : specimens::all_dtypes)
    dispatch(dtype, [&]<class T>() { examine_general_type<T>(examiner, dtype); });
}

}  // namespace verla::diagnosing
