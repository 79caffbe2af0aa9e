// The misuse that QR's declarations do not imply. The contract suite has the rest.
#include "qr/fixture.hpp"

namespace verla::testing {
namespace {

class QrMisuse : public QrFixture {
 protected:
  void TearDown() override { EXPECT_TRUE(factors(gaussian(5, 3))) << "the queue is no longer usable"; }

  static void expect_rejected(const std::function<void()>& call, std::initializer_list<std::string_view> words) {
    EXPECT_TRUE(throws<InvalidArgument>(call, words)) << *words.begin();
  }

  const Matrix<double> a{queue, 50, 40, 3};
  const Matrix<double> q{queue, 50, 40, 3};
  const Matrix<double> r{queue, 40, 40, 3};
  const Vector<double> tau{queue, 40, 3};
  const Vector<Index> pivots{queue, 40, 3};
};

TEST_P(QrMisuse, FactorsOfAnotherShape) {
  expect_rejected([&] { factor_qr(queue, a, q.columns(0, 39), r); }, {"factor_qr: expected q", "50×40", "50×39"});
  expect_rejected([&] { check_qr(queue, a, q.columns(0, 39), r); }, {"check_qr: expected q", "50×40", "50×39"});
}

TEST_P(QrMisuse, ReflectorsThatDoNotFit) {
  expect_rejected([&] { ungqr(queue, a.transposed(), tau); }, {"ungqr: ", "no more columns than rows", "40×50"});
  expect_rejected([&] { ungqr(queue, a.columns(0, 39), tau); }, {"ungqr: expected tau", "39", "40"});
  expect_rejected([&] { unmqr(queue, Side::left, Form::plain, a.columns(0, 39), tau, q); },
                  {"unmqr: expected tau", "39", "40"});
  expect_rejected([&] { unmqr(queue, Side::left, Form::plain, a, tau, r); }, {"unmqr: expected c", "50×40", "40×40"});
  expect_rejected([&] { unmqr(queue, Side::right, Form::plain, a, tau, q); }, {"unmqr: expected c", "50×50", "50×40"});
}

TEST_P(QrMisuse, ASystemThatDoesNotFit) {
  const std::span<Index> ranks = pivots;
  expect_rejected([&] { lstsq(queue, a, r); }, {"lstsq: expected b", "50×40", "40×40"});
  expect_rejected([&] { gelsy(queue, a, q, r, ranks.first(2), tau); }, {"gelsy: expected ranks", "3", "2"});
  expect_rejected([&] { lstsq(queue, a, q, {.rcond = not_a_number}); }, {"lstsq: expected rcond", "nan"});
  for (const double rcond : {-0.5, 1.0, not_a_number}) {
    expect_rejected([&] { gelsy(queue, a, q, r, ranks, tau, {.rcond = rcond}); },
                    {"gelsy: expected rcond", std::to_string(rcond)});
  }
}

TEST_P(QrMisuse, AnOverlapInPlaceIsToldByTheCallersNames) {
  expect_rejected([&] { ungqr(queue, r, r.column(39)); }, {"ungqr: expected tau", "overlap"});
  expect_rejected([&] { unmqr(queue, Side::left, Form::plain, a, tau, a); }, {"unmqr: expected c", "overlap"});
}

TEST_P(QrMisuse, NullMemoryAndNegativeSizes) {
  const MatrixView<double> null = column_major<double>(nullptr, 50, 40, 3);
  expect_rejected([&] { pivoted_qr(queue, null); }, {"pivoted_qr: expected a", "null"});
  expect_rejected([&] { qr(queue, a.columns(0, -1)); }, {"qr: ", "negative", "-1"});
  expect_rejected([&] { geqrf_scratch_size<double>(queue, 5, -4); }, {"geqrf_scratch_size: ", "negative", "-4"});
  expect_rejected([&] { gelsy_scratch_size<double>(queue, 5, 4, -2); }, {"gelsy_scratch_size: ", "negative", "-2"});
}

VERLA_INSTANTIATE(QrMisuse, targets({Dtype::float64}));

}  // namespace
}  // namespace verla::testing
