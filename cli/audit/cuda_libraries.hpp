// cuSOLVER and cuBLAS, loaded at run time and called without their headers. Verla only lends them memory.
#pragma once

#include <fmt/core.h>

#include <array>

#include "audit/library.hpp"

namespace verla::cli::audit {

// The values of their enumerations.
inline constexpr int without_vectors = 0;
inline constexpr int with_vectors = 1;
inline int fill_mode(Triangle triangle) { return triangle == Triangle::upper ? 1 : 0; }
inline int data_type(specimens::Dtype dtype) {
  return (traits(dtype).single ? 0 : 1) + (traits(dtype).complex ? 4 : 0);
}

class CudaLibraries {
 public:
  explicit CudaLibraries(Device device) : queue_(device) {
    // They work on the current device, which only the driver can set without the runtime's library.
    int handle = 0;
    void* context = nullptr;
    invoke<int>(driver_.find("cuDeviceGet"), &handle, device.index);
    invoke<int>(driver_.find("cuDevicePrimaryCtxRetain"), &context, handle);
    invoke<int>(driver_.find("cuCtxSetCurrent"), context);
  }

  [[nodiscard]] void* find(const std::string& name) const {
    return (name.starts_with("cublas") ? blas_ : solver_).find(name);
  }

  [[nodiscard]] std::string version(const std::string& library) const {
    std::array<int, 3> parts{};
    for (int k = 0; k < 3; ++k) invoke<int>(find(library + "GetProperty"), k, &parts.at(k));
    return fmt::format("{}.{}.{}", parts[0], parts[1], parts[2]);
  }

  struct Array {
    Stored host;
    Buffer device;

    [[nodiscard]] void* data() const { return device.data; }
  };

  template <class... Arguments>
  void call(const std::string& symbol, Arguments... arguments) {
    failed_ =
        failed_ || invoke<int>(find(symbol), arguments...) != 0 || invoke<int>(driver_.find("cuCtxSynchronize")) != 0;
  }

  /// Begins an answer for this many matrices.
  void start(Index count) {
    failed_ = false;
    const std::vector<int> zeros(count);
    info_.emplace(queue_, contiguous(zeros.data(), count));
    if (solver_handle_ != nullptr) return;
    call("cusolverDnCreate", &solver_handle_);
    call("cusolverDnCreateParams", &parameters_);
    call("cusolverDnCreateSyevjInfo", &jacobi_);
    call("cusolverDnCreateGesvdjInfo", &svd_jacobi_);
    call("cublasCreate_v2", &blas_handle_);
  }

  [[nodiscard]] Array send(specimens::Dtype dtype, const Dense& a) const {
    Stored host(dtype, a);
    Buffer device(queue_, contiguous(host.bytes.data(), std::ssize(host.bytes)));
    return {std::move(host), std::move(device)};
  }

  static Dense fetch(const Array& array) {
    Stored host = array.host;
    host.bytes = array.device.to_host();
    return host.widened();
  }

  [[nodiscard]] Vector<void*> members_of(const Array& array) const {
    std::vector<void*> addresses(array.host.count);
    for (Index b = 0; b < array.host.count; ++b)
      addresses[b] = array.device.data + b * (array.device.size / array.host.count);
    return {queue_, contiguous(addresses.data(), array.host.count)};
  }

  [[nodiscard]] std::optional<Answer> unless_failed(Answer answer) const {
    if (failed_) return {};
    const std::vector<int> infos = info_->to_host();
    for (const int info : infos) answer.refused.push_back(info != 0);
    return answer;
  }

  /// The arguments that calls share, once one has started.
  [[nodiscard]] void* solver_handle() const { return solver_handle_; }
  [[nodiscard]] void* blas_handle() const { return blas_handle_; }
  [[nodiscard]] void* parameters() const { return parameters_; }
  [[nodiscard]] void* svd_jacobi() const { return svd_jacobi_; }
  [[nodiscard]] int* infos() const { return info_->data; }

 protected:
  Queue queue_;
  Symbols driver_{"libcuda.so.1"};
  Symbols blas_{"libcublas.so.13", "libcublas.so.12"};
  Symbols solver_{"libcusolver.so.12", "libcusolver.so.11"};
  void* solver_handle_ = nullptr;
  void* blas_handle_ = nullptr;
  void* parameters_ = nullptr;
  void* jacobi_ = nullptr;
  void* svd_jacobi_ = nullptr;
  std::optional<Vector<int>> info_;
  bool failed_ = false;
};

}  // namespace verla::cli::audit
