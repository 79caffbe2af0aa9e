// A result that is a matrix: all of it in JSON, and for people the corner of a single one.
#pragma once

#include <algorithm>

#include "summary.hpp"
#include "verla/queue.hpp"

namespace verla::cli {

inline constexpr Index rows_shown = 20;
inline constexpr Index columns_shown = 4;

/// The memory that it takes, in copies of the result. JSON has a node and some text for each number.
inline double copies_to_show(const Options& options) { return options.json ? 12 : 0; }

std::string shown_number(std::complex<double> number, Dtype dtype);

/// A line for each of the first rows, counting from 1. `corner` is the start of a result with this many rows and
/// columns.
void show_corner(Summary& summary, const std::string& name, MatrixView<const std::complex<double>> corner, Index rows,
                 Index cols, Dtype dtype);

/// `x` is on the queue's device, and `shape` is that of a member in JSON.
template <Scalar T>
void show_matrices(Summary& summary, const Options& options, const std::string& name, const Queue& queue,
                   MatrixView<T> x, const std::vector<Index>& shape) {
  if (!options.json && x.count != 1) return;
  const MatrixView<T> part =
      options.json ? x : x.block(0, 0, std::min(x.rows, rows_shown), std::min(x.cols, columns_shown));
  std::vector<T> host(static_cast<std::size_t>(part.rows * part.cols * part.count));
  queue.copy<T>(part, row_major(host.data(), part.rows, part.cols, part.count)).wait();
  const std::vector<std::complex<double>> wide(host.begin(), host.end());
  if (options.json) return summary.numbers(name, wide, shape, is_complex<T>);
  show_corner(summary, name, row_major(wide.data(), part.rows, part.cols), x.rows, x.cols, dtype_of<T>);
}

}  // namespace verla::cli
