// A leaf of the blocked factorization, with a row in each thread of one group, or of several that run at once.
#include "backends/gpu/tasks.hpp"
#include "lu/elimination.hpp"
#include "lu/gpu/row_elimination.hpp"
#include "lu/jobs.hpp"

namespace verla::detail::gpu {
namespace {

/// The first barrier of a step publishes every warp's bid, and the last the winner's row. Among several groups,
/// each sends its winner to all in between, and its warps share out the reading, so that the last barrier publishes the
/// best that each warp has read. Each word of that mail carries its step, so it needs no flag and no fence.
template <class T>
struct LeafRows {
  using R = Real<T>;
  using Bid = PivotBid<R>;
  static constexpr int width = max_lu_leaf_width<T>;
  static constexpr int threads = lesser(512, max_group_threads);
  static constexpr int warps = threads / warp_size;
  static constexpr int shares = width * sizeof(T) / sizeof(unsigned) / warp_size;  ///< A lane's words of a row.
  static constexpr unsigned warp_bits = 4;  ///< A tag is a place, and then the warp that holds it.

  struct Memory {
    SharedLine<width, T> winner;
    SharedLine<width, T> received[warps];
    Bid bids[warps];
    Bid received_bids[warps];
  };

  FactorLuLeaf<T> job;
  int groups;  ///< Of each member.
  int group_size;

  VERLA_DEVICE void operator()(const Group& group, std::byte* shared) const {
    Memory& memory = *reinterpret_cast<Memory*>(shared);
    const Index b = static_cast<unsigned>(group.index()) / groups;
    const auto own = static_cast<int>(group.index() - b * groups);
    const MatrixView<T> a = job.a.member(b);
    const auto steps = static_cast<int>(a.cols);
    int place = own * group_size + group.thread();
    const bool present = place < a.rows;
    T row[width];
    load_row(a, present ? place : 0, row);

    const Team<warp_size> warp(group);
    int swap = 0;
    eliminate_rows(row, steps, place, [&](int step, T entry, int live) {
      const unsigned tag = static_cast<unsigned>(place) << warp_bits | warp_of(group);
      const Bid of_warp = Bid::of(present && place >= step, entry, tag).best_of(warp);
      if (warp.lane() == 0) memory.bids[warp_of(group)] = of_warp;
      Bid best = best_in(group, memory.bids);
      if (best.tag == tag) publish_row(row, live, memory.winner);
      const SharedLine<width, T>* pivot = &memory.winner;
      if (groups == 1) {
        group.sync();
      } else {
        const Mail mail{job.mail.member(b).data + step % 2 * (lu_mail_words / 2),
                        static_cast<unsigned>(job.first + step + 1)};
        warp.sync();
        if (best.tag % warps == tag % warps) send(mail, own, warp.lane(), best, memory.winner);
        group.sync();  // no warp may wait for the mail before it is sent
        gather(group, mail, memory);
        best = best_in(group, memory.received_bids);
        pivot = &memory.received[best.tag % warps];
      }
      const auto chosen = static_cast<int>(best.tag >> warp_bits);
      if (group.thread() == step) swap = chosen;
      return ChosenPivot<T>{chosen, pivot->at};
    });
    if (own == 0 && group.thread() < steps) job.pivots.member(b)[group.thread()] = job.first + swap;
    if (present) store_row(a, place, row);
  }

 private:
  /// The widest access.
  struct alignas(16) Piece {
    static constexpr int size = 16 / sizeof(T);
    T at[size];
  };

  VERLA_DEVICE static bool is_in_pieces(const MatrixView<T>& a) {
    return a.cols % Piece::size == 0 && a.row_stride % Piece::size == 0 &&
           reinterpret_cast<std::uintptr_t>(a.data) % sizeof(Piece) == 0;
  }

  VERLA_DEVICE static void load_row(const MatrixView<T>& a, int i, T (&row)[width]) {
    const T* const from = a.data + i * a.row_stride;
    if (is_in_pieces(a)) {
      VERLA_UNROLL
      for (int j = 0; j < width; j += Piece::size) {
        const Piece piece = j < static_cast<int>(a.cols) ? *reinterpret_cast<const Piece*>(from + j) : Piece{};
        VERLA_UNROLL
        for (int k = 0; k < Piece::size; ++k) row[j + k] = piece.at[k];
      }
    } else {
      VERLA_UNROLL
      for (int j = 0; j < width; ++j) row[j] = j < static_cast<int>(a.cols) ? from[j] : T{};
    }
  }

  VERLA_DEVICE static void store_row(const MatrixView<T>& a, int i, const T (&row)[width]) {
    T* const to = a.data + i * a.row_stride;
    if (is_in_pieces(a)) {
      VERLA_UNROLL
      for (int j = 0; j < width; j += Piece::size) {
        Piece piece;
        VERLA_UNROLL
        for (int k = 0; k < Piece::size; ++k) piece.at[k] = row[j + k];
        if (j < static_cast<int>(a.cols)) *reinterpret_cast<Piece*>(to + j) = piece;
      }
    } else {
      VERLA_UNROLL
      for (int j = 0; j < width; ++j) {
        if (j < static_cast<int>(a.cols)) to[j] = row[j];
      }
    }
  }

  VERLA_DEVICE Bid best_in(const Group& group, const Bid* bids) const {
    group.sync();
    return (lane_of(group) * warp_size < group_size ? bids[lane_of(group)] : Bid{0, ~0U})
        .best_of(Team<warp_size>(group));
  }

  /// A group's box holds its row, and then the three words of its bid. The next step's goes in another box, and the one
  /// after only once the group has every bid of the next, which each sends after it has read this one.
  struct Mail {
    std::uint64_t* boxes;
    unsigned stamp;

    [[nodiscard]] VERLA_DEVICE std::uint64_t* word(int of_group, int share, int lane) const {
      return boxes + of_group * lu_mail_words + share * warp_size + (share < shares ? lane : lesser(lane, 2));
    }
  };

  VERLA_DEVICE static void send(const Mail& mail, int own, int lane, Bid bid, const SharedLine<width, T>& row) {
    unsigned words[shares + 1];
    memcpy(words, reinterpret_cast<const std::byte*>(row.at) + lane * shares * sizeof(unsigned),
           shares * sizeof(unsigned));
    words[shares] = lane == 0 ? bid.tag : static_cast<unsigned>(std::uint64_t{bid.size} >> (lane == 1 ? 0U : 32U));
    VERLA_UNROLL
    for (int k = 0; k <= shares; ++k) {
      if (k < shares || lane < 3) post(mail.word(own, k, lane), std::uint64_t{mail.stamp} << 32U | words[k]);
    }
  }

  /// A warp waits for two boxes at a time, and keeps the best.
  VERLA_DEVICE void gather(const Group& group, const Mail& mail, Memory& to) const {
    const int lane = lane_of(group);
    const int readers = group_size / warp_size;
    Bid best{0, ~0U};
    VERLA_ROLLED
    for (int first = warp_of(group); first < groups; first += 2 * readers) {
      unsigned words[2][shares + 1];
      for (bool all = false; !all;) {
        all = true;
        VERLA_UNROLL
        for (int k = 0; k < 2 * (shares + 1); ++k) {
          const int from = k > shares && first + readers < groups ? first + readers : first;
          const std::uint64_t word = peek(mail.word(from, k % (shares + 1), lane));
          all &= word >> 32U == mail.stamp;
          words[k / (shares + 1)][k % (shares + 1)] = static_cast<unsigned>(word);
        }
      }
      VERLA_UNROLL
      for (const auto& box : words) {
        const auto part = [&](int k) { return std::uint64_t{group.shuffle(box[shares], k)}; };
        const Bid bid{static_cast<Bits<R>>(part(2) << 32U | part(1)), static_cast<unsigned>(part(0))};
        if (!bid.beats(best)) continue;
        best = bid;
        memcpy(reinterpret_cast<std::byte*>(to.received[warp_of(group)].at) + lane * shares * sizeof(unsigned), box,
               shares * sizeof(unsigned));
      }
    }
    if (lane == 0) to.received_bids[warp_of(group)] = {best.size, best.tag >> warp_bits << warp_bits | warp_of(group)};
  }
};

/// For a leaf with more rows than the device can hold at once: one group works on it where it lies.
template <class T>
struct TallLeaf {
  FactorLuLeaf<T> job;

  VERLA_DEVICE void run(const GroupCrew& crew, Index b, Index /*item*/) const {
    eliminate(crew, job.a.member(b), PivotRule::partial, job.pivots.member(b).data, nullptr, job.first);
  }
};

template <class T>
void factor_leaf_rows(Stream& stream, const FactorLuLeaf<T>& job) {
  using Kernel = LeafRows<T>;
  constexpr Index quick_groups =
      16;  // groups of half the size read the mail of so many at once, and take a step sooner
  const Index boxes = job.mail.size / lu_mail_words;
  Index groups = divide_up(job.a.rows, lesser<Index>(job.group_rows, Kernel::threads));
  if (groups > 1 && job.a.count == 1) groups = greater(groups, lesser(lesser(2 * groups, quick_groups), boxes));
  const auto size = static_cast<int>(divide_up(job.a.rows, groups * warp_size) * warp_size);
  const GroupSize needs{size, sizeof(typename Kernel::Memory)};
  if (groups == 1) return launch(stream, job.a.count, needs, Kernel{job, 1, size});
  if (groups > boxes) return launch(stream, job.a.count, GroupTask<TallLeaf<T>>{{job}, 1});
  const Index at_once = stream.tuning.together_groups / groups;
  for (Index first = 0; first < job.a.count; first += at_once) {
    const Index count = lesser(at_once, job.a.count - first);
    const FactorLuLeaf<T> some{job.a.members(first, count), job.first, job.pivots.members(first, count),
                               job.mail.members(first, count), job.group_rows};
    launch_together(stream, groups * count, needs, Kernel{some, static_cast<int>(groups), size});
  }
}

}  // namespace

void provide_lu_leaf(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(factor_leaf_rows<T>); });
}

}  // namespace verla::detail::gpu
