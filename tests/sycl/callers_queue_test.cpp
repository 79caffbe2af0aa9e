// Verla on the caller's own SYCL queue, with USM and SYCL's events. This file is compiled by DPC++.
#include <gtest/gtest.h>

#include <bit>
#include <future>
#include <random>

#include "verla/sycl.hpp"
#include "verla/verla.hpp"

namespace {

using verla::from_sycl;
using verla::Index;
using verla::to_sycl;

template <class T>
auto usm(const sycl::queue& queue, Index size, sycl::usm::alloc kind = sycl::usm::alloc::device) {
  const auto release = [queue](T* memory) { sycl::free(memory, queue); };
  return std::unique_ptr<T[], decltype(release)>(sycl::malloc<T>(size, queue, kind), release);
}

/// The parameter is whether the caller's queue is in order.
class CallersQueue : public testing::TestWithParam<bool> {
 protected:
  sycl::queue own = GetParam() ? sycl::queue(sycl::property::queue::in_order()) : sycl::queue();
  verla::Queue queue = from_sycl(own);

  template <class T>
  void expect_rotations_finished() {
    const auto pair = usm<T>(own, 2);
    for (int repeat = 0; repeat < 10'000; ++repeat) {
      const sycl::event filled = own.fill(pair.get(), T{1}, 2);
      const verla::Event turned = verla::rot<T>(queue, verla::contiguous(&pair[0], 1), verla::contiguous(&pair[1], 1),
                                                1, T{1}, {.after = {from_sycl(filled)}});
      std::array<T, 2> got{};
      own.copy(pair.get(), got.data(), 2, to_sycl(turned)).wait();
      ASSERT_EQ(got, (std::array<T, 2>{2, 0})) << "at repeat " << repeat;
    }
  }

  void expect_twice_the_identity_factored(Index n, int repeats) {
    const verla::Queue second = from_sycl(own);
    std::vector<float> identity(n * n);
    std::vector<float> twice(n * n);
    for (Index j = 0; j < n; ++j) twice[j * (n + 1)] = 2 * (identity[j * (n + 1)] = 1);
    const auto a = usm<float>(own, n * n);
    const auto tau = usm<float>(own, n);
    const auto matrix = verla::column_major(a.get(), n, n);
    const auto taus = verla::contiguous(tau.get(), n);
    const Index bytes =
        std::max(verla::geqrf_scratch_size<float>(queue, n, n), verla::ungqr_scratch_size<float>(queue, n, n, n));
    for (int repeat = 0; repeat < repeats; ++repeat) {
      const auto memory = usm<std::byte>(own, bytes);
      const std::span scratch(memory.get(), bytes);
      std::vector<float> r(n * n);
      std::vector<float> q(n * n);
      const sycl::event sent = own.copy(twice.data(), a.get(), n * n);
      const verla::Event factored = verla::geqrf(queue, matrix, taus, {.after = {from_sycl(sent)}, .scratch = scratch});
      const sycl::event kept = own.copy(a.get(), r.data(), n * n, to_sycl(factored));
      const verla::Event formed = verla::ungqr<float>(repeat % 2 == 0 ? queue : second, matrix, taus,
                                                      {.after = {from_sycl(kept)}, .scratch = scratch});
      own.copy(a.get(), q.data(), n * n, to_sycl(formed)).wait();
      ASSERT_TRUE(r == twice && q == identity) << "at order " << n << ", repeat " << repeat;
    }
    queue.wait();
    second.wait();
  }
};

TEST_P(CallersQueue, AComplexRotationHasFinishedWithItsEvent) {
  expect_rotations_finished<std::complex<float>>();
  expect_rotations_finished<std::complex<double>>();
}

TEST_P(CallersQueue, QrChainedByEventsIsRightEveryTime) {
  expect_twice_the_identity_factored(256, 100);
  expect_twice_the_identity_factored(1024, 2);
}

TEST_P(CallersQueue, BothPartsOfAComplex32SumAreExact) {
  namespace sparse = verla::sparse;
  constexpr std::array lengths{0, 1, 31, 32, 33, 100};
  constexpr Index lines = lengths.size();
  constexpr Index width = lengths.back();
  const auto offsets = usm<int>(own, lines + 1, sycl::usm::alloc::shared);
  const auto indices = usm<int>(own, lines * width, sycl::usm::alloc::shared);
  const auto values = usm<verla::Complex32>(own, lines * width);
  const auto sums = usm<verla::Complex32>(own, width);
  std::vector<verla::Complex32> entries;
  std::array<std::vector<std::complex<float>>, 2> exact{std::vector<std::complex<float>>(width),
                                                        std::vector<std::complex<float>>(lines)};
  for (Index i = 0; i <= lines; ++i) {
    offsets[i] = static_cast<int>(entries.size());
    for (int j = 0; i < lines && j < lengths.at(i); ++j) {
      const std::complex x(static_cast<float>(j % 5 - 1), static_cast<float>(2 - j % 3));
      indices[entries.size()] = j;
      entries.emplace_back(x);
      exact[0][j] += x;
      exact[1][i] += x;
    }
  }
  const Index count = std::ssize(entries);
  for (const bool by_rows : {true, false}) {
    const auto a = sparse::Matrix::borrow(queue, {by_rows ? sparse::Format::csr : sparse::Format::csc,
                                                  by_rows ? lines : width,
                                                  by_rows ? width : lines,
                                                  {offsets.get(), lines + 1, verla::Type::int32},
                                                  {indices.get(), count, verla::Type::int32},
                                                  {values.get(), count, verla::Type::complex32}});
    for (const int axis : {0, 1}) {
      const auto& expected = exact.at(by_rows ? axis : 1 - axis);
      std::vector<verla::Complex32> got(expected.size());
      const sycl::event sent = own.copy(entries.data(), values.get(), count);
      const verla::Event summed = reduce(queue, a, {.axis = axis}, verla::contiguous(sums.get(), std::ssize(got)),
                                         {.after = {from_sycl(sent)}});
      own.copy(sums.get(), got.data(), got.size(), to_sycl(summed)).wait();
      for (std::size_t k = 0; k < got.size(); ++k) EXPECT_EQ(static_cast<std::complex<float>>(got[k]), expected[k]);
    }
  }
}

TEST_P(CallersQueue, ACallWaitsForItsEventsButItsCallerDoesNot) {
  const auto a = usm<float>(own, 4, sycl::usm::alloc::shared);
  const auto w = usm<float>(own, 2, sycl::usm::alloc::shared);
  std::promise<void> gate;
  const sycl::event written = own.submit([&](sycl::handler& handler) {
    handler.host_task([&] {
      gate.get_future().wait_for(std::chrono::minutes(2));
      std::ranges::copy(std::array{2.F, -1.F, -1.F, 2.F}, a.get());
    });
  });
  const verla::Event solved =
      verla::heevd_values(queue, verla::column_major(a.get(), 2, 2), verla::contiguous(w.get(), 2),
                          {.after = from_sycl(std::vector{written})});
  EXPECT_FALSE(solved.done());
  gate.set_value();
  own.wait();
  EXPECT_TRUE(solved.done());
  EXPECT_NO_THROW(solved.wait());
  EXPECT_FLOAT_EQ(w[0], 1);
  EXPECT_FLOAT_EQ(w[1], 3);
}

TEST_P(CallersQueue, MemoryOfAnotherContextIsRefused) {
  const sycl::queue apart(sycl::context(own.get_device()), own.get_device());
  const auto x = usm<float>(apart, 1);
  EXPECT_THROW(verla::scal<float>(queue, 2, verla::contiguous(x.get(), 1)), verla::InvalidArgument);
  EXPECT_NO_THROW(verla::scal<float>(from_sycl(apart), 2, verla::contiguous(x.get(), 1)).wait());
}

INSTANTIATE_TEST_SUITE_P(, CallersQueue, testing::Bool(),
                         [](const auto& info) { return info.param ? "in_order" : "out_of_order"; });

/// With the module's own flags, on numbers of every size, subnormal ones too.
template <class R, class Bits>
void expect_the_hosts_arithmetic() {
  constexpr Index count = 1 << 16;
  sycl::queue queue;
  const auto numbers = usm<std::array<R, 5>>(queue, count, sycl::usm::alloc::shared);
  std::mt19937_64 random(count);
  for (Index k = 0; k < count; ++k) {
    const auto draw = [&](int shift) {
      return std::bit_cast<R>(static_cast<Bits>(static_cast<Bits>(random()) >> shift | 1U));
    };
    numbers[k] = {draw(k % 8 == 0 ? 12 : 2), draw(2)};
  }
  const auto compute = [](std::array<R, 5> x) {
    return std::array{x[0], x[1], x[0] / x[1], std::sqrt(x[0]), (x[0] + x[1]) - x[0]};
  };
  queue.parallel_for(count, [=, all = numbers.get()](sycl::id<1> k) { all[k] = compute(all[k]); }).wait();
  for (Index k = 0; k < count; ++k) ASSERT_EQ(numbers[k], compute(numbers[k]));
}

TEST(DeviceArithmetic, QuotientsRootsAndSumsAreCorrectlyRounded) {
  expect_the_hosts_arithmetic<float, std::uint32_t>();
  expect_the_hosts_arithmetic<double, std::uint64_t>();
}

}  // namespace
