// One pass of a stable radix sort: CountDigits, a PrefixSum of its counts, and MoveByDigit.
#pragma once

#include "sparse/structure_jobs.hpp"

namespace verla::detail::sparse {

/// A few bits of each key, and a number for each digit and each run of keys.
struct Digits {
  static constexpr int most_bits = 8;
  static constexpr int most = 1 << most_bits;

  /// So many items fit in a group's shared memory, and those with one digit then fill a cache line or so.
  static constexpr int run = 4096;

  Indices keys;
  Index size;
  int shift;
  int bits;
  Index* counts;

  [[nodiscard]] VERLA_INLINE Index runs() const { return divide_up(size, run); }
  [[nodiscard]] VERLA_INLINE int length_of(Index r) const {
    return static_cast<int>(lesser<Index>(run, size - r * run));
  }
  [[nodiscard]] VERLA_INLINE int radix() const { return 1 << bits; }
  [[nodiscard]] VERLA_INLINE Index& count(int digit, Index r) const { return counts[digit * runs() + r]; }

  [[nodiscard]] VERLA_INLINE int at(Index k) const { return of(keys[k]); }

  /// A caller's keys may have fewer bits than their extent.
  template <class Key>
  [[nodiscard]] VERLA_INLINE int of(Key key) const {
    return shift < 8 * static_cast<int>(sizeof(Key)) ? static_cast<int>(key >> shift) & (radix() - 1) : 0;
  }
};

/// Counts the keys of each run that have each digit.
struct CountDigits {
  Digits digits;
};

/// Before the last pass, and given the prefix sums of its counts: the number of keys below each from 0 to `extent`.
///
/// A key is a digit and the bits below it, by which the items are already sorted. So those that come before it are
/// the items with a smaller digit, and those with its digit that lie before the start of its lower bits.
struct FindOffsets {
  Digits digits;
  const Index* starts;  ///< For each value of the lower bits.
  Index extent;
  Indices offsets;

  [[nodiscard]] VERLA_INLINE Index lows() const { return Index{1} << digits.shift; }
  [[nodiscard]] VERLA_INLINE Index run_of(Index low) const {
    return lesser(starts[low] / Digits::run, digits.runs() - 1);
  }

  /// `count` items of that run have the digit, and lie before the start.
  VERLA_INLINE void write(int digit, Index low, Index count) const {
    const Index key = digit * lows() + low;
    if (key < extent) offsets.set(key, digits.count(digit, run_of(low)) + count);
    if (key == 0) offsets.set(extent, digits.size);
  }
};

/// One word of each item, on its way from one array to another. Words have 2, 4 or 8 bytes, and only indices change
/// their size, between 4 and 8, or their base.
struct Cargo {
  const void* from;  ///< If null, the word of item k is k·step.
  void* to;
  int from_bytes;
  int to_bytes;
  int step = 1;     ///< Words from one item to the next, where they are read.
  int to_step = 1;  ///< The same where they are written.
  int rebase = 0;   ///< Added to each word.

  [[nodiscard]] VERLA_INLINE bool is_plain() const { return from != nullptr && from_bytes == to_bytes && step == 1; }

  template <class Word>
  VERLA_INLINE void store(Index k, Word word) const {
    using Other = std::conditional_t<sizeof(Word) == sizeof(std::uint32_t), std::uint64_t, std::uint32_t>;
    word += static_cast<Word>(rebase);
    if (to_bytes == sizeof(Word)) {
      static_cast<Word*>(to)[k * to_step] = word;
    } else {
      static_cast<Other*>(to)[k] = static_cast<Other>(word);
    }
  }

  /// Calls `visit.template operator()<Word>()` for the words that are read.
  template <class Visitor>
  VERLA_INLINE void with_word(Visitor visit) const {
    if (from_bytes == sizeof(std::uint32_t)) return visit.template operator()<std::uint32_t>();
    if (from_bytes == sizeof(std::uint64_t)) return visit.template operator()<std::uint64_t>();
    visit.template operator()<std::uint16_t>();
  }
};

/// Moves the items into the order of their digits, given the prefix sums of the counts.
struct MoveByDigit {
  Digits digits;
  int words = 0;
  Cargo cargo[4]{};  ///< A key, a tag and at most two words of a value.
};

}  // namespace verla::detail::sparse
