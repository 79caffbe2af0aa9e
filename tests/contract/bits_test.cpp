// The same input gives the same bits.
#include <future>

#include "contract/fixture.hpp"

namespace verla::testing {
namespace {

class ContractBits : public Contract {
 protected:
  [[nodiscard]] std::vector<Results> run_each(const std::vector<Trial>& all) const {
    std::vector<Results> results(all.size());
    std::ranges::transform(all, results.begin(), [&](const Trial& trial) { return run(trial); });
    return results;
  }

  void expect_serial_bits(const Queue& first, const Queue& second) {
    const std::vector<Trial> all = trials(effort<Shapes>({{9, 9}, {90, 70}, {1100, 4}}, {{34, 3}}, {{5, 3}}));
    const std::vector<Results> serial = run_each(all);
    const auto work = [&](const Queue& own, std::size_t start) {
      for (std::size_t step = start; step < start + effort<std::size_t>(100, all.size(), 4); ++step) {
        const std::size_t k = step % all.size();
        ASSERT_TRUE(same_bits(run(all[k], own), serial[k])) << all[k].describe();
      }
    };
    auto other = std::async(std::launch::async, work, second, 1);
    work(first, 0);
    other.get();
  }
};

// Each new emulator queue runs the threads of a kernel in another order.
TEST_P(ContractBits, OnEveryRunWhateverRanBefore) {
  const Queue other = open_queue(backend);
  for (const Shape shape : effort<Shapes>({{7, 5}, {32, 32}, {130, 70}, {2500, 9}}, small_and_large, small_and_large)) {
    const std::vector<Trial> all = trials(shape, shape.rows <= 32 ? effort(20, 3, 1) : 1);
    const std::vector<Results> expected = run_each(all);
    for (Index repeat = 0; repeat < effort(backend == Backend::cuda ? 20 : 3, 1, 1); ++repeat) {
      for (std::size_t k = 0; k < all.size(); ++k) {
        EXPECT_TRUE(succeeded(expected[k].reports[0].status)) << all[k].describe();
        ASSERT_TRUE(same_bits(run(all[k], repeat == 0 ? other : queue), expected[k])) << all[k].describe();
      }
    }
  }
}

TEST_P(ContractBits, WhateverTheOtherMembersHold) {
  for (Trial trial : trials(
           effort<Shapes>({{3, 3}, {7, 5}, {32, 32}, {35, 35}, {150, 40}, {2500, 5}}, small_and_large, {{7, 5}}), 5)) {
    const Results expected = run(trial).member(2);
    EXPECT_TRUE(succeeded(expected.reports[0].status)) << trial.describe();
    Dense& a = trial.given.inputs[0];
    const Dense uneven =
        tabulate(a.rows, a.cols, [&](Index i, Index j) { return std::ldexp(1.0, -static_cast<int>(i + j) % 60); });
    a = rounded(stack({a.member(0) * not_a_number, uneven, a.member(2), a.member(3) * (type.huge / 8),
                       a.member(4) * type.tiny}),
                dtype);
    EXPECT_TRUE(same_bits(run(trial).member(2), expected)) << trial.describe();
  }
}

TEST_P(ContractBits, WhateverTheSeedOfTheCheck) {
  force_tuning_down(queue);
  for (const Trial& trial : trials(Shape{12, 9})) {
    const Results usual = run(trial);
    const Results reseeded = run(trial.with({.seed = 12345}));
    EXPECT_TRUE(is_right(trial, reseeded));
    EXPECT_TRUE(same_bits({reseeded.outputs, usual.reports}, usual)) << trial.describe();
    if (trial.routine().kind == detail::Kind::plain || !trial.example->draws_probes) continue;
    EXPECT_NE(reseeded.reports[0].residual, usual.reports[0].residual) << trial.describe();
  }
}

TEST_P(ContractBits, FromTwoThreadsOnOneQueue) { expect_serial_bits(queue, queue); }

TEST_P(ContractBits, FromTwoThreadsOnTwoQueues) { expect_serial_bits(queue, open_queue(backend)); }

VERLA_INSTANTIATE(ContractBits, targets());

class ContractThreads : public Contract {};

TEST_P(ContractThreads, OneTwoAndThreeGiveTheSameBits) {
  using Batches = std::vector<std::pair<Shape, Index>>;
  for (const auto& [shape, count] : effort<Batches>(
           {{{8, 8}, 301}, {{40, 35}, 11}, {{130, 70}, 4}, {{330, 270}, 1}, {{20'000, 9}, 1}}, {}, {{{40, 35}, 3}})) {
    for (const Trial& trial : trials(shape, count)) {
      const auto run_on = [&](int threads) { return run(trial, Queue(Device::cpu(), {.threads = threads})); };
      const Results serial = run_on(1);
      EXPECT_TRUE(succeeded(serial.reports[0].status)) << trial.describe();
      for (const int threads : {2, 3})
        EXPECT_TRUE(same_bits(run_on(threads), serial)) << trial.describe() << " on " << threads;
    }
  }
}

VERLA_INSTANTIATE(ContractThreads, targets({all_dtypes.begin(), all_dtypes.end()}, {Backend::cpu}));

}  // namespace
}  // namespace verla::testing
