// Threads that solve at the same time get the bits that they would get alone.
#include <future>

#include "support/fixture.hpp"

namespace verla::testing {
namespace {

class Threads : public Fixture {
 protected:
  void expect_serial_bits(const Queue& first, const Queue& second) {
    const std::array inputs{generator.random(9, 5), generator.random(36), generator.random(effort(90, 33, 3))};
    std::vector<Answer> serial;
    for (const Dense& a : inputs) {
      serial.push_back(solve(a));
      EXPECT_TRUE(passes(a, serial.back()));
    }
    const auto work = [&](const Queue& own, std::size_t start) {
      for (std::size_t call = start; call < start + effort(100, 6, 3); ++call) {
        const std::size_t k = call % inputs.size();
        const Answer answer = (call % 2 == 0 ? testing::solve : solve_by_value)(own, dtype, inputs[k], {});
        ASSERT_TRUE(same_bits(answer, serial[k])) << "call " << call;
      }
    };
    auto other = std::async(std::launch::async, work, second, 1);
    work(first, 0);
    other.get();
  }
};

TEST_P(Threads, TwoOnOneQueueGetTheSerialBits) { expect_serial_bits(queue, queue); }

TEST_P(Threads, TwoOnTwoQueuesGetTheSerialBits) { expect_serial_bits(queue, open_queue(backend)); }

VERLA_INSTANTIATE(Threads, targets({Dtype::float32, Dtype::complex128}));

}  // namespace
}  // namespace verla::testing
