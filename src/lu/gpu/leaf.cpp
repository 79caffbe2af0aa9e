// A leaf of the blocked factorization, with a row in each thread of one group, or of several that run at once.
#include "backends/gpu/tasks.hpp"
#include "lu/elimination.hpp"
#include "lu/gpu/row_elimination.hpp"
#include "lu/jobs.hpp"

namespace verla::detail::gpu {
namespace {

/// Each step has one barrier, which publishes every warp's best row; the slots take turns, so that none is written
/// while it is read. Among several groups the first warps then trade their best rows, and a second barrier publishes
/// the winner. Each word of that mail carries its step, so it needs no flag and no fence.
template <class T>
struct LeafRows {
  using R = Real<T>;
  using Bid = PivotBid<R>;
  static constexpr int width = max_lu_leaf_width<T>;
  static constexpr int threads = lesser(512, max_group_threads);
  static constexpr int warps = threads / warp_size;
  static constexpr int row_words = width * sizeof(T) / sizeof(unsigned);
  static constexpr unsigned source_bits = 8;  ///< A tag is a place, and then the warp or the group that holds it.

  struct Memory {
    SharedLine<width, T> rows[2][warps];
    Bid bids[2][warps];
    SharedLine<width, T> winner;
    int winning_place;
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
    move_row(a, present, place, [&](int j, T entry) { row[j] = entry; });

    const Team<warp_size> warp(group);
    eliminate_rows(row, steps, place, [&](int step, T entry, int live) {
      const unsigned tag = static_cast<unsigned>(place) << source_bits | warp_of(group);
      const Bid of_warp = Bid::of(present && place >= step, entry, tag).best_of(warp);
      if (of_warp.tag == tag) {
        memory.bids[step % 2][warp_of(group)] = of_warp;
        publish_row(row, live, memory.rows[step % 2][warp_of(group)]);
      }
      group.sync();
      const Bid best =
          (warp.lane() * warp_size < group_size ? memory.bids[step % 2][warp.lane()] : Bid{0, ~0U}).best_of(warp);
      ChosenPivot<T> pivot{static_cast<int>(best.tag >> source_bits), memory.rows[step % 2][best.tag % warps].at};
      if (groups > 1) {
        if (warp_of(group) == 0) trade(warp, memory, job.mail.member(b).data, own, step, best, pivot.row);
        group.sync();
        pivot = {memory.winning_place, memory.winner.at};
      }
      if (own == 0 && group.thread() == 0) job.pivots.member(b)[step] = job.first + pivot.place;
      pivot.row = static_cast<const T*>(__builtin_assume_aligned(pivot.row, sizeof(Piece)));
      return pivot;
    });
    if (present) store_row(a, place, row);
  }

 private:
  /// The widest access.
  struct alignas(16) Piece {
    static constexpr int size = 16 / sizeof(T);
    T at[size];
  };

  VERLA_DEVICE static bool is_in_pieces(const MatrixView<T>& a) {
    return a.cols == width && a.row_stride % Piece::size == 0 &&
           reinterpret_cast<std::uintptr_t>(a.data) % sizeof(Piece) == 0;
  }

  template <class Take>
  VERLA_DEVICE static void move_row(const MatrixView<T>& a, bool present, int i, Take take) {
    const T* const from = a.data + (present ? i : 0) * a.row_stride;
    if (is_in_pieces(a)) {
      VERLA_UNROLL
      for (int j = 0; j < width; j += Piece::size) {
        const Piece piece = *reinterpret_cast<const Piece*>(from + j);
        VERLA_UNROLL
        for (int k = 0; k < Piece::size; ++k) take(j + k, piece.at[k]);
      }
    } else {
      VERLA_UNROLL
      for (int j = 0; j < width; ++j) take(j, j < a.cols ? from[j] : T{});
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
        *reinterpret_cast<Piece*>(to + j) = piece;
      }
    } else {
      VERLA_UNROLL
      for (int j = 0; j < width; ++j) {
        if (j < a.cols) to[j] = row[j];
      }
    }
  }

  /// Waits until all these words carry the stamp.
  template <int Count>
  VERLA_DEVICE static void receive(const std::uint64_t* from, int stride, std::uint64_t stamp,
                                   unsigned (&words)[Count]) {
    for (bool all = false; !all;) {
      all = true;
      VERLA_UNROLL
      for (int k = 0; k < Count; ++k) {
        const std::uint64_t word = peek(from + k * stride);
        all &= word >> 32U == stamp >> 32U;
        words[k] = static_cast<unsigned>(word);
      }
    }
  }

  /// A group's box holds its row and then its bid. It posts the next step's in another, and the one after only once
  /// it has every bid of the next, which each posts after it has read this one.
  VERLA_DEVICE void trade(const Team<warp_size>& warp, Memory& memory, std::uint64_t* mail, int own, int step, Bid bid,
                          const T* row) const {
    constexpr int shares = row_words / warp_size;
    const std::uint64_t stamp = static_cast<std::uint64_t>(job.first + step + 1) << 32U;
    const auto box = [&](int of) { return mail + of * lu_mail_words + step % 2 * (lu_mail_words / 2); };
    const int lane = warp.lane();
    const std::uint64_t size = bid.size;
    const unsigned tag = bid.tag >> source_bits << source_bits | own;
    if (lane < 3) post(box(own) + row_words + lane, stamp | (lane == 0 ? tag : lane == 1 ? size & ~0U : size >> 32U));
    unsigned words[shares];
    memcpy(words, reinterpret_cast<const std::byte*>(row) + lane * sizeof(words), sizeof(words));
    VERLA_UNROLL
    for (int k = 0; k < shares; ++k) post(box(own) + k * warp_size + lane, stamp | words[k]);
    warp.sync();

    Bid best{0, ~0U};
    for (int other = lane; other < groups; other += warp_size) {
      unsigned parts[3];
      receive(box(other) + row_words, 1, stamp, parts);
      const Bid theirs{static_cast<Bits<R>>(std::uint64_t{parts[2]} << 32U | parts[1]), parts[0]};
      if (theirs.size > best.size || (theirs.size == best.size && theirs.tag < best.tag)) best = theirs;
    }
    best = best.best_of(warp);
    receive(box(static_cast<int>(best.tag % (1U << source_bits))) + lane, warp_size, stamp, words);
    memcpy(reinterpret_cast<std::byte*>(memory.winner.at) + lane * sizeof(words), words, sizeof(words));
    if (lane == 0) memory.winning_place = static_cast<int>(best.tag >> source_bits);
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
  const Index groups = divide_up(job.a.rows, lesser<Index>(job.group_rows, Kernel::threads));
  const auto size = static_cast<int>(divide_up(job.a.rows, groups * warp_size) * warp_size);
  const GroupSize needs{size, sizeof(typename Kernel::Memory)};
  if (groups == 1) return launch(stream, job.a.count, needs, Kernel{job, 1, size});
  if (groups > lesser<Index>(job.mail.size / lu_mail_words, 1U << Kernel::source_bits))
    return launch(stream, job.a.count, GroupTask<TallLeaf<T>>{{job}, 1});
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
