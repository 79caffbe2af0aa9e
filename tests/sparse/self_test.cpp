// Sparse kernels that a driver compiles test themselves on first use.
#include "support/fixture.hpp"
#include "support/sabotage.hpp"
#include "verla/sparse.hpp"

namespace verla::testing {
namespace {

class SparseSelfTest : public Fixture {
 protected:
  template <class T>
  void make_one_entry() const {
    const std::vector<int> offsets{0, 1};
    const std::vector<int> columns{0};
    const std::vector<T> values(1);
    sparse::Matrix::copy(queue, sparse::csr(1, 1, offsets, columns, values));
  }
};

TEST_P(SparseSelfTest, AMiscompiledTypeIsRefusedEveryTimeAndTheOthersWork) {
  {
    const Sabotage sabotage(queue, dtype, Fault::lost_real_half);
    for (int attempt = 0; attempt < 2; ++attempt) {
      EXPECT_TRUE(
          throws<DeviceError>([&] { make_one_entry<Complex32>(); },
                              {"complex32", "sycl:0", "sum of row 0 is (0,-50), not (32,-50)", "verla doctor"}));
    }
    EXPECT_NO_THROW(make_one_entry<Float16>());
  }
  EXPECT_NO_THROW(make_one_entry<Complex32>());
}

VERLA_INSTANTIATE(SparseSelfTest, targets({Dtype::float32}, {Backend::sycl}));

}  // namespace
}  // namespace verla::testing
