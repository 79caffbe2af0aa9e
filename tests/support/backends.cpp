#include "support/backends.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <sstream>
#include <stdexcept>

#include "emulator/emulator.hpp"
#include "runtime/queue_state.hpp"
#include "verify/specimens/tunings.hpp"

namespace verla::testing {
namespace {

constexpr std::array<std::string_view, 4> backend_names{"cpu", "emulator", "cuda", "sycl"};

std::vector<Backend> select_backends() {
  std::vector<Backend> selected;
  std::istringstream list(environment("VERLA_TEST_BACKENDS"));
  for (std::string name; std::getline(list, name, ',');) {
    const auto* found = std::ranges::find(backend_names, name);
    if (found == backend_names.end()) {
      throw std::invalid_argument("VERLA_TEST_BACKENDS: expected cpu, emulator, cuda or sycl, got '" + name + "'");
    }
    selected.push_back(static_cast<Backend>(found - backend_names.begin()));
  }
  if (!selected.empty()) return selected;
  selected = {Backend::cpu, Backend::emulator};
  for (const BackendInfo& info : backends()) {
    if (info.name != "cpu" && !info.devices.empty())
      selected.push_back(info.name == "cuda" ? Backend::cuda : Backend::sycl);
  }
  return selected;
}

}  // namespace

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string Target::name() const {
  return std::string(backend_names.at(static_cast<std::size_t>(backend))).append("_").append(traits(dtype).name);
}

const std::vector<Backend>& selected_backends() {
  static const std::vector<Backend> selected = select_backends();
  return selected;
}

std::vector<Target> targets(const std::vector<Dtype>& dtypes, const std::vector<Backend>& backends) {
  std::vector<Target> all;
  for (const Backend backend : selected_backends()) {
    if (std::ranges::find(backends, backend) == backends.end()) continue;
    for (const Dtype dtype : dtypes) all.push_back({backend, dtype});
  }
  return all;
}

Queue open_queue(Backend backend) {
  static std::atomic<std::uint64_t> seed = 1;
  if (backend == Backend::emulator) return Queue(open_emulator(seed++));
  return Queue(Device::parse(backend_names.at(static_cast<std::size_t>(backend))));
}

bool imitates_a_gpu(Backend backend) {
  return backend == Backend::emulator || (backend == Backend::sycl && Device::best() == Device::cpu());
}

bool is_light_run() {
  const std::string value = environment("VERLA_TEST_LIGHT");
  return !value.empty() && value != "0";
}

detail::Tuning& tuning_of(const Queue& queue) { return queue.state().stream().tuning; }

void force_tuning_down(const Queue& queue) { specimens::force_tuning_down(tuning_of(queue)); }

void force_two_stages(const Queue& queue) { specimens::force_two_stages(tuning_of(queue)); }

void force_spreading(const Queue& queue) {
  detail::Tuning& tuning = tuning_of(queue);
  auto& table = tuning.change<detail::TridiagonalTuning>();
  tuning.change<detail::EighTuning>().fused_order = 0;
  table.resident_order = std::min<Index>(table.resident_order, 4);
  table.spread_columns = std::min<Index>(table.spread_columns, 2);
}

}  // namespace verla::testing
