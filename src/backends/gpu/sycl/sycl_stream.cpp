#include "backends/gpu/sycl/sycl_stream.hpp"

#include <algorithm>

#include "backends/gpu/kernels.hpp"
#include "runtime/jobs.hpp"

namespace verla::detail::gpu {
namespace {

/// SYCL does not promise that a group which has started keeps running.
Tuning portable_tuning() {
  Tuning tuning = default_tuning();
  tuning.groups_wait = false;
  return tuning;
}

}  // namespace

void SyclSignal::wait() {
  attempt("running the queued work", [&] { event_.wait_and_throw(); });
}

void submit_kernel(Stream& stream, const KernelNeeds& needs, const Command& kernel) {
  static_cast<SyclStream&>(stream).launch(needs, kernel);
}

SyclStream::SyclStream(int index, const sycl::queue& queue)
    : Stream({DeviceKind::sycl, index}, portable_tuning()),
      queue_(queue),
      pool_(device(), queue),
      most_work_items_(queue.get_device().get_info<sycl::info::device::max_work_group_size>()),
      local_bytes_(queue.get_device().get_info<sycl::info::device::local_mem_size>()),
      has_sub_groups_(std::ranges::count(queue.get_device().get_info<sycl::info::device::sub_group_sizes>(),
                                         std::size_t{sub_group_size}) > 0) {
  provide_kernels(*this);
}

void SyclStream::append(const Command& command) {
  last_ = queue_.submit([&](sycl::handler& handler) {
    handler.depends_on(last_);
    handler.depends_on(awaited_);
    command(handler);
  });
  awaited_.clear();
}

std::shared_ptr<Signal> SyclStream::submit(const Signals& after, std::function<void()> work) {
  std::vector<sycl::event> events;
  for (const auto& signal : after) {
    // SYCL cannot wait for another back end's work, so this thread does.
    if (const void* const event = signal->native(DeviceKind::sycl)) {
      events.push_back(*static_cast<const sycl::event*>(event));
    } else {
      signal->wait();
    }
  }
  const std::lock_guard lock(submitting_);
  awaited_ = std::move(events);
  return attempt("queueing work", [&] {
    work();
    if (!awaited_.empty()) append([](sycl::handler& handler) { handler.single_task([] {}); });
    return std::make_shared<SyclSignal>(last_);
  });
}

void SyclStream::refuse(const std::string& lack) const {
  throw Unsupported(device().name() + " cannot run this call, since it lacks " + lack);
}

void SyclStream::launch(const KernelNeeds& needs, const Command& kernel) {
  if (needs.sub_groups && !has_sub_groups_) refuse("sub-groups of 32 work-items");
  if (std::cmp_greater(needs.work_items, most_work_items_))
    refuse("work-groups of " + std::to_string(needs.work_items) + " work-items");
  if (std::cmp_greater(needs.local_bytes, local_bytes_))
    refuse(std::to_string(needs.local_bytes) + " bytes of local memory");
  try {
    append(kernel);
  } catch (const sycl::exception& error) {
    if (error.code() != sycl::errc::kernel_not_supported) throw;
    refuse(queue_.get_device().has(sycl::aspect::fp64) ? std::string("a feature: ") + error.what()
                                                       : "float64 arithmetic, which float64 and complex128 need");
  }
}

void SyclStream::release(void* memory) noexcept {
  const std::lock_guard lock(submitting_);
  pool_.release(memory, last_);
}

bool SyclStream::reaches(const void* address) const {
  return attempt("looking up a pointer", [&] {
    const sycl::context context = queue_.get_context();
    const sycl::usm::alloc kind = sycl::get_pointer_type(address, context);
    if (kind == sycl::usm::alloc::device) return sycl::get_pointer_device(address, context) == queue_.get_device();
    return kind != sycl::usm::alloc::unknown;
  });
}

std::shared_ptr<Tally> SyclStream::host_tally() { return std::make_shared<Tally>(); }

void SyclStream::copy_bytes(const void* from, void* to, Index bytes) {
  if (bytes == 0) return;
  append([&](sycl::handler& handler) { handler.memcpy(to, from, bytes); });
  if (!reaches(from)) drain();
}

void SyclStream::zero_bytes(void* memory, Index bytes) {
  if (bytes > 0) append([&](sycl::handler& handler) { handler.memset(memory, 0, bytes); });
}

void SyclStream::drain() {
  sycl::event::wait_and_throw(awaited_);
  last_.wait_and_throw();
}

}  // namespace verla::detail::gpu
