// QR factorizations built from their answers. Reflectors whose τ has a real part above 1, and an R with a real
// diagonal, are exactly what LAPACK's signs give back for their product.
#include <cmath>

#include "verify/doctor/examiner.hpp"
#include "verify/specimens/householder.hpp"
#include "verla/least_squares.hpp"

namespace verla::diagnosing {
namespace {

using specimens::PackedQr;

constexpr std::array<std::pair<Index, Index>, 10> qr_shapes{
    {{1, 1}, {3, 3}, {8, 5}, {16, 16}, {20, 32}, {45, 70}, {100, 40}, {170, 70}, {400, 33}, {1100, 33}}};

/// R's diagonal falls so fast that pivoting takes the columns in their order.
PackedQr known_reflectors(Type type, Index m, Index n) {
  const Index k = std::min(m, n);
  PackedQr packed{small_integers(type, m, n) * 0.125, Dense(k, 1)};
  const Number turned = 1.0 + (holds_complex(type) ? std::polar(1.0, 0.5) : 1);
  for (Index j = 0; j < k; ++j) {
    packed.a(j, j) = static_cast<double>((j % 2 == 0 ? 1 : -1) * (2 * k - j));
    double squares = 0;
    for (Index i = j + 1; i < m; ++i) squares += std::norm(packed.a(i, j) += 0.0625);
    for (Index i = j + 1; i < m; ++i) packed.a(i, j) /= std::sqrt(2 * squares);
    packed.tau(j, 0) = j + 1 < m ? turned / 1.5 : holds_complex(type) ? turned : 0;
  }
  return packed;
}

Dense reversed_columns(const Dense& a) {
  return specimens::tabulate(a.rows, a.cols, [&](Index i, Index j) { return a(i, a.cols - 1 - j); });
}

struct KnownQr {
  Index m;
  Index n;
  Index k;
  Index count;
  PackedQr packed;
  Dense q;
  Dense r;
  Dense a;
  Dense x;  ///< Solves A·x = b.
  Dense b;

  KnownQr(Type type, Index rows, Index cols)
      : m(rows),
        n(cols),
        k(std::min(m, n)),
        count(m <= 100 ? 3 : 1),
        packed(known_reflectors(type, m, n)),
        q(times_reflectors(packed, specimens::leading_identity(m, k))),
        r(upper_part(leading_block(packed.a, k, n))),
        a(times(q, r)),
        x(small_integers(type, n, 9, 1, 1)),
        b(times(a, x)) {}
};

template <class T>
class QrCases {
 public:
  QrCases(Examiner& examiner, const KnownQr& known) : examiner_(examiner), known_(known) {}

  void examine_factors() const {
    examine("geqrf", [&](Trial& trial) {
      const auto a = output(trial, "a", known_.packed.a, known_.a);
      const auto tau = output(trial, "tau", known_.packed.tau).column(0);
      return geqrf(trial.queue, a, tau,
                   options(trial, geqrf_scratch_size<T>(trial.queue, known_.m, known_.n, known_.count)));
    });
    const Dense order =
        specimens::tabulate(known_.n, 1, [&](Index j, Index) { return static_cast<double>(known_.n - 1 - j); });
    if (known_.m >= known_.n) {
      examine("geqp3", [&](Trial& trial) {
        const auto a = output(trial, "a", known_.packed.a, reversed_columns(known_.a));
        const auto pivots = trial.output<Index>({"pivots", repeated(order, known_.count)}).column(0);
        const auto tau = output(trial, "tau", known_.packed.tau).column(0);
        return geqp3(trial.queue, a, pivots, tau,
                     options(trial, geqp3_scratch_size<T>(trial.queue, known_.m, known_.n, known_.count)));
      });
    }
    examine("factor_qr", [&](Trial& trial) {
      const auto a = input(trial, known_.a);
      const auto q = output(trial, "q", known_.q);
      const auto r = output(trial, "r", known_.r);
      const Index bytes = factor_qr_scratch_size<T>(trial.queue, QrMode::reduced, known_.m, known_.n, known_.count);
      return factor_qr<T>(trial.queue, a, q, r, options(trial, bytes));
    });
    examiner_.examine({"check_qr", type, shape()}, [&](Trial& trial) {
      const auto a = input(trial, known_.a);
      const auto r = input(trial, known_.r);
      expect_check_to_tell(known_.q, [&](const Dense& basis) {
        const auto q = input(trial, basis);
        trial.await_arrays();
        return check_qr(trial.queue, a, q, r);
      });
      return Event{};
    });
  }

  void examine_uses() const {
    const Dense reflectors = leading_block(known_.packed.a, known_.m, known_.k);
    examine("ungqr", [&](Trial& trial) {
      const auto a = output(trial, "a", known_.q, reflectors);
      const auto tau = input(trial, known_.packed.tau).column(0);
      const Index bytes = ungqr_scratch_size<T>(trial.queue, known_.m, known_.k, known_.k, known_.count);
      return ungqr<T>(trial.queue, a, tau, options(trial, bytes));
    });
    const Dense product = times_reflectors(known_.packed, known_.b);
    for (const Side side : {Side::left, Side::right}) {
      const auto sided = [&](const Dense& c) { return side == Side::left ? c : conjugate_transpose(c); };
      examine("unmqr", [&](Trial& trial) {
        const auto a = input(trial, reflectors);
        const auto tau = input(trial, known_.packed.tau).column(0);
        const auto c = output(trial, "c", sided(product), sided(known_.b));
        const Index bytes = unmqr_scratch_size<T>(trial.queue, side, c.rows, c.cols, known_.k, known_.count);
        return unmqr<T>(trial.queue, side, side == Side::left ? Form::plain : Form::adjoint, a, tau, c,
                        options(trial, bytes));
      });
    }
    // The shortest solution of a wide system is the one that lies in the span of the rows.
    const Dense shortest = known_.m >= known_.n ? known_.x : times(conjugate_transpose(known_.a), known_.b);
    const Dense sides = times(known_.a, shortest);
    examine("gelsy", [&](Trial& trial) {
      const auto a = input(trial, known_.a);
      const auto b = input(trial, sides);
      const auto x = output(trial, "x", shortest);
      const auto ranks = trial.output<Index>({"ranks", Dense(known_.count, 1, 1, static_cast<double>(known_.k))});
      const auto norms = trial.input<Real<T>>(Dense(b.cols, 1, known_.count)).column(0);
      const Index bytes = gelsy_scratch_size<T>(trial.queue, known_.m, known_.n, b.cols, known_.count);
      return gelsy<T>(trial.queue, a, b, x, {ranks.data, static_cast<std::size_t>(known_.count)}, norms,
                      trial.options<GelsyOptions>(bytes, known_.count));
    });
  }

 private:
  static constexpr Type type = type_of<T>;

  [[nodiscard]] std::string shape() const { return std::to_string(known_.m) + "×" + std::to_string(known_.n); }

  void examine(const char* routine, const std::function<Event(Trial&)>& launch) const {
    examiner_.examine({routine, type, shape(), std::max(known_.m, known_.n)}, launch);
  }
  MatrixView<T> input(Trial& trial, const Dense& a) const { return trial.input<T>(repeated(a, known_.count)); }
  MatrixView<T> output(Trial& trial, const char* name, const Dense& expected, const Dense& initial = {}) const {
    const double tolerance = check_limit<T>(std::max(known_.m, known_.n));
    return trial.output<T>({name, repeated(expected, known_.count), tolerance}, repeated(initial, known_.count));
  }
  FactorOptions options(Trial& trial, Index bytes) const { return trial.options<FactorOptions>(bytes, known_.count); }

  Examiner& examiner_;
  const KnownQr& known_;
};

}  // namespace

void examine_qr(Examiner& examiner) {
  if (!examiner.wants({"geqrf", "geqp3", "factor_qr", "check_qr", "ungqr", "unmqr", "gelsy"})) return;
  for (const auto& [m, n] : qr_shapes) {
    const KnownQr real(Type::float64, m, n);
    const KnownQr complex(Type::complex128, m, n);
    for_each_type([&]<class T>() {
      if constexpr (Scalar<T>) {
        const QrCases<T> cases(examiner, is_complex<T> ? complex : real);
        cases.examine_factors();
        cases.examine_uses();
      }
    });
  }
}

}  // namespace verla::diagnosing
