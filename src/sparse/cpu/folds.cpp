// The jobs of sparse/fold_jobs.hpp. Entries are cut into pieces by their number alone.
#include <algorithm>
#include <array>

#include "sparse/cpu/rules.hpp"
#include "sparse/fold_jobs.hpp"

namespace verla::detail::cpu {
namespace {

using namespace sparse;

constexpr Index tiles_per_piece = 32;
constexpr Index piece_length = tiles_per_piece * tile_length;

/// Terms that are folded on their own before they join a line's total, which bounds the growth of rounding errors.
constexpr Index block_length = 256;

/// The type in which the sums of blocks of a stored T are added.
template <class T>
using Total = std::conditional_t<std::is_integral_v<T>, std::uint64_t,
                                 std::conditional_t<is_complex<Summed<T>>, Complex<double>, double>>;

template <class T>
VERLA_INLINE Total<T> to_total(Summed<T> x) {
  return make_scalar<Total<T>>(real_part(x), imaginary_part(x));
}

/// Any operation, map and type.
struct AnyFold {
  const FoldLines& job;
  Index column;

  [[nodiscard]] Partial fold(Index begin, Index end) const {
    const Fold rule = job.results.fold;
    Partial total = rule.identity();
    for (; begin < end; begin += block_length) {
      Partial block = rule.identity();
      for (Index k = begin; k < lesser(end, begin + block_length); ++k)
        block = rule.combine(block, job.term(k, column));
      total = rule.combine(total, block);
    }
    return total;
  }

  __attribute__((noinline)) void finish(Index segment, const Partial& total) const {
    job.finish(segment, column, total);
  }
};

/// Sums, or sums of products, in the type's own arithmetic.
template <class T, bool WithFactors>
struct PlainSum {
  const FoldLines& job;
  Index column;

  [[nodiscard]] VERLA_INLINE Summed<T> term(Index k) const {
    return WithFactors ? job.terms.plain_product<T>(k, job.minor[k], column) : job.terms.plain_value<T>(k);
  }

  /// Independent sums, which fill a vector register of any processor.
  [[nodiscard]] VERLA_INLINE Summed<T> sum_block(Index k, Index end) const {
    constexpr int ways = 4;
    std::array<Summed<T>, ways> sums{};
    for (; k + ways <= end; k += ways) {
#pragma omp simd
      for (int way = 0; way < ways; ++way) sums[way] += term(k + way);
    }
    Summed<T> sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    for (; k < end; ++k) sum += term(k);
    return sum;
  }

  [[nodiscard]] VERLA_INLINE Partial fold(Index begin, Index end) const {
    Total<T> total{};
    for (; begin < end; begin += block_length)
      total += to_total<T>(sum_block(begin, lesser(end, begin + block_length)));
    return to_partial(total);
  }

  VERLA_INLINE void finish(Index segment, const Partial& total) const {
    const Index at = job.results.position(job.segments.line(segment), column);
    const StorePartial store{job.results.output.layout.data, at, total};
    if (job.results.output.type == job.terms.values.type) return store.operator()<T>();
    store.operator()<Summed<T>>();
  }
};

/// A piece's folds up to its first end, if it has one, and after its last.
struct Leftover {
  Partial head;
  Partial tail;
};

/// The segments that end in a piece.
std::pair<Index, Index> segments_of(const Segments& segments, Index piece) {
  const TileLevel& level = segments.levels[0];
  const Index next = lesser(level.tiles(), (piece + 1) * tiles_per_piece);
  if (level.firsts == nullptr) return {0, next == level.tiles() ? 1 : 0};
  return {level.firsts[piece * tiles_per_piece], level.firsts[next]};
}

template <class Algebra>
Leftover fold_piece(const FoldLines& job, Index piece, Index column) {
  const Algebra algebra{job, column};
  const auto [first, last] = segments_of(job.segments, piece);
  Leftover leftover{};
  Index begin = piece * piece_length;
  for (Index segment = first; segment <= last; ++segment) {
    const Index end =
        segment < last ? job.segments.stop(segment) : lesser(job.segments.entries, (piece + 1) * piece_length);
    const Partial total = algebra.fold(begin, end);
    if (segment > first && segment < last) {
      algebra.finish(segment, total);
    } else {
      (segment == last ? leftover.tail : leftover.head) = total;
    }
    begin = end;
  }
  return leftover;
}

/// Finishes the first segment of each piece, in order.
void join_pieces(const FoldLines& job, const Leftover* leftovers, Index pieces, Index column) {
  const Fold fold = job.results.fold;
  Partial carried = fold.identity();
  for (Index piece = 0; piece < pieces; ++piece) {
    const auto [first, last] = segments_of(job.segments, piece);
    if (first < last) {
      AnyFold{job, column}.finish(first, fold.combine(carried, leftovers[piece].head));
      carried = fold.identity();
    }
    carried = fold.combine(carried, leftovers[piece].tail);
  }
}

void fold_lines(const Processor& cpu, const FoldLines& job) {
  const auto plain = [&]<class T>() {
    return job.terms.has_factors() ? fold_piece<PlainSum<T, true>> : fold_piece<PlainSum<T, false>>;
  };
  const auto fold = job.is_plain_sum() ? with_stored(job.terms.values.type, plain) : fold_piece<AnyFold>;
  const Index columns = job.results.output.layout.cols;
  const Index pieces = divide_up(job.segments.entries, piece_length);
  auto* const leftovers = reinterpret_cast<Leftover*>(job.workspace);
  cpu.threads.for_each(pieces, cost(piece_length, columns), [&](Index piece) {
    for (Index column = 0; column < columns; ++column) leftovers[column * pieces + piece] = fold(job, piece, column);
  });
  for (Index column = 0; column < columns; ++column) join_pieces(job, leftovers + column * pieces, pieces, column);
}

/// Adds the entries from `begin` to `end` into `sums`. Those rarely fit in a core's cache, so each is fetched early.
template <class T>
void scatter(const SumAcross& job, Index begin, Index end, Total<T>* sums) {
  const Terms terms = job.terms;
  const Indices minor = job.minor;
  const auto add = [=](Index k, Summed<T> term) {
    constexpr Index lookahead = 64;  // entries, enough to cover a miss that goes to memory
    __builtin_prefetch(sums + minor[lesser(k + lookahead, end - 1)], 1);
    sums[minor[k]] += to_total<T>(term);
  };
  if (!terms.has_factors()) {
    for (Index k = begin; k < end; ++k) add(k, terms.plain_value<T>(k));
    return;
  }
  const Segments& segments = job.segments;
  for (Index segment = segments.levels[0].firsts[begin / tile_length]; begin < end; ++segment) {
    const Index line = segments.line(segment);
    const Index stop = lesser(end, segments.stop(segment));
    for (; begin < stop; ++begin) add(begin, terms.plain_product<T>(begin, line, 0));
  }
}

/// Each part of the entries has a plane of sums to itself, and the planes are added in order.
template <class T>
void sum_across_as(const Processor& cpu, const SumAcross& job) {
  constexpr Index least_terms_per_sum = 8;  // of a part, so that clearing and adding planes cost little
  const Index lines = job.results.output.layout.rows;
  const Index entries = job.segments.entries;
  const Index wanted = std::clamp<Index>(entries / (least_terms_per_sum * lines), 1, job.planes());
  const Index length = divide_up(job.segments.levels[0].tiles(), wanted) * tile_length;
  const Index parts = divide_up(entries, length);
  auto* const sums = reinterpret_cast<Total<T>*>(job.workspace);
  cpu.threads.for_each(parts, cost(length, cycles_per_item), [&](Index part) {
    std::fill_n(sums + part * lines, lines, Total<T>{});
    scatter<T>(job, part * length, lesser(entries, (part + 1) * length), sums + part * lines);
  });
  cpu.threads.for_each_run(1, lines, items_per_run, cycles_per_item, [&](Index, Index first, Index count) {
    for (Index line = first; line < first + count; ++line) {
      Total<T> total = sums[line];
      for (Index part = 1; part < parts; ++part) total += sums[part * lines + line];
      job.finish(line, to_partial(total));
    }
  });
}

void sum_across(const Processor& cpu, const SumAcross& job) {
  with_stored(job.terms.values.type, [&]<class T>() { sum_across_as<T>(cpu, job); });
}

}  // namespace

void provide_sparse_folds(Stream& stream) {
  provide<ForEach<FinishEmpty>, for_each_item<FinishEmpty>>(stream);
  provide<FoldLines, fold_lines>(stream);
  provide<SumAcross, sum_across>(stream);
}

}  // namespace verla::detail::cpu
