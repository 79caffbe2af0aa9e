// Cholesky factorizations built from their answers: a triangle with a positive diagonal is the only factor of its
// product.
#include "verify/doctor/examiner.hpp"
#include "verify/specimens/householder.hpp"
#include "verla/cholesky.hpp"

namespace verla::diagnosing {
namespace {

constexpr std::array<Index, 8> cholesky_orders{1, 3, 8, 20, 32, 45, 100, 170};

struct KnownCholesky {
  Index n;
  Index count;
  Index rank;
  Dense l;  ///< Its diagonal falls so fast that pivoting takes the rows in their order.
  Dense a;
  Dense trapezoid;     ///< Its first `rank` columns.
  Dense semidefinite;  ///< Their product, with the first `rank` rows and columns reversed.
  Dense pivots;

  KnownCholesky(Type type, Index order)
      : n(order), count(n <= 100 ? 3 : 1), rank(n - n / 4), l(small_integers(type, n, n) * 0.125), pivots(n, 1) {
    for (Index j = 0; j < n; ++j) {
      std::fill_n(&l(0, j), j, 0.0);
      l(j, j) = static_cast<double>(2 * n - j);
      pivots(j, 0) = static_cast<double>(source_of(j));
    }
    a = times_adjoint(l, l);
    trapezoid = leading_block(leading_block(l, n, rank), n, n);
    const Dense product = times_adjoint(trapezoid, trapezoid);
    semidefinite = specimens::tabulate(n, n, [&](Index i, Index j) { return product(source_of(i), source_of(j)); });
  }

  [[nodiscard]] Index source_of(Index i) const { return i < rank ? rank - 1 - i : i; }
};

template <class T>
class CholeskyCases {
 public:
  CholeskyCases(Examiner& examiner, const KnownCholesky& known) : examiner_(examiner), known_(known) {}

  void examine_factors() const {
    examine("potrf", [&](Trial& trial) {
      const auto a = input(trial, known_.a);
      const auto l = output(trial, "factor", known_.l);
      const Index bytes = potrf_scratch_size<T>(trial.queue, known_.n, known_.count);
      return potrf<T>(trial.queue, a, l, trial.options<PotrfOptions>(bytes, known_.count));
    });
    examine("pstrf", [&](Trial& trial) {
      const auto a = input(trial, known_.semidefinite);
      const auto l = output(trial, "factor", known_.trapezoid);
      const auto pivots = trial.output<Index>({"pivots", repeated(known_.pivots, known_.count)}).column(0);
      const auto ranks = trial.output<Index>({"ranks", Dense(known_.count, 1, 1, static_cast<double>(known_.rank))});
      const Index bytes = pstrf_scratch_size<T>(trial.queue, known_.n, known_.count);
      return pstrf<T>(trial.queue, a, l, pivots, {ranks.data, static_cast<std::size_t>(known_.count)},
                      trial.options<PstrfOptions>(bytes, known_.count));
    });
    examiner_.examine({"check_cholesky", type_of<T>, order()}, [&](Trial& trial) {
      // In this scale the change that is to be told is as large as the entries.
      const double scale = std::exp2(-std::ilogb(known_.n) - 3);
      const auto a = input(trial, known_.a * (scale * scale));
      expect_check_to_tell(known_.l * scale, [&](const Dense& factor) {
        const auto l = input(trial, factor);
        trial.await_arrays();
        return check_cholesky(trial.queue, a, l);
      });
      return Event{};
    });
  }

  /// A few right sides and many have their own checks.
  void examine_solutions() const {
    const Dense expected = small_integers(type_of<T>, known_.n, known_.n % 2 == 0 ? 2 : 9, 1, 1);
    const Dense sides = times(known_.a, expected);
    examine("potrs", [&](Trial& trial) {
      const auto l = input(trial, known_.l);
      const auto b = input(trial, sides);
      const auto x = output(trial, "x", expected);
      const Index bytes = potrs_scratch_size<T>(trial.queue, known_.n, b.cols, known_.count);
      return potrs<T>(trial.queue, l, b, x, trial.options<PotrsOptions>(bytes, known_.count));
    });
  }

 private:
  [[nodiscard]] std::string order() const { return "order " + std::to_string(known_.n); }

  void examine(const char* routine, const std::function<Event(Trial&)>& launch) const {
    examiner_.examine({routine, type_of<T>, order(), known_.n}, launch);
  }
  MatrixView<T> input(Trial& trial, const Dense& a) const { return trial.input<T>(repeated(a, known_.count)); }
  MatrixView<T> output(Trial& trial, const char* name, const Dense& expected) const {
    return trial.output<T>({name, repeated(expected, known_.count), check_limit<T>(known_.n)});
  }

  Examiner& examiner_;
  const KnownCholesky& known_;
};

}  // namespace

void examine_cholesky(Examiner& examiner) {
  if (!examiner.wants({"potrf", "pstrf", "check_cholesky", "potrs"})) return;
  for (const Index n : cholesky_orders) {
    const KnownCholesky real(Type::float64, n);
    const KnownCholesky complex(Type::complex128, n);
    for_each_type([&]<class T>() {
      if constexpr (Scalar<T>) {
        const CholeskyCases<T> cases(examiner, is_complex<T> ? complex : real);
        cases.examine_factors();
        cases.examine_solutions();
      }
    });
  }
}

}  // namespace verla::diagnosing
