// Naming and finding devices.
#include "support/fixture.hpp"

namespace verla::testing {
namespace {

class Devices : public Fixture {};

TEST_P(Devices, NamesParseAndPrint) {
  EXPECT_EQ(Device::parse("cpu"), Device::cpu());
  EXPECT_EQ(Device::parse("auto"), Device::best());
  EXPECT_EQ(Device::parse("cuda").name(), "cuda:0");
  for (const char* name : {"cpu", "cuda:3", "sycl:12"}) EXPECT_EQ(Device::parse(name).name(), name);
}

TEST_P(Devices, AnyOtherNameIsRefused) {
  for (const char* name : {"", "gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999", "cpu:0", "CUDA"}) {
    EXPECT_TRUE(throws<InvalidArgument>([&] { Device::parse(name); }, {"cuda:N", name}));
  }
}

TEST_P(Devices, EachBackEndHasDevicesOrAReason) {
  const std::vector<BackendInfo> all = backends();
  ASSERT_EQ(all.size(), 3);
  EXPECT_EQ(all.front().devices.size(), 1);
  for (const BackendInfo& info : all) {
    EXPECT_NE(info.devices.empty(), info.problem.empty()) << info.name;
    for (const DeviceInfo& device : info.devices) EXPECT_GT(describe(device.device).memory_bytes, 0);
  }
}

TEST_P(Devices, AMissingDeviceIsNamed) {
  EXPECT_TRUE(throws<DeviceError>([] { const Queue unmade(Device::parse("cuda:999")); }, {"cuda:999"}));
}

TEST_P(Devices, ANegativeNumberOfThreadsIsRefused) {
  EXPECT_TRUE(throws<InvalidArgument>([] { const Queue unmade(Device::cpu(), {.threads = -1}); }, {"threads", "-1"}));
}

VERLA_INSTANTIATE(Devices, targets({Dtype::float64}, {Backend::cpu}));

}  // namespace
}  // namespace verla::testing
