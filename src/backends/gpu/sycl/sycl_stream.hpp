// A SYCL queue as a back end's stream. Each command depends on the one before, so the queue may be out of order.
#pragma once

#include <mutex>
#include <vector>

#include "backends/gpu/sycl/usm_pool.hpp"

namespace verla::detail::gpu {

class SyclSignal final : public Signal {
 public:
  explicit SyclSignal(sycl::event event) : event_(std::move(event)) {}

  void wait() override;
  bool done() override { return is_complete(event_); }
  [[nodiscard]] const void* native(DeviceKind runtime) const override {
    return runtime == DeviceKind::sycl ? &event_ : nullptr;
  }

 private:
  sycl::event event_;
};

class SyclStream final : public Stream {
 public:
  SyclStream(int index, const sycl::queue& queue);

  std::shared_ptr<Signal> submit(const Signals& after, std::function<void()> work) override;
  void* allocate(Index bytes, Lifetime lifetime) override { return pool_.allocate(bytes, lifetime); }
  void release(void* memory) noexcept override;
  [[nodiscard]] bool reaches(const void* address) const override;
  [[nodiscard]] bool is_compiled_by_driver() const override { return true; }
  std::shared_ptr<Tally> host_tally() override;
  void copy_bytes(const void* from, void* to, Index bytes) override;
  void zero_bytes(void* memory, Index bytes) override;
  void drain() override;

  void launch(const KernelNeeds& needs, const Command& kernel);

 private:
  void append(const Command& command);
  [[noreturn]] void refuse(const std::string& lack) const;

  sycl::queue queue_;
  UsmPool pool_;
  std::size_t most_work_items_;
  std::size_t local_bytes_;
  bool has_sub_groups_;

  std::recursive_mutex submitting_;
  sycl::event last_;                  // completes when all earlier work has
  std::vector<sycl::event> awaited_;  // by the next command, beside that
};

}  // namespace verla::detail::gpu
