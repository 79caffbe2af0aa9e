// What a back end provides: memory, ordering, and an implementation of each job.
//
// A job is a struct that describes one step on a batch (see each folder's jobs.hpp). Algorithms hand jobs to
// Stream::run, and never touch the memory that the jobs point to.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <typeindex>
#include <unordered_map>
#include <vector>

#include "runtime/tuning.hpp"
#include "verla/device.hpp"
#include "verla/error.hpp"

namespace verla::detail {

struct Tally;

/// Completes when the work of one `submit` has.
class Signal {
 public:
  virtual ~Signal() = default;
  /// Throws what the work threw, or DeviceError.
  virtual void wait() = 0;
  virtual bool done() = 0;
  /// The event of that runtime which stands behind it, for a caller's own work to follow; or null.
  [[nodiscard]] virtual const void* native(DeviceKind /*runtime*/) const { return nullptr; }
};

using Signals = std::vector<std::shared_ptr<Signal>>;

enum class Lifetime : std::uint8_t {
  call,   ///< Used only by later work on this stream.
  array,  ///< Usable at once, by any stream of the device.
};

class Stream {
 public:
  Stream(Device device, Tuning table) : tuning(std::move(table)), device_(device) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  /// Work that was submitted still completes.
  virtual ~Stream() = default;

  [[nodiscard]] Device device() const { return device_; }

  // Any thread may call these.

  /// Orders `work` after all earlier work and after `after`, which may come from any back end. `work` may run at once
  /// on this thread, launching jobs that finish later, or later on another thread; never two at a time.
  virtual std::shared_ptr<Signal> submit(const Signals& after, std::function<void()> work) = 0;

  /// Memory aligned to 256 bytes. Throws OutOfMemory.
  virtual void* allocate(Index bytes, Lifetime lifetime) = 0;

  /// Frees memory once the work submitted so far is done.
  virtual void release(void* memory) noexcept = 0;

  /// Whether jobs can read and write this address.
  [[nodiscard]] virtual bool reaches(const void* address) const = 0;

  /// Whether jobs need a complex number aligned to its whole size, rather than to that of its parts.
  [[nodiscard]] virtual bool aligns_complex() const { return false; }

  /// Whether work is being recorded for later, as in a CUDA graph, so that nothing can wait for it.
  [[nodiscard]] virtual bool is_recording() const { return false; }

  /// Whether the user's driver, rather than Verla's build, made the machine code of the jobs that have run.
  [[nodiscard]] virtual bool is_compiled_by_driver() const { return false; }

  /// Makes a stream of an ancestor work in this process, if it can and was idle at the fork.
  virtual bool resume_after_fork() { return false; }

  /// Host memory that copy_bytes can write without waiting. It is kept until that copy has run.
  virtual std::shared_ptr<Tally> host_tally() = 0;

  // Only submitted work calls these.

  /// Either side may be host memory. A host source may be reused as soon as this returns, unless jobs reach it.
  virtual void copy_bytes(const void* from, void* to, Index bytes) = 0;
  virtual void zero_bytes(void* memory, Index bytes) = 0;

  /// Blocks until the jobs launched so far are done.
  virtual void drain() {}

  /// Calls work(piece, worker) for every piece, with worker < workers. One worker's pieces run one after another.
  virtual void for_each_piece(Index pieces, Index /*workers*/, const std::function<void(Index, Index)>& work) {
    for (Index piece = 0; piece < pieces; ++piece) work(piece, 0);
  }

  /// Forks, and joins: the jobs of the two may run at once, after all earlier jobs and before all later ones. Those of
  /// `urgent` get the device first. Neither may fork again.
  virtual void side_by_side(const std::function<void()>& urgent, const std::function<void()>& bulk) {
    urgent();
    bulk();
  }

  template <class Job>
  using Implementation = void (*)(Stream&, const Job&);

  template <class Job>
  void run(const Job& job) {
    if (!admits || admits(typeid(Job))) implementation<Job>()(*this, job);
  }

  void begin_stage(std::string_view name) {
    if (!observer || is_recording()) return;
    drain();
    observer(name);
  }

  // Set-up, by the back end. A test may replace a job with a faulty one.

  template <class Job>
  void provide(Implementation<Job> function) {
    kernels_[typeid(Job)] = reinterpret_cast<void (*)()>(function);
  }

  template <class Job>
  [[nodiscard]] Implementation<Job> implementation() const {
    const auto found = kernels_.find(typeid(Job));
    if (found == kernels_.end()) throw DeviceError(std::string("the back end lacks ") + typeid(Job).name());
    return reinterpret_cast<Implementation<Job>>(found->second);
  }

  Tuning tuning;
  std::function<void(std::string_view)> observer;
  std::function<bool(std::type_index)> admits;  ///< For tests: sees the type of each job, and may hold it back.

 private:
  Device device_;
  std::unordered_map<std::type_index, void (*)()> kernels_;
};

/// Tells a stream, if there is one, which stage begins.
struct StageNames {
  Stream* stream = nullptr;

  void operator()(std::string_view name) const {
    if (stream != nullptr) stream->begin_stage(name);
  }
};

}  // namespace verla::detail
