// The CPU's stream: a worker thread, or else the caller, runs submitted work in order, and each job spreads over OpenMP
// threads.
#pragma once

#include <memory>
#include <mutex>

#include "backends/cpu/memory_pool.hpp"
#include "backends/cpu/processor.hpp"
#include "backends/cpu/worker.hpp"
#include "runtime/stream.hpp"
#include "verla/queue.hpp"

namespace verla::detail::cpu {

class CpuStream final : public Stream {
 public:
  CpuStream(InstructionSet instructions, const Tuning& table, const QueueOptions& options);

  [[nodiscard]] const Processor& processor() const { return processor_; }

  bool resume_after_fork() override;
  std::shared_ptr<Signal> submit(const Signals& after, std::function<void()> work) override;
  void* allocate(Index bytes, Lifetime lifetime) override { return pool_->allocate(bytes, lifetime); }
  void release(void* memory) noexcept override { pool_->release(memory); }
  [[nodiscard]] bool reaches(const void* /*address*/) const override { return true; }
  std::shared_ptr<Tally> host_tally() override;
  void copy_bytes(const void* from, void* to, Index bytes) override;
  void zero_bytes(void* memory, Index bytes) override;
  void for_each_piece(Index pieces, Index workers, const std::function<void(Index, Index)>& work) override;

 private:
  void start_worker();

  QueueOptions options_;
  Processor processor_;  // has the threads of the work that is running
  std::shared_ptr<StopFlag> stop_ = std::make_shared<StopFlag>(false);
  std::shared_ptr<MemoryPool> pool_ = std::make_shared<MemoryPool>();  // tallies may outlive the stream
  std::mutex running_;                                                 // without a worker, makes callers take turns
  std::unique_ptr<Worker> worker_;  // last, so that its work ends before anything else is destroyed
};

}  // namespace verla::detail::cpu
