// The jobs with which a GPU factors many columns at once.
#pragma once

#include <cstdint>

#include "hermitian/input.hpp"

namespace verla::detail {

/// All of potrf, for an order of at most max_resident_cholesky_order, with no scratch. `factor` may be the input.
template <class T>
struct FactorResidentCholesky {
  HermitianInput<T> input;
  MatrixView<T> factor;
  bool upper;
  bool check;
  Report* reports;
};

inline constexpr int cholesky_band_rows = 128;

/// Hundreds of groups poll the counts of the bands, and would queue for a line of the cache that held several.
inline constexpr int cholesky_progress_stride = 32;

/// Replaces these columns, from their diagonal down, with those of L. The counts are zero before a matrix's first
/// panel.
template <class T>
struct FactorCholeskyPanel {
  MatrixView<T> a;
  Index first;                         ///< The place of its corner in the whole matrix.
  Index* breakdowns;                   ///< As for FactorLeaf.
  VectorView<std::uint32_t> progress;  ///< One for each cholesky_band_rows rows.
  std::uint32_t* tickets;              ///< One for the batch, and this panel's own.
};

}  // namespace verla::detail
