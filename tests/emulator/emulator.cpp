#include "emulator/emulator.hpp"

#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <random>
#include <utility>

#include "backends/gpu/kernels.hpp"
#include "eigh/tuning.hpp"
#include "emulator/scheduler.hpp"
#include "runtime/jobs.hpp"

namespace verla::testing {
namespace {

/// The memory of the emulated device, which all its streams share.
class DeviceMemory {
 public:
  void* allocate(Index bytes) {
    constexpr Index capacity = Index{1} << 36;
    constexpr Index most_poisoned = Index{1} << 30;  // larger arrays are for huge strides, and stay untouched
    constexpr std::size_t alignment = 256;
    void* memory = nullptr;
    if (bytes > capacity || posix_memalign(&memory, alignment, static_cast<std::size_t>(bytes)) != 0) {
      throw OutOfMemory("out of memory on the emulator: " + std::to_string(bytes) + " bytes were needed");
    }
    if (bytes <= most_poisoned) std::memset(memory, 0xff, static_cast<std::size_t>(bytes));
    const std::lock_guard lock(mutex_);
    sizes_[address_of(memory)] = static_cast<std::uintptr_t>(bytes);
    return memory;
  }

  void release(void* memory) {
    const std::lock_guard lock(mutex_);
    sizes_.erase(address_of(memory));
    std::free(memory);
  }

  bool holds(const void* address) {
    const std::lock_guard lock(mutex_);
    const auto block = sizes_.lower_bound(address_of(address));
    return block != sizes_.end() && address_of(address) < block->first + block->second;
  }

 private:
  static std::uintptr_t address_of(const void* memory) { return reinterpret_cast<std::uintptr_t>(memory); }

  std::mutex mutex_;
  std::map<std::uintptr_t, std::uintptr_t, std::greater<>> sizes_;
};

DeviceMemory& device_memory() {
  static auto* const memory = new DeviceMemory;  // outlives every array, static ones too
  return *memory;
}

class Finished final : public detail::Signal {
 public:
  void wait() override {}
  bool done() override { return true; }
};

class EmulatedStream : public detail::Stream {
 public:
  explicit EmulatedStream(std::uint64_t seed) : Stream(Device::cpu(), detail::gpu::default_tuning()), random(seed) {
    tuning.busy_threads = 2048;  // so that the sizes that it can afford lie on both sides
    tuning.together_groups = 3;
    tuning.group_threads = 1024;  // as Hopper
    tuning.group_bytes = 227 << 10;
    tuning.change<detail::EighTuning>().fused_order = detail::max_fused_order;
    detail::gpu::provide_kernels(*this);
  }

  std::shared_ptr<detail::Signal> submit(const detail::Signals& after, std::function<void()> work) override {
    for (const auto& signal : after) signal->wait();
    const std::lock_guard lock(mutex_);
    work();
    return std::make_shared<Finished>();
  }

  void* allocate(Index bytes, detail::Lifetime /*lifetime*/) override { return device_memory().allocate(bytes); }
  void release(void* memory) noexcept override { device_memory().release(memory); }
  [[nodiscard]] bool reaches(const void* address) const override { return device_memory().holds(address); }
  std::shared_ptr<detail::Tally> host_tally() override { return std::make_shared<detail::Tally>(); }
  void copy_bytes(const void* from, void* to, Index bytes) override {
    std::memcpy(to, from, static_cast<std::size_t>(bytes));
  }
  void zero_bytes(void* memory, Index bytes) override { std::memset(memory, 0, static_cast<std::size_t>(bytes)); }

  /// In either order, so that one side that reads what the other writes gives other bits.
  void side_by_side(const std::function<void()>& urgent, const std::function<void()>& bulk) override {
    const bool reversed = random() % 2 == 0;
    Stream::side_by_side(reversed ? bulk : urgent, reversed ? urgent : bulk);
  }

  std::mt19937_64 random;

 private:
  std::mutex mutex_;
};

/// Puts each call's work off until the next call, or until memory is released.
class HastyStream final : public EmulatedStream {
 public:
  using EmulatedStream::EmulatedStream;

  std::shared_ptr<detail::Signal> submit(const detail::Signals& after, std::function<void()> work) override {
    return EmulatedStream::submit(after, std::exchange(put_off_, std::move(work)));
  }

  void release(void* memory) noexcept override {
    submit({}, [] {});
    EmulatedStream::release(memory);
  }

 private:
  std::function<void()> put_off_ = [] {};
};

}  // namespace

std::uint64_t next_launch_seed(detail::Stream& stream) { return dynamic_cast<EmulatedStream&>(stream).random(); }

std::shared_ptr<detail::Stream> open_emulator(std::uint64_t seed) { return std::make_shared<EmulatedStream>(seed); }

std::shared_ptr<detail::Stream> open_hasty_emulator() { return std::make_shared<HastyStream>(1); }

}  // namespace verla::testing
