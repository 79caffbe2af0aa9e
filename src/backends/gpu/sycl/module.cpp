// The entry point of the SYCL module.
#include "runtime/module.hpp"

#include <algorithm>

#include "backends/gpu/sycl/sycl_stream.hpp"

namespace verla::detail::gpu {
namespace {

/// Like all that holds a SYCL object here, it is never destroyed, since the runtime may be gone by then.
const std::vector<sycl::device>& usable_devices() {
  static const auto* const devices = attempt("looking for devices", [] {
    std::vector<sycl::device> found = sycl::device::get_devices();
    std::erase_if(found, [](const sycl::device& each) { return !each.has(sycl::aspect::usm_device_allocations); });
    std::ranges::stable_partition(found, &sycl::device::is_gpu);
    return new std::vector(std::move(found));
  });
  return *devices;
}

/// The contexts of all the queues so far. SYCL knows an address only within one.
class Contexts {
 public:
  void add(const sycl::context& context) {
    const std::lock_guard lock(mutex_);
    if (std::ranges::count(all_, context) == 0) all_.push_back(context);
  }

  bool hide(const void* address) {
    const std::lock_guard lock(mutex_);
    return std::ranges::any_of(all_, [&](const sycl::context& each) {
      return sycl::get_pointer_type(address, each) == sycl::usm::alloc::device;
    });
  }

  static Contexts& known() {
    static auto* const contexts = new Contexts;
    return *contexts;
  }

 private:
  std::mutex mutex_;
  std::vector<sycl::context> all_;
};

std::vector<DeviceInfo> list_sycl_devices() {
  std::vector<DeviceInfo> devices;
  for (const sycl::device& device : usable_devices()) {
    using namespace sycl::info::device;
    const std::string description =
        device.get_info<name>() + ", " + device.get_platform().get_info<sycl::info::platform::name>() + ", driver " +
        device.get_info<driver_version>() + (device.has(sycl::aspect::fp64) ? "" : ", no float64");
    devices.push_back(
        {{DeviceKind::sycl, static_cast<int>(devices.size())}, description, device.get_info<global_mem_size>()});
  }
  if (devices.empty()) throw DeviceError("the SYCL runtime finds no device with unified shared memory");
  return devices;
}

std::shared_ptr<Stream> stream_over(int index, const sycl::queue& queue) {
  Contexts::known().add(queue.get_context());
  return std::make_shared<SyclStream>(index, queue);
}

std::shared_ptr<Stream> open_queue(int index, const QueueOptions& /*options*/) {
  const auto rethrow = [](const sycl::exception_list& errors) {
    for (const std::exception_ptr& error : errors) std::rethrow_exception(error);
  };
  return attempt("opening a queue", [&] {
    return stream_over(index, sycl::queue(usable_devices().at(index), rethrow, sycl::property::queue::in_order()));
  });
}

/// A part of a device goes by the name of the whole.
int index_of(sycl::device device) {
  using namespace sycl::info::device;
  for (;; device = device.get_info<parent_device>()) {
    const auto found = std::ranges::find(usable_devices(), device);
    if (found != usable_devices().end()) return static_cast<int>(found - usable_devices().begin());
    if (device.get_info<partition_type_property>() == sycl::info::partition_property::no_partition)
      throw Unsupported(device.get_info<name>() + " has no unified shared memory");
  }
}

std::shared_ptr<Stream> wrap_queue(void* native, std::optional<int> named) {
  if (native == nullptr) throw InvalidArgument("Queue::wrap: expected the address of a sycl::queue, got null");
  return attempt("wrapping a queue", [&] {
    const auto& queue = *static_cast<const sycl::queue*>(native);
    const int index = index_of(queue.get_device());
    if (named.value_or(index) != index) {
      throw InvalidArgument("Queue::wrap: expected a queue of sycl:" + std::to_string(*named) +
                            ", got one of sycl:" + std::to_string(index));
    }
    return stream_over(index, queue);
  });
}

constexpr Module sycl_module{VERLA_INTERFACE_VERSION,
                             list_sycl_devices,
                             open_queue,
                             wrap_queue,
                             [](const void* address) {
                               return attempt("looking up a pointer", [&] { return Contexts::known().hide(address); });
                             },
                             [] { return std::string("kernels built with " __VERSION__); },
                             [](int index) { return usable_devices().at(index).is_gpu(); },
                             [](const void* native) -> std::shared_ptr<Signal> {
                               return std::make_shared<SyclSignal>(*static_cast<const sycl::event*>(native));
                             }};

}  // namespace
}  // namespace verla::detail::gpu

extern "C" VERLA_API const verla::detail::Module* verla_module() { return &verla::detail::gpu::sycl_module; }
