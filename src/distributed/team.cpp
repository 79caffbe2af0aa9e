#include "distributed/team.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "backends/cpu/memory_pool.hpp"
#include "runtime/arguments.hpp"
#include "runtime/modules.hpp"

namespace verla::detail::distributed {
namespace {

/// An error as it travels. It has a fixed size, so that telling of a lack of memory needs none.
struct Complaint {
  enum class Kind : std::uint8_t { argument, memory, unsupported, device, other };

  Kind kind = Kind::other;
  std::array<char, 512> text{};

  void take(const std::exception_ptr& error, int rank) noexcept {
    const auto note = [&](Kind found, const char* message) {
      kind = found;
      std::snprintf(text.data(), text.size(), "%s (on rank %d)", message, rank);
    };
    try {
      std::rethrow_exception(error);
    } catch (const InvalidArgument& caught) {
      note(Kind::argument, caught.what());
    } catch (const OutOfMemory& caught) {
      note(Kind::memory, caught.what());
    } catch (const std::bad_alloc&) {
      note(Kind::memory, "out of host memory");
    } catch (const Unsupported& caught) {
      note(Kind::unsupported, caught.what());
    } catch (const DeviceError& caught) {
      note(Kind::device, caught.what());
    } catch (const std::exception& caught) {
      note(Kind::other, caught.what());
    } catch (...) {
      note(Kind::other, "an exception of an unknown type");
    }
  }

  [[noreturn]] void raise() const {
    if (kind == Kind::argument) throw InvalidArgument(text.data());
    if (kind == Kind::memory) throw OutOfMemory(text.data());
    if (kind == Kind::unsupported) throw Unsupported(text.data());
    if (kind == Kind::device) throw DeviceError(text.data());
    throw Error(text.data());
  }
};

bool is_finalized() {
  int finalized = 0;
  MPI_Finalized(&finalized);
  return finalized != 0;
}

Device device_for(const std::string& name, int rank_in_node) {
  Device device = Device::parse(name);
  if (device.kind == DeviceKind::cpu || name.find(':') != std::string::npos) return device;
  for (const BackendInfo& backend : backends()) {
    if (!backend.devices.empty() && backend.devices.front().device.kind == device.kind)
      device = backend.devices[rank_in_node % backend.devices.size()].device;
  }
  return device;
}

}  // namespace

Team::Communicator::Communicator(MPI_Comm parent) {
  int started = 0;
  MPI_Initialized(&started);
  if (started == 0 || is_finalized()) reject("mpi::Grid", "a call between MPI_Init and MPI_Finalize", "one outside");
  if (parent == MPI_COMM_NULL) reject("mpi::Grid", "a communicator", "MPI_COMM_NULL");
  if (MPI_Comm_dup(parent, &handle) != MPI_SUCCESS) throw Error("mpi::Grid: MPI could not copy the communicator");
  MPI_Comm_set_errhandler(handle, MPI_ERRORS_ARE_FATAL);  // without messages, the ranks cannot agree on anything
}

Team::Communicator::~Communicator() {
  if (!is_finalized()) MPI_Comm_free(&handle);
}

Team::Team(MPI_Comm communicator, int grid_rows, int grid_cols, const std::function<mpi::GridOptions()>& read)
    : rows(grid_rows), cols(grid_cols), communicator_(communicator) {
  MPI_Comm_rank(communicator_.handle, &rank_);
  MPI_Comm_size(communicator_.handle, &size_);
  MPI_Comm node = MPI_COMM_NULL;
  int rank_in_node = 0;
  MPI_Comm_split_type(communicator_.handle, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, &rank_in_node);
  MPI_Comm_free(&node);

  attempt([&] { open(read(), rank_in_node); });
  agree();
  expect_same("mpi::Grid", {{"number of rows", rows}, {"order of the ranks", column_major ? 1 : 0}});
  any_gpu = most(tuning().gpu ? 1 : 0) != 0;
  any_tiny = most(tuning().blocks() == Blocks::tiny ? 1 : 0) != 0;
}

void Team::open(const mpi::GridOptions& options, int rank_in_node) {
  if (interface_version() != VERLA_INTERFACE_VERSION) {
    throw DeviceError("libverla-mpi is version " VERLA_INTERFACE_VERSION " but libverla is " +
                      std::string(interface_version()) + "; install both from one build");
  }
  if (rows < 1 || cols < 1 || Index{rows} * cols != size_)
    reject("mpi::Grid", "a grid of " + std::to_string(size_) + " ranks", describe_shape(rows, cols, 1));
  if (options.threads < 0) reject("mpi::Grid", "threads ≥ 0", std::to_string(options.threads));
  if (options.memory_limit < 0) reject("mpi::Grid", "memory_limit ≥ 0", std::to_string(options.memory_limit));
  column_major = options.column_major;
  memory_limit = options.memory_limit;
  for (auto* list : {&starts_, &lengths_, &arrival_starts_, &arrival_lengths_}) list->resize(size_);

  // A rank that is not bound to its cores would otherwise start a thread for every core of the node.
  const bool asked = options.threads > 0 || std::getenv("OMP_NUM_THREADS") != nullptr;
  const QueueOptions own{.threads = asked ? options.threads : 1, .blocking = true};
  queue_ = options.queue ? *options.queue : Queue(device_for(options.device, rank_in_node), own);
  host_queue_ = tuning().gpu ? Queue(Device::cpu(), own) : *queue_;
}

void Team::run(const Queue& queue, const std::function<void(Stream&)>& work) {
  queue.state().submit({}, 0, [&](std::byte* /*scratch*/) { work(queue.state().stream()); }).wait();
}

/// Not from the CPU's pool, whose idle blocks would count against the rank.
std::unique_ptr<std::byte, GiveBack> Team::allocate(Place place, Index bytes) {
  if (bytes == 0) return {};
  Index& held = held_[static_cast<int>(place)];
  if (memory_limit > 0 && held + bytes > memory_limit) {
    throw OutOfMemory("out of memory: " + std::to_string(held + bytes) +
                      " bytes were needed, and the grid's limit is " + std::to_string(memory_limit));
  }
  void* const memory = place == Place::host ? cpu::allocate_aligned(bytes) : queue_->state().allocate(bytes);
  held += bytes;
  Index& peak = place == Place::host ? cost.host_memory : cost.device_memory;
  peak = greater(peak, held);
  return {static_cast<std::byte*>(memory), {this, place, bytes}};
}

void GiveBack::operator()(std::byte* memory) const noexcept {
  team->held_[static_cast<int>(place)] -= bytes;
  place == Place::host ? cpu::FreeAligned{}(memory) : team->queue().state().release(memory);
}

Index Team::most(Index value) {
  ++cost.messages;
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_MAX, communicator_.handle);
  return value;
}

void Team::agree() {
  const std::exception_ptr error = std::exchange(error_, nullptr);
  const int first = size_ - static_cast<int>(most(error ? size_ - rank_ : 0));
  if (first == size_) return;
  Complaint complaint;
  if (rank_ == first) complaint.take(error, rank_);
  broadcast(first, &complaint, sizeof complaint);
  complaint.raise();
}

void Team::expect_same(const char* routine, std::initializer_list<Shared> arguments) {
  std::array<std::array<Index, 2>, 16> ends{};  // the most, and the complement of the least
  std::ranges::transform(arguments, ends.begin(), [](const Shared& x) { return std::array{x.value, ~x.value}; });
  ++cost.messages;
  MPI_Allreduce(MPI_IN_PLACE, ends.data(), 2 * ends.size(), MPI_INT64_T, MPI_MAX, communicator_.handle);
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    if (ends[k][0] != ~ends[k][1])
      reject(routine, std::string("the same ") + arguments.begin()[k].name + " on all ranks", "different ones");
  }
}

void Team::broadcast(int root, void* data, Index bytes) {
  constexpr Index longest = Index{1} << 30;  // MPI counts in int
  for (Index done = 0; done < bytes && size_ > 1; done += longest, ++cost.messages) {
    MPI_Bcast(static_cast<std::byte*>(data) + done, static_cast<int>(lesser(longest, bytes - done)), MPI_BYTE, root,
              communicator_.handle);
  }
  if (rank_ != root) cost.bytes += bytes;
}

void Team::gather_parts(void* data) {
  ++cost.messages;
  cost.bytes += starts_.back() + lengths_.back() - starts_.front() - lengths_[rank_];
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, data, lengths_.data(), starts_.data(), MPI_BYTE, communicator_.handle);
}

/// Each rank gets its own part from all, one after another.
void Team::deal_parts(const void* data, void* received) {
  for (int r = 0; r < size_; ++r) {
    arrival_starts_[r] = r * lengths_[rank_];
    arrival_lengths_[r] = lengths_[rank_];
  }
  ++cost.messages;
  cost.bytes += Index{size_ - 1} * lengths_[rank_];
  MPI_Alltoallv(data, lengths_.data(), starts_.data(), MPI_BYTE, received, arrival_lengths_.data(),
                arrival_starts_.data(), MPI_BYTE, communicator_.handle);
}

void Team::trade(int to, const void* sent, Index bytes, int from, void* received, Index room) {
  MPI_Status status;
  int arrived = 0;
  MPI_Sendrecv(sent, static_cast<int>(bytes), MPI_BYTE, to, 0, received, static_cast<int>(room), MPI_BYTE, from, 0,
               communicator_.handle, &status);
  MPI_Get_count(&status, MPI_BYTE, &arrived);
  ++cost.messages;
  cost.bytes += arrived;
}

}  // namespace verla::detail::distributed
