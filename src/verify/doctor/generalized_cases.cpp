// Generalized eigenproblems built from their answers: A = Gᴴ·Λ·G and B = Gᴴ·G, where G is a diagonal times the adjoint
// of the sine transform times a diagonal, so that its inverse holds the vectors.
#include "verify/doctor/examiner.hpp"
#include "verify/specimens/spectral.hpp"
#include "verla/generalized.hpp"

namespace verla::diagnosing {
namespace {

struct KnownPair {
  Dense a;
  Dense b;
  Dense values;
  Dense vectors;

  KnownPair(bool complex, Index n) {
    const Dense basis = sine_basis(complex, n);
    const auto weight = [](Index i, Index j) { return static_cast<double>((1 + i % 2) * (2 + j % 3)); };
    const Dense gh = specimens::tabulate(n, n, [&](Index i, Index j) { return basis(i, j) * weight(i, j); });
    values = specimens::tabulate(n, 1, [&](Index j, Index) { return static_cast<double>(j - (n >> 1)) + 0.5; });
    vectors = specimens::tabulate(n, n, [&](Index i, Index j) { return basis(i, j) / weight(i, j); });
    a = hermitian_part(times_adjoint(times_diagonal(gh, [&](Index j) { return values(j, 0).real(); }), gh));
    b = hermitian_part(times_adjoint(gh, gh));
  }
};

template <class T>
void examine_pair(Examiner& examiner, const KnownPair& known, bool careful) {
  const Index n = known.a.rows;
  const Index count = n <= 32 ? 3 : 1;
  const double tolerance = specimens::eigh_limit * static_cast<double>(n) * epsilon_of(type_of<T>);
  examiner.examine({"hegvd", type_of<T>, "order " + std::to_string(n), n}, [&](Trial& trial) {
    const auto a = trial.input<T>(repeated(known.a, count));
    const auto b = trial.input<T>(repeated(known.b, count));
    const auto w = trial.output<Real<T>>({"w", repeated(known.values, count), tolerance}).column(0);
    const auto v = trial.output<T>({"v", repeated(known.vectors, count), tolerance, true});
    auto options = trial.options<HegvdOptions<T>>(hegvd_scratch_size<T>(trial.queue, n, count), count);
    options.careful = careful;
    return hegvd<T>(trial.queue, a, b, w, v, options);
  });
}

}  // namespace

void examine_generalized(Examiner& examiner) {
  if (!examiner.wants({"hegvd"})) return;
  constexpr Index careful_order = 20;
  for (const Index n : {Index{3}, Index{12}, careful_order, Index{32}, Index{80}}) {
    const KnownPair real(false, n);
    const KnownPair complex(true, n);
    for_each_type([&]<class T>() {
      if constexpr (Scalar<T>) examine_pair<T>(examiner, is_complex<T> ? complex : real, n == careful_order);
    });
  }
}

}  // namespace verla::diagnosing
