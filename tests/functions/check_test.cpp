// The check of the product can fail.
#include "cholesky/fixture.hpp"
#include "functions/small.hpp"
#include "support/after_each.hpp"
#include "svd/product_tasks.hpp"

namespace verla::testing {
namespace {

class FunctionFaults : public Contract {};

TEST_P(FunctionFaults, AWrongEntryOfALargeProductIsCaught) {
  using Mirror = detail::MirrorLower<double>;
  force_tuning_down(queue);
  const Trial trial = Trial::of("hefun", {{definite_matrices(generator, dtype, 12)}, {{'c', 0}}, {{"exponent", 0.5}}});
  EXPECT_EQ(run(trial).reports[0].status, Status::ok);
  const AfterEach<Mirror> fault(queue,
                                [](detail::Stream& stream, const Mirror& job) { nudge_entry(stream, job.a, 2, 7); });
  EXPECT_TRUE(is_refused(trial, run(trial)));
}

VERLA_INSTANTIATE(FunctionFaults, targets({Dtype::float64}));

/// The eigensystem of [[5, 4], [4, 5]], with a number that changes after one of the steps.
struct ClumsyRows {
  static constexpr bool has_thread_for_row = false;

  double* victim;
  mutable int steps_left;
  mutable std::array<detail::Image<double>, 2> images{};
  mutable std::array<double, 6> room{};

  template <class Visit>
  void each(Visit visit) const {
    once([&] { visit(0), visit(1); });
  }
  template <class Work>
  void once(Work work) const {
    work();
    if (steps_left-- == 0) *victim *= 1 + 1e-10;
  }

  static double v(int i, int k) { return (i == 1 && k == 0 ? -1 : 1) * std::sqrt(0.5); }
  static double value(int k) { return 1 + 8 * k; }
  auto& image(int k) const { return images.at(k); }
  double& weight(int k) const { return room.at(k); }
  double& projection(int k) const { return room.at(2 + k); }
  double& error(int k) const { return room.at(4 + k); }
};

TEST(FunctionFusedFaults, AnyEntryThatChangesAfterTheProductIsCaught) {
  using namespace detail;
  const std::array<double, 4> a{5, 4, 4, 5};
  std::array<double, 2> values{1, 9};
  std::array<double, 4> x{};
  Report solved{Status::ok};
  Report report;
  Index rank = 0;
  const ApplySmallFunction<double> job{
      {{column_major(a.data(), 2, 2), Triangle::both}, contiguous(values.data(), 2), {}, &solved, true},
      {SpectralFunction<double>::Kind::fractional_power, 0.5, 0, false, 0, false, 0, 0},
      column_major(x.data(), 2, 2),
      contiguous(&rank, 1),
      &report};
  constexpr int product_step = 4;
  for (double& entry : x) {
    for (const int step : {-1, product_step}) {
      const ClumsyRows rows{&entry, step};
      SmallProduct<double, ClumsyRows>(job, 0, rows).run();
      EXPECT_EQ(report.status, step < 0 ? Status::ok : Status::check_failed);
    }
  }
}

}  // namespace
}  // namespace verla::testing
