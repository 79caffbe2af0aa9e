#include "gil.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <thread>
#include <utility>

#include "runtime/host/interruption.hpp"
#include "verla/error.hpp"

namespace verla::python {
namespace {

using Clock = std::chrono::steady_clock;

/// Taking the GIL can cost Python's switch interval, 5 ms.
constexpr std::chrono::milliseconds signal_interval{100};
constexpr std::chrono::seconds patience_at_exit{5};

thread_local Detached* innermost = nullptr;
std::atomic<int> detached_threads = 0;
std::atomic<bool> python_has_ended = false;
unsigned long main_thread = 0;  // the only one that runs signal handlers

/// What a signal handler raised. It is no std::exception, so nothing takes it for a failure of the work.
struct Interruption {
  nanobind::python_error error;
};

[[noreturn]] void sleep_for_good() {
  while (true) pause();
}

/// The GPU's libraries shut down next, which they must not do under a daemon thread's call.
void stop_other_threads() {
  python_has_ended = true;
  const auto deadline = Clock::now() + patience_at_exit;
  while (detached_threads > 0 && Clock::now() < deadline) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace

Detached::Detached(bool interruptible) : outer_(std::exchange(innermost, this)), interruptible_(interruptible) {
  detach();
}

Detached::~Detached() {
  attach();
  innermost = outer_;
}

void Detached::detach() {
  ++detached_threads;
  state_ = PyEval_SaveThread();
}

// Inlined into a destructor, it would not be unwound.
[[gnu::noinline]] void Detached::attach() const {
  struct Trap {
    bool armed = true;
    ~Trap() {
      if (armed) sleep_for_good();
    }
  } trap;
  --detached_threads;
  if (python_has_ended) return;
  PyEval_RestoreThread(state_);
  trap.armed = false;
}

Detached::Visit::Visit() { innermost->attach(); }

Detached::Visit::~Visit() {
  if (!returned && std::uncaught_exceptions() == exceptions) sleep_for_good();
  innermost->detach();
}

void Detached::poll() {
  Detached* const call = innermost;
  if (call == nullptr || !call->interruptible_) return;
  if (python_has_ended) throw DeviceError("Python has ended");
  if (PyThread_get_thread_ident() != main_thread) return;
  const auto now = Clock::now();
  if (call->last_poll_ == Clock::time_point{}) call->last_poll_ = now;
  if (now - call->last_poll_ < signal_interval) return;
  call->last_poll_ = now;
  with_gil([] { return PyErr_CheckSignals() == 0 ? true : throw Interruption{}; });
}

void Detached::install() {
  main_thread =
      nanobind::cast<unsigned long>(nanobind::module_::import_("threading").attr("main_thread")().attr("ident"));
  pthread_atfork(nullptr, nullptr, [] {
    main_thread = PyThread_get_thread_ident();
    detached_threads = 0;
  });
  Py_AtExit(stop_other_threads);
  detail::cpu::set_interruption_poll(poll);
  nanobind::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (Interruption& interruption) {
      interruption.error.restore();
    }
  });
}

}  // namespace verla::python
