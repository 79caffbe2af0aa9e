// Arranges a graded Hermitian matrix so that its small eigenvalues keep their digits.
//
// The solver is given Pᵀ·S⁻¹·A·P in place of A. P gathers the rows of each decoupled block, and S takes each block to
// one size by its own power of two, far above 1, which leaves the lower half of the range for its small entries.
// Householder's reduction keeps the blocks apart exactly. Its errors stay in proportion to each row if large rows come
// first (Wilkinson, The Algebraic Eigenvalue Problem), so P also sorts a dense block. Sorting would fill in a sparse
// block, which is at most reversed. QL needs the small rows first, so it is given the tridiagonal matrix upside down.
#pragma once

#include "hermitian/rows.hpp"

namespace verla::detail {

/// An arranged matrix has a norm near 2^headroom. QL needs room for squares, and Sturm counts for e²/pivot.
template <class R>
inline constexpr int headroom_of_ql = exponent_bias<R> / 2 - 6;
template <class R>
inline constexpr int headroom_of_counts = exponent_bias<R> / 4 - 3;

/// An eigenvalue of an arranged matrix, scaled back. Either form may underflow or overflow where the other does not.
template <class R>
struct Eigenvalue {
  R value;
  R scaled;  ///< As the check sees A: with its largest entry near 1.

  VERLA_INLINE static Eigenvalue of_block(R found, int exponent, R largest) {
    return {times_power_of_two(found, exponent), times_power_of_two(found, exponent - scale_exponent(largest))};
  }
};

/// The place of value(i) among the n in a stable sort, where scaled(k) decides between equal values.
template <class Value, class Scaled>
VERLA_INLINE int rank_of_eigenvalue(int i, int n, Value value, Scaled scaled) {
  const auto own = sort_key(value(i));
  int rank = 0;
  int equal = 0;
  for (int k = 0; k < n; ++k) {
    rank += sort_key(value(k)) < own ? 1 : 0;
    equal += sort_key(value(k)) == own ? 1 : 0;
  }
  for (int k = 0; equal > 1 && k < n; ++k)
    rank += sort_key(value(k)) == own && precedes(scaled(k), k, scaled(i), i) ? 1 : 0;
  return rank;
}

/// What is known of each row of A, in integers of type I. They are apart, since one step writes what its neighbours do
/// not read, and a compiler may load more of a record than was asked for.
template <class I>
struct Placements {
  static constexpr int per_row = 4;

  I* block;     ///< The first row of its block.
  I* exponent;  ///< Of the block's S.
  I* key;       ///< Orders the rows of a block.
  I* source;    ///< The row of A that comes to place i.

  VERLA_INLINE Placements(I* memory, Index n)
      : block(memory), exponent(block + n), key(exponent + n), source(key + n) {}
};

/// P·x is two rounds in which pairs of entries change places, so it needs no second array. Pᵀ·x takes them backwards.
struct Exchanges {
  int first;  ///< The partner of an entry in the first round, which may be itself.
  int second;
};

/// Finds the arrangement of the first member of `input`, by find_blocks, then weigh and then place for every row. Each
/// of the three needs all that the one before wrote. Blocks come in the order of falling exponents.
template <class T, class I>
struct Arranger {
  using R = Real<T>;

  HermitianInput<T> input;
  const R* largest;  ///< Of each row.
  Placements<I> rows;

  /// Follows the couplings of one row after another. Until `place`, `source` says whether a row is coupled to the first
  /// of its block; until `weigh`, `key` says whether its couplings have yet to be followed.
  template <class Crew>
  VERLA_INLINE void find_blocks(const Crew& crew) const {
    constexpr I none = -1;
    const int n = order();
    for (int i = crew.lane(); i < n; i += Crew::width) rows.block[i] = none;
    // A row that starts a new block is n later in the queue.
    for (int next = n, unreached = n, block = 0; unreached > 0;) {
      const int followed = next % n;
      if (next >= n) block = followed;
      int reached = 0;
      next = 2 * n;
      for (int i = crew.lane(); i < n; i += Crew::width) {
        if (rows.block[i] == none && (i == followed || are_coupled(i, followed))) {
          rows.block[i] = static_cast<I>(block);
          rows.key[i] = 1;
          rows.source[i] = static_cast<I>(followed == block);
          ++reached;
        }
        if (i == followed) rows.key[i] = 0;
        next = lesser(next, rows.block[i] == none ? n + i : rows.key[i] != 0 ? i : 2 * n);
      }
      unreached -= crew.reduce(reached, [](int x, int y) { return x + y; });
      next = crew.reduce(next, [](int x, int y) { return lesser(x, y); });
    }
  }

  VERLA_INLINE void weigh(int i, int headroom) const {
    const int first = rows.block[i];
    int last = first;
    R top = 0;
    bool dense = true;
    for (int k = first; k < order(); ++k) {
      const bool inside = rows.block[k] == first;  // no branch, so that many loads are in flight
      last = inside ? k : last;
      top = greater(top, largest[k] * static_cast<R>(inside));
      dense &= rows.source[k] >= static_cast<I>(inside);
    }
    // The diagonal entry, or what it would be in a definite matrix with this row.
    const auto weight = [&](int k) { return greater(binade(input.size(k, k)), 2 * binade(largest[k]) - binade(top)); };
    rows.exponent[i] = static_cast<I>(scale_exponent(top) + bits_of_order() - headroom);
    rows.key[i] = static_cast<I>(dense ? -weight(i) : weight(last) > weight(first) ? -i : i);
  }

  VERLA_INLINE void place(int i) const {
    constexpr Index digit = Index{1} << 24;  // beyond the order of any matrix that fits in memory
    const auto turn = [&](int k) { return (rows.block[k] - rows.exponent[k] * digit) * digit + rows.key[k]; };
    const Index own = turn(i);
    int before = 0;
    for (int k = 0; k < order(); ++k) before += turn(k) < own + (k < i ? 1 : 0) ? 1 : 0;
    rows.source[before] = static_cast<I>(i);
  }

  template <class Crew>
  VERLA_INLINE void arrange(const Crew& crew, int headroom) const {
    find_blocks(crew);
    crew.sync();
    for (int i = crew.lane(); i < order(); i += Crew::width) weigh(i, headroom);
    crew.sync();
    for (int i = crew.lane(); i < order(); i += Crew::width) place(i);
    crew.sync();
  }

  /// Of the arranged matrix.
  [[nodiscard]] VERLA_INLINE T entry(Index i, Index j) const {
    const int row = rows.source[i];
    const int col = rows.source[j];
    return rows.block[row] == rows.block[col] ? input.entry(row, col, PowerOfTwo{-rows.exponent[row]}) : T{};
  }

  [[nodiscard]] VERLA_INLINE int exponent_at(int place) const { return rows.exponent[rows.source[place]]; }

  /// A cycle is turned by one step when it is mirrored about its least member, and then about the gap after that.
  [[nodiscard]] VERLA_INLINE Exchanges exchanges(int i) const {
    int least = i;
    int distance = 0;
    for (int k = rows.source[i], steps = 1; k != i; k = rows.source[k], ++steps) {
      distance = k < least ? steps : distance;
      least = lesser(least, k);
    }
    int image = least;
    for (; distance > 0; --distance) image = rows.source[image];
    return {image, rows.source[image]};
  }

 private:
  struct PowerOfTwo {
    int exponent;

    template <class Number>
    [[nodiscard]] VERLA_INLINE Number apply(Number x) const {
      return times_power_of_two(x, exponent);
    }
  };

  [[nodiscard]] VERLA_INLINE int order() const { return static_cast<int>(input.view.rows); }

  [[nodiscard]] VERLA_INLINE int bits_of_order() const { return exponent_of(static_cast<R>(order())) + 1; }

  /// log₂ x, to within one and but for a constant. Subnormal numbers all count as the largest of them.
  VERLA_INLINE static int binade(R x) { return static_cast<int>(same_bits<Bits<R>>(x) >> fraction_bits<R>); }

  /// Entries below ε/n·√|aᵢᵢ·aⱼⱼ| together move no eigenvalue by more than rounding the diagonal could.
  [[nodiscard]] VERLA_INLINE bool are_coupled(int i, int j) const {
    const R size = input.size(i, j);
    const int raised = binade(size) + 1 + fraction_bits<R> + bits_of_order();
    return size > 0 && 2 * raised > binade(input.size(i, i)) + binade(input.size(j, j));
  }
};

/// Completes the survey of a small matrix by one thread, and arranges it for QL if it is graded.
template <class T, class I>
VERLA_INLINE void examine_rows(const HermitianInput<T>& input, Survey<Real<T>>& survey, Real<T>* largest,
                               const Placements<I>& rows) {
  const Index n = input.view.rows;
  for (Index i = 0; i < n; ++i) {
    if (is_small_row(input, i, survey.largest)) survey.grading = Grading::graded;
  }
  const bool in_doubt = is_in_doubt(survey, n);
  if (survey.grading == Grading::even && !in_doubt) return;
  for (Index i = 0; i < n; ++i) largest[i] = largest_in_row(Alone{}, input, i);
  for (Index i = 0; in_doubt && i < n; ++i) {
    if (!is_hermitian_row(Alone{}, input, largest, i)) survey.asymmetric_row = 1;
  }
  if (survey.grading == Grading::even) return;
  Arranger<T, I>{input, largest, rows}.arrange(Alone{}, headroom_of_ql<Real<T>>);
  survey.grading = Grading::arranged;
}

/// What the stages of a blocked solve keep of place i of an arranged matrix. Eigenvalue i belongs to that place's block
/// until all are scaled back.
struct Place {
  Exchanges exchanges;
  int exponent;
  int ascending;  ///< The place of the eigenvalue that is number i in the caller's scale.
};

/// The places of a batch.
template <class R>
struct Arrangement {
  Survey<R>* surveys;
  VectorView<Place> places;

  /// Null for a matrix that is solved as it is.
  [[nodiscard]] VERLA_INLINE Place* of(Index b) const {
    return surveys[b].grading == Grading::arranged ? places.member(b).data : nullptr;
  }
};

}  // namespace verla::detail
