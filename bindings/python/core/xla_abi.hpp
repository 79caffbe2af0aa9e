// As much of the binary interface of XLA's foreign functions as the handlers use, so that no jaxlib is needed to build.
// XLA only ever appends to these records, so each is declared up to the last member that is read.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace verla::python::xla {

/// Every record starts with its size, and a chain of optional further records.
struct Head {
  std::size_t size;
  struct Extension* extensions = nullptr;
};

struct Extension {
  static constexpr int asks_for_metadata = 1;

  std::size_t size;
  int kind;
  Extension* next;
};

struct Version {
  Head head;
  int major;
  int minor;
};

/// XLA calls a handler with this once, to learn which version it speaks.
struct MetadataQuery {
  struct Answer {
    std::size_t size;
    Version version;
    std::uint32_t traits;
  };

  Extension extension;
  Answer* answer;
};

/// XLA's numbers for the element types.
inline constexpr int int32 = 4, float32 = 11, float64 = 12, complex64 = 15, complex128 = 18;

struct Buffer {
  Head head;
  int type;
  void* data;
  std::int64_t rank;
  const std::int64_t* sizes;
};

struct Buffers {
  Head head;
  std::int64_t count;
  const int* kinds;
  const Buffer* const* each;
};

struct Text {
  const char* data;
  std::size_t size;
};

/// All those of Verla's calls are strings.
struct Attributes {
  Head head;
  std::int64_t count;
  const int* kinds;
  const Text* const* names;
  const Text* const* values;
};

struct Context;
struct Error;

/// The status codes of gRPC.
inline constexpr int invalid_argument = 3, resource_exhausted = 8, failed_precondition = 9, internal = 13;

struct NewError {
  Head head;
  const char* message;
  int code;
};

struct OldError {
  Head head;
  Error* error;
};

struct StreamQuery {
  Head head;
  Context* context;
  void* stream = nullptr;
};

struct DeviceQuery {
  Head head;
  Context* context;
  std::int32_t ordinal = 0;
};

struct Allocation {
  Head head;
  Context* context;
  std::size_t bytes;
  std::size_t alignment;
  void* memory = nullptr;
};

struct Release {
  Head head;
  Context* context;
  std::size_t bytes;
  void* memory;
};

/// The runtime's functions. Each that can fail returns an error, or null.
struct Runtime {
  template <std::size_t count>
  using Unused = std::array<void*, count>;

  Head head;
  Version version;
  Unused<1> private_interface;
  Error* (*make_error)(NewError*);
  Unused<1> error_message;
  void (*destroy_error)(OldError*);
  Unused<1> registration;
  Error* (*stream)(StreamQuery*);
  Unused<4> types_and_state;
  Error* (*allocate)(Allocation*);
  Error* (*release)(Release*);
  Unused<6> threads_and_futures;
  Error* (*device)(DeviceQuery*);
};

struct Frame {
  Head head;
  const Runtime* runtime;
  Context* context;
  int stage;
  Buffers inputs;
  Buffers outputs;
  Attributes attributes;
};

using Handler = Error*(Frame*);

}  // namespace verla::python::xla
