// The job that reduces matrices while they lie in the shared memory of several groups, and how it is planned.
#pragma once

#include <cstdint>
#include <optional>

#include "tridiagonal/jobs.hpp"

namespace verla::detail {

/// Where things lie in the shared memory of one of `groups` groups, for a matrix of order m. It counts in entries.
template <class T>
struct SpreadLayout {
  static constexpr int threads = 512;
  static constexpr int run = 16 / sizeof(T);
  static constexpr int notes = 48;     ///< A sum for each warp, twice, and what all need of the column's top.
  static constexpr int vectors = 3;    ///< v, w and the next column.
  static constexpr int sums = 8 * 16;  ///< Of eight columns for each warp, beyond one for each column.

  int pitch;
  int columns;

  VERLA_INLINE SpreadLayout(Index m, Index groups)
      : pitch(static_cast<int>(divide_up(m, run) * run)), columns(static_cast<int>(divide_up(m, groups))) {}

  [[nodiscard]] VERLA_INLINE int matrix_at() const { return notes + vectors * pitch; }
  [[nodiscard]] VERLA_INLINE int sums_at() const { return matrix_at() + columns * pitch; }
  [[nodiscard]] VERLA_INLINE Index bytes() const { return (sums_at() + columns + sums) * Index{sizeof(T)}; }

  /// The fewest groups that hold the matrix, if any do.
  static std::optional<Index> least_groups(const Tuning& device, Index m) {
    const Index height = divide_up(m, run) * run;
    const Index room = (device.group_bytes / Index{sizeof(T)} - notes - sums - vectors * height) / (height + 1);
    if (room <= 0 || divide_up(m, room) > device.together_groups) return {};
    return divide_up(m, room);
  }
};

struct SpreadPlan {
  Index width;    ///< The columns that are reduced. At least `groups` are left over.
  Index groups;   ///< For each matrix.
  Index at_once;  ///< Matrices.
};

/// Two numbers for each row, for two columns that take turns.
template <class T>
inline constexpr Index spread_mail_per_row = sizeof(T);

/// As ReduceColumns. Only a back end with `together_groups` needs it.
template <class T>
struct ReduceSpread {
  MatrixView<T> matrix;
  Index first;
  SpreadPlan plan;
  Tridiagonal<Real<T>> tridiagonal;
  VectorView<T> tau;
  VectorView<std::uint64_t> mail;  ///< It is zero before a matrix's first such job.
};

/// For `count` matrices of which m columns remain and `last` are to be left, if they fit. A batch takes several turns,
/// so a plan ends where the matrices have shrunk enough for fewer.
template <class T>
std::optional<SpreadPlan> plan_spread(const Tuning& device, Index m, Index last, Index count) {
  constexpr Index least_width = 32;  // which repays loading and storing the matrix
  const Index least_columns = device.of<TridiagonalTuning>().spread_columns;
  if (least_columns == 0 || device.group_threads < SpreadLayout<T>::threads) return {};
  const std::optional<Index> least = SpreadLayout<T>::least_groups(device, m);
  if (!least || *least >= m) return {};
  const auto turns = [&](Index order) {
    return divide_up(count, device.together_groups / *SpreadLayout<T>::least_groups(device, order));
  };
  const Index at_once = divide_up(count, turns(m));
  Index end = turns(m) == 1 ? last : greater(last, m - least_width);
  while (end > last && turns(end) == turns(m)) --end;
  if (end - last < least_width) end = last;
  end = greater(end, *least);
  const Index wanted = lesser(device.together_groups / at_once, m / least_columns);
  return SpreadPlan{m - end, greater(*least, lesser(wanted, end)), at_once};
}

}  // namespace verla::detail
