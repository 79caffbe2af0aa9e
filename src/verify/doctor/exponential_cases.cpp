// Exponentials that have a closed form: one for each kernel of small matrices, and one with many squarings.
#include "verify/doctor/examiner.hpp"
#include "verify/specimens/exponential.hpp"
#include "verla/exponential.hpp"

namespace verla::diagnosing {
namespace {

template <class T>
void examine_expm(Examiner& examiner, Index n, double t) {
  constexpr Index count = 2;
  const specimens::KnownExponential known(n, is_complex<T>, t);
  examiner.examine({"geexp", type_of<T>, "order " + std::to_string(n), n}, [&](Trial& trial) {
    const auto a = trial.input<T>(repeated(known.a, count));
    const auto x = trial.output<T>({"x", repeated(known.x, count), check_limit<T>(n) * t});
    return geexp<T>(trial.queue, a, x,
                    trial.options<GeexpOptions>(geexp_scratch_size<T>(trial.queue, n, count), count));
  });
}

}  // namespace

void examine_exponential(Examiner& examiner) {
  if (!examiner.wants({"geexp"})) return;
  for_each_type([&]<class T>() {
    if constexpr (Scalar<T>) {
      examine_expm<T>(examiner, 3, 2);
      examine_expm<T>(examiner, 21, 4);
      examine_expm<T>(examiner, 70, 100);
    }
  });
}

}  // namespace verla::diagnosing
