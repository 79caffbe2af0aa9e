// Rescales a matrix until some choice of one entry from each row and column is all near 1, and no entry is above.
//
// The exponents of such a scaling are the dual variables of an assignment problem, which is solved by shortest
// augmenting paths. See Olschowka and Neumaier, A new pivoting strategy for Gaussian elimination (1996).
#pragma once

#include "lu/call.hpp"
#include "runtime/crew.hpp"

namespace verla::detail {

/// Stands for the exponent of zero.
inline constexpr int no_exponent = -(1 << 29);

template <class T>
VERLA_INLINE int entry_exponent(T x) {
  return magnitude(x) > 0 ? scale_exponent(magnitude(x)) : no_exponent;
}

/// For the first member. Each lane owns the same columns throughout.
template <class Crew, class T>
class Matching {
 public:
  /// `room` holds four numbers for each column.
  VERLA_INLINE Matching(const Crew& crew, const MaskedMatrix<T>& a, int* rows, int* cols, int* room)
      : crew_(crew),
        a_(a),
        n_(static_cast<int>(a.view.rows)),
        rows_(rows),
        cols_(cols),
        row_of_(room),
        distances_(room + n_),
        previous_(distances_ + n_),
        reached_(previous_ + n_) {}

  /// It stops early, with a scaling that is still valid, if the matrix is singular by its pattern or takes too long.
  VERLA_INLINE void run() {
    for_own_rows(crew_, 0, n_, [&](Index j) { row_of_[j] = -1; });
    crew_.sync();
    for (int root = 0; root < n_; ++root) {
      const int end = search(root);
      crew_.sync();
      if (end < 0) return;
      const int length = distances_[end];
      for_own_rows(crew_, 0, n_, [&](Index j) {
        if (reached_[j] == 0) return;
        cols_[j] += length - distances_[j];
        rows_[row_of_[j]] -= length - distances_[j];
      });
      crew_.sync();  // before the path changes the rows of those columns
      if (crew_.lane() == 0) {
        rows_[root] -= length;
        for (int j = end; j >= 0; j = previous_[j]) row_of_[j] = previous_[j] < 0 ? root : row_of_[previous_[j]];
      }
      crew_.sync();
    }
  }

 private:
  /// An entry within 2 to this power of 1 is as good as any, so most searches end at their first step.
  static constexpr int slack = 2;
  static constexpr int far = 1 << 28;

  /// Dijkstra's method, from a row to the nearest column that has none; or −1.
  VERLA_INLINE int search(int root) {
    for_own_rows(crew_, 0, n_, [&](Index j) {
      distances_[j] = far;
      reached_[j] = 0;
    });
    int last = -1;
    int so_far = 0;
    while (steps_left_-- > 0) {
      const int i = last < 0 ? root : row_of_[last];
      Index nearest = Index{far} << 32U;  // by distance; then free columns first; then from the diagonal on
      for_own_rows(crew_, 0, n_, [&](Index j) {
        if (j == last) reached_[j] = 1;
        if (reached_[j] != 0) return;
        const int distance = so_far + greater(0, rows_[i] + cols_[j] - entry_exponent(a_(i, j)) - slack);
        if (distance < distances_[j]) {
          distances_[j] = distance;
          previous_[j] = last;
        }
        nearest = lesser(nearest, Index{distances_[j]} << 32U | Index{row_of_[j] >= 0} << 31U |
                                      (j < root ? j + n_ - root : j - root));
      });
      nearest = crew_.reduce(nearest, [](Index x, Index y) { return lesser(x, y); });
      so_far = static_cast<int>(nearest >> 32U);
      if (so_far >= far) return -1;
      last = static_cast<int>(((nearest & 0x7fffffff) + root) % n_);
      if (row_of_[last] < 0) return last;
    }
    return -1;
  }

  const Crew& crew_;
  MaskedMatrix<T> a_;
  int n_;
  int* rows_;
  int* cols_;
  int* row_of_;
  int* distances_;
  int* previous_;
  int* reached_;
  Index steps_left_ = Index{64} * n_;  // enough for any matrix up to order 127
};

}  // namespace verla::detail
