// The public functions of verla/svd.hpp.
#include "svd/fixture.hpp"

namespace verla::testing {
namespace {

class SvdApi : public SvdFixture {
 protected:
  std::vector<double> entries{0, 4, 0, 0, 0, 0, 0, 2, 1, 0, 0, 0};  // the values are 4, 2 and 1
  MatrixView<const double> a = column_major<const double>(entries.data(), 4, 3);
  Dense dense = dense_of(entries, 4, 3, 1);
};

TEST_P(SvdApi, TheValueLevelGivesFactorsThatItsCheckAccepts) {
  for (const bool full : {false, true}) {
    const auto [u, s, vh, report] = svd(queue, a, {.full_matrices = full});
    EXPECT_EQ(u.cols, full ? 4 : 3);
    EXPECT_LT(svd_error(dense, dense_of(u), dense_of(s), dense_of(vh), dtype), svd_limit);
    EXPECT_EQ(check_svd(queue, a, u, s, vh).status, Status::ok);
    EXPECT_EQ(check_svd(queue, a, u, contiguous(entries.data() + 7, 3), vh).status, Status::check_failed);
  }
  EXPECT_EQ(svdvals(queue, a.transposed()).s.to_host(), (std::vector<double>{4, 2, 1}));
  const auto [u, p, report] = polar(queue, a, {.side = Side::left});
  EXPECT_LT(polar_error(dense, dense_of(u), dense_of(p), column_of({4, 2, 1}), false, dtype), svd_limit);
}

TEST_P(SvdApi, TruncationKeepsAsFewAsEitherLimitAllows) {
  const std::vector<std::tuple<Truncation, Index, double>> cases{{{}, 3, 0},
                                                                 {{.k = 2}, 2, 1.0 / 21},
                                                                 {{.k = 9}, 3, 0},
                                                                 {{.k = 0}, 0, 1},
                                                                 {{.cutoff = 0.04}, 3, 0},
                                                                 {{.cutoff = 0.05}, 2, 1.0 / 21},
                                                                 {{.cutoff = 0.99}, 1, 5.0 / 21},
                                                                 {{.k = 1, .cutoff = 0.05}, 1, 5.0 / 21}};
  for (const auto& [options, kept, discarded] : cases) {
    const auto cut = truncated_svd(queue, a, options);
    EXPECT_EQ(std::tuple(cut.u.cols, cut.s.size, cut.vh.rows), std::tuple(kept, kept, kept));
    EXPECT_DOUBLE_EQ(cut.discarded.at(0), discarded);
  }
  const auto first = truncated_svd(queue, a, {.k = 1});
  EXPECT_TRUE(is_close(times(dense_of(first.u), dense_of(first.vh)) * first.s.to_host()[0],
                       from_rows({{0, 0, 0}, {4, 0, 0}, {0, 0, 0}, {0, 0, 0}})));
}

TEST_P(SvdApi, RanksAndConditionsFollowTheValues) {
  EXPECT_EQ(matrix_rank(queue, a), std::vector<Index>{3});
  EXPECT_EQ(matrix_rank(queue, a, {.rtol = 0.25}), std::vector<Index>{2});
  EXPECT_EQ(pinv(queue, a, {.atol = 2}).ranks, std::vector<Index>{1});
  EXPECT_EQ(cond(queue, a), std::vector<double>{4});
  EXPECT_EQ(cond(queue, a.block(1, 0, 3, 3)), std::vector<double>{infinity});
}

TEST_P(SvdApi, TheQueueLevelWorksInTheScratchThatItAsksFor) {
  force_tuning_down(queue);
  const Matrix<double> input(queue, a);
  const Matrix<double> u(queue, 4, 3);
  const Matrix<double> square(queue, 3, 3);
  const Vector<double> s(queue, 3);
  const Vector<double> norms(queue, 3);
  const Vector<Index> ranks(queue, 1);
  const auto with = [&](Index bytes, const std::function<Event(std::span<std::byte>)>& call) {
    call(Buffer(queue, bytes)).wait();
    EXPECT_TRUE(is_close(dense_of(s), column_of({4, 2, 1})));
  };
  with(gesdd_scratch_size<double>(queue, 4, 3, SvdVectors::none),
       [&](auto scratch) { return gesdd_values(queue, input, s, {.scratch = scratch}); });
  with(gesdd_scratch_size<double>(queue, 4, 3, SvdVectors::reduced),
       [&](auto scratch) { return gesdd<double>(queue, input, u, s, square, {.scratch = scratch}); });
  EXPECT_LT(svd_error(dense, dense_of(u), dense_of(s), dense_of(square), dtype), svd_limit);
  with(gepolar_scratch_size<double>(queue, 4, 3, Side::right),
       [&](auto scratch) { return gepolar<double>(queue, input, u, square, s, {.scratch = scratch}); });
  EXPECT_TRUE(is_close(dense_of(square), from_rows({{4, 0, 0}, {0, 2, 0}, {0, 0, 1}})));
  with(gepinv_scratch_size<double>(queue, 4, 3),
       [&](auto scratch) { return gepinv<double>(queue, input, u.transposed(), ranks, s, {.scratch = scratch}); });
  EXPECT_TRUE(is_close(times(conjugate_transpose(dense_of(u)), dense), identity(3)));
  with(gelsd_scratch_size<double>(queue, 4, 3, 3), [&](auto scratch) {
    return gelsd<double>(queue, input, input, square, ranks, norms, s, {.scratch = scratch, .rtol = 0.3});
  });
  EXPECT_EQ(ranks.to_host(), std::vector<Index>{2});
  EXPECT_TRUE(is_close(dense_of(norms), column_of({0, 0, 1})));
}

TEST_P(SvdApi, BadOptionsAreNamed) {
  const Matrix<double> input(queue, a);
  const Matrix<double> u(queue, 4, 2);
  const Matrix<double> vh(queue, 3, 3);
  const Vector<double> s(queue, 3);
  EXPECT_TRUE(throws<InvalidArgument>([&] { gesdd<double>(queue, input, u, s, vh); }, {"gesdd", "both", "2 and 3"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { truncated_svd(queue, a, {.k = -1}); }, {"truncated_svd", "k", "-1"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { cond(queue, a.columns(0, 0)); }, {"cond", "entries"}));
  for (const double bad : {-1.0, not_a_number}) {
    EXPECT_TRUE(throws<InvalidArgument>([&] { truncated_svd(queue, a, {.cutoff = bad}); }, {"cutoff"}));
    EXPECT_TRUE(throws<InvalidArgument>([&] { pinv(queue, a, {.rtol = bad}); }, {"pinv", "rtol"}));
    EXPECT_TRUE(throws<InvalidArgument>([&] { matrix_rank(queue, a, {.atol = bad}); }, {"matrix_rank", "atol"}));
  }
}

VERLA_INSTANTIATE(SvdApi, targets({Dtype::float64}));

}  // namespace
}  // namespace verla::testing
