// Preloaded, this makes an OpenCL device claim no more than an Intel GPU has: 256 work-items and 64 KB of local memory.
// With VERLA_TEST_LACK=float64 or sub-groups it also denies having those.
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <string_view>

namespace {

// OpenCL's numbers.
constexpr unsigned work_group_size = 0x1004;
constexpr unsigned local_memory_size = 0x1023;
constexpr unsigned extensions = 0x1030;
constexpr unsigned double_config = 0x1032;
constexpr unsigned sub_group_sizes = 0x4108;

bool lacks(std::string_view feature) {
  const char* const lack = std::getenv("VERLA_TEST_LACK");
  return lack != nullptr && lack == feature;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): OpenCL's name
extern "C" __attribute__((visibility("default"))) int clGetDeviceInfo(void* device, unsigned name, std::size_t size,
                                                                      void* value, std::size_t* written) {
  static auto* const real = reinterpret_cast<decltype(&clGetDeviceInfo)>(
      dlsym(dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_NOLOAD), "clGetDeviceInfo"));
  const int status = real(device, name, size, value, written);
  if (status != 0 || value == nullptr) return status;
  auto* const numbers = static_cast<std::size_t*>(value);
  if (name == work_group_size) *numbers = 256;
  if (name == local_memory_size) *numbers = 65536;
  if (name == double_config && lacks("float64")) *numbers = 0;
  if (name == extensions && lacks("float64")) {
    if (char* const found = std::strstr(static_cast<char*>(value), "cl_khr_fp64")) *found = '_';
  }
  for (std::size_t k = 0; name == sub_group_sizes && lacks("sub-groups") && k < size / sizeof *numbers; ++k) {
    if (numbers[k] == 32) numbers[k] = 16;
  }
  return status;
}
