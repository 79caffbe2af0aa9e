#include "commands/devices.hpp"

#include <fmt/core.h>

#include "io/refusal.hpp"
#include "memory.hpp"
#include "verla/error.hpp"

namespace verla::cli {
namespace {

Json list_device(const DeviceInfo& info, Summary& summary) {
  summary.line(info.device.name(),
               fmt::format("{}, {}", info.description, format_bytes(static_cast<double>(info.memory_bytes))));
  Json device;
  device.set("name", info.device.name());
  device.set("description", info.description);
  device.set("memory_bytes", static_cast<Index>(info.memory_bytes));
  return device;
}

template <class Action>
auto refusing_device(const std::string& name, Action action) {
  try {
    return action();
  } catch (const InvalidArgument& error) {
    throw Refusal(fmt::format("--device: {}", error.what()), "bad_usage");
  } catch (const DeviceError& error) {
    throw Refusal(fmt::format("--device {}: {}", name, error.what()), "no_device");
  }
}

}  // namespace

void run_devices(Summary& summary) {
  std::vector<Json> listed;
  for (const BackendInfo& backend : backends()) {
    std::vector<Json> devices;
    devices.reserve(backend.devices.size());
    for (const DeviceInfo& info : backend.devices) devices.push_back(list_device(info, summary));
    Json& object = listed.emplace_back();
    object.set("name", backend.name);
    object.set("devices", devices);
    if (devices.empty()) {
      summary.line(backend.name, "not available: " + backend.problem);
      object.set("problem", backend.problem);
    }
  }
  const std::string best = Device::best().name();
  summary.line("auto", best);
  summary.json().set("status", to_string(Status::ok));
  summary.json().set("device", best);
  summary.json().set("backends", listed);
}

DeviceInfo find_device(const std::string& name) {
  return refusing_device(name, [&] { return describe(Device::parse(name)); });
}

Queue open_device(const Options& options, Summary& summary) {
  const DeviceInfo info = find_device(options.device);
  summary.device(info);
  return refusing_device(options.device, [&] { return Queue(info.device); });
}

}  // namespace verla::cli
