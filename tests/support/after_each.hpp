// Faults that change one number after a job has run.
#pragma once

#include <utility>

#include "blas/jobs.hpp"
#include "runtime/queue_state.hpp"

namespace verla::testing {

/// While it lives, each such job is followed by `spoil`, which may queue more work. That work is left sound.
template <class Job>
class AfterEach {
 public:
  AfterEach(const Queue& queue, void (*spoil)(detail::Stream&, const Job&)) : stream_(queue.state().stream()) {
    sound = stream_.implementation<Job>();
    fault = spoil;
    spoiling = false;
    stream_.provide<Job>([](detail::Stream& stream, const Job& job) {
      sound(stream, job);
      if (std::exchange(spoiling, true)) return;
      fault(stream, job);
      spoiling = false;
    });
  }
  AfterEach(const AfterEach&) = delete;
  AfterEach& operator=(const AfterEach&) = delete;
  ~AfterEach() { stream_.provide<Job>(sound); }

 private:
  static inline detail::Stream::Implementation<Job> sound;
  static inline detail::Stream::Implementation<Job> fault;
  static inline bool spoiling;
  detail::Stream& stream_;
};

/// Changes one entry by a share of it that only a check near the rounding errors can see.
inline void nudge_entry(detail::Stream& stream, MatrixView<double> a, Index i, Index j) {
  const auto entry = a.block(i, j, 1, 1);
  const auto nothing = detail::plain(entry.columns(0, 0));
  stream.run(detail::Multiply<double>{nothing, detail::plain(nothing.view.transposed()), entry, 1, 1 + 1e-8});
}

}  // namespace verla::testing
