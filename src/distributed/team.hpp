// The ranks of a grid: their messages, their memory, and their agreement on errors.
//
// No rank may leave a call alone. So whatever can throw runs in `attempt`, which only notes the error. A rank that has
// one skips all further work, but keeps sending and receiving, junk if need be, until all meet in `agree` and throw.
// Numbers that decide a size, an index or a message are used only after an `agree`.
#pragma once

#include <array>
#include <exception>
#include <functional>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

#include "runtime/queue_state.hpp"
#include "verla/mpi.hpp"

namespace verla::detail::distributed {

enum class Place : std::uint8_t { host, device };

/// A matrix on the device, and its place on the host for messages. Without a GPU they are the same.
template <class T>
struct Mirror {
  MatrixView<T> host;
  MatrixView<T> device;

  /// The start of the same memory, as a packed matrix.
  [[nodiscard]] Mirror packed(Index rows, Index cols) const {
    return {column_major(host.data, rows, cols), column_major(device.data, rows, cols)};
  }

  /// With the gaps between columns.
  [[nodiscard]] Index bytes() const {
    return host.empty() ? 0 : ((host.cols - 1) * host.col_stride + host.rows) * Index{sizeof(T)};
  }
  void download(Stream& stream) const {
    if (host.data != device.data && !host.empty()) stream.copy_bytes(device.data, host.data, bytes());
  }
  void upload(Stream& stream) const {
    if (host.data != device.data && !host.empty()) stream.copy_bytes(host.data, device.data, bytes());
  }
};

/// Scratch in both places.
class Arena {
 public:
  explicit Arena(bool apart, Scratch host = {}, Scratch device = {}) : apart_(apart), host_(host), device_(device) {}

  Scratch& host() { return host_; }
  Scratch& device() { return apart_ ? device_ : host_; }

  template <class T>
  Mirror<T> mirror(Index rows, Index cols = 1) {
    const auto on_host = column_major(host_.array<T>(rows, cols), rows, cols);
    return {on_host, apart_ ? column_major(device_.array<T>(rows, cols), rows, cols) : on_host};
  }

 private:
  bool apart_;
  Scratch host_;
  Scratch device_;
};

struct GiveBack {
  Team* team;
  Place place;
  Index bytes;

  void operator()(std::byte* memory) const noexcept;
};

/// What stands behind an Arena.
struct Memory {
  std::unique_ptr<std::byte, GiveBack> host;
  std::unique_ptr<std::byte, GiveBack> device;
};

/// An argument that all ranks must give alike.
struct Shared {
  const char* name;
  Index value;
};

class Team {
 public:
  Team(MPI_Comm communicator, int grid_rows, int grid_cols, const std::function<mpi::GridOptions()>& read);

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] const Queue& queue() const { return *queue_; }
  [[nodiscard]] const Queue& host_queue() const { return *host_queue_; }
  [[nodiscard]] const Tuning& tuning() const { return queue_->state().stream().tuning; }

  // A rank may call these alone.

  template <class Work>
  void attempt(const Work& work) noexcept {
    try {
      if (!error_) work();
    } catch (...) {
      error_ = std::current_exception();
    }
  }

  /// Attempts work(stream), and waits for it. It may run on another thread, so it must not call MPI.
  template <class Work>
  void on_device(const Work& work) noexcept {
    attempt([&] { run(*queue_, std::cref(work)); });
  }
  template <class Work>
  void on_host(const Work& work) noexcept {
    attempt([&] { run(*host_queue_, std::cref(work)); });
  }

  void stage(std::string_view name) noexcept {
    if (queue_->state().stream().observer) on_device([&](Stream& stream) { stream.begin_stage(name); });
  }

  /// Sends and receives at once. Either rank may be `nobody`, and fewer bytes may arrive than there is room for.
  static constexpr int nobody = MPI_PROC_NULL;
  void trade(int to, const void* sent, Index bytes, int from, void* received, Index room);

  // All ranks call these together.

  /// Throws the error of the first rank that has one.
  void agree();

  /// Throws InvalidArgument for the first that differs. There are at most 16.
  void expect_same(const char* routine, std::initializer_list<Shared> arguments);

  /// Calls take(arena) to measure, and again with the memory. It agrees in between.
  template <class Take>
  [[nodiscard]] Memory carve(const Take& take) {
    Memory memory;
    attempt([&] {
      Arena measured(tuning().gpu);
      take(measured);
      memory.host = allocate(Place::host, measured.host().size());
      if (tuning().gpu) memory.device = allocate(Place::device, measured.device().size());
    });
    agree();
    Arena arena(tuning().gpu, Scratch(memory.host.get()), Scratch(memory.device.get()));
    take(arena);
    return memory;
  }

  void broadcast(int root, void* data, Index bytes);

  /// Gives all ranks all of `data`, of which rank r has the bytes from start(r) to start(r + 1).
  template <class Start>
  void gather(void* data, const Start& start) {
    if (!std::in_range<int>(start(size_))) {  // MPI counts in int
      for (int r = 0; r < size_; ++r) broadcast(r, static_cast<std::byte*>(data) + start(r), start(r + 1) - start(r));
      return;
    }
    for (int r = 0; r < size_; ++r) {
      starts_[r] = static_cast<int>(start(r));
      lengths_[r] = static_cast<int>(start(r + 1) - start(r));
    }
    gather_parts(data);
  }

  Index most(Index value);

  /// Replaces the numbers with their sums over the ranks. One rank adds each, in the order of the ranks, so the bits
  /// do not depend on MPI's algorithms. `spare` has room for spare_for(count).
  template <class T>
  void sum(T* data, Index count, T* spare) {
    if (size_ == 1) return;
    const Index part = divide_up(count, size_);
    const auto start = [&](int r) { return lesser(count, r * part) * Index{sizeof(T)}; };
    const Index own = (start(rank_ + 1) - start(rank_)) / Index{sizeof(T)};
    for (int r = 0; r < size_; ++r) {
      starts_[r] = static_cast<int>(start(r));
      lengths_[r] = static_cast<int>(start(r + 1) - start(r));
    }
    deal_parts(data, spare);
    T* const total = data + lesser(count, rank_ * part);
    for (Index i = 0; i < own; ++i) total[i] = spare[i] + spare[own + i];
    for (int r = 2; r < size_; ++r) {
      for (Index i = 0; i < own; ++i) total[i] += spare[r * own + i];
    }
    gather_parts(data);
  }
  [[nodiscard]] Index spare_for(Index count) const { return count + size_; }

  int rows;  ///< Of the grid.
  int cols;
  bool column_major = false;
  Index memory_limit = 0;
  bool any_gpu = false;
  bool any_tiny = false;  ///< Whether some rank is tuned to Blocks::tiny.
  mpi::Cost cost;

 private:
  friend GiveBack;

  struct Communicator {
    MPI_Comm handle = MPI_COMM_NULL;

    explicit Communicator(MPI_Comm parent);
    Communicator(const Communicator&) = delete;
    Communicator& operator=(const Communicator&) = delete;
    ~Communicator();
  };

  static void run(const Queue& queue, const std::function<void(Stream&)>& work);
  void open(const mpi::GridOptions& options, int rank_in_node);
  std::unique_ptr<std::byte, GiveBack> allocate(Place place, Index bytes);
  void gather_parts(void* data);
  void deal_parts(const void* data, void* received);

  Communicator communicator_;
  int rank_ = 0;
  int size_ = 1;
  std::optional<Queue> queue_;
  std::optional<Queue> host_queue_;
  std::exception_ptr error_;
  std::array<Index, 2> held_{};  // bytes, by Place
  std::vector<int> starts_;      // of each rank's part of a collective
  std::vector<int> lengths_;
  std::vector<int> arrival_starts_;
  std::vector<int> arrival_lengths_;
};

}  // namespace verla::detail::distributed
