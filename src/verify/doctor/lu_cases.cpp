// Eliminations built from their answers: if no multiplier is near 1 in size, partial pivoting has but one choice.
#include "verify/doctor/examiner.hpp"
#include "verify/specimens/lu.hpp"
#include "verla/lu.hpp"

namespace verla::diagnosing {
namespace {

/// For a thread, for a warp, and for several leaves.
constexpr std::array<Index, 3> lu_orders{3, 20, 70};

struct KnownLu {
  static constexpr Index count = 3;

  Index n;
  Dense packed;  ///< Off its diagonal it is so small that both factors are well conditioned.
  Dense pivots;
  Dense a;
  Dense inverse;
  Number determinant = 1;

  KnownLu(Type type, Index order)
      : n(order),
        packed(small_integers(type, n, n) * std::exp2(-std::ilogb(n) - 3)),
        pivots(n, 1),
        a(n, n),
        inverse(n, n) {
    const std::array<Number, 3> diagonal{2, holds_complex(type) ? Number(0, 1) : -1, 0.5};
    for (Index k = 0; k < n; ++k) {
      const Index other = k + (5 * k + 2) % (n - k);
      pivots(k, 0) = static_cast<double>(other);
      packed(k, k) = k == 0 ? 8 : diagonal.at(k % 3);
      determinant *= other == k ? packed(k, k) : -packed(k, k);
    }
    const Dense product = times(unit_lower_part(packed), upper_rows(packed));
    const std::vector<Index> rows = order_after(pivots, n);
    for (Index i = 0; i < n; ++i) {
      for (Index j = 0; j < n; ++j) a(rows[i], j) = product(i, j);
      inverse(i, rows[i]) = 1;
      substitute(&inverse(0, rows[i]));
    }
  }

  /// Divides a column by L·U.
  void substitute(Number* x) const {
    for (Index k = 0; k < n; ++k) {
      for (Index i = k + 1; i < n; ++i) x[i] -= packed(i, k) * x[k];
    }
    for (Index k = n - 1; k >= 0; --k) {
      x[k] /= packed(k, k);
      for (Index i = 0; i < k; ++i) x[i] -= packed(i, k) * x[k];
    }
  }
};

template <class T>
class LuCases {
 public:
  LuCases(Examiner& examiner, const KnownLu& known) : examiner_(examiner), known_(known) {}

  void examine_factors() const {
    examine("getrf", [&](Trial& trial) {
      const auto a = input(trial, known_.a);
      const auto factors = output(trial, "lu", known_.packed);
      const auto pivots = trial.output<Index>({"pivots", repeated(known_.pivots, count)}).column(0);
      const Index bytes = getrf_scratch_size<T>(trial.queue, known_.n, known_.n, count);
      return getrf<T>(trial.queue, a, factors, pivots, trial.options<GetrfOptions>(bytes, count));
    });
  }

  /// A few right sides and many have their own checks.
  void examine_solutions() const {
    const Dense expected = small_integers(type_of<T>, known_.n, 2, 1, 1);
    const auto bytes = [&](const Trial& trial) {
      return gesv_scratch_size<T>(trial.queue, known_.n, expected.cols, count);
    };
    examine("gesv", [&](Trial& trial) {
      const auto a = input(trial, known_.a);
      const auto b = input(trial, times(known_.a, expected));
      const auto x = output(trial, "x", expected);
      return gesv<T>(trial.queue, a, b, x, trial.options<GesvOptions>(bytes(trial), count));
    });
    examine("getrs", [&](Trial& trial) {
      const auto factors = input(trial, known_.packed);
      const auto pivots = trial.input<Index>(repeated(known_.pivots, count)).column(0);
      const auto b = input(trial, times(conjugate_transpose(known_.a), expected));
      const auto x = output(trial, "x", expected);
      auto options = trial.options<GetrsOptions>(bytes(trial), count);
      options.form = Form::adjoint;
      return getrs<T>(trial.queue, factors, pivots, b, x, options);
    });
    examine("geinv", [&](Trial& trial) {
      const auto a = input(trial, known_.a);
      const auto x = output(trial, "inverse", known_.inverse);
      return geinv<T>(trial.queue, a, x,
                      trial.options<GeinvOptions>(geinv_scratch_size<T>(trial.queue, known_.n, count), count));
    });
  }

  void examine_determinants() const {
    const double size = std::abs(known_.determinant);
    const auto options = [&](Trial& trial) {
      return trial.options<GetrfOptions>(gedet_scratch_size<T>(trial.queue, known_.n, count), count);
    };
    examine("gedet", [&](Trial& trial) {
      const auto a = input(trial, known_.a);
      const auto values = numbers<T>(trial, "values", known_.determinant);
      return gedet<T>(trial.queue, a, values, options(trial));
    });
    examine("gelogdet", [&](Trial& trial) {
      const auto a = input(trial, known_.a);
      const auto signs = numbers<T>(trial, "signs", known_.determinant / size);
      const auto logarithms = numbers<Real<T>>(trial, "logarithms", std::log(size));
      return gelogdet<T>(trial.queue, a, signs, logarithms, options(trial));
    });
  }

 private:
  static constexpr Index count = KnownLu::count;

  void examine(const char* routine, const std::function<Event(Trial&)>& launch) const {
    examiner_.examine({routine, type_of<T>, "order " + std::to_string(known_.n), known_.n}, launch);
  }
  MatrixView<T> input(Trial& trial, const Dense& a) const { return trial.input<T>(repeated(a, count)); }
  MatrixView<T> output(Trial& trial, const char* name, const Dense& expected) const {
    return trial.output<T>({name, repeated(expected, count), check_limit<T>(known_.n)});
  }
  template <class Entry>
  std::span<Entry> numbers(Trial& trial, const char* name, Number expected) const {
    return {trial.output<Entry>({name, Dense(count, 1, 1, expected), check_limit<T>(known_.n)}).data,
            std::size_t{count}};
  }

  Examiner& examiner_;
  const KnownLu& known_;
};

}  // namespace

void examine_lu(Examiner& examiner) {
  if (!examiner.wants({"getrf", "gesv", "getrs", "geinv", "gedet", "gelogdet"})) return;
  for (const Index n : lu_orders) {
    const KnownLu real(Type::float64, n);
    const KnownLu complex(Type::complex128, n);
    for_each_type([&]<class T>() {
      if constexpr (Scalar<T>) {
        const LuCases<T> cases(examiner, is_complex<T> ? complex : real);
        cases.examine_factors();
        cases.examine_solutions();
        cases.examine_determinants();
      }
    });
  }
}

}  // namespace verla::diagnosing
