// The job with which a GPU factors many columns at once.
#pragma once

#include <cstdint>

#include "verla/view.hpp"

namespace verla::detail {

inline constexpr int cholesky_band_rows = 128;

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
