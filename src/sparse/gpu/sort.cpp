// The passes of a stable radix sort. A group owns a run of items, and each of its warps a consecutive share of them,
// which it takes in rounds of one item to a lane.
#include "sparse/gpu/lanes.hpp"
#include "sparse/sort_jobs.hpp"

namespace verla::detail::gpu {
namespace {

using namespace sparse;

constexpr int sort_threads = Digits::most;  // one for each digit
constexpr int sort_warps = sort_threads / warp_size;
constexpr int sort_rounds = Digits::run / sort_threads;

/// A thread's items: that of round i is at first + 32·i, if the run is long enough.
struct SortShare {
  Index first;
  int left;  ///< Items from the first to the end of the run.

  VERLA_DEVICE SortShare(const Group& group, Index run, int length) {
    const int at = warp_of(group) * warp_size * sort_rounds + lane_of(group);
    first = run * Digits::run + at;
    left = length - at;
  }

  [[nodiscard]] VERLA_DEVICE bool has(int round) const { return round * warp_size < left; }

  /// All loads are in flight at once. Items are `step` words apart.
  template <class Word>
  VERLA_DEVICE void fetch(const void* array, int step, Word (&words)[sort_rounds]) const {
    const Word* const from = static_cast<const Word*>(array) + first * step;
    VERLA_UNROLL
    for (int i = 0; i < sort_rounds; ++i) words[i] = has(i) ? from[i * warp_size * step] : Word{};
  }

  template <class Key>
  VERLA_DEVICE void fetch_digits_as(const Digits& digits, unsigned (&found)[sort_rounds]) const {
    Key keys[sort_rounds];
    fetch(digits.keys.data, 1, keys);
    VERLA_UNROLL
    for (int i = 0; i < sort_rounds; ++i) found[i] = digits.of(keys[i] - digits.keys.base);
  }

  VERLA_DEVICE void fetch_digits(const Digits& digits, unsigned (&found)[sort_rounds]) const {
    if (digits.keys.data == nullptr) {
      VERLA_UNROLL
      for (unsigned& digit : found) digit = 0;
    } else if (digits.keys.wide) {
      fetch_digits_as<std::uint64_t>(digits, found);
    } else {
      fetch_digits_as<std::uint32_t>(digits, found);
    }
  }
};

/// A group counts the digits of a run's first items, and a thread gets one count.
struct DigitCounter {
  static constexpr int threads = sort_threads;
  struct Shared {
    std::uint32_t counts[Digits::most];
  };

  /// The barriers publish the cleared counters, and then the counts.
  VERLA_DEVICE static Index count(const Group& group, Shared& shared, const Digits& digits, Index run, int length) {
    const SortShare share(group, run, length);
    unsigned found[sort_rounds];
    share.fetch_digits(digits, found);
    shared.counts[group.thread()] = 0;
    group.sync();
    VERLA_UNROLL
    for (int i = 0; i < sort_rounds; ++i) {
      if (share.has(i)) take_ticket(&shared.counts[found[i]]);
    }
    group.sync();
    return shared.counts[group.thread()];
  }
};

struct CountRun : DigitCounter {
  Digits digits;

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const Index found = count(group, shared, digits, group.index(), digits.length_of(group.index()));
    if (group.thread() < digits.radix()) digits.count(group.thread(), group.index()) = found;
  }
};

struct CountToStart : DigitCounter {
  FindOffsets job;

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const Index low = group.index();
    const Index run = job.run_of(low);
    const Index found = count(group, shared, job.digits, run, static_cast<int>(job.starts[low] - run * Digits::run));
    if (group.thread() < job.digits.radix()) job.write(group.thread(), low, found);
  }
};

/// Sorts its run in shared memory, one word of the items at a time, so that neighbouring threads write neighbours.
struct MoveRun {
  static constexpr int threads = sort_threads;
  static constexpr int resident_groups = 3;  // with four, a pass takes a fifth longer on an H200

  /// A slot for each item follows it.
  struct Tables {
    Index shifts[Digits::most];                      ///< From a place in the sorted run to the item's target.
    std::uint16_t counts[sort_warps][Digits::most];  ///< Later, each warp's first place for each digit.
    int totals[sort_warps];
    std::uint8_t digit_at[Digits::run];
  };

  MoveByDigit job;
  int slot_bytes;  ///< Those of the widest word. With one size for all, a thread keeps one address for each item.

  /// The lanes whose digit is this lane's. For each half of the bits, lane l finds the lanes where they spell l % 16.
  VERLA_DEVICE static unsigned peers_of(const Group& group, unsigned digit) {
    constexpr int half = Digits::most_bits / 2;
    unsigned low = ~0U;
    unsigned high = ~0U;
    VERLA_UNROLL
    for (int bit = 0; bit < half; ++bit) {
      const unsigned flip = (lane_of(group) >> bit & 1) - 1;
      low &= group.ballot((digit & 1U << bit) != 0) ^ flip;
      high &= group.ballot((digit & 1U << (half + bit)) != 0) ^ flip;
    }
    const unsigned alike = group.shuffle(low, digit % warp_size);
    return alike & group.shuffle(high, digit >> half);
  }

  /// Counts the warp's digits, and puts above each digit the number of the warp's earlier items that have it. Lanes
  /// without an item take the last digit, and so come after all others.
  VERLA_DEVICE static void rank_in_warp(const Group& group, const SortShare& share, std::uint16_t* counts,
                                        unsigned (&items)[sort_rounds]) {
    const int lane = lane_of(group);
    for (int digit = lane; digit < Digits::most; digit += warp_size) counts[digit] = 0;
    VERLA_UNROLL
    for (int i = 0; i < sort_rounds; ++i) {
      if (i * warp_size >= share.left + lane) break;
      const unsigned digit = share.has(i) ? items[i] : Digits::most - 1;
      const unsigned peers = peers_of(group, digit);
      group.sync_warp();  // publishes the counts
      const unsigned rank = counts[digit] + count_bits(peers & lanes_below(lane));
      group.sync_warp();  // every lane has read them
      if (peers >> lane == 1) counts[digit] = static_cast<std::uint16_t>(rank + 1);
      items[i] = rank * Digits::most + digit;
    }
  }

  /// A thread owns a digit, whose first item goes to `target`. The barrier publishes the warps' totals.
  VERLA_DEVICE static void place_digits(const Group& group, Tables& tables, Index target) {
    const int digit = group.thread();
    int count = 0;
    VERLA_UNROLL
    for (const auto& counts : tables.counts) count += counts[digit];
    int place = sum_through_lane(group, count);
    if (lane_of(group) == warp_size - 1) tables.totals[warp_of(group)] = place;
    group.sync();
    place -= count;
    for (int warp = 0; warp < warp_of(group); ++warp) place += tables.totals[warp];
    tables.shifts[digit] = target - place;
    VERLA_UNROLL
    for (auto& counts : tables.counts) {
      const int own = counts[digit];
      counts[digit] = static_cast<std::uint16_t>(place);
      place += own;
    }
  }

  template <class Word>
  VERLA_DEVICE static Word& slot(Tables& tables, unsigned offset) {
    return *reinterpret_cast<Word*>(reinterpret_cast<std::byte*>(&tables + 1) + offset);
  }

  VERLA_DEVICE static Index target_of(const Tables& tables, int place) {
    return tables.shifts[tables.digit_at[place]] + place;
  }

  /// The barriers free the slots from the word before, and publish this one.
  template <class Word>
  VERLA_DEVICE void move(const Group& group, const SortShare& share, const unsigned (&offsets)[sort_rounds],
                         const Cargo& cargo, Tables& tables) const {
    Word words[sort_rounds];
    if (cargo.from == nullptr) {
      VERLA_UNROLL
      for (int i = 0; i < sort_rounds; ++i)
        words[i] = static_cast<Word>(share.first * cargo.step + i * warp_size * cargo.step);
    } else {
      share.fetch(cargo.from, cargo.step, words);
    }
    group.sync();
    VERLA_UNROLL
    for (int i = 0; i < sort_rounds; ++i) {
      if (share.has(i)) slot<Word>(tables, offsets[i]) = words[i];
    }
    group.sync();
    const int length = job.digits.length_of(group.index());
    for (int place = group.thread(); place < length; place += threads)
      cargo.store(target_of(tables, place), slot<Word>(tables, place * slot_bytes));
  }

  /// The same for a whole run of a plain cargo, in a third of the instructions.
  template <class Word>
  VERLA_DEVICE void move_plain(const Group& group, const SortShare& share, const unsigned (&offsets)[sort_rounds],
                               const Cargo& cargo, Tables& tables) const {
    const Word* const from = static_cast<const Word*>(cargo.from) + share.first;
    auto* const to = static_cast<Word*>(cargo.to);
    const auto rebase = static_cast<Word>(cargo.rebase);
    Word words[sort_rounds];
    VERLA_UNROLL
    for (int i = 0; i < sort_rounds; ++i) words[i] = from[i * warp_size];
    group.sync();
    VERLA_UNROLL
    for (int i = 0; i < sort_rounds; ++i) slot<Word>(tables, offsets[i]) = words[i] + rebase;
    group.sync();
    VERLA_UNROLL
    for (int i = 0; i < sort_rounds; ++i) {
      const int place = i * threads + group.thread();
      to[target_of(tables, place)] = slot<Word>(tables, place * slot_bytes);
    }
  }

  VERLA_DEVICE void operator()(const Group& group, std::byte* shared) const {
    Tables& tables = *reinterpret_cast<Tables*>(shared);
    std::uint16_t* const counts = tables.counts[warp_of(group)];
    const Digits& digits = job.digits;
    const SortShare share(group, group.index(), digits.length_of(group.index()));
    const Index target = group.thread() < digits.radix() ? digits.count(group.thread(), group.index()) : 0;
    unsigned items[sort_rounds];  // digits, then ranks too, then the offsets of slots
    share.fetch_digits(digits, items);
    rank_in_warp(group, share, counts, items);
    group.sync();  // publishes the counts
    place_digits(group, tables, target);
    group.sync();  // publishes the first places
    VERLA_UNROLL
    for (int i = 0; i < sort_rounds; ++i) {
      const auto digit = static_cast<std::uint8_t>(items[i] % Digits::most);
      const unsigned place = items[i] / Digits::most + counts[digit];
      if (share.has(i)) tables.digit_at[place] = digit;
      items[i] = place * slot_bytes;
    }
    VERLA_ROLLED
    for (int word = 0; word < job.words; ++word) {
      const Cargo& cargo = job.cargo[word];
      const bool plain = cargo.is_plain() && digits.length_of(group.index()) == Digits::run;
      cargo.with_word([&]<class Word>() {
        if (plain) return move_plain<Word>(group, share, items, cargo, tables);
        move<Word>(group, share, items, cargo, tables);
      });
    }
  }
};

void count_digits(Stream& stream, const CountDigits& job) {
  launch(stream, job.digits.runs(), CountRun{{}, job.digits});
}

void find_offsets(Stream& stream, const FindOffsets& job) { launch(stream, job.lows(), CountToStart{{}, job}); }

void move_by_digit(Stream& stream, const MoveByDigit& job) {
  int widest = 0;
  for (const Cargo& cargo : job.cargo) widest = greater(widest, cargo.from_bytes);
  const int bytes = static_cast<int>(sizeof(MoveRun::Tables)) + Digits::run * widest;
  launch(stream, job.digits.runs(), {MoveRun::threads, bytes}, MoveRun{job, widest});
}

}  // namespace

void provide_sparse_sort(Stream& stream) {
  stream.provide(count_digits);
  stream.provide(find_offsets);
  stream.provide(move_by_digit);
}

}  // namespace verla::detail::gpu
