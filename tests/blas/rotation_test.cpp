// Making rotations, and the faults that other libraries have shown in making and applying them.
#include "blas/routines.hpp"

namespace verla::testing {
namespace {

struct Givens {
  double c;
  Number s;
  Number r;
};

class Rotations : public BlasFixture {
 protected:
  /// The rotations for each pair of entries, by the queue and then by the host.
  [[nodiscard]] std::array<std::vector<Givens>, 2> make(Type storage, const Dense& a, const Dense& b) const {
    const VectorOutcome made =
        run({.routine = Routine::rotg, .storage = storage, .x = a, .y = b, .x_spacing = {-2, 1}});
    std::array<std::vector<Givens>, 2> both;
    for (std::size_t at = 0; at < a.entries.size(); ++at) {
      both[0].push_back({made.cosines.entries[at].real(), made.result.entries[at], made.x.entries[at]});
      both[1].push_back(with_floating_type(storage, [&]<class T>() {
        const auto stored = [&](const Dense& x) { return static_cast<T>(narrow<Computed<T>>(x.entries[at])); };
        const auto [c, s, r] = rotg(stored(a), stored(b));
        return Givens{c, s, static_cast<Computed<T>>(r)};
      }));
    }
    return both;
  }

  /// Whether each of c, s and r is within ε of its own size, or one step of the subnormal numbers.
  [[nodiscard]] Verdict is_near(Type storage, const Givens& got, const Givens& wanted) const {
    const auto near = [](Number x, Number y, Type as) {
      const StorageTraits held = traits(as);
      return std::abs(x - y) <= held.epsilon * (std::abs(y) + 2 * held.tiny);
    };
    const Type computed = storages.front();
    return Verdict(near(got.c, wanted.c, computed) && near(got.s, wanted.s, computed) && near(got.r, wanted.r, storage))
           << "c, s, r = " << got.c << ", " << got.s << ", " << got.r << ", not " << wanted.c << ", " << wanted.s
           << ", " << wanted.r;
  }

  void expect_rotation(Type storage, Number a, Number b, const Givens& wanted) const {
    for (const auto& made : make(storage, column_of({a}), column_of({b}))) {
      EXPECT_TRUE(is_near(storage, made[0], wanted)) << " for " << a << ", " << b << " in " << traits(storage).name;
    }
  }

  /// The definition, in long double, whose range holds the square of every double.
  static Givens defined(std::complex<long double> a, std::complex<long double> b) {
    const long double h = std::hypot(std::abs(a), std::abs(b));
    const auto phase = std::abs(a) == 0 ? 1.0L : a / std::abs(a);
    return {static_cast<double>(std::abs(a) / h), Number(phase * std::conj(b) / h), Number(phase * h)};
  }

  const Number unit = type.complex ? Number(0, 1) : 1;
};

TEST_P(Rotations, ThreeFourFiveAtEveryScale) {
  const std::vector<double> decimal = type.single ? std::vector{1e20, 1e-25} : std::vector{1e200, 1e-200};
  for (const double t : decimal) {  // 3·t is itself rounded
    const Dense a = rounded(column_of({3 * t}), dtype);
    for (const auto& made : make(storages.front(), a, rounded(column_of({4 * t * unit}), dtype))) {
      EXPECT_TRUE(agree(column_of({made[0].c, made[0].s, made[0].r / t}), column_of({0.6, 0.8 * std::conj(unit), 5}),
                        8 * type.epsilon));
    }
  }
  for (const Type storage : storages) {
    const StorageTraits stored = traits(storage);
    for (const double t :
         {stored.tiny * stored.epsilon, stored.tiny, 1.0, std::ldexp(1.0, std::ilogb(stored.huge) - 2)}) {
      expect_rotation(storage, 3 * t, 4 * t * unit, {0.6, 0.8 * std::conj(unit), 5 * t});
    }
  }
}

TEST_P(Rotations, ZerosFollowLapack) {
  for (const Type storage : storages) {
    expect_rotation(storage, 0, 0, {1, 0, 0});
    expect_rotation(storage, -2.0 * unit, 0, {1, 0, -2.0 * unit});
    expect_rotation(storage, 0, -2.0 * unit, {0, -std::conj(unit), 2});
  }
}

TEST_P(Rotations, AreRightToTheLastPlaceHoweverFarApartTheInputs) {
  for (const Type storage : storages) {
    const StorageTraits stored = traits(storage);
    std::uniform_int_distribution<int> exponent(std::ilogb(stored.tiny * stored.epsilon) + 3,
                                                std::ilogb(stored.huge) - 4);
    VectorCall call = gaussian_call(Routine::rotg, storage, 500, 4);
    for (std::size_t at = 0; at < call.x.entries.size(); ++at) {
      const double scale = std::ldexp(1.0, exponent(engine));
      call.x.entries[at] *= scale;
      call.y.entries[at] *= at % 2 == 0 ? scale : std::ldexp(1.0, exponent(engine));
    }
    const Dense a = rounded(call.x, storage);
    const Dense b = rounded(call.y, storage);
    for (const auto& made : make(storage, a, b)) {
      for (std::size_t at = 0; at < made.size(); ++at) {
        const Givens wanted =
            b.entries[at] == 0.0 ? Givens{1, 0, a.entries[at]} : defined(a.entries[at], b.entries[at]);
        ASSERT_TRUE(is_near(storage, made[at], wanted)) << " for " << a.entries[at] << ", " << b.entries[at];
      }
    }
  }
}

TEST_P(Rotations, OnlyRIsLostWhenItIsOutOfRange) {
  for (const auto& made : make(storages.front(), column_of({type.huge}), column_of({-type.huge}))) {
    EXPECT_NEAR(made[0].c, std::sqrt(0.5), type.epsilon);
    EXPECT_NEAR(made[0].s.real(), -std::sqrt(0.5), type.epsilon);
    EXPECT_EQ(made[0].r, infinity);
  }
}

TEST_P(Rotations, InputThatIsNotFiniteGivesNotANumber) {
  for (const Type storage : storages) {
    for (const auto& made :
         make(storage, column_of({not_a_number, 0, infinity, 1}), column_of({0, not_a_number, 1, -infinity}))) {
      for (const Givens& givens : made) EXPECT_TRUE(all_nan(column_of({givens.c, givens.s, givens.r})));
    }
  }
}

// Pairs of norm 1 are the hard ones: their sum of squares lies where the spacing of the numbers changes.
TEST_P(Rotations, FiveThousandOfThemDriftLikeARandomWalk) {
  constexpr Index steps = 5000;
  for (const bool unit_pairs : {false, true}) {
    VectorCall pairs = gaussian_call(Routine::rotg, storages.front(), steps);
    for (Index i = 0; unit_pairs && i < steps; ++i) {
      const auto x = static_cast<std::complex<long double>>(pairs.x(i, 0));
      const auto y = static_cast<std::complex<long double>>(pairs.y(i, 0));
      const long double length = std::sqrt(std::norm(x) + std::norm(y));
      pairs.x(i, 0) = Number(x / length);
      pairs.y(i, 0) = Number(y / length);
    }
    for (const auto& made : make(pairs.storage, pairs.x, pairs.y)) {
      const StoredVectors v(queue, pairs.storage, column_of({6, 8.0 * unit}));
      dispatch(dtype, [&]<class T>() {
        for (const Givens& g : made) rot(queue, v.view<T>().slice(0, 1), v.view<T>().slice(1, 1), g.c, narrow<T>(g.s));
      });
      const Dense end = v.read();
      EXPECT_NEAR(std::hypot(std::abs(end(0, 0)), std::abs(end(1, 0))) / 10, 1, std::sqrt(steps) * type.epsilon)
          << unit_pairs;
    }
  }
}

VERLA_INSTANTIATE(Rotations, targets());

class ComplexRotation : public BlasFixture {};

// The queue that reads is not the one that rotates, so only the event orders the two.
TEST_P(ComplexRotation, OfOneEntryIsFinishedWithItsEventTenThousandTimes) {
  const Queue worker = open_queue(backend);
  dispatch(dtype, [&]<class T>() {
    const std::array<T, 2> ones{1, 1};
    const Vector<T> v(queue, 2);
    for (Index repeat = 0; repeat < effort(10'000, 10'000, 100); ++repeat) {
      const Event written = queue.copy<T>(contiguous(ones.data(), 2), v);
      rot(worker, v.slice(0, 1), v.slice(1, 1), 1, 1, {.after = {written}}).wait();
      ASSERT_TRUE(v.to_host() == (std::vector<T>{2, 0})) << "repeat " << repeat;
    }
  });
}

VERLA_INSTANTIATE(ComplexRotation, targets({Dtype::complex64, Dtype::complex128}));

}  // namespace
}  // namespace verla::testing
