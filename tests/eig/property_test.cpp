// Many small matrices with ties, zeros and wild scales. The iteration must converge and the check must pass on each.
#include "eig/fixture.hpp"

namespace verla::testing {
namespace {

class EigProperty : public EigFixture {
 protected:
  /// Each member has its own share of zeros, its own spread of exponents, and perhaps a band or a symmetry.
  Dense awkward_matrices(Index n, Index count) {
    Dense a(n, n, count);
    const auto draw = [&](int bound) { return static_cast<int>(engine_() % static_cast<unsigned>(bound)); };
    for (Index b = 0; b < count; ++b) {
      const int zeros = draw(4);
      const int spread = std::array{1, 1, 8, 40, type.single ? 240 : 2000}[draw(5)];
      const int shape = draw(6);
      const bool whole = draw(2) == 0;
      const auto part = [&] { return std::ldexp(whole ? draw(3) - 1 : normal_(engine_), draw(spread) - spread / 2); };
      for (Index at = 0; at < n * n; ++at) {
        const auto [i, j] = std::pair(at % n, at / n);
        const bool is_outside = (shape == 1 && i > j + 1) || (shape == 2 && std::abs(i - j) != 1);
        a(i, j, b) = is_outside || draw(5) < zeros ? 0 : Number(part(), draw(2) * part());
        if (i < j && (shape == 3 || (shape == 2 && whole))) a(i, j, b) = -a(j, i, b);
      }
    }
    return a;
  }

  void expect_all_pass(Index n, Index count) {
    const Dense a = awkward_matrices(n, count);
    for (const Trial& trial : {schur_call(a), eig_call(a, {{"allow_defective", 1}})}) {
      const Results results = run(trial);
      for (Index b = 0; b < count; ++b) ASSERT_TRUE(is_right(trial.member(b), results.member(b))) << b;
    }
  }

 private:
  std::mt19937_64 engine_{7};
  std::normal_distribution<double> normal_;
};

TEST_P(EigProperty, AwkwardMatricesPassInOneJob) {
  tuning_of(queue).busy_threads = 1;
  for (const Index n : {2, 3, 4, 5, 8}) expect_all_pass(n, effort(500, 60, 20));
}

TEST_P(EigProperty, AwkwardMatricesPassByStages) {
  force_tuning_down(queue);
  for (const Index n : effort<Sizes>({3, 9, 20}, {9}, {8})) expect_all_pass(n, effort(100, 4, 2));
}

VERLA_INSTANTIATE(EigProperty, targets());

}  // namespace
}  // namespace verla::testing
