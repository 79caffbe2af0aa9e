#include "peers/cpu_rig.hpp"

#include <dlfcn.h>
#include <omp.h>

#include <array>
#include <chrono>
#include <thread>
#include <utility>

namespace verla::bench {
namespace {

/// OpenBLAS's idle threads spin for 2²⁸ cycles before they sleep, and OpenMP's for less.
constexpr std::chrono::milliseconds spin_time{150};

constexpr double cpu_turn_seconds = 0.15;

}  // namespace

int blas_int(Index size) {
  if (!std::in_range<int>(size)) throw InvalidArgument(std::to_string(size) + " is too large for the peer");
  return static_cast<int>(size);
}

OpenBlas::OpenBlas(const std::string& path, int threads)
    : handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)), threads_(threads) {
  if (handle_ == nullptr) throw InvalidArgument(std::string("cannot load OpenBLAS: ") + dlerror());
  if (version().find("USE64BITINT") != std::string::npos) {
    throw InvalidArgument(path + " has 64-bit integers; the benchmark needs an OpenBLAS with 32-bit ones");
  }
  use_threads(threads);
}

bool OpenBlas::is_mkl() const { return dlsym(handle_, "MKL_Get_Version_String") != nullptr; }

std::string OpenBlas::version() const {
  if (!is_mkl()) return find<const char*()>("openblas_get_config")();
  std::array<char, 256> text{};
  find<void(char*, int)>("MKL_Get_Version_String")(text.data(), text.size() - 1);
  return text.data();
}

void OpenBlas::use_threads(int count) const {
  if (is_mkl()) {
    find<int(int)>("MKL_Set_Num_Threads_Local")(count);  // the other threads of a parallel loop keep to one anyway
  } else {
    find<void(int)>("openblas_set_num_threads")(count);
  }
}

/// The wheels of NumPy and SciPy put a prefix on every name.
void* OpenBlas::symbol(const std::string& name) const {
  for (const char* prefix : {"scipy_", ""}) {
    if (void* found = dlsym(handle_, (prefix + name).c_str())) return found;
  }
  throw InvalidArgument("the library lacks " + name + "; the benchmark needs an OpenBLAS with 32-bit integers");
}

/// The queue works on this thread, and so shares OpenMP's threads with the peer. With a pool for each, GNU OpenMP would
/// stop spinning at barriers, which slows MKL.
CpuRig::CpuRig(int threads, const std::string& openblas_path)
    : Rig(Queue(Device::cpu(), {.threads = threads, .blocking = true})),
      threads_(threads > 0 ? threads : omp_get_max_threads()) {
  if (!openblas_path.empty()) openblas_.emplace(openblas_path, threads_);
}

std::string CpuRig::describe_device() const {
  return Rig::describe_device() + "; timed on " + std::to_string(threads_) + (threads_ == 1 ? " thread" : " threads");
}

std::string CpuRig::describe_peers() const {
  return openblas_ ? openblas_->version() : "none; name an OpenBLAS library with --openblas or VERLA_OPENBLAS";
}

double CpuRig::time(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  queue().wait();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void CpuRig::settle() {
  if (openblas_) std::this_thread::sleep_for(spin_time);
}

double CpuRig::turn_seconds() const { return cpu_turn_seconds; }

const OpenBlas* openblas_of(const Rig& rig) {
  const auto* cpu = dynamic_cast<const CpuRig*>(&rig);
  return cpu != nullptr ? cpu->openblas() : nullptr;
}

}  // namespace verla::bench
