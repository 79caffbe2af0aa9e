// The vector and matrix routines on small whole numbers, for which nearly every answer is exact in every type.
#include <cmath>

#include "verify/doctor/examiner.hpp"
#include "verify/specimens/householder.hpp"
#include "verla/blas.hpp"

namespace verla::diagnosing {
namespace {

/// A lone element, a ragged vector of each width, and one that takes several groups or threads.
constexpr std::array<std::pair<Index, Index>, 3> lengths_and_counts{{{1, 1}, {133, 3}, {20011, 1}}};

struct KnownVectors {
  Dense x;
  Dense y;
  Number s;
  std::string description;

  KnownVectors(Type type, Index length, Index count)
      : x(small_integers(type, length, 1, count, 1)),
        y(small_integers(type, length, 1, count, 2)),
        s(3, holds_complex(type) ? -1 : 0),
        description("length " + std::to_string(length)) {
    for (Index b = 0; b < count; ++b) x(length * (b + 1) / (count + 1), 0, b) = -7;
  }

  [[nodiscard]] Dense mixture(Number of_x, Number of_y) const {
    Dense z = x;
    std::ranges::transform(x.entries, y.entries, z.entries.begin(),
                           [&](Number a, Number b) { return of_x * a + of_y * b; });
    return z;
  }

  /// For each member, the sum of term(x, y, index).
  [[nodiscard]] Dense sums(Number (*term)(Number, Number, double)) const {
    Dense total(x.count, 1);
    for (Index b = 0; b < x.count; ++b) {
      for (Index i = 0; i < x.rows; ++i) total(b, 0) += term(x(i, 0, b), y(i, 0, b), static_cast<double>(i));
    }
    return total;
  }

  [[nodiscard]] Dense norms() const {
    Dense squares = sums([](Number a, Number, double) { return Number(std::norm(a)); });
    for (Number& each : squares.entries) each = std::sqrt(each);
    return squares;
  }
};

constexpr float cosine = 2;

template <class T>
void examine_updates(Examiner& examiner, const KnownVectors& known) {
  using Vec = VectorView<T>;
  const auto s = specimens::narrow<Computed<T>>(known.s);
  const auto examine = [&](const char* routine, const Dense& new_x, const Dense& new_y,
                           Event (*update)(const Queue&, Vec, Vec, Computed<T>, const Ordering&)) {
    examiner.examine({routine, type_of<T>, known.description}, [&](Trial& trial) {
      const Vec x = trial.output<T>({"x", new_x}, known.x).column(0);
      const Vec y = trial.output<T>({"y", new_y}, known.y).column(0);
      return update(trial.queue, x, y, s, {trial.sent});
    });
  };
  const Dense turned = known.mixture(cosine, known.s);
  examine("rot", turned, known.mixture(-std::conj(known.s), cosine),
          [](auto& on, auto x, auto y, auto sine, auto& after) { return rot(on, x, y, cosine, sine, after); });
  examine("reflect", turned, known.mixture(std::conj(known.s), -cosine),
          [](auto& on, auto x, auto y, auto sine, auto& after) { return reflect(on, x, y, cosine, sine, after); });
  examine("axpy", known.x, known.mixture(known.s, 1),
          [](auto& on, auto x, auto y, auto alpha, auto& after) { return axpy<T>(on, alpha, x, y, after); });
  examine("scal", known.mixture(known.s, 0), known.y,
          [](auto& on, auto x, auto, auto alpha, auto& after) { return scal<T>(on, alpha, x, after); });
  examine("copy", known.x, known.x,
          [](auto& on, auto x, auto y, auto, auto& after) { return verla::copy<T>(on, x, y, after); });
  examine("swap", known.y, known.x,
          [](auto& on, auto x, auto y, auto, auto& after) { return verla::swap<T>(on, x, y, after); });
}

template <class T, class Result, class Reduce>
void examine_total(Examiner& examiner, const KnownVectors& known, const char* routine, const Expected& expected,
                   Reduce reduce) {
  examiner.examine({routine, type_of<T>, known.description}, [&](Trial& trial) {
    const VectorView<T> x = trial.input<T>(known.x).column(0);
    const VectorView<T> y = trial.input<T>(known.y).column(0);
    const VectorView<Result> result = trial.output<Result>(expected).column(0);
    if constexpr (std::invocable<Reduce, Queue, VectorView<T>, VectorView<Result>, Ordering>) {
      return reduce(trial.queue, x, result, {trial.sent});
    } else {
      return reduce(trial.queue, x, y, result, {trial.sent});
    }
  });
}

template <class T>
void examine_totals(Examiner& examiner, const KnownVectors& known) {
  using Wide = Computed<T>;
  const auto exact = [&](Number (*term)(Number, Number, double)) { return Expected{"result", known.sums(term)}; };
  examine_total<T, Wide>(examiner, known, "dot", exact([](Number a, Number b, double) { return a * b; }), dot<T>);
  examine_total<T, Wide>(examiner, known, "dotc", exact([](Number a, Number b, double) { return std::conj(a) * b; }),
                         dotc<T>);
  examine_total<T, Real<Wide>>(examiner, known, "nrm2", {"result", known.norms(), 2 * epsilon_of(type_of<Wide>)},
                               nrm2<T>);
  examine_total<T, Real<Wide>>(
      examiner, known, "asum",
      exact([](Number a, Number, double) { return Number(std::abs(a.real()) + std::abs(a.imag())); }), asum<T>);
  examine_total<T, Index>(examiner, known, "iamax",
                          exact([](Number a, Number, double i) { return Number(a == -7.0 ? i : 0); }), iamax<T>);
}

template <class T>
void examine_making_rotations(Examiner& examiner) {
  using Wide = Computed<T>;
  const Number unit = is_complex<Wide> ? Number(0, 1) : 1;
  // Where the type has the range for it, the squares overflow and underflow.
  const int exponent = std::same_as<T, Wide> ? std::numeric_limits<Real<Wide>>::max_exponent * 3 / 4 : 8;
  for (const int power : {0, exponent, -exponent}) {
    const double t = std::ldexp(1.0, power);
    const double tolerance = 2 * epsilon_of(type_of<Wide>);
    const auto all = [](Number value) { return Dense(40, 1, 1, value); };
    examiner.examine({"rotg", type_of<T>, "3 and 4, times 2^" + std::to_string(power)}, [&](Trial& trial) {
      const auto a = trial.input<T>(all(3 * t)).column(0);
      const auto b = trial.input<T>(all(4 * t * unit)).column(0);
      const auto c = trial.output<Real<Wide>>({"c", all(0.6), tolerance}).column(0);
      const auto s = trial.output<Wide>({"s", all(0.8 * std::conj(unit)), tolerance}).column(0);
      const auto r = trial.output<T>({"r", all(5 * t), tolerance}).column(0);
      return rotg<T>(trial.queue, a, b, c, s, r, {trial.sent});
    });
  }
}

template <class T>
void examine_matrices(Examiner& examiner, Index n, Index count) {
  constexpr Type type = type_of<T>;
  const std::string order = "order " + std::to_string(n);
  // Numbers of 13 bits, which a product in TF32 or half precision would round.
  const Dense a = small_integers(type, n, n + 3, 1, 1) * 4097;
  const Dense b = small_integers(type, n + 2, n + 3, 1, 2);
  const Dense c = small_integers(type, n, n + 2, 1, 3);
  const Dense updated = times_adjoint(a, b) + c * -2;
  examiner.examine({"gemm", type, order, n}, [&](Trial& trial) {
    const auto left = trial.input<T>(repeated(a, count));
    const auto right = trial.input<T>(repeated(b, count));
    const auto sum = trial.output<T>({"c", repeated(updated, count)}, repeated(c, count));
    return gemm<T>(trial.queue, 1, left, right, -2, sum, {.after = trial.sent, .b = Form::adjoint});
  });

  Dense u = upper_part(small_integers(type, n, n, 1, 4));
  for (Index j = 0; j < n; ++j) u(j, j) = static_cast<double>(8 * n);
  const Dense sides = times(u, c);
  examiner.examine({"trsm", type, order, n}, [&](Trial& trial) {
    const auto triangle = trial.input<T>(repeated(u, count));
    const auto x = trial.output<T>({"b", repeated(c, count), check_limit<T>(n)}, repeated(sides, count));
    return trsm<T>(trial.queue, Triangle::upper, 1, triangle, x, {.after = trial.sent});
  });
}

}  // namespace

void examine_blas(Examiner& examiner) {
  for_each_type([&]<class T>() {
    if constexpr (StoredScalar<T>) {
      for (const auto& [length, count] : lengths_and_counts) {
        const KnownVectors known(type_of<T>, length, count);
        examine_updates<T>(examiner, known);
        examine_totals<T>(examiner, known);
      }
      examine_making_rotations<T>(examiner);
    }
    if constexpr (Scalar<T>) {
      examine_matrices<T>(examiner, 5, 3);
      examine_matrices<T>(examiner, 100, 1);
    }
  });
}

}  // namespace verla::diagnosing
