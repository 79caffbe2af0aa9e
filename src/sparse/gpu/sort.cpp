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
  int at;      ///< Of the first, in the run.
  int length;  ///< Of the run.
  Index first;

  VERLA_DEVICE SortShare(const Group& group, const Digits& digits)
      : at(warp_of(group) * warp_size * sort_rounds + lane_of(group)),
        length(digits.length_of(group.index())),
        first(group.index() * Digits::run + at) {}

  [[nodiscard]] VERLA_DEVICE bool has(int round) const { return round * warp_size < length - at; }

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

/// The barriers publish the cleared counters, and then the counts.
struct CountRun {
  static constexpr int threads = sort_threads;
  struct Shared {
    std::uint32_t counts[Digits::most];
  };

  Digits digits;

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const SortShare share(group, digits);
    unsigned found[sort_rounds];
    share.fetch_digits(digits, found);
    shared.counts[group.thread()] = 0;
    group.sync();
    VERLA_UNROLL
    for (int i = 0; i < sort_rounds; ++i) {
      if (share.has(i)) take_ticket(&shared.counts[found[i]]);
    }
    group.sync();
    if (group.thread() < digits.radix()) digits.count(group.thread(), group.index()) = shared.counts[group.thread()];
  }
};

/// Copies the words of its run to shared memory while it ranks their digits. Then each thread fetches those that go to
/// its places in the sorted run, so that neighbouring threads write neighbours.
struct MoveRun {
  static constexpr int threads = sort_threads;
  static constexpr int resident_groups = 3;
  static constexpr int copy_bytes = 16;

  /// The room follows it. That ends with the Order, until the threads have read it.
  struct alignas(copy_bytes) Tables {
    Index shifts[Digits::most];                      ///< From a place in the sorted run to the item's target.
    std::uint16_t counts[sort_warps][Digits::most];  ///< Later, each warp's first place for each digit.
    int totals[sort_warps];
  };

  /// For each place, the number of its item above its digit.
  using Order = std::uint32_t[Digits::run];
  static constexpr int order_bytes = sizeof(Order);

  /// A thread's entries of the Order, for the places thread + 256·i. Their targets would not fit in its registers.
  using Routes = unsigned[sort_rounds];

  MoveByDigit job;
  int room_bytes;  ///< Enough for the Order, and for any one word of all items.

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
      if (i * warp_size >= share.length - share.at + lane) break;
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
  VERLA_DEVICE static void load_words(const SortShare& share, const Cargo& cargo, Word* room) {
    Word words[sort_rounds]{};
    if (cargo.from != nullptr) share.fetch(cargo.from, cargo.step, words);
    VERLA_UNROLL
    for (int i = 0; i < sort_rounds; ++i) {
      const auto counted = static_cast<Word>((share.first + i * warp_size) * cargo.step);
      room[share.at + i * warp_size] = cargo.from != nullptr ? words[i] : counted;
    }
  }

  /// Starts to bring as many words as fit, from number `word` on. Returns the first that it leaves.
  VERLA_DEVICE int bring(const Group& group, const SortShare& share, int word, std::byte* room, int left) const {
    VERLA_ROLLED
    for (; word < job.words && job.cargo[word].from_bytes * Digits::run <= left; ++word) {
      const Cargo& cargo = job.cargo[word];
      const int bytes = cargo.from_bytes * Digits::run;
      const bool aligned = reinterpret_cast<std::uintptr_t>(cargo.from) % copy_bytes == 0;
      if (cargo.from != nullptr && cargo.step == 1 && aligned && share.length == Digits::run) {
        const std::byte* const from = static_cast<const std::byte*>(cargo.from) + group.index() * bytes;
        for (int at = group.thread() * copy_bytes; at < bytes; at += threads * copy_bytes)
          group.copy_ahead(room + at, from + at);
      } else {
        cargo.with_word([&]<class Word>() { load_words(share, cargo, reinterpret_cast<Word*>(room)); });
      }
      room += bytes;
      left -= bytes;
    }
    return word;
  }

  /// The barriers publish the counts, the first places, and the Order with the words that were brought.
  VERLA_DEVICE void find_routes(const Group& group, const SortShare& share, Tables& tables, Order& order,
                                Routes& routes) const {
    const Digits& digits = job.digits;
    std::uint16_t* const counts = tables.counts[warp_of(group)];
    const Index target = group.thread() < digits.radix() ? digits.count(group.thread(), group.index()) : 0;
    unsigned ranks[sort_rounds];
    share.fetch_digits(digits, ranks);
    rank_in_warp(group, share, counts, ranks);
    group.sync();
    place_digits(group, tables, target);
    group.sync();
    VERLA_UNROLL
    for (int i = 0; i < sort_rounds; ++i) {
      const unsigned digit = ranks[i] % Digits::most;
      const unsigned item = share.at + i * warp_size;
      if (share.has(i)) order[ranks[i] / Digits::most + counts[digit]] = item * Digits::most + digit;
    }
    group.await_copies();
    group.sync();
    VERLA_UNROLL
    for (int i = 0; i < sort_rounds; ++i) {
      const int place = i * threads + group.thread();
      routes[i] = place < share.length ? order[place] : 0;
    }
  }

  template <class Word>
  VERLA_DEVICE static void deliver(const Group& group, int length, const Tables& tables, const Routes& routes,
                                   const Cargo& cargo, const Word* room) {
    const auto shift = [&](int i) { return tables.shifts[routes[i] % Digits::most]; };
    if (length == Digits::run && cargo.to_bytes == sizeof(Word) && cargo.to_step == 1) {  // a third of the instructions
      Word* const to = static_cast<Word*>(cargo.to) + group.thread();
      VERLA_UNROLL
      for (int i = 0; i < sort_rounds; ++i)
        to[shift(i) + i * threads] = room[routes[i] / Digits::most] + static_cast<Word>(cargo.rebase);
      return;
    }
    VERLA_UNROLL
    for (int i = 0; i < sort_rounds; ++i) {
      const int place = i * threads + group.thread();
      if (place < length) cargo.store(shift(i) + place, room[routes[i] / Digits::most]);
    }
  }

  VERLA_DEVICE void operator()(const Group& group, std::byte* shared) const {
    Tables& tables = *reinterpret_cast<Tables*>(shared);
    std::byte* const room = shared + sizeof(Tables);
    const SortShare share(group, job.digits);
    int brought = bring(group, share, 0, room, room_bytes - order_bytes);
    Routes routes;
    find_routes(group, share, tables, *reinterpret_cast<Order*>(room + room_bytes - order_bytes), routes);
    const std::byte* words = room;
    VERLA_ROLLED
    for (int word = 0; word < job.words; ++word) {
      if (word == brought) {
        group.sync();  // frees the room
        brought = bring(group, share, word, room, room_bytes);
        words = room;
        group.await_copies();
        group.sync();  // publishes the words
      }
      const Cargo& cargo = job.cargo[word];
      cargo.with_word([&]<class Word>() {
        deliver(group, share.length, tables, routes, cargo, reinterpret_cast<const Word*>(words));
      });
      words += cargo.from_bytes * Digits::run;
    }
  }
};

void count_digits(Stream& stream, const CountDigits& job) { launch(stream, job.digits.runs(), CountRun{job.digits}); }

/// There is room for all words at once, unless fewer groups would then share a multiprocessor.
void move_by_digit(Stream& stream, const MoveByDigit& job) {
  constexpr int tables = sizeof(MoveRun::Tables);
  int least = MoveRun::order_bytes;
  int wanted = MoveRun::order_bytes;
  for (const Cargo& cargo : job.cargo) {
    least = greater(least, cargo.from_bytes * Digits::run);
    wanted += cargo.from_bytes * Digits::run;
  }
  const auto offered = static_cast<int>(stream.tuning.group_bytes / MoveRun::resident_groups - tables);
  const int room = greater(least, lesser(wanted, offered / Digits::run * Digits::run));
  launch(stream, job.digits.runs(), {MoveRun::threads, tables + room}, MoveRun{job, room});
}

}  // namespace

void provide_sparse_sort(Stream& stream) {
  stream.provide(count_digits);
  stream.provide(move_by_digit);
}

}  // namespace verla::detail::gpu
