// The stage of QR with column pivoting.
#pragma once

#include "householder/pivoting.hpp"
#include "runtime/stream.hpp"

namespace verla::detail {

/// A CPU's job for the start and all the steps of a pivoted QR, of a batch of one.
template <class State>
struct InBlocks {
  State state;
};

/// `start` is the job that comes before the steps. Blocks would gain nothing on a tiny matrix, and a second attempt is
/// to share no kernel with the first.
template <class Start, class Choose, class Apply>
void take_steps(Stream& stream, const Start& start, const AllSteps<Choose, Apply>& all) {
  constexpr Index least_entries = 512;
  const TaskGrid grid = Apply{all.state, 0}.grid();
  const Tuning& tuning = stream.tuning;
  if (!tuning.gpu && tuning.blocks() == Blocks::fastest && grid.count == 1 && grid.items * grid.length > least_entries)
    return stream.run(InBlocks<decltype(all.state)>{all.state});
  stream.run(start);
  all.mail.data != nullptr ? stream.run(all) : all.one_by_one(stream);
}

template <class T>
void factor_with_pivoting(Stream& stream, const Pivoting<T>& state) {
  take_steps(stream, StartPivoting<T>{state}, PivotAll<T>{state, state.tau.size});
}

}  // namespace verla::detail
