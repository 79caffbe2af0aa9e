// QR of a tall panel as one job, for a GPU whose groups can all run at once.
#pragma once

#include <cstdint>

#include "householder/jobs.hpp"

namespace verla::detail {

/// As FactorPanel, by groups that each hold some of the rows, and add up their sums for each column: in
/// their shared memory if they can be one cluster, and otherwise through `mail`.
template <class T>
struct FactorJointly {
  static constexpr int most_parts = 32;

  FactorPanel<T> panel;
  Index part_rows;
  std::uint64_t* mail;

  /// A group is sooner done with half of the rows that it could hold, but more groups wait longer for each other.
  static Index rows_in_part(const Tuning& device, const MatrixView<T>& a) {
    constexpr Index most_rows = max_gpu_qr_column_bytes / sizeof(T);
    const Index affordable = lesser<Index>(most_parts / 2, device.together_groups / a.count);
    return a.rows <= affordable * (most_rows / 2) ? most_rows / 2 : most_rows;
  }

  [[nodiscard]] VERLA_INLINE Index parts() const { return divide_up(panel.a.rows, part_rows); }

  /// Columns take turns at two sets of boxes: one for the sums of each part, and one for the top row.
  [[nodiscard]] VERLA_INLINE Index words_for_member() const {
    return 2 * (parts() + 1) * max_qr_panel_width * Index{sizeof(T) / sizeof(std::uint32_t)};
  }

  [[nodiscard]] bool suits(const Tuning& device) const {
    return device.blocks() == Blocks::fastest && panel.a.cols == max_qr_panel_width && parts() <= most_parts &&
           parts() * panel.a.count <= device.together_groups;
  }
};

}  // namespace verla::detail
