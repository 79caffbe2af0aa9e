// The back ends that this process can use.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "runtime/stream.hpp"
#include "verla/queue.hpp"

namespace verla::detail {

std::shared_ptr<Stream> open_stream(Device device, const QueueOptions& options);

// The CPU's back end is built into the library, and defines these two.
std::shared_ptr<Stream> open_host_stream(const QueueOptions& options);
std::string describe_host();  ///< For example "AVX-512, 16 threads".

/// Throws DeviceError for a GPU whose runtime started in an ancestor of this process.
[[noreturn]] void refuse_after_fork(Device device);

/// For the Python package. See Module::current_context; 0 if there is none.
VERLA_API std::uint64_t current_context(DeviceKind kind);

/// For the Python package. See Module::end_of_graph; a complete event if there is no graph.
VERLA_API Event end_of_graph(const Queue& queue);

/// The version and a digest of the shared headers. A library that hands jobs to this one must have the same.
VERLA_API std::string_view interface_version();

/// What a device that is present runs on, after a separator; empty for the CPU.
std::string runtime_versions(Device device);

/// For a device that exists. One of SYCL may be a processor.
bool is_gpu(Device device);

/// Whether a back end that is already loaded knows the address as memory that the host cannot touch.
bool is_hidden_from_host(const void* address);

}  // namespace verla::detail
