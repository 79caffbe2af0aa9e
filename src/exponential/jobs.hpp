// The jobs of a large exponential. Only the device knows what each matrix needs, so each job skips those that do not.
#pragma once

#include "exponential/ledger.hpp"
#include "exponential/tuning.hpp"

namespace verla::detail {

inline constexpr int probe_pairs = 2;

/// What is traced.
enum class Subject : std::uint8_t {
  input,
  square,
  cube,
  series,      ///< B, read afresh from the caller's memory.
  polynomial,  ///< The first E.
  squaring,    ///< The next E, which the trace first makes from E and E².
  output,
};

/// It starts as zero bytes.
template <class T>
struct Progress {
  Ledger<T, probe_pairs> ledger;
  bool is_traced;  ///< Since the ledger last took a trace.

  [[nodiscard]] VERLA_INLINE bool wants(Subject subject) const {
    switch (subject) {
      case Subject::input:
        return true;
      case Subject::cube:
        return ledger.is_active() && ledger.plan.needs_cube();
      case Subject::series:
        return ledger.is_active() && ledger.series_traces_left() > 0;
      case Subject::output:
        return ledger.is_sound();
      default:
        return ledger.is_active();
    }
  }
};

/// All memory of a piece of the batch.
template <class T>
struct Course {
  using R = Real<T>;
  using Own = TraceLines<T, probe_pairs>;
  /// For each index: u, v, and the last E·v.
  static constexpr Index vectors_in_member = 3 * probe_pairs;

  MatrixView<const T> a;
  MatrixView<T> x;
  MatrixView<T> work[TaylorParts<T>::count];  ///< Column-major. The powers; the parts; and then E and E².
  Index edge;
  Progress<T>* progress;
  typename Own::Sums* sums;
  T* vectors;
  R* reals;
  bool check;
  std::uint64_t seed;

  [[nodiscard]] VERLA_INLINE Index tiles_across() const { return divide_up(a.rows, edge); }
  [[nodiscard]] VERLA_INLINE Index tiles() const { return tiles_across() * tiles_across(); }

  [[nodiscard]] VERLA_INLINE Own lines(Index b) const {
    const Index n = a.rows;
    const Index parts = tiles_across();
    auto* const rows = sums + 2 * b * parts * n;
    T* const left = vectors + b * vectors_in_member * n;
    return {n, parts, rows, rows + parts * n, left, left + probe_pairs * n, reals + 2 * b * n, reals + (2 * b + 1) * n};
  }

  /// Row i of the last E, without its diagonal, times pair p's v.
  VERLA_INLINE static T& kept_dot(const Own& own, int p, Index i) { return own.right[(probe_pairs + p) * own.n + i]; }

  template <class Crew>
  VERLA_INLINE void take_step(const Crew& crew, Index b, Ledger<T, probe_pairs>& ledger) const {
    const Own own = lines(b);
    ledger.take_step(crew, own, [&](Index i) -> T& { return work[0].member(b)(i, i); }, check);
    if (ledger.is_active()) return;
    for_own_rows(crew, 0, own.n, [&](Index i) {
      const auto row = own.row(i);
      for (int p = 0; p < probe_pairs; ++p) kept_dot(own, p, i) = row.dots[p];
    });
  }
};

/// One tile of a trace.
template <class T>
struct TracedTile {
  using R = Real<T>;

  TraceLines<T, probe_pairs> lines;
  Index top;
  Index left;
  int rows;
  int cols;
  MatrixView<const T> from;  ///< The tile itself.
  Shrink<R> shrink;
  /// Unless it is null, `from` is E², and this E. It first becomes E² + D·E + E·D, and that is traced.
  MatrixView<T> e;
  bool skips_diagonal;

  VERLA_INLINE TracedTile(const Course<T>& course, Subject subject, Index b, Index number)
      : lines(course.lines(b)),
        top(number % lines.parts * course.edge),
        left(number / lines.parts * course.edge),
        rows(static_cast<int>(lesser(course.edge, lines.n - top))),
        cols(static_cast<int>(lesser(course.edge, lines.n - left))),
        from(source(course, subject).member(b).block(top, left, rows, cols)),
        shrink(subject == Subject::series ? course.progress[b].ledger.plan.squarings : 0),
        e(subject == Subject::squaring ? course.work[0].member(b).block(top, left, rows, cols) : MatrixView<T>{}),
        skips_diagonal(top == left && (subject == Subject::input || subject >= Subject::polynomial)) {
    lines.rows += number / lines.parts * lines.n + top;
    lines.cols += number % lines.parts * lines.n + left;
  }

  /// E is always walked by columns, even in a tile of one row.
  [[nodiscard]] VERLA_INLINE bool by_rows() const { return e.data == nullptr && lies_by_rows(from); }

 private:
  VERLA_INLINE static MatrixView<const T> source(const Course<T>& course, Subject subject) {
    if (subject == Subject::input || subject == Subject::series) return course.a;
    if (subject == Subject::output) return course.x;
    return course.work[subject == Subject::polynomial ? 0 : subject == Subject::cube ? 2 : 1];
  }
};

/// Writes the sums of each tile's rows and columns, and sets `is_traced`.
template <class T>
struct TraceTiles {
  Course<T> course;
  Subject subject;
};

/// Hands a trace to the ledger. With the output, it also writes the report.
template <class T>
struct TakeTrace {
  using R = Real<T>;

  Course<T> course;
  Subject subject;
  Report* reports;
  T* next_switch = nullptr;  ///< Set to 1 if a member wants the product that follows a square or a step.

  [[nodiscard]] TaskGrid grid() const { return {1, course.a.count, 8 * course.a.rows * course.tiles_across()}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index /*item*/) const {
    Progress<T> own = course.progress[b];
    crew.sync();
    if (own.wants(subject) && (course.check || subject != Subject::output)) {
      const auto lines = course.lines(b);
      if (!own.is_traced || (subject == Subject::output && !is_delivered(crew, b))) {
        own.ledger.fail();
      } else if (subject == Subject::input) {
        own.ledger.take_input(crew, lines, [&](Index i) { return course.a.member(b)(i, i); }, course.seed);
      } else if (subject == Subject::square || subject == Subject::cube) {
        own.ledger.take_power(crew, lines);
      } else if (subject == Subject::series) {
        own.ledger.take_series(crew, lines, course.seed);
      } else if (subject != Subject::output) {
        course.take_step(crew, b, own.ledger);
      }
    }
    if (crew.lane() != 0) return;
    course.progress[b] = {own.ledger, false};
    if (next_switch != nullptr && own.wants(subject == Subject::square ? Subject::cube : Subject::squaring))
      *next_switch = make_scalar<T>(1);
    if (subject == Subject::output) reports[b] = own.ledger.report(course.check);
  }

 private:
  /// Whether the caller's memory has the diagonal of D + E, and rows with the same products.
  template <class Crew>
  [[nodiscard]] VERLA_INLINE bool is_delivered(const Crew& crew, Index b) const {
    const auto lines = course.lines(b);
    const Index wrong = first_row_where(crew, lines.n, [&](Index i) {
      const auto row = lines.row(i);
      const R allowed = error_limit<R>(lines.n) * row.sizes.mean + smallest_normal<R>;
      const T own = course.work[0].member(b)(i, i) + make_scalar<T>(lines.ones[i]);
      bool agrees = magnitude(course.x.member(b)(i, i) - own) == 0 && is_finite(allowed);
      for (int p = 0; p < probe_pairs; ++p)
        agrees = agrees && magnitude(row.dots[p] - Course<T>::kept_dot(lines, p, i)) <= allowed;
      return !agrees;
    });
    return wrong == lines.n;
  }
};

/// On a GPU: all squarings that are left, with their traces.
template <class T>
struct FinishSquaring {
  Course<T> course;
  std::uint32_t* counters;  ///< They start as zero.

  [[nodiscard]] VERLA_INLINE static Index counters_in_member(const Course<T>& course) { return 2 + course.tiles(); }
};

}  // namespace verla::detail
