// Jobs on the values of sparse matrices in canonical form. Reductions and products are both folds of terms.
#pragma once

#include "sparse/structure_jobs.hpp"

namespace verla::detail::sparse {

/// Term k of column c is map(values[k]), times factors(j, c) if there are factors. The job says what j is.
struct Terms {
  Span values;
  Map map = Map::none;
  DenseInput factors{{}, Type::float32};

  [[nodiscard]] VERLA_INLINE bool has_factors() const { return factors.layout.data != nullptr; }

  [[nodiscard]] VERLA_INLINE Partial value(Index k) const {
    return apply_map(map, with_stored(values.type, LoadPartial{values.data, k}));
  }
  [[nodiscard]] VERLA_INLINE Index factor_position(Index j, Index column) const {
    return j * factors.layout.row_stride + column * factors.layout.col_stride;
  }

  /// Whether the terms can be formed in Summed<T>, by the functions below.
  [[nodiscard]] bool are_plain() const {
    return (map == Map::none || (map == Map::conj && has_factors())) && (!has_factors() || factors.type == values.type);
  }
  template <class T>
  [[nodiscard]] VERLA_INLINE Summed<T> plain_value(Index k) const {
    return static_cast<Summed<T>>(widen(static_cast<const T*>(values.data)[k]));
  }
  template <class T>
  [[nodiscard]] VERLA_INLINE Summed<T> plain_product(Index k, Index j, Index column) const {
    return times_factor(static_cast<const T*>(values.data)[k], j, column);
  }
  template <class T>
  [[nodiscard]] VERLA_INLINE Summed<T> times_factor(T stored, Index j, Index column) const {
    const T factor = reinterpret_cast<const T*>(factors.layout.data)[factor_position(j, column)];
    auto value = static_cast<Summed<T>>(widen(stored));
    if constexpr (is_complex<Summed<T>>) value = conjugate_if(map == Map::conj, value);
    return value * static_cast<Summed<T>>(widen(factor));
  }
};

/// Where the results of lines go: one row for each line.
struct Results {
  DenseOutput output;
  Fold fold;
  Wide length{};   ///< The elements of a line, stored or not; 0 if only the stored ones count.
  Partial zero{};  ///< The partial result of one that is not stored.

  [[nodiscard]] VERLA_INLINE Index position(Index line, Index column) const {
    return line * output.layout.row_stride + column * output.layout.col_stride;
  }

  VERLA_INLINE void store(Index line, Index column, const Partial& result) const {
    with_stored(output.type, StorePartial{output.layout.data, position(line, column), result});
  }

  /// Stores the result of a line whose `stored` entries fold to `total`.
  VERLA_INLINE void finish(Index line, Index column, Partial total, Index stored) const {
    const Wide missing = length - static_cast<Wide>(stored);
    if (missing > 0) total = fold.combine(total, fold.repeated(zero, missing));
    store(line, column, fold.result(total, length));
  }
};

/// Gives every element of the output the result of an empty line.
struct FinishEmpty {
  Results results;

  VERLA_INLINE void operator()(Index item) const {
    const Index lines = results.output.layout.rows;
    const Index column = item < lines ? 0 : item / lines;
    results.finish(item - column * lines, column, results.fold.identity(), 0);
  }
};

/// Folds each segment, for each column of the output, in an order that depends on the structure alone. The factor of
/// entry k is in row minor[k]. Empty lines are left alone. There is at least one entry.
struct FoldLines {
  Segments segments;
  Indices minor;
  Terms terms;
  Results results;
  Partial* workspace;

  /// A head and a tail for each tile of each level.
  static Index workspace_size(const Segments& segments, Index columns) {
    Index size = 0;
    for (int level = 0; level < segments.depth; ++level) size += 2 * (segments.levels[level].tiles() + 1) * columns;
    return size;
  }

  /// Whether it is a sum that Summed<T> can hold, for the values' T, into T or its wide type.
  [[nodiscard]] bool is_plain_sum() const {
    const Type to = results.output.type;
    return results.fold.operation == Operation::sum && terms.are_plain() &&
           (to == terms.values.type || to == wide_type(terms.values.type));
  }

  /// Whether it is the 2-norm of the values themselves, and their parts are no wider than a float.
  [[nodiscard]] bool is_narrow_norm() const {
    const Type wide = wide_type(terms.values.type);
    return results.fold.operation == Operation::norm2 && terms.map == Map::none &&
           (wide == Type::float32 || wide == Type::complex64);
  }

  [[nodiscard]] VERLA_INLINE Partial term(Index k, Index column) const {
    const Partial value = terms.value(k);
    if (!terms.has_factors()) return results.fold.of(value);
    const LoadPartial factor{terms.factors.layout.data, terms.factor_position(minor[k], column)};
    return product_of(value, with_stored(terms.factors.type, factor), results.fold.complex);
  }

  VERLA_INLINE void finish(Index segment, Index column, const Partial& total) const {
    results.finish(segments.line(segment), column, total, segments.stop(segment) - segments.start(segment));
  }
};

/// Adds plain terms by their minor index, without sorting them, to a result that does not depend on the order of
/// work. The factor of an entry is in the row of its line. Writes every row of the output's one column.
struct SumAcross {
  /// Beyond this many terms in one sum, 64-bit accumulators have too few bits to spare.
  static constexpr Index most_terms = Index{1} << 31;

  Segments segments;
  Indices minor;
  Terms terms;
  Results results;
  int headroom;              ///< No sum has more than 2^headroom terms.
  std::uint64_t* workspace;  ///< planes() planes, with a word for each real part of each result.

  /// A float is an integer of 24 bits, shifted by one of 254 exponents. This many exponents share an accumulator.
  [[nodiscard]] VERLA_INLINE int bin_width() const { return 64 - FLT_MANT_DIG - headroom; }

  /// Added to the exponents, so that the edge of a bin does not fall at 1, where most data have most numbers.
  [[nodiscard]] VERLA_INLINE int bin_offset() const {
    return (bin_width() - (FLT_MAX_EXP - 2 + bin_width() / 4) % bin_width()) % bin_width();
  }
  [[nodiscard]] VERLA_INLINE int bins() const { return (2 * FLT_MAX_EXP - 3 + bin_offset()) / bin_width() + 1; }

  /// A double is cut into digits of this many bits, below the largest exponent of its sum.
  [[nodiscard]] VERLA_INLINE int digit_width() const { return 62 - headroom; }

  /// Enough that what all terms lose together is less than one rounding of the largest.
  [[nodiscard]] VERLA_INLINE int digits() const {
    return static_cast<int>(greater<Index>(2, divide_up(DBL_MANT_DIG + 1 + headroom, digit_width())));
  }

  /// For floats, the terms that are not finite and the bins. For doubles, those terms, the exponent and the digits;
  /// integers get as many, for a back end that keeps several partial sums.
  [[nodiscard]] int planes() const {
    const Type type = wide_type(terms.values.type);
    return type == Type::float32 || type == Type::complex64 ? 1 + bins() : 2 + digits();
  }
  [[nodiscard]] VERLA_INLINE Index plane_size() const {
    return results.output.layout.rows * (results.fold.complex ? 2 : 1);
  }

  VERLA_INLINE void finish(Index line, const Partial& total) const {
    results.store(line, 0, results.fold.result(total, results.length));
  }
};

}  // namespace verla::detail::sparse
