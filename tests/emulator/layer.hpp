// The work-group layer (see backends/gpu/work_group.hpp) over fibers.
#pragma once

#include <algorithm>
#include <atomic>
#include <barrier>
#include <bit>
#include <cstring>
#include <future>
#include <memory>
#include <thread>
#include <vector>

#include "emulator/scheduler.hpp"
#include "numerics/scalar.hpp"

#define VERLA_DEVICE inline
#define VERLA_UNROLL
#define VERLA_ROLLED

namespace verla::detail::gpu {

inline constexpr int warp_size = testing::lanes_in_warp;
inline constexpr int max_group_threads = 1024;

class Group {
 public:
  explicit Group(testing::Thread& thread) : thread_(&thread) {}

  [[nodiscard]] Index index() const { return thread_->group; }
  [[nodiscard]] int thread() const { return thread_->index; }
  void sync() const { thread_->pause(testing::Pause::group_barrier); }
  void sync_warp() const { thread_->pause(testing::Pause::warp_barrier); }

  template <class T>
  [[nodiscard]] T shuffle(T value, int lane) const {
    return read<T>(gather(value, testing::Pause::shuffle), lane);
  }

  [[nodiscard]] unsigned ballot(bool flag) const {
    const unsigned bit = static_cast<unsigned>(flag) << (thread() % warp_size);
    return combine<warp_size>(bit, std::bit_or<>{}, testing::Pause::ballot);
  }

  template <int Width, class T, class Op>
  [[nodiscard]] T reduce(T value, Op op) const {
    return combine<Width>(value, op, testing::Pause::reduction);
  }

  [[nodiscard]] unsigned greatest(unsigned value) const {
    return reduce<warp_size>(value, [](unsigned a, unsigned b) { return greater(a, b); });
  }

  /// It spoils the place at once, and fills it as late as it may.
  void copy_ahead(void* to, const void* from) const {
    std::memset(to, 0xff, copied_bytes);
    thread_->copies.emplace_back(to, from);
  }

  void await_copies() const {
    for (const auto& [to, from] : thread_->copies) std::memcpy(to, from, copied_bytes);
    thread_->copies.clear();
  }

 private:
  static constexpr std::size_t copied_bytes = 16;

  template <class T>
  static T read(const testing::Exchange& exchange, int lane) {
    T value;
    std::memcpy(&value, exchange.slots.at(lane).data(), sizeof(T));
    return value;
  }

  template <class T>
  static void write(testing::Exchange& exchange, int lane, T value) {
    static_assert(sizeof(T) <= testing::Exchange::slot_bytes);
    std::memcpy(exchange.slots[lane].data(), &value, sizeof(T));
  }

  template <class T>
  [[nodiscard]] testing::Exchange& gather(T value, testing::Pause reason) const {
    testing::Exchange& exchange = thread_->next_exchange();
    write(exchange, thread() % warp_size, value);
    exchange.combined = false;
    thread_->pause(reason);
    return exchange;
  }

  /// The first lane to go on reduces every team's slots into the team's first, in a GPU's order.
  template <int Width, class T, class Op>
  [[nodiscard]] T combine(T value, Op op, testing::Pause reason) const {
    testing::Exchange& exchange = gather(value, reason);
    for (int distance = Width / 2; !exchange.combined && distance > 0; distance /= 2) {
      for (int base = 0; base < warp_size; base += Width) {
        for (int lane = base; lane < base + distance; ++lane) {
          write<T>(exchange, lane, op(read<T>(exchange, lane), read<T>(exchange, lane + distance)));
        }
      }
    }
    exchange.combined = true;
    return read<T>(exchange, thread() % warp_size / Width * Width);
  }

  testing::Thread* thread_;
};

// Only one fiber runs at a time. The target may be the bits of a floating-point number.
template <class Word>
void atomic_max(Word* target, Word value) {
  Word held;
  std::memcpy(&held, target, sizeof(Word));
  if (held < value) std::memcpy(target, &value, sizeof(Word));
}

template <class Word>
void atomic_add(Word* target, Word value) {
  *target += value;
}

inline std::uint32_t take_ticket(std::uint32_t* counter) { return (*counter)++; }
inline void publish(std::uint32_t* flag, std::uint32_t count) { *flag = count; }

/// Groups run one after another, so a count that is not there yet would never come.
inline std::uint32_t await(const std::uint32_t* flag, std::uint32_t count) {
  if (*flag < count) throw DeviceError("emulator: a group waits for one that has not started");
  return *flag;
}

inline void post(std::uint64_t* word, std::uint64_t value) { std::atomic_ref(*word).store(value); }

inline std::uint64_t peek(const std::uint64_t* word) {
  constexpr unsigned peeks_per_yield = 64;
  static thread_local unsigned peeks = 0;
  if (++peeks % peeks_per_yield == 0) std::this_thread::yield();
  return std::atomic_ref(*const_cast<std::uint64_t*>(word)).load();
}

inline constexpr bool has_tile_product = false;

template <class R>
void tile_product(R (&sum)[2][2], const R (&x)[2][2], const R (&m)[2]) = delete;

template <class T>
T load_once(const T* address) {
  return *address;
}

inline void prefetch(const void* /*address*/) {}

inline int highest_bit(unsigned mask) { return warp_size - 1 - std::countl_zero(mask); }
inline int count_bits(unsigned mask) { return std::popcount(mask); }
inline int lowest_bit(unsigned mask) { return std::countr_zero(mask); }

template <class Kernel>
void launch(Stream& stream, Index groups, const Kernel& kernel) {
  static_assert(Kernel::threads % warp_size == 0);
  const auto shared = std::make_unique<typename Kernel::Shared>();
  testing::run_groups(testing::next_launch_seed(stream), groups, Kernel::threads,
                      std::as_writable_bytes(std::span(shared.get(), 1)),
                      [&](testing::Thread& thread) { kernel(Group(thread), *shared); });
}

template <class Kernel>
void expect_fit(const Tuning& device, GroupSize size) {
  if (size.threads % warp_size != 0 || size.threads > lesser<Index>(Kernel::threads, device.group_threads) ||
      size.shared_bytes > device.group_bytes)
    throw DeviceError("emulator: a group is larger than the GPU allows");
}

template <class Kernel>
void launch(Stream& stream, Index groups, GroupSize size, const Kernel& kernel) {
  expect_fit<Kernel>(stream.tuning, size);
  std::vector<std::byte> shared(static_cast<std::size_t>(size.shared_bytes));
  testing::run_groups(testing::next_launch_seed(stream), groups, size.threads, shared,
                      [&](testing::Thread& thread) { kernel(Group(thread), shared.data()); });
}

/// Groups that run at once, each on a thread of the host.
struct Cluster {
  std::barrier<> barrier;
  std::vector<std::vector<std::byte>> shared;

  static inline thread_local Cluster* own = nullptr;
  static inline thread_local std::byte* own_shared = nullptr;

  template <class Kernel>
  static void run(Stream& stream, Index first, Index groups, GroupSize size, const Kernel& kernel) {
    Cluster cluster{std::barrier<>(groups),
                    {static_cast<std::size_t>(groups), std::vector<std::byte>(size.shared_bytes)}};
    std::vector<std::future<void>> running;
    running.reserve(static_cast<std::size_t>(groups));
    for (Index rank = 0; rank < groups; ++rank) {
      running.push_back(std::async(std::launch::async, [&, rank, seed = testing::next_launch_seed(stream)] {
        own = &cluster;
        own_shared = cluster.shared[rank].data();
        testing::run_groups(seed, 1, size.threads, cluster.shared[rank], [&](testing::Thread& thread) {
          thread.group = first + rank;
          kernel(Group(thread), own_shared);
        });
      }));
    }
    for (std::future<void>& group : running) group.get();
  }
};

inline void sync_cluster(const Group& group) {
  group.sync();
  if (group.thread() == 0) Cluster::own->barrier.arrive_and_wait();
  group.sync();
}

inline void post_in_cluster(std::uint64_t* word, int rank, std::uint64_t value) {
  const auto offset = reinterpret_cast<std::byte*>(word) - Cluster::own_shared;
  post(reinterpret_cast<std::uint64_t*>(&Cluster::own->shared.at(rank).at(offset)), value);
}

inline std::uint64_t peek_in_cluster(const std::uint64_t* word) { return peek(word); }

template <class Kernel>
void launch_together(Stream& stream, Index groups, GroupSize size, const Kernel& kernel) {
  expect_fit<Kernel>(stream.tuning, size);
  if (groups > stream.tuning.together_groups * greater(1, resident_groups_of<Kernel>()))
    throw DeviceError("emulator: too many groups are to run at once");
  Cluster::run(stream, 0, groups, size, kernel);
}

/// A cluster has fewer groups than the device, as on a GPU.
template <class Kernel>
bool try_clusters(Stream& stream, Index groups, int cluster_groups, GroupSize size, const Kernel& kernel) {
  expect_fit<Kernel>(stream.tuning, size);
  if (cluster_groups >= stream.tuning.together_groups) return false;
  for (Index first = 0; first < groups; first += cluster_groups)
    Cluster::run(stream, first, cluster_groups, size, kernel);
  return true;
}

}  // namespace verla::detail::gpu
