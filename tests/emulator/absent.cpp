// In the place of the emulator, in a build without it.
#include "emulator.hpp"
#include "verla/error.hpp"

namespace verla::testing {

std::shared_ptr<detail::Stream> open_emulator(std::uint64_t /*seed*/) {
  throw DeviceError("this build has no emulator: leave it out of VERLA_TEST_BACKENDS");
}

std::shared_ptr<detail::Stream> open_hasty_emulator() { return open_emulator(0); }

}  // namespace verla::testing
