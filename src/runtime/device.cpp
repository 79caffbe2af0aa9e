// Names devices, and finds them by loading the GPU modules.
#include "verla/device.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <mutex>

#include "runtime/host/forks.hpp"
#include "runtime/host/interruption.hpp"
#include "runtime/host/memory_limits.hpp"
#include "runtime/module.hpp"
#include "runtime/modules.hpp"
#include "runtime/queue_state.hpp"
#include "runtime/system.hpp"
#include "verla/error.hpp"

namespace verla {
namespace {

constexpr std::array all_kinds{DeviceKind::cpu, DeviceKind::cuda, DeviceKind::sycl};

std::string name_of(DeviceKind kind) {
  constexpr std::array names{"cpu", "cuda", "sycl"};
  return names.at(static_cast<std::size_t>(kind));
}

/// What came of loading a back end, which is tried once.
struct Loaded {
  std::once_flag once;
  BackendInfo info;
  unsigned forks = 0;
  std::atomic<const detail::Module*> module = nullptr;  // null for the CPU, and for a back end with no device
};

Loaded& slot_of(DeviceKind kind) {
  static auto* const slots = new std::array<Loaded, all_kinds.size()>;  // outlives the program's exit handlers
  return slots->at(static_cast<std::size_t>(kind));
}

const detail::Module& load_module(DeviceKind kind) {
  void* const entry = detail::load_beside_library("verla-" + name_of(kind), detail::module_entry_name);
  const detail::Module& module = *reinterpret_cast<detail::ModuleEntry>(entry)();
  if (std::string_view(module.interface_version) != VERLA_INTERFACE_VERSION) {
    throw DeviceError("the module is version " + std::string(module.interface_version) +
                      " but the library is " VERLA_INTERFACE_VERSION "; install both from one build");
  }
  return module;
}

const Loaded& load(DeviceKind kind) {
  Loaded& slot = slot_of(kind);
  std::call_once(slot.once, [&] {
    slot.info.name = name_of(kind);
    slot.forks = detail::cpu::fork_count();
    if (kind == DeviceKind::cpu) return;
    try {
      const detail::Module& module = load_module(kind);
      slot.info.devices = module.devices();
      if (module.set_interruption_poll != nullptr) module.set_interruption_poll(detail::cpu::poll_for_interruption);
      slot.module = &module;
    } catch (const DeviceError& error) {
      slot.info.problem = error.what();
    }
  });
  return slot;
}

/// The CPU's description has the number of threads, which the caller may change.
BackendInfo info_of(DeviceKind kind) {
  BackendInfo info = load(kind).info;
  if (kind == DeviceKind::cpu) {
    const auto memory = static_cast<std::uint64_t>(detail::cpu::physical_memory());
    info.devices = {{Device::cpu(), detail::describe_host(), memory}};
  }
  return info;
}

/// For a GPU that is present.
const detail::Module& module_of(Device device) {
  const Loaded& loaded = load(device.kind);
  if (loaded.forks != detail::cpu::fork_count()) detail::refuse_after_fork(device);
  return *loaded.module;
}

const detail::Module& module_to_wrap(DeviceKind kind, const char* what) {
  const Loaded& loaded = load(kind);
  if (loaded.module == nullptr)
    throw DeviceError("cannot wrap a " + loaded.info.name + " " + what + ": " + loaded.info.problem);
  return module_of({kind, 0});
}

}  // namespace

Device Device::best() {
  for (const DeviceKind kind : {DeviceKind::cuda, DeviceKind::sycl}) {
    for (const DeviceInfo& info : load(kind).info.devices) {
      if (detail::is_gpu(info.device)) return info.device;
    }
  }
  return cpu();
}

Device Device::parse(std::string_view name) {
  if (name == "auto") return best();
  for (const DeviceKind kind : all_kinds) {
    if (name == name_of(kind)) return {kind, 0};
    const std::string prefix = name_of(kind) + ":";
    if (kind == DeviceKind::cpu || !name.starts_with(prefix)) continue;
    int index = -1;
    const char* const end = name.data() + name.size();
    if (std::from_chars(name.data() + prefix.size(), end, index).ptr == end && index >= 0) return {kind, index};
  }
  throw InvalidArgument("device: expected auto, cpu, cuda, cuda:N, sycl or sycl:N, got '" + std::string(name) + "'");
}

std::string Device::name() const {
  return kind == DeviceKind::cpu && index == 0 ? name_of(kind) : name_of(kind) + ":" + std::to_string(index);
}

std::vector<BackendInfo> backends() {
  std::vector<BackendInfo> all(all_kinds.size());
  std::ranges::transform(all_kinds, all.begin(), info_of);
  return all;
}

DeviceInfo describe(Device device) {
  const BackendInfo backend = info_of(device.kind);
  std::string present;
  for (const DeviceInfo& info : backend.devices) {
    if (info.device == device) return info;
    present += (present.empty() ? "this machine has " : ", ") + info.device.name();
  }
  throw DeviceError("device " + device.name() + " is not available: " + backend.problem + present);
}

std::string_view version() { return VERLA_VERSION; }

Queue Queue::wrap(Device device, void* native_stream) {
  if (device.kind == DeviceKind::cpu) throw InvalidArgument("Queue::wrap: expected a GPU, got cpu");
  describe(device);
  return Queue(module_of(device).wrap(native_stream, device.index));
}

namespace detail {

std::shared_ptr<Stream> open_stream(Device device, const QueueOptions& options) {
  constexpr int most_threads = 4096;
  if (options.threads < 0 || options.threads > most_threads) {
    throw InvalidArgument("Queue: expected 0 to 4096 threads, got " + std::to_string(options.threads));
  }
  describe(device);
  if (device.kind == DeviceKind::cpu) return open_host_stream(options);
  return module_of(device).open(device.index, options);
}

void refuse_after_fork(Device device) {
  throw DeviceError(name_of(device.kind) +
                    " cannot work in a process that was forked after it had started; spawn the process instead");
}

VERLA_API Queue wrap_native_stream(DeviceKind kind, void* stream) {
  return Queue(module_to_wrap(kind, "stream").wrap(stream, std::nullopt));
}

VERLA_API Event wrap_native_event(DeviceKind kind, const void* event) {
  return QueueState::event_of(module_to_wrap(kind, "event").wrap_event(event));
}

VERLA_API const void* native_event(DeviceKind kind, const Event& event) {
  Signal* const signal = QueueState::signal_of(event);
  const void* const native = signal != nullptr ? signal->native(kind) : nullptr;
  if (signal != nullptr && native == nullptr) signal->wait();
  return native;
}

std::uint64_t current_context(DeviceKind kind) {
  const Loaded& loaded = load(kind);
  const Module* const module = loaded.forks == cpu::fork_count() ? loaded.module.load() : nullptr;
  return module != nullptr && module->current_context != nullptr ? module->current_context() : 0;
}

Event end_of_graph(const Queue& queue) {
  const Module* const module = load(queue.device().kind).module;
  if (module == nullptr || module->end_of_graph == nullptr) return {};
  std::shared_ptr<Signal> end = module->end_of_graph(queue.state().stream());
  return end != nullptr ? QueueState::event_of(std::move(end)) : Event{};
}

bool is_gpu(Device device) {
  const Module* const module = load(device.kind).module;
  return module != nullptr && module->is_gpu(device.index);
}

std::string runtime_versions(Device device) {
  const Module* const module = load(device.kind).module;
  return module != nullptr ? "; " + module->versions() : "";
}

std::string_view interface_version() { return VERLA_INTERFACE_VERSION; }

bool is_hidden_from_host(const void* address) {
  return std::ranges::any_of(all_kinds, [&](DeviceKind kind) {
    const Module* const module = slot_of(kind).module;
    return module != nullptr && slot_of(kind).forks == cpu::fork_count() && module->hides(address);
  });
}

}  // namespace detail
}  // namespace verla
