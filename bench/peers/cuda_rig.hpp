// A CUDA device. Verla and cuSOLVER run on one stream, between two events.
#pragma once

#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include <memory>
#include <type_traits>
#include <vector>

#include "rig.hpp"

namespace verla::bench {

/// Throw DeviceError unless the call succeeded.
void check(cudaError_t status);
void check(cusolverStatus_t status);

/// A handle that is destroyed with its last copy.
template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// Calls create(&handle, options...), and takes the handle.
template <class Handle, class Outcome, class... Options>
Owned<Handle> own(Outcome (*create)(Handle*, Options...), Outcome (*destroy)(Handle),
                  std::type_identity_t<Options>... options) {
  Handle handle{};
  check(create(&handle, options...));
  return {handle, destroy};
}

/// A stream, with a cuSOLVER handle that works on it.
struct Lane {
  Lane();

  /// Orders this lane's later work after what `other` has been given so far.
  void follow(const Lane& other) const;

  Owned<cudaStream_t> stream;
  Owned<cudaEvent_t> marker;
  Owned<cusolverDnHandle_t> solver;
};

/// The rig's first base, so that the streams outlive the queue.
struct Lanes {
  explicit Lanes(Device device);

  std::vector<Lane> lanes;  ///< The first is the queue's.
};

class CudaRig final : public Lanes, public Rig {
 public:
  explicit CudaRig(Device device);

  [[nodiscard]] std::string describe_peers() const override;
  double time(const std::function<void()>& work) override;
  [[nodiscard]] double turn_seconds() const override;

 private:
  Owned<cudaEvent_t> start_;
  Owned<cudaEvent_t> stop_;
};

}  // namespace verla::bench
