#include "runtime/host/interruption.hpp"

#include <utility>

#include "verla/error.hpp"

namespace verla::detail::cpu {
namespace {

std::atomic<void (*)()> hosts_poll = nullptr;
thread_local const StopFlag* watched_flag = nullptr;

}  // namespace

void set_interruption_poll(void (*poll)()) { hosts_poll = poll; }

void poll_for_interruption() {
  if (const auto poll = hosts_poll.load()) poll();
}

StopScope::StopScope(const StopFlag* flag) : outer_(std::exchange(watched_flag, flag)) {}

StopScope::~StopScope() { watched_flag = outer_; }

const StopFlag* StopScope::current() { return watched_flag; }

void abandon_work() { throw DeviceError("the work was interrupted"); }

}  // namespace verla::detail::cpu
