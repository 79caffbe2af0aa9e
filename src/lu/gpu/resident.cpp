// Partial pivoting for a matrix that one group holds in its registers.
//
// The columns are dealt out to the warps in turn, and the rows to the lanes. So a warp finds the pivot of its column
// alone, and gets its entries of the pivot's row from one of its own lanes. A step then has one barrier, which
// publishes the multipliers. Rows stay where they are, and exchange only their places.
#include "lu/gpu/row_elimination.hpp"
#include "lu/jobs.hpp"

namespace verla::detail::gpu {
namespace {

/// A narrower matrix takes the last columns, so that it skips the longest steps.
template <class T>
class ResidentLu {
 public:
  static constexpr int warps = 8;
  static constexpr int threads = warps * warp_size;
  static constexpr int order = max_resident_lu_order<T>;
  static constexpr int own_rows = order / warp_size;
  static constexpr int own_cols = order / warps;
  static constexpr int resident_groups = 2;

  /// An entry for each of a lane's rows.
  template <class Entry>
  struct alignas(16) OfLane {
    Entry at[own_rows];
  };
  struct Step {
    OfLane<T> multipliers[warp_size];
    OfLane<int> tags[warp_size];  ///< A row's place, and then its number, or negative beyond the matrix.
    unsigned row;
  };
  struct Memory {
    T band[warp_size][order + 1];  ///< Rows on their way from memory or back.
    Step steps[2];                 ///< One is written while the other is still read.
  };

  VERLA_DEVICE ResidentLu(const Group& group, Memory& memory, const FactorResidentLu<T>& job, Index member)
      : group_(group),
        memory_(memory),
        a_(job.a.member(member)),
        pivots_(job.pivots.member(member)),
        lane_(lane_of(group)),
        warp_(group.shuffle(warp_of(group), 0)),
        skipped_(order - static_cast<int>(divide_up(a_.cols, warps)) * warps) {}

  VERLA_DEVICE void run() {
    const auto steps = static_cast<int>(pivots_.size);
    load();
    for_each_from<own_cols>(0, [&](int b) {
      const int left = b * warps - skipped_;
      VERLA_ROLLED
      for (int k = 0; left >= 0 && k < lesser(warps, steps - left); ++k) {
        if (warp_ == k) choose_pivot(b, left + k, memory_.steps[1 - k % 2], memory_.steps[k % 2]);
        group_.sync();
        eliminate(b, warp_ > k, memory_.steps[k % 2]);
      }
    });
    store(memory_.steps[(steps - 1) % 2]);
  }

 private:
  using Bid = PivotBid<Real<T>>;
  static constexpr int place_unit = 256;

  /// Calls visit(slot, present, in_memory, in_band) for a thread's share of a band of rows, in which neighbours have
  /// neighbours. Its row i lies in row place_of(i) of the matrix, unless that is negative.
  template <class PlaceOf, class Visit>
  VERLA_DEVICE void for_share_of_band(PlaceOf place_of, Visit visit) const {
    for_each_from<warp_size / warps>(0, [&](int r) {
      const int i = r * warps + warp_;
      const int place = place_of(i);
      T* const row = a_.data + greater(place, 0) * a_.row_stride;
      for_each_from<own_rows>(0, [&](int q) {
        const int j = q * warp_size + lane_ - skipped_;
        const bool present = place >= 0 && static_cast<unsigned>(j) < static_cast<unsigned>(a_.cols);
        visit(r * own_rows + q, present, row + j, memory_.band[i][q * warp_size + lane_]);
      });
    });
  }

  /// The barriers hand over each band, and free its memory.
  VERLA_DEVICE void load() {
    for_each_from<own_rows>(0, [&](int a) {
      const auto place_of = [&](int i) {
        return a * warp_size + i < static_cast<int>(a_.rows) ? a * warp_size + i : -1;
      };
      if (warp_ == 0) memory_.steps[1].tags[lane_].at[a] = place_of(lane_) * (place_unit + 1);
      for_share_of_band(place_of,
                        [&](int slot, bool present, const T* entry, T&) { x_[a][slot] = present ? *entry : T{}; });
    });
    for_each_from<own_rows>(0, [&](int a) {
      for_share_of_band([](int i) { return i; }, [&](int slot, bool, const T*, T& to) { to = x_[a][slot]; });
      group_.sync();
      for_each_from<own_cols>(0, [&](int b) { x_[a][b] = memory_.band[lane_][b * warps + warp_]; });
      group_.sync();
    });
  }

  VERLA_DEVICE void store(const Step& last) {
    for_each_from<own_rows>(0, [&](int a) {
      for_each_from<own_cols>(0, [&](int b) { memory_.band[lane_][b * warps + warp_] = x_[a][b]; });
      group_.sync();
      for_share_of_band([&](int i) { return last.tags[i].at[a] / place_unit; },
                        [&](int /*slot*/, bool present, T* entry, T from) {
                          if (present) *entry = from;
                        });
      group_.sync();
    });
  }

  /// It has no branch, since the whole group waits for it.
  VERLA_DEVICE void choose_pivot(int b, int place, const Step& before, Step& step) {
    const Team<warp_size> warp(group_);
    OfLane<int> tags = before.tags[lane_];
    Bits<Real<T>> sizes[own_rows];
    Bits<Real<T>> largest = 0;
    for_each_from<own_rows>(0, [&](int a) {
      sizes[a] = Bid::of(tags.at[a] >= place * place_unit, x_[a][b], 0).size;
      largest = greater(largest, sizes[a]);
    });
    Bid own{largest, ~0U};
    for_each_from<own_rows>(0, [&](int a) { own.tag = lesser(own.tag, sizes[a] == largest ? tags.at[a] : ~0U); });
    T entry = x_[0][b];
    for_each_from<own_rows>(1, [&](int a) { entry = tags.at[a] == static_cast<int>(own.tag) ? x_[a][b] : entry; });
    Divisor<T> pivot(entry);
    const unsigned best = own.best_of(warp).tag;
    pivot.take_from(group_, static_cast<int>(best % warp_size));
    const auto chosen = static_cast<int>(best / place_unit);

    OfLane<T> multipliers;
    for_each_from<own_rows>(0, [&](int a) {
      const int from = tags.at[a] & -place_unit;
      const bool moves = (from == place * place_unit) | (from == chosen * place_unit);
      tags.at[a] ^= moves ? (place ^ chosen) * place_unit : 0;
      const bool updates = (tags.at[a] >= (place + 1) * place_unit) & !pivot.is_zero();
      const T multiplier = pivot.divide(x_[a][b]);
      x_[a][b] = updates ? multiplier : x_[a][b];
      multipliers.at[a] = updates ? multiplier : T{};
    });
    step.multipliers[lane_] = multipliers;
    step.tags[lane_] = tags;
    if (lane_ == 0) step.row = best % place_unit;
    if (lane_ == 0) pivots_[place] = chosen;
  }

  /// The columns from b on, of a row among the lanes' First..End − 1.
  template <int First = 0, int End = own_rows>
  VERLA_DEVICE void fetch_row(int b, unsigned row, T (&to)[own_cols]) const {
    if constexpr (End - First > 1) {
      constexpr int middle = (First + End) / 2;
      row < middle* warp_size ? fetch_row<First, middle>(b, row, to) : fetch_row<middle, End>(b, row, to);
    } else {
      for_each_from<own_cols>(b,
                              [&](int c) { to[c] = group_.shuffle(x_[First][c], static_cast<int>(row % warp_size)); });
    }
  }

  VERLA_DEVICE void eliminate(int b, bool with_first, const Step& step) {
    const OfLane<T> multipliers = step.multipliers[lane_];
    T row[own_cols];
    fetch_row(b, step.row, row);
    if (!with_first) row[b] = T{};
    for_each_from<own_cols>(b, [&](int c) {
      for_each_from<own_rows>(0, [&](int a) { x_[a][c] = add_product(x_[a][c], -multipliers.at[a], row[c]); });
    });
  }

  Group group_;
  Memory& memory_;
  MatrixView<T> a_;
  VectorView<Index> pivots_;
  int lane_;
  int warp_;  // through a shuffle, so that the compiler knows that all lanes branch alike
  int skipped_;
  T x_[own_rows][own_cols];
};

template <class T>
void factor_resident_lu(Stream& stream, const FactorResidentLu<T>& job) {
  using Solver = ResidentLu<T>;
  launch(stream, job.a.count, TeamKernel<Solver::threads, Solver::threads, Solver, FactorResidentLu<T>>{job});
}

}  // namespace

void provide_resident_lu(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(factor_resident_lu<T>); });
}

}  // namespace verla::detail::gpu
