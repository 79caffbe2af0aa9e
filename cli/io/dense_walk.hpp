// The order in which a binary file stores the entries of a stack.
#pragma once

#include "io/reader.hpp"

namespace verla::cli {

/// Gives the sink one entry for each call of `next_number`. The stack runs slowest unless it is `interleaved`, as in
/// Fortran's order, where its first dimension runs fastest of all.
void walk_dense(const Header& header, bool interleaved, EntrySink& sink, auto next_number) {
  const Index count = header.rows == 0 || header.cols == 0 ? 0 : header.count();
  const auto in_c_order = [&](Index position) {
    Index member = 0;
    for (const Index extent : header.stack)
      member = member * extent + std::exchange(position, position / extent) % extent;
    return member;
  };
  for (Index outer = 0; outer < (interleaved ? std::min<Index>(count, 1) : count); ++outer) {
    for (Index slow = 0; slow < (header.by_rows ? header.rows : header.cols); ++slow) {
      for (Index fast = 0; fast < (header.by_rows ? header.cols : header.rows); ++fast) {
        const auto [row, col] = header.by_rows ? std::pair(slow, fast) : std::pair(fast, slow);
        for (Index inner = 0; inner < (interleaved ? count : 1); ++inner)
          sink.add({next_number(), row, col, 0, interleaved ? in_c_order(inner) : outer});
      }
    }
  }
}

}  // namespace verla::cli
