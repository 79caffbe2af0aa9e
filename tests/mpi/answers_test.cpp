// The mathematics of verla::mpi, on the hard families.
#include <numbers>

#include "fixture.hpp"

namespace verla::testing {
namespace {

/// So that each number of ranks meets a family in another setting.
Setting setting_for(Index k) { return Setting(static_cast<int>(k) + world_size()); }

TEST(MpiEigh, HardFamiliesPass) {
  const Index n = effort(131, 67);
  for (const Dtype dtype : all_dtypes) {
    const std::vector<NamedMatrix> families = Generator(dtype).families(n);
    for (Index k = 0; k < family_count; ++k) {
      if (all_dtypes[(k + world_size()) % 4] != dtype) continue;
      SCOPED_TRACE(families[k].name);
      const Report report = expect_solved(setting_for(k), families[k].matrix).report;
      EXPECT_LT(std::max(report.residual, report.orthogonality), 15 * std::sqrt(n) * traits(dtype).epsilon);
    }
  }
}

TEST(MpiEigh, OrdersFromZeroAndAroundTheBandPass) {
  for (const Index n : {0, 1, 2, 5, 31, 32, 33, 34, 64, 65}) {
    const Setting setting = setting_for(n);
    expect_solved(setting, Generator(setting.dtype).random(n));
  }
}

/// Their later reflectors are made of rounding errors, which must not stray into the rows that pad a short chunk.
TEST(MpiEigh, ConstantMatricesPassWhenTheFirstRankHasTheLastRows) {
  const Index whole = 32 * world_size() * ((world_size() + 3) / world_size());
  for (Index k = 0; k < effort(16, 4); ++k) {
    const Setting setting(4 + static_cast<int>(k % 4));
    const Index n = whole + 1 + k / 4;
    EXPECT_EQ(solve(setting, {Dense(n, n, 1, 0.1 * static_cast<double>(k + 1))}).report.status, Status::ok)
        << setting << ", n = " << n;
  }
}

TEST(MpiEigh, SeveralStripsAndPartsOfTheChasePassWithTheUsualBlocks) {
  const Setting setting(is_on("emulator") ? 0 : 1 + world_size() % 2);
  expect_solved(setting, Generator(setting.dtype).random(effort(is_on("cuda") ? 1100 : 421, 140)));
}

/// Its tiles of sweeps are then wide enough for two threads, and a panel has several chunks.
TEST(MpiEigh, LongRunsOfTheChasePassOnTwoThreads) {
  if (!is_on("cpu") || world_size() != 2) return;
  Setting setting(0);
  setting.grid = mpi::Grid(MPI_COMM_WORLD, 1, 2, {.threads = 2});
  const Index n = 2500;
  const Answer answer = solve(setting, {.a = tabulate(n, n, [](Index i, Index j) { return std::min(i, j) + 1.0; }),
                                        .subset = IndexRange{n - 4, n - 1}});
  EXPECT_EQ(answer.report.status, Status::ok);
  const auto exact = [&](Index k) { return 0.25 / std::pow(std::sin((k + 0.5) * std::numbers::pi / (2 * n + 1)), 2); };
  for (Index j = 0; j < answer.values.rows; ++j) EXPECT_NEAR(answer.values(j, 0).real(), exact(3 - j), 1e-5 * exact(0));
}

TEST(MpiEigh, OneRankCallsThePlainSolver) {
  if (world_size() > 1) return;
  const Setting setting(1, 0);
  expect_solved(setting, laplacian(40));
  EXPECT_EQ(setting.grid.last_cost().host_memory, 0);
  EXPECT_EQ(solve(setting, {.a = laplacian(40), .subset = ValueInterval{-1, 2}}).factor.cols, 20);
  const Answer refused = solve(setting, {laplacian(40) * infinity});
  EXPECT_EQ(refused.report.status, Status::non_finite_input);
  EXPECT_TRUE(all_nan(refused.values) && all_nan(refused.factor));
}

TEST(MpiEigh, SubsetsAndValuesAloneAreThoseOfTheClosedForm) {
  const Index n = effort(75, 41);
  const auto exact = [&](Index j) { return std::floor(static_cast<double>(j) / 5); };  // cuts fall inside clusters
  struct Case {
    Subset subset;
    Index first;
    Index count;
    bool vectors = true;
  };
  const std::array<Case, 6> cases{{{IndexRange{3, 17}, 3, 15},
                                   {{}, 0, n, false},
                                   {IndexRange{n - 1, n - 1}, n - 1, 1},
                                   {ValueInterval{1.5, 4.5}, 10, 15},
                                   {ValueInterval{1.25, 1.75}, 0, 0},
                                   {ValueInterval{-infinity, 0.5}, 0, 5, false}}};
  for (Index k = 0; k < std::ssize(cases); ++k) {
    const Setting setting = setting_for(3 * k);
    const Dense a = Generator(setting.dtype).with_spectrum(n, exact);
    const auto& [subset, first, count, vectors] = cases[k];
    const Answer answer = solve(setting, {.a = a, .subset = subset, .vectors = vectors});
    EXPECT_EQ(answer.report.status, Status::ok) << setting;
    EXPECT_EQ(answer.values.rows, count) << setting;
    if (!setting.judges() || answer.values.rows != count || count == 0) continue;
    const Dense expected = tabulate(count, 1, [&, from = first](Index j, Index) { return exact(from + j); });
    EXPECT_LT(spectrum_errors(a, answer.values, expected, setting.dtype)[0], eigh_limit) << setting;
    if (vectors) {
      EXPECT_LT(eigh_errors(a, answer.values, answer.factor, setting.dtype)[0], eigh_limit) << setting;
    }
  }
}

TEST(MpiEigh, TheBitsRepeatWithOrWithoutTheCheck) {
  const Setting setting = setting_for(2);
  const Dense a = Generator(setting.dtype).random(effort(97, 37));
  const Answer first = solve(setting, {a});
  const Answer second = solve(setting, {.a = a, .check = false});
  EXPECT_EQ(second.report.status, Status::unchecked);
  EXPECT_TRUE(all_finite(first.factor) && identical(first.values, second.values) &&
              identical(first.factor, second.factor));
}

TEST(MpiPencils, KnownEigenvaluesAreFoundWhateverTheSizesOfTheRows) {
  for (Index k = 0; k < 5; ++k) {
    const Setting setting = setting_for(5 * k);
    const Index n = k == 4 ? 2 : effort(113, 35);
    Generator generator(setting.dtype);
    const KnownPencil known(generator, setting.dtype, n);
    const auto d = [&](Index i) { return std::ldexp(1.0, static_cast<int>(i % 7 * 14 - 42)); };
    const Index first = k % 2 == 0 ? 0 : 9;
    const Index count = k % 2 == 0 ? n : 20;
    const Answer answer = solve(setting, {scaled_on_both_sides(known.a, d), scaled_on_both_sides(known.b, d),
                                          IndexRange{first, first + count - 1}, k != 3});
    EXPECT_EQ(answer.report.status, Status::ok) << setting;
    EXPECT_GT(answer.report.rcond, 0.01) << setting;
    if (!setting.judges()) continue;
    const Dense v = tabulate(n, answer.factor.cols, [&](Index i, Index j) { return answer.factor(i, j) * d(i); });
    const Dense expected = tabulate(count, 1, [&](Index j, Index) { return known.values(first + j, 0); });
    EXPECT_LT(pencil_error(known.a, known.b, 1, answer.values, v, setting.dtype), eigh_limit) << setting;
    EXPECT_LT(spectrum_errors(known.values, answer.values, expected, setting.dtype)[0], eigh_limit) << setting;
  }
}

TEST(MpiPencils, AnIndefiniteOrSingularMetricIsTold) {
  const Setting setting(1);
  const Answer indefinite = solve(setting, {identity(2), Dense(2, 2, 1, 2.0) + identity(2) * -1});
  EXPECT_EQ(indefinite.report.status, Status::not_positive_definite);
  EXPECT_EQ(indefinite.report.index, 1);
  EXPECT_TRUE(all_nan(indefinite.values) && all_nan(indefinite.factor));
  const Dense hilbert = tabulate(12, 12, [](Index i, Index j) { return 1 / static_cast<double>(i + j + 1); });
  EXPECT_EQ(solve(setting, {identity(12), hilbert}).report.status, Status::singular);
}

TEST(MpiCholesky, HardFamiliesPass) {
  for (const Dtype dtype : all_dtypes) {
    const std::vector<NamedMatrix> families = definite_families(dtype, effort(103, 23));
    for (Index k = 0; k < family_count; ++k) {
      if (all_dtypes[(k + world_size()) % 4] != dtype) continue;
      const Setting setting = setting_for(k);
      const Answer answer = factor(setting, families[k].matrix, k % 5 < 2);
      EXPECT_EQ(answer.report.status, Status::ok) << setting << ", " << families[k].name;
      if (!setting.judges()) continue;
      EXPECT_LT(cholesky_error(families[k].matrix, answer.factor, dtype), cholesky_limit)
          << setting << ", " << families[k].name;
    }
  }
}

TEST(MpiCholesky, TheFirstPivotThatIsNotPositiveIsNamed) {
  for (const Index pivot : {0, 17, 29}) {
    Dense a = laplacian(30);
    a(pivot, pivot) = a(29, 29) = 0;
    const Answer answer = factor(Setting(static_cast<int>(4 + pivot % 4)), a);
    EXPECT_EQ(answer.report.status, Status::not_positive_definite);
    EXPECT_EQ(answer.report.index, pivot);
    EXPECT_TRUE(all_nan(answer.factor));
  }
}

TEST(MpiCheck, FactorsFromElsewherePassAndWrongOnesFail) {
  const Setting setting = setting_for(1);
  const Index n = 45;
  const auto value = [](Index j) { return static_cast<double>(j + 1); };
  const Dense v = rounded(with_known_vectors(n, traits(setting.dtype).complex, [](Index j) { return j % 2 * 2.0 - 1; }),
                          setting.dtype);
  const Dense a = rounded(hermitian_part(times_adjoint(times_diagonal(v, value), v)), setting.dtype);
  const double slip = traits(setting.dtype).single ? 0.03 : 1e-8;
  for (const bool generalized : {false, true}) {
    const Eigenproblem problem{a, generalized ? std::optional(identity(n) * 4) : std::nullopt};
    const Answer right{{},
                       tabulate(n, 1, [&](Index j, Index) { return value(j) / (generalized ? 4 : 1); }),
                       v * (generalized ? 0.5 : 1)};
    const auto status_after = [&](const std::function<void(Answer&)>& spoil) {
      Answer answer = right;
      spoil(answer);
      return check(setting, problem, answer).status;
    };
    EXPECT_EQ(status_after([](Answer&) {}), Status::ok);
    EXPECT_EQ(status_after([&](Answer& x) { x = {{}, leading_block(x.values, 9, 1), leading_block(x.factor, n, 9)}; }),
              Status::ok);
    EXPECT_EQ(status_after([&](Answer& x) { x.factor(n - 1, 20) += slip; }), Status::check_failed);
    EXPECT_EQ(status_after([&](Answer& x) { x.values(n - 1, 0) *= 1.01; }), Status::check_failed);
    EXPECT_EQ(status_after([&](Answer& x) { x.factor(3, n - 1) = not_a_number; }), Status::check_failed);
    EXPECT_EQ(status_after([&](Answer& x) {  // a true eigenpair, twice
                x.values(8, 0) = x.values(7, 0);
                for (Index i = 0; i < n; ++i) x.factor(i, 8) = x.factor(i, 7);
              }),
              Status::check_failed);
  }

  Dense l = tabulate(n, n, [](Index i, Index j) { return i >= j ? 1.0 : 0.0; });
  const Dense minimum = times_adjoint(l, l);
  EXPECT_EQ(check_factor(setting, minimum, l).status, Status::ok);
  l(n - 1, 2) += slip;
  EXPECT_EQ(check_factor(setting, minimum, l).status, Status::check_failed);
}

}  // namespace
}  // namespace verla::testing
