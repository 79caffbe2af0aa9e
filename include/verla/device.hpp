// Where work runs.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "verla/scalar.hpp"

namespace verla {

enum class DeviceKind : std::uint8_t { cpu, cuda, sycl };

struct VERLA_API Device {
  DeviceKind kind = DeviceKind::cpu;
  int index = 0;

  static constexpr Device cpu() { return {}; }

  /// The first usable GPU, or else the CPU.
  static Device best();

  /// Reads "auto", "cpu", "cuda", "cuda:N", "sycl" or "sycl:N". Throws InvalidArgument for anything else.
  static Device parse(std::string_view name);

  /// "cpu", "cuda:0" and so on.
  [[nodiscard]] std::string name() const;

  friend bool operator==(const Device&, const Device&) = default;
};

struct DeviceInfo {
  Device device;
  std::string description;  ///< The model, and what Verla uses of it.
  std::uint64_t memory_bytes = 0;
};

struct BackendInfo {
  std::string name;  ///< "cpu", "cuda" or "sycl".
  std::vector<DeviceInfo> devices;
  std::string problem;  ///< Why there is no device; empty if there is one.
};

/// Every back end, with its devices or the reason why it has none.
VERLA_API std::vector<BackendInfo> backends();

/// Throws DeviceError, with the reason, if the device is missing.
VERLA_API DeviceInfo describe(Device device);

/// The library's version, as "major.minor.patch".
VERLA_API std::string_view version();

}  // namespace verla
