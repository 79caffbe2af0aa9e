// The vector routines against their definitions, in all seven types.
#include "blas/routines.hpp"
#include "blas/vector_jobs.hpp"

namespace verla::testing {
namespace {

class VectorRoutines : public BlasFixture {
 protected:
  /// The entries that a warp totals, which are also those that a group updates.
  static Index run_of(Type storage) {
    return with_floating_type(storage, []<class T>() { return detail::entries_per_run<T>; });
  }

  /// Calls check(routine, storage) for each pair.
  void for_each(const std::vector<Routine>& routines, const std::function<void(Routine, Type)>& check) const {
    for (const Type storage : storages) {
      for (const Routine routine : routines) check(routine, storage);
    }
  }
};

TEST_P(VectorRoutines, AreExactOnEachSideOfEveryRun) {
  for_each(vector_routines(), [&](Routine routine, Type storage) {
    const Index run = run_of(storage);
    for (const Index size : Sizes{0, 1, 2, 7, 31, 32, 33, run - 1, run, run + 1, 4095, 4096, 4097}) {
      EXPECT_TRUE(is_right(integer_call(routine, storage, size)));
    }
  });
}

TEST_P(VectorRoutines, AreExactForEveryStrideAndAlignment) {
  const std::vector<std::pair<Spacing, Spacing>> spacings{
      {{1, 0, 0}, {1, 0, 0}}, {{1, 1, 0}, {1, 8, 0}},   {{1, 0, 1}, {1, 0, 0}},  {{1, 0, 0}, {1, 0, 3}},
      {{2, 0, 0}, {1, 0, 0}}, {{-1, 0, 0}, {-1, 0, 0}}, {{1, 0, 0}, {-3, 5, 0}}, {{-2, 3, 1}, {5, 0, 0}}};
  for_each(vector_routines(), [&](Routine routine, Type storage) {
    VectorCall call = integer_call(routine, storage, run_of(storage) + 8, 2);
    for (const auto& pair : spacings) {
      std::tie(call.x_spacing, call.y_spacing) = pair;
      EXPECT_TRUE(is_right(call));
    }
  });
}

TEST_P(VectorRoutines, AreExactOnBatchesOfShortAndEmptyVectors) {
  const std::vector<std::pair<Index, Index>> shapes{{5, 0},   {0, 3},   {1, 130},
                                                    {16, 37}, {24, 19}, {3, effort(65537, 9, 9)}};
  for_each(vector_routines(), [&](Routine routine, Type storage) {
    for (const auto& [size, count] : shapes) EXPECT_TRUE(is_right(integer_call(routine, storage, size, count)));
  });
}

TEST_P(VectorRoutines, ReductionsOfThreeLevelsAreExact) {
  const Type storage = storages.front();
  VectorCall call = integer_call(Routine::dot, storage, run_of(storage) * detail::totals_per_run + 1);
  call.x.entries.back() = 7;
  for (const Routine routine : {Routine::dotc, Routine::nrm2, Routine::asum, Routine::iamax}) {
    call.routine = routine;
    EXPECT_TRUE(is_right(call));
  }
}

// Gaussian results stay below 8, where neighbouring numbers are 4·ε apart.
TEST_P(VectorRoutines, UpdatesAreAccurate) {
  for_each(updates, [&](Routine routine, Type storage) {
    EXPECT_TRUE(is_right(gaussian_call(routine, storage, 3000), 8 * traits(storage).epsilon));
  });
}

// 1 + ε/2 is a tie, so the result is 1 + ε only if the product is not rounded to 16 bits first.
TEST_P(VectorRoutines, SixteenBitUpdatesRoundOnce) {
  for (const Type storage : std::span(storages).subspan(1)) {
    const double epsilon = traits(storage).epsilon;
    const Dense x(1, 1, 1, 1);
    EXPECT_EQ(run({Routine::axpy, storage, x, x, 0, epsilon / 2 * (1 + epsilon / 4)}).y(0, 0), 1 + epsilon);
    EXPECT_EQ(run({Routine::axpy, storage, x, x, 0, epsilon / 2}).y(0, 0), 1.0);
  }
}

// With terms of one sign, a sum taken in order would be off by hundreds of ε.
TEST_P(VectorRoutines, ReductionsAreAccurateWhateverTheLength) {
  for (const Type storage : storages) {
    const Dense x = gaussians(storage, effort(200'000, 20'000, 5000), 1);
    for (const Routine routine : {Routine::dotc, Routine::nrm2, Routine::asum}) {
      const VectorCall call{routine, storage, x, x};
      EXPECT_TRUE(is_right(call, 8 * type.epsilon * std::abs(expected_outcome(call).result(0, 0))));
    }
  }
}

TEST_P(VectorRoutines, TheNormNeitherOverflowsNorUnderflowsNeedlessly) {
  for (const Type storage : storages) {
    const StorageTraits stored = traits(storage);
    const int lowest = std::ilogb(stored.tiny * stored.epsilon);
    Dense x(4, 1, std::ilogb(stored.huge) - 3 - lowest + 1);
    Dense norms(x.count, 1);
    for (Index b = 0; b < x.count; ++b) {  // 13·t for every power of two t, so also across each change of scale
      const double t = std::ldexp(1.0, lowest + static_cast<int>(b));
      x(0, 0, b) = type.complex ? Number(0, 3 * t) : 3 * t;
      x(1, 0, b) = -4 * t;
      x(3, 0, b) = 12 * t;
      norms(b, 0) = 13 * t;
    }
    EXPECT_TRUE(agree(run({Routine::nrm2, storage, x, x}).result, norms)) << stored.name;
    EXPECT_EQ(reduce(Routine::nrm2, storage, column_of({stored.tiny, stored.huge, 1})), stored.huge);
  }
  EXPECT_EQ(reduce(Routine::nrm2, storages.front(), Dense(2, 1, 1, type.huge)), infinity);
}

TEST_P(VectorRoutines, NotANumberReachesEveryReduction) {
  for_each(reductions, [&](Routine routine, Type storage) {
    const Index size = 2 * run_of(storage) + 3;
    for (const Index at : Sizes{0, 37, size - 2}) {
      Dense x = integers(size, 1);
      x(5, 0) = infinity;
      x(at, 0) = type.complex ? Number(1, not_a_number) : not_a_number;
      x(size - 1, 0) = routine == Routine::iamax ? -not_a_number : 0;
      const double result = reduce(routine, storage, x).real();
      EXPECT_TRUE(routine == Routine::iamax ? result == static_cast<double>(at) : std::isnan(result)) << result;
    }
  });
}

TEST_P(VectorRoutines, InfinityStaysInfinity) {
  const Dense x = column_of({1, -infinity, 0, infinity});
  for (const Type storage : storages) {
    EXPECT_EQ(reduce(Routine::nrm2, storage, x), infinity);
    EXPECT_EQ(reduce(Routine::asum, storage, x), infinity);
    EXPECT_EQ(reduce(Routine::iamax, storage, x), 1.0);
    EXPECT_TRUE(agree(run({Routine::scal, storage, x, x, 0, 2}).x, x * 2));
  }
}

TEST_P(VectorRoutines, ACoefficientOfZeroKeepsNotANumber) {
  const Dense bad(3, 1, 1, not_a_number);
  const Dense good(3, 1, 1, 1);
  for (const Type storage : storages) {
    EXPECT_TRUE(all_nan(run({Routine::scal, storage, bad, good, 0, 0}).x));
    EXPECT_TRUE(all_nan(run({Routine::axpy, storage, bad, good, 0, 0}).y));
    EXPECT_TRUE(all_nan(run({Routine::rot, storage, bad, good, 1, 0}).y));
  }
}

TEST_P(VectorRoutines, TheLargestEntryIsFoundAtBothEndsOfTheRange) {
  for (const Type storage : storages) {
    const StorageTraits stored = traits(storage);
    const double least = stored.tiny * stored.epsilon;
    EXPECT_EQ(reduce(Routine::iamax, storage, Dense(3000, 1)), 0.0);
    EXPECT_EQ(reduce(Routine::iamax, storage, column_of({0, -least, least})), 1.0);
    if (!type.complex) continue;
    const Number vast(stored.huge, -stored.huge);
    EXPECT_EQ(reduce(Routine::iamax, storage, column_of({stored.huge, vast * 0.75, vast, vast})), 2.0);
    EXPECT_EQ(reduce(Routine::iamax, storage, column_of({vast, infinity})), 1.0);
  }
}

TEST_P(VectorRoutines, GiveTheSameBitsWhateverTheRunThreadsAndStrides) {
  for_each(vector_routines(), [&](Routine routine, Type storage) {
    VectorCall call = gaussian_call(routine, storage, effort(45'001, 2 * run_of(storage) + 1, 2049), 2);
    const VectorOutcome first = run(call);
    for (const int threads : {1, 3}) {
      queue = backend == Backend::cpu ? Queue(Device::cpu(), {.threads = threads}) : open_queue(backend);
      EXPECT_TRUE(same_bits(run(call), first)) << call.describe();
    }
    call.x_spacing = {-2, 1, 1};
    EXPECT_TRUE(same_bits(run(call), first)) << call.describe();
  });
}

VERLA_INSTANTIATE(VectorRoutines, targets());

class VectorAliases : public BlasFixture {};

TEST_P(VectorAliases, AnInputMayRepeatOneEntryOrBeTheOutput) {
  const std::vector<double> host{1, 2, 3, 4};
  const Vector<double> x(queue, contiguous(host.data(), 4));
  const Vector<double> sum(queue, 1);
  axpy<double>(queue, 2, x, x);
  dot(queue, x, {x.data, 4, 0}, sum);
  EXPECT_EQ(x.to_host(), (std::vector<double>{3, 6, 9, 12}));
  EXPECT_EQ(sum.to_host()[0], 90);
}

TEST_P(VectorAliases, TwoRowsOfOneMatrixCanBeRotated) {
  const std::vector<double> host{1, 2, 3, 4};
  const Matrix<double> a(queue, column_major(host.data(), 2, 2));
  rot(queue, a.transposed().column(0), a.transposed().column(1), 0, 1);
  EXPECT_EQ(a.to_host(), (std::vector<double>{2, -1, 4, -3}));
}

VERLA_INSTANTIATE(VectorAliases, targets({Dtype::float64}));

}  // namespace
}  // namespace verla::testing
