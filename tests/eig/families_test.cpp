// Hard matrices, on every route.
#include "eig/fixture.hpp"

namespace verla::testing {
namespace {

class EigFamilies : public EigFixture {
 protected:
  /// As one batch. The check must pass them with half of its limit to spare.
  void expect_all_pass(Index n) {
    const std::vector<GeneralMatrix> families = general_families(generator, dtype, n);
    std::vector<Dense> members(families.size());
    std::ranges::transform(families, members.begin(), &GeneralMatrix::matrix);
    const Dense a = stack(members);
    for (const Trial& trial : {schur_call(a), eig_call(a, {{"allow_defective", 1}})}) {
      const Results results = run(trial);
      for (Index b = 0; b < a.count; ++b) {
        SCOPED_TRACE(families[b].name);
        const Report& report = results.reports[b];
        EXPECT_TRUE(is_right(trial.member(b), results.member(b)));
        EXPECT_LT(std::max(report.residual, report.orthogonality), 15 * std::sqrt(n) * type.epsilon)
            << trial.describe();
        if (!families[b].has_basis || !results.outputs.contains("vectors")) continue;
        EXPECT_GT(report.rcond, 0x1p-14) << trial.describe();
      }
    }
  }
};

TEST_P(EigFamilies, PassInOneJob) {
  for (const Index n : effort<Sizes>({1, 2, 3, 4, 5, 8, 9, 17, 33, 64, 90}, {2, 3, 6}, {4})) expect_all_pass(n);
}

TEST_P(EigFamilies, PassWithAThreadToEach) {
  tuning_of(queue).busy_threads = 1;
  for (const Index n : effort<Sizes>({1, 2, 3, 4, 8}, {3, 8}, {3})) expect_all_pass(n);
}

TEST_P(EigFamilies, PassByStagesWithTinyWindows) {
  force_tuning_down(queue);
  for (const Index n : effort<Sizes>({1, 2, 3, 7, 13, 40}, {12}, {8})) expect_all_pass(n);
}

TEST_P(EigFamilies, PassAtLargerOrders) {
  const Sizes orders = backend == Backend::cuda ? Sizes{128, 160, 330} : effort<Sizes>({110}, {}, {});
  for (const Index n : orders) expect_all_pass(n);
  EXPECT_TRUE(works(eig_call(generator.gaussian(effort(500, 35, 5), effort(500, 35, 5)))));
}

TEST_P(EigFamilies, PassWhenOnlyTFitsInSharedMemory) {
  tuning_of(queue).group_bytes = 4096;
  EXPECT_TRUE(works(
      eig_call(generator.gaussian(type.single && !type.complex ? 20 : 13, type.single && !type.complex ? 20 : 13, 2))));
}

TEST_P(EigFamilies, SeveralGroupsShareOneMatrix) {
  force_tuning_down(queue);
  EXPECT_TRUE(works(schur_call(generator.gaussian(effort(70, 36, 12), effort(70, 36, 12)))));
}

TEST_P(EigFamilies, PassByStagesWithTheUsualWindows) {
  tuning_of<detail::EigTuning>(queue).fused_order = 0;
  const Index n = effort(100, 100, 6);
  EXPECT_TRUE(works(schur_call(generator.gaussian(n, n))));
}

VERLA_INSTANTIATE(EigFamilies, targets());

}  // namespace
}  // namespace verla::testing
