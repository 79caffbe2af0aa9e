// Functions of matrices whose eigenvectors are known. The device's own pow, log and exp each get a turn.
#include "verify/doctor/examiner.hpp"
#include "verify/specimens/spectral.hpp"
#include "verla/functions.hpp"

namespace verla::diagnosing {
namespace {

struct KnownFunction {
  Index n;
  HermitianFunction function;
  double (*image)(double);
};

template <class T>
void examine_function(Examiner& examiner, const KnownFunction& known) {
  const Index n = known.n;
  const Index count = n <= 32 ? 3 : 1;
  const auto value = [](Index i) { return static_cast<double>(2 + i % 3); };
  const Dense given = specimens::with_known_vectors(n, is_complex<T>, value);
  const Dense expected =
      specimens::with_known_vectors(n, is_complex<T>, [&](Index i) { return known.image(value(i)); });
  examiner.examine({"hefun", type_of<T>, "order " + std::to_string(n), n}, [&](Trial& trial) {
    const auto a = trial.input<T>(repeated(given, count));
    const auto x = trial.output<T>({"x", repeated(expected, count), check_limit<T>(n)});
    const auto ranks = trial.output<Index>({"ranks", Dense(count, 1, 1, static_cast<double>(n))});
    return hefun<T>(trial.queue, a, known.function, x, {ranks.data, static_cast<std::size_t>(count)},
                    trial.options<HefunOptions>(hefun_scratch_size<T>(trial.queue, n, count), count));
  });
}

}  // namespace

void examine_functions(Examiner& examiner) {
  if (!examiner.wants({"hefun"})) return;
  for (const KnownFunction& known : {KnownFunction{3, {Function::exponential}, [](double x) { return std::exp(x); }},
                                     {12, {Function::logarithm}, [](double x) { return std::log(x); }},
                                     {32, {Function::power, -0.25}, [](double x) { return std::pow(x, -0.25); }},
                                     {80, {Function::power, -0.5}, [](double x) { return 1 / std::sqrt(x); }}}) {
    for_each_type([&]<class T>() {
      if constexpr (Scalar<T>) examine_function<T>(examiner, known);
    });
  }
}

}  // namespace verla::diagnosing
