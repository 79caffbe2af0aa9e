// The squares of a lower triangle, column after column, cut into strips of equal area by the order alone. One thread
// walks each strip, and needs every square updated first. Any thread may do that, and exactly one does.
#pragma once

#include <atomic>
#include <utility>
#include <vector>

#include "backends/cpu/threads.hpp"

namespace verla::detail::cpu {

/// Holds whole tiles of every kernel.
inline constexpr Index square_order = 96;

struct Square {
  Index top;
  Index left;
  Index rows;
  Index cols;
};

class SquareStrips {
 public:
  /// A small triangle gets fewer strips than `most`.
  SquareStrips(Index n, Index most) {
    double before = 0;
    for (Index left = 0; left < n; left += square_order) {
      for (Index top = left; top < n; top += square_order) {
        const Square square{top, left, lesser(square_order, n - top), lesser(square_order, n - left)};
        const double area = cost(square.rows, square.cols) / (top == left ? 2 : 1);
        if (cost(starts_.size(), n, n) <= cost(most, 2 * before + area)) starts_.push_back(std::ssize(squares_));
        squares_.push_back(square);
        before += area;
      }
    }
    starts_.push_back(std::ssize(squares_));
    progress_ = std::vector<std::atomic<Progress>>(squares_.size());
  }

  [[nodiscard]] Index count() const { return std::ssize(starts_) - 1; }
  [[nodiscard]] Index first_column(Index strip) const { return squares_[starts_[strip]].left; }

  void walk(Index strip, Callback<Square> update, Callback<Square> use) {
    for (Index k = starts_[strip]; k < starts_[strip + 1]; ++k) {
      update_once(k, update);
      wait_until([&] { return progress_[k] == Progress::updated; });
      use(squares_[k]);
    }
  }

  /// Works back from the ends of all strips, until nothing is left or `enough` says so.
  template <class Enough>
  void update_ahead(Callback<Square> update, Enough enough) {
    bool more = true;
    for (Index back = 1; std::exchange(more, false); ++back) {
      for (Index strip = 0; strip < count() && !enough(); ++strip) {
        if (starts_[strip + 1] - back < starts_[strip]) continue;
        update_once(starts_[strip + 1] - back, update);
        more = true;
      }
    }
  }

 private:
  enum class Progress : std::uint8_t { stale, taken, updated };

  void update_once(Index k, Callback<Square> update) {
    Progress seen = progress_[k];
    if (seen != Progress::stale || !progress_[k].compare_exchange_strong(seen, Progress::taken)) return;
    update(squares_[k]);
    progress_[k] = Progress::updated;
  }

  std::vector<Square> squares_;
  std::vector<Index> starts_;  // of each strip's squares, and then their end
  std::vector<std::atomic<Progress>> progress_;
};

}  // namespace verla::detail::cpu
