// The back ends that the suite runs on, and how much work each is given.
#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "eigh/tuning.hpp"
#include "qr/tuning.hpp"
#include "tridiagonal/tuning.hpp"
#include "verify/specimens/dtype.hpp"
#include "verla/queue.hpp"

namespace verla::testing {

using namespace specimens;

enum class Backend : std::uint8_t { cpu, emulator, cuda, sycl };

/// What one instance of a test runs on.
struct Target {
  Backend backend;
  Dtype dtype;

  /// For example "cuda_float32".
  [[nodiscard]] std::string name() const;

  friend std::ostream& operator<<(std::ostream& out, const Target& target) { return out << target.name(); }
};

/// Empty if the variable is not set.
std::string environment(const char* name);

/// Those named in VERLA_TEST_BACKENDS, present or not; if that is unset, all that are present. Throws for a name that
/// is no back end's.
const std::vector<Backend>& selected_backends();

/// Each of `dtypes` on each selected back end that is among `backends`.
std::vector<Target> targets(const std::vector<Dtype>& dtypes = {all_dtypes.begin(), all_dtypes.end()},
                            const std::vector<Backend>& backends = {Backend::cpu, Backend::emulator, Backend::cuda,
                                                                    Backend::sycl});

/// A new queue. Each emulator queue runs its threads in another order. Throws if the back end is missing.
Queue open_queue(Backend backend);

/// Whether it runs GPU kernels on the CPU, and so is slow.
bool imitates_a_gpu(Backend backend);

/// Whether VERLA_TEST_LIGHT asks for the least work, as under a sanitizer.
bool is_light_run();

/// The table of an idle queue.
detail::Tuning& tuning_of(const Queue& queue);

using detail::EighTuning, detail::HouseholderTuning, detail::QrTuning, detail::TridiagonalTuning;

template <class Table>
Table& tuning_of(const Queue& queue) {
  return tuning_of(queue).change<Table>();
}

// These change the table of an idle queue, as verify/specimens/tunings.hpp describes.
void force_tuning_down(const Queue& queue);
void force_two_stages(const Queue& queue);

/// All but the last few columns are reduced in the shared memory of several groups, if the device can do that.
void force_spreading(const Queue& queue);

}  // namespace verla::testing
