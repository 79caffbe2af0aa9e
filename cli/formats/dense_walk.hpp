// The order in which a binary file stores the entries of a stack.
#pragma once

#include <cstdint>
#include <vector>

#include "formats/reader.hpp"

namespace verla::cli {

enum class StorageOrder : std::uint8_t {
  rows,     ///< C: the column runs fastest, then the row, then the stack.
  columns,  ///< The row runs fastest, then the column, then the stack.
  fortran,  ///< The first dimension of the stack runs fastest, and the column slowest.
};

/// The position in the stack of the matrix that Fortran's order puts at `position`.
inline Index member_in_c_order(const std::vector<Index>& stack, Index position) {
  Index member = 0;
  for (const Index extent : stack) {
    member = member * extent + position % extent;
    position /= extent;
  }
  return member;
}

/// Gives the sink one entry for each call of `next_value`.
template <class NextValue>
void walk_dense(const Header& header, StorageOrder order, EntrySink& sink, NextValue next_value) {
  const Index count = header.count();
  if (count == 0 || header.rows == 0 || header.cols == 0) return;
  const bool by_rows = order == StorageOrder::rows;
  const bool interleaved = order == StorageOrder::fortran;
  Entry entry;
  Index& slow = by_rows ? entry.row : entry.col;
  Index& fast = by_rows ? entry.col : entry.row;
  for (Index outer = 0; outer < (interleaved ? 1 : count); ++outer) {
    for (slow = 0; slow < (by_rows ? header.rows : header.cols); ++slow) {
      for (fast = 0; fast < (by_rows ? header.cols : header.rows); ++fast) {
        for (Index inner = 0; inner < (interleaved ? count : 1); ++inner) {
          entry.member = interleaved ? member_in_c_order(header.stack, inner) : outer;
          entry.value = next_value();
          sink.add(entry);
        }
      }
    }
  }
}

}  // namespace verla::cli
