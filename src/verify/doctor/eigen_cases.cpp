// Eigenproblems built from their answers: the sine transform, with a phase in each row, and evenly spaced values.
#include "verify/doctor/examiner.hpp"
#include "verify/specimens/residuals.hpp"
#include "verla/eigen.hpp"

namespace verla::diagnosing {
namespace {

using specimens::tabulate;

/// One or more for each kernel that a device chooses by order.
constexpr std::array<Index, 16> eigen_orders{1, 2, 3, 4, 7, 12, 17, 32, 40, 48, 64, 72, 100, 150, 200, 300};

struct KnownEigensystem {
  Dense a;
  Dense values;
  Dense vectors;

  KnownEigensystem(bool complex, Index n, Index count) {
    const Dense mixed = sine_basis(complex, n);
    const Index negatives = n / 3;
    const Dense w = tabulate(n, 1, [&](Index j, Index) { return static_cast<double>(j - negatives) + 0.5; });
    const Dense scaled = tabulate(n, n, [&](Index i, Index j) { return mixed(i, j) * w(j, 0); });
    a = repeated(hermitian_part(times_adjoint(scaled, mixed)), count);
    values = repeated(w, count);
    vectors = repeated(mixed, count);
  }
};

template <class T>
void examine_eigensystem(Examiner& examiner, const KnownEigensystem& known) {
  using R = Real<T>;
  constexpr Type type = type_of<T>;
  const Index n = known.a.rows;
  const Index count = known.a.count;
  // The gaps are 1/n of the norm, so the vectors are as well determined as this.
  const double tolerance = specimens::eigh_limit * static_cast<double>(n) * epsilon_of(type);
  const std::string order = "order " + std::to_string(n);

  examiner.examine({"heevd", type, order, n}, [&](Trial& trial) {
    const auto w = trial.output<R>({"w", known.values, tolerance}).column(0);
    const auto v = trial.output<T>({"v", known.vectors, tolerance, true}, known.a);
    return heevd<T>(trial.queue, v, w, v,
                    trial.options<HeevdOptions>(heevd_scratch_size<T>(trial.queue, n, count), count));
  });
  examiner.examine({"heevd_values", type, order, n}, [&](Trial& trial) {
    const auto a = trial.input<T>(known.a);
    const auto w = trial.output<R>({"w", known.values, tolerance}).column(0);
    auto options = trial.options<HeevdOptions>(heevd_values_scratch_size<T>(trial.queue, n, count), count);
    options.triangle = Triangle::upper;
    return heevd_values(trial.queue, a, w, options);
  });

  const Index first = n / 2;
  const Index size = (n + 4) / 5;
  const Dense some_values = tabulate(size, 1, [&](Index j, Index) { return known.values(first + j, 0); });
  const Dense some_vectors = tabulate(n, size, [&](Index i, Index j) { return known.vectors(i, first + j); });
  examiner.examine({"heevd_subset", type, order, n}, [&](Trial& trial) {
    const auto a = trial.input<T>(known.a);
    const auto w = trial.output<R>({"w", repeated(some_values, count), tolerance}).column(0);
    const auto v = trial.output<T>({"v", repeated(some_vectors, count), tolerance, true});
    auto options = trial.options<HeevdOptions>(heevd_subset_scratch_size<T>(trial.queue, n, size, count), count);
    options.triangle = Triangle::lower;
    return heevd_subset<T>(trial.queue, a, first, w, v, options);
  });

  examiner.examine({"check_eigh", type, order}, [&](Trial& trial) {
    const auto a = trial.input<T>(known.a);
    const auto w = trial.input<R>(known.values).column(0);
    expect_check_to_tell(known.vectors, [&](const Dense& vectors) {
      const auto v = trial.input<T>(vectors);
      trial.await_arrays();
      return check_eigh(trial.queue, a, w, v);
    });
    return Event{};
  });
}

}  // namespace

void examine_eigen(Examiner& examiner) {
  if (!examiner.wants({"heevd", "heevd_values", "heevd_subset", "check_eigh"})) return;
  for (const Index n : eigen_orders) {
    const Index count = n <= 32 ? 3 : n <= 72 ? 2 : 1;
    const KnownEigensystem real(false, n, count);
    const KnownEigensystem complex(true, n, count);
    for_each_type([&]<class T>() {
      if constexpr (Scalar<T>) examine_eigensystem<T>(examiner, is_complex<T> ? complex : real);
    });
  }
}

}  // namespace verla::diagnosing
