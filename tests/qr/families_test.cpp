// The twenty hard families, square, tall and wide, and the shapes at which QR changes its path.
#include <algorithm>
#include <set>

#include "qr/fixture.hpp"

namespace verla::testing {
namespace {

class QrFamilies : public QrFixture {
 protected:
  /// Square, cut tall and cut wide, for each order.
  static Shapes cuts(const Sizes& orders) {
    Shapes shapes;
    for (const Index n : orders) shapes.insert(shapes.end(), {{n, n}, {n, (n + 2) / 3}, {(n + 2) / 3, n}});
    return shapes;
  }

  /// A member alone need not be measured again if it has the bits that passed in the batch.
  void expect_alone_and_batched(const Trial& call, const std::vector<NamedMatrix>& families) const {
    const Results batched = run(call);
    EXPECT_TRUE(is_right(call, batched));
    for (Index b = 0; b < family_count; b += effort(1, 1, 10)) {
      const Results alone = run(call.member(b));
      if (!same_bits(alone, batched.member(b))) {
        EXPECT_TRUE(is_right(call.member(b), alone)) << families[b].name;
      }
    }
  }

  void expect_factored(const Sizes& orders) {
    for (const Shape shape : cuts(orders)) {
      const std::vector<NamedMatrix> families = cut_families(generator, shape);
      const Dense a = stack(families);
      expect_alone_and_batched(qr_call("geqrf", a), families);
      for (const QrMode mode : all_qr_modes) {
        // Unless the matrix is tall, the complete factors are the reduced ones.
        if (mode == QrMode::complete && shape.rows <= shape.cols) continue;
        expect_alone_and_batched(qr_call("factor_qr", a, mode), families);
      }
    }
  }
};

TEST_P(QrFamilies, PassAloneAndInAMixedBatch) {
  expect_factored(effort<Sizes>({2, 3, 8, 32, 48, 90, 200}, {3, 8, 32, 48}, {8, 34}));
}

TEST_P(QrFamilies, PassWithTinyBlocks) {
  force_tuning_down(queue);
  expect_factored(effort<Sizes>({2, 8, 48}, {14}, {8}));
}

TEST_P(QrFamilies, PassWhenTallEnoughForTsqr) {
  const auto expect_stacked_copies_pass = [&](Index order, Index cols, Index rows) {
    std::vector<Dense> members;
    for (const NamedMatrix& family : cut_families(generator, {order, cols})) {
      // The halving keeps the longer columns of the largest family in range.
      const double scale = std::ldexp(1.0, -std::ilogb(static_cast<double>(rows) / static_cast<double>(order)) / 2);
      members.push_back(tabulate(rows, cols, [&](Index i, Index j) { return family.matrix(i % order, j) * scale; }));
    }
    EXPECT_TRUE(factors(rounded(stack(members), dtype), {QrMode::reduced, QrMode::r}));
  };
  const Index longest = std::min<Index>(tuning_of<HouseholderTuning>(queue).column_bytes / type.bytes, 1 << 14);
  if (!is_light_run()) expect_stacked_copies_pass(48, effort(backend == Backend::cuda ? 35 : 6, 3, 0), 2 * longest + 5);
  force_tuning_down(queue);
  expect_stacked_copies_pass(32, effort(11, 4, 4), effort(500, 80, 45));
}

// Its later reflectors are made of rounding errors, which must respect the triangles of each stack.
TEST_P(QrFamilies, OnesPassThroughSeveralLevelsOfTsqr) {
  force_tuning_down(queue);
  for (Index m = 100; m < 600; m += effort(13, 200, 500)) EXPECT_TRUE(factors(Dense(m, 5, 1, 1.0)));
}

TEST_P(QrFamilies, PassWithPivoting) {
  for (const Shape shape : cuts(effort<Sizes>({3, 8, 48}, {9}, {4}))) {
    const std::vector<NamedMatrix> families = cut_families(generator, shape);
    expect_alone_and_batched(qr_call("geqp3", stack(families)), families);
  }
}

TEST_P(QrFamilies, HaveLeastSquaresSolutions) {
  for (const Shape shape : cuts(effort<Sizes>({3, 8, 48}, {9}, {4}))) {
    const std::vector<NamedMatrix> families = cut_families(generator, shape);
    // Right-hand sides in the scale of the matrix keep the solutions in range.
    std::vector<Dense> sides;
    sides.reserve(family_count);
    for (const NamedMatrix& family : families) sides.push_back(times(family.matrix, gaussian(shape.cols, 2) * 0.125));
    expect_alone_and_batched(fit(stack(families), stack(sides)), families);
  }
}

VERLA_INSTANTIATE(QrFamilies, targets());

class QrSizes : public QrFixture {
 protected:
  /// The sizes around each entry of the queue's tuning.
  [[nodiscard]] std::set<Index> boundaries(Index largest) const {
    const HouseholderTuning& table = tuning_of<HouseholderTuning>(queue);
    const Index column = table.column_bytes / type.bytes;
    return around_edges(
        {tuning_of<QrTuning>(queue).fused_order, table.panel_width, table.block, tuning_of(queue).worker_order,
         tuning_of(queue).long_sum_rows, column, column + table.panel_width},
        largest);
  }
};

TEST_P(QrSizes, ZeroOneAndTwoPassInEveryRoutine) {
  on_both_routes([&] {
    for (const Index m : {0, 1, 2, 40}) {
      for (const Index n : {0, 1, 2, 40}) {
        if (std::min(m, n) > 2 || (is_light_run() && m + n != 2)) continue;
        EXPECT_TRUE(factors(gaussian(m, n, 2), {QrMode::complete, QrMode::r}));
        for (const char* routine : all_qr_routines) EXPECT_TRUE(works(gaussian_call(routine, {m, n}, 2)));
      }
    }
  });
}

TEST_P(QrSizes, ShapesThatAGroupHoldsPassInEveryFormAndLayout) {
  const Index most = type.bytes == 4 ? 128 : type.bytes == 8 ? 96 : 64;
  std::vector<Shape> shapes{{most - 1, 34}, {17, 33}, {35, most}, {64, 64}, {most, most}, {most + 1, 40}, {65, 47}};
  shapes.resize(effort(7, 3, 1));
  for (const Shape shape : shapes) {
    const Dense a = gaussian(shape.rows, shape.cols, effort(3, 1, 1));
    EXPECT_TRUE(factors(a, {QrMode::complete, QrMode::r}));
    EXPECT_TRUE(works(qr_call("geqrf", a).with({.input = Layout::row_major, .in_place = true})));
  }
}

TEST_P(QrSizes, EverySmallShapePasses) {
  const Index step = effort(1, 37, 401);
  const Index side = detail::max_fused_qr_order + 2;
  for (Index at = 0; at < side * side; at += step) {
    const Dense a = gaussian(at % side + 1, at / side + 1, at % 5 == 0 ? 3 : 1);
    EXPECT_TRUE(factors(a, {all_qr_modes.at(at % all_qr_modes.size())}));
  }
}

TEST_P(QrSizes, EverySmallShapePassesWithTinyBlocks) {
  force_tuning_down(queue);
  constexpr Index side = 22;
  for (Index at = 0; at < side * side; at += effort(3, 47, 301)) {
    EXPECT_TRUE(factors(gaussian(at % side + 1, at / side + 1, 2), {all_qr_modes.at(at / 3 % all_qr_modes.size())}));
  }
}

TEST_P(QrSizes, SquaresOnEachSideOfEveryTileAndCrossoverPass) {
  for (const Index n : boundaries(effort(256, 64, 4))) EXPECT_TRUE(factors(gaussian(n, n)));
}

TEST_P(QrSizes, ColumnsOnEachSideOfEveryTileAndCrossoverPass) {
  const Index width = tuning_of<HouseholderTuning>(queue).panel_width;
  for (const Index m : boundaries(effort(4096, 1024, 4))) EXPECT_TRUE(factors(gaussian(m, effort(width + 1, 3, 3))));
}

TEST_P(QrSizes, RowsOnEachSideOfEveryTilePass) {
  for (const Index n : boundaries(effort(1024, 64, 4))) EXPECT_TRUE(factors(gaussian(effort(35, 3, 3), n)));
}

TEST_P(QrSizes, EveryLengthOfTheLastChunkPassesAtEveryDepthOfTsqr) {
  force_tuning_down(queue);
  const Index chunk = tuning_of<HouseholderTuning>(queue).column_bytes / type.bytes;
  const Index deeper = chunk * (chunk / tuning_of<HouseholderTuning>(queue).panel_width - 1);
  for (const Index start : {chunk, deeper}) {
    for (Index m = start; m <= start + chunk + tuning_of<HouseholderTuning>(queue).panel_width; m += effort(1, 7, 50))
      EXPECT_TRUE(factors(gaussian(m, 4)));
  }
}

TEST_P(QrSizes, AVeryTallMatrixPasses) {
  EXPECT_TRUE(factors(gaussian(effort(type.complex ? 70'001 : 1 << 20, 2500, 300), 4)));
  EXPECT_TRUE(factors(gaussian(effort(20'011, 300, 40), effort(37, 34, 3))));
  tuning_of<HouseholderTuning>(queue).tall_rows = 1;
  EXPECT_TRUE(factors(gaussian(effort(3001, 100, 40), effort(70, 34, 3))));
}

// On a GPU, groups that each hold half of the rows that they could, or all, then share the panel.
TEST_P(QrSizes, APanelOfAFewGroupsPasses) {
  const Index longest = detail::max_gpu_qr_column_bytes / type.bytes;
  for (const Index m :
       effort<Sizes>({longest + 1, 2 * longest + 1, 9 * longest + 3, 17 * longest}, {longest + 1, 2 * longest}, {})) {
    EXPECT_TRUE(factors(gaussian(m, 33), {QrMode::r})) << m;
    if (backend != Backend::cuda) continue;
    EXPECT_TRUE(factors(Dense(m, 33, 1, 1.0))) << m;
  }
}

TEST_P(QrSizes, TheLargestBlocksThatKernelsAllowPass) {
  tuning_of<HouseholderTuning>(queue).block = detail::max_reflector_block;
  tuning_of<HouseholderTuning>(queue).least_blocks = 1;
  const Index n = effort(detail::max_reflector_block + 37, 70, 35);
  EXPECT_TRUE(factors(gaussian(n + 10, n)));
}

TEST_P(QrSizes, ALargeMatrixPasses) {
  const Index n = effort(backend == Backend::cuda ? 2100 : 700, 70, 40);
  const Trial call = qr_call("factor_qr", gaussian(n + 30, n));
  const Results answer = run(call);
  ASSERT_EQ(answer.reports[0].status, Status::ok);
  // Whole residuals would take too long at this size, so they are taken on a few vectors.
  const Dense& q = answer["q"];
  const Dense x = gaussian(n, 2);
  const Dense expected = times(call.given.inputs[0], x);
  EXPECT_LT(distance(times(q, times(upper_part(answer["r"]), x)), expected), tolerance(n) * one_norm(expected));
  EXPECT_LT(product_gap(q, times(q, x), x, dtype), tolerance(n) * one_norm(x));
}

TEST_P(QrSizes, BlocksOfOnePass) {
  force_tuning_down(queue);
  tuning_of<HouseholderTuning>(queue).panel_width = tuning_of<HouseholderTuning>(queue).block =
      tuning_of<HouseholderTuning>(queue).reflector_block = 1;
  tuning_of(queue).piece_bytes = 0;
  for (const char* routine : all_qr_routines) EXPECT_TRUE(works(gaussian_call(routine, {effort(45, 12, 5), 4}, 2)));
}

VERLA_INSTANTIATE(QrSizes, targets());

}  // namespace
}  // namespace verla::testing
