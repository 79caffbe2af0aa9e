// How much scratch the eigensolver needs.
#include "backends/gpu/kernels.hpp"
#include "support/fixture.hpp"

namespace verla::testing {
namespace {

class Storage : public Fixture {};

TEST_P(Storage, ScratchSizesDoNotOverflow) {
  for (const bool vectors : {true, false}) {
    for (const Index n : {32'767, 50'000, 1'000'000}) {
      const Index matrix_bytes = n * n * type.bytes;
      EXPECT_GE(scratch_size(queue, dtype, n, 1, vectors), matrix_bytes);
      EXPECT_LE(scratch_size(queue, dtype, n, 1, vectors), 8 * matrix_bytes);
    }
    EXPECT_THROW(scratch_size(queue, dtype, Index{1} << 32, 1, vectors), OutOfMemory);
  }
}

TEST_P(Storage, AGpusBlockSizesNeedAtMostThreeTimesTheInput) {
  tuning_of(queue) = detail::gpu::default_tuning();
  for (Index n = 33; n <= 50'000; n += 1 + n / 1100 * 97) {
    for (const Index count : {1, 3, 4096}) {
      for (const bool vectors : {true, false})
        ASSERT_LE(scratch_size(queue, dtype, n, count, vectors), 3 * n * n * count * type.bytes) << count << "x" << n;
    }
  }
}

VERLA_INSTANTIATE(Storage, targets());

}  // namespace
}  // namespace verla::testing
