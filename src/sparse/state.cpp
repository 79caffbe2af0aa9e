// Making a sparse matrix: the only time that its structure is validated, sorted and planned.
#include "sparse/state.hpp"
#include "routine/entry.hpp"

#include <string>
#include <tuple>

namespace verla::detail::sparse {
namespace {

using std::to_string;
using verla::sparse::to_string;

const char* outer_name(Format format) {
  return is_compressed(format) ? "offsets" : format == Format::coo ? "row indices" : "indices";
}
const char* inner_name(Format format) { return format == Format::csc ? "row indices" : "column indices"; }

void expect_indices(const char* routine, const std::string& name, const Span& span, Index size, const char* reason) {
  if (!holds_integers(span.type)) reject(routine, name + " of type int32 or int64", std::string(to_string(span.type)));
  if (span.size != size) reject(routine, to_string(size) + " " + name + ", " + reason, to_string(span.size));
}

/// The first of `items` that passes the test, if any does.
template <class Test>
std::optional<Index> find_first(const Queue& queue, Index items, const Test& test) {
  if (items <= 0) return std::nullopt;
  std::uint64_t found = 0;
  run_now(
      queue, [](Scratch& scratch) { return scratch.array<std::uint64_t>(1); },
      [&](Stream& stream, std::uint64_t* word) {
        stream.zero_bytes(word, sizeof(found));
        stream.run(FindFirst<Test>{items, test, word});
        stream.copy_bytes(word, &found, sizeof(found));
      });
  return found == 0 ? std::nullopt : std::optional(items - static_cast<Index>(found));
}

/// "7 at position 3"
std::string describe_index(const Queue& queue, const Indices& indices, Index at) {
  const Index value = indices.wide ? read_back(queue, static_cast<const Index*>(indices.data) + at) : [&] {
    std::int32_t narrow = 0;
    queue.copy<std::int32_t>(contiguous(static_cast<std::int32_t*>(indices.data) + at, 1), contiguous(&narrow, 1))
        .wait();
    return Index{narrow};
  }();
  return to_string(value) + " at position " + to_string(at);
}

void expect_in_range(const char* routine, const Queue& queue, const char* name, const Span& span, int base,
                     Index extent) {
  const Indices indices = indices_of(span, base);
  if (const auto at = find_first(queue, span.size, IsOutOfRange{indices, extent})) {
    reject(routine, std::string(name) + " from " + to_string(base) + " to " + to_string(extent - 1 + base),
           describe_index(queue, indices, *at));
  }
}

void expect_offsets(const char* routine, const Queue& queue, const View& a) {
  const Indices offsets = indices_of(a.outer, a.base);
  if (const auto at = find_first(queue, a.outer.size, IsBadOffset{offsets, a.outer.size - 1, a.values.size})) {
    reject(
        routine,
        "offsets that start at " + to_string(a.base) + ", never fall and end at " + to_string(a.values.size + a.base),
        describe_index(queue, offsets, *at) + (*at > 0 ? ", after " + describe_index(queue, offsets, *at - 1) : ""));
  }
}

template <class T, class Byte>
MatrixView<T> typed(const MatrixView<Byte>& a) {
  return {reinterpret_cast<T*>(a.data), a.rows, a.cols, a.row_stride, a.col_stride, a.count, a.batch_stride};
}

template <class Visit>
void for_each_array(const View& a, Visit visit) {
  visit(outer_name(a.format), a.outer);
  visit(inner_name(a.format), a.inner);
  visit("values", a.values);
}

void validate_arrays(Arguments& arguments, const View& a) {
  for_each_array(a, [&](const char* name, const Span& span) {
    reads(arguments, name, {column_major(static_cast<const std::byte*>(span.data), span.size, 1), span.type});
  });
}

}  // namespace

void expect_consistent(const char* routine, const View& a) {
  constexpr Index largest_extent = Index{1} << 62;  // leaves room for a base and a last offset
  if (lesser(a.rows, a.cols) < 0 || greater(a.rows, a.cols) > largest_extent)
    reject(routine, "sizes from 0 to 2^62", describe_shape(a.rows, a.cols, 1));
  if (a.base != 0 && a.base != 1) reject(routine, "a base of 0 or 1", to_string(a.base));
  if (a.values.size < 0) reject(routine, "a number of values that is not negative", to_string(a.values.size));
  if (is_compressed(a.format)) {
    const bool csr = a.format == Format::csr;
    expect_indices(routine, "offsets", a.outer, (csr ? a.rows : a.cols) + 1,
                   csr ? "one more than the rows" : "one more than the columns");
  } else {
    expect_indices(routine, outer_name(a.format), a.outer, a.values.size, "one for each value");
  }
  if (a.format != Format::vector) {
    expect_indices(routine, inner_name(a.format), a.inner, a.values.size, "one for each value");
  } else if (a.cols != 1 || a.inner.size != 0) {
    reject(routine, "a vector to have one column and no column indices",
           describe_shape(a.rows, a.cols, 1) + " with " + to_string(a.inner.size));
  }
}

void reads(Arguments& arguments, const char* name, DenseInput input) {
  arguments.reads(name, AnyView(raw(input.layout).layout, input.type));
}

void MatrixState::declare(Arguments& arguments, const Queue& queue) const {
  if (queue.device() != device_) return validate_arrays(arguments, view);
  for_each_array(view, [&](const char* name, const Span& span) {
    arguments.reads_validated(
        name, {column_major(static_cast<std::byte*>(const_cast<void*>(span.data)), span.size, 1), size_of(span.type)});
  });
}

bool sums_may_not_fit(const verla::sparse::Matrix& a) {
  return a.view().values.type == Type::int32 && !a.is_canonical();
}

Event check_sums(const char* routine, const Queue& queue, const verla::sparse::Matrix& a,
                 const std::vector<Event>& after) {
  const CheckedCall call{routine, after, {}, {}, 1, measure<Merge>(a.state().pattern, Type::int64)};
  return queue.state().submit(
      call, [pattern = a.state().pattern, &stream = queue.state().stream()](Report* report, std::byte* memory) {
        Scratch scratch(memory);
        const Span sums = Merge(scratch, pattern, Type::int64).run(stream).values;
        report_empty(stream, report, 1);
        for_each(stream, sums.size, FlagBeyondInt32{static_cast<const Index*>(sums.data), report});
      });
}

Index read_back(const Queue& queue, const Index* number) {
  Index value = 0;
  queue.copy<Index>(contiguous(number, 1), contiguous(&value, 1)).wait();
  return value;
}

template <class Carve>
auto MatrixState::keep(const Queue& queue, Carve carve) {
  Scratch measured;
  carve(measured);
  Scratch scratch(static_cast<std::byte*>(memory_.emplace_back(allocate(queue, {measured.size()})).get()));
  return carve(scratch);
}

MatrixState::MatrixState(const char* routine, const Queue& queue, const View& arrays, std::vector<Memory> owned)
    : view(arrays), memory_(std::move(owned)), device_(queue.device()) {
  expect_not_recording(routine, queue);
  expect_consistent(routine, view);
  Arguments arguments(routine, queue);
  validate_arrays(arguments, view);

  pattern.by_rows = view.format != Format::csc;
  pattern.lines = pattern.by_rows ? view.rows : view.cols;
  pattern.width = pattern.by_rows ? view.cols : view.rows;
  pattern.walk.minor = indices_of(view.inner, view.base);
  pattern.walk.values = view.values;
  plan(routine, queue);
}

/// Checks the indices on the way.
void MatrixState::plan(const char* routine, const Queue& queue) {
  const Index entries = view.values.size;
  const Indices outer = indices_of(view.outer, view.base);
  const Indices minor = pattern.walk.minor;
  const auto expect_minor_in_range = [&] {
    expect_in_range(routine, queue, inner_name(view.format), view.inner, view.base, pattern.width);
  };
  if (is_compressed(view.format)) {
    expect_offsets(routine, queue, view);
    if (entries == 0) return;
    plan_lines(queue, {pattern.lines, outer}, entries);
    if (entries == 1) return expect_minor_in_range();
    const IsBadPairInLine is_bad{pattern.walk.segments.levels[0].ends, minor, pattern.width};
    if (!find_first(queue, entries - 1, is_bad)) return;  // one pass clears the usual matrix
    expect_minor_in_range();
  } else {
    expect_in_range(routine, queue, outer_name(view.format), view.outer, view.base, view.rows);
    expect_minor_in_range();
    if (entries == 0) return;
    if (!find_first(queue, entries - 1, IsOutOfOrder{outer, minor}))
      return plan_lines(queue, {entries, {}, outer}, entries);
  }
  plan_merging(queue);
}

void MatrixState::plan_lines(const Queue& queue, const Boundaries& boundaries, Index entries) {
  Segments& segments = pattern.walk.segments;
  segments = keep(queue, [&](Scratch& scratch) { return carve_segments(scratch, entries, pattern.lines, true); });
  run_now(
      queue, [&](Scratch& scratch) { return Segmenter(scratch, entries, boundaries.candidates); },
      [&](Stream& stream, const Segmenter& segmenter) { segmenter.run(stream, boundaries, segments); });
  pattern.filled_lines = read_back(queue, count_of(segments));
  if (pattern.filled_lines == pattern.lines) segments.lines = nullptr;
}

/// Sorts the positions by minor index and then, stably, by line. Equal neighbours are duplicates.
void MatrixState::plan_merging(const Queue& queue) {
  const Index stored = view.values.size;
  Indices minor;
  std::tie(pattern.order, pattern.duplicates, minor) = keep(queue, [&](Scratch& scratch) {
    return std::tuple{carve_indices(scratch, stored, stored), carve_segments(scratch, stored, stored, false),
                      carve_indices(scratch, stored, pattern.width)};
  });
  const Vector<Index> distinct_lines(queue, stored);
  const Indices lines{distinct_lines.data, true};

  const auto carve = [&](Scratch& scratch) {
    return std::tuple{KeySort(scratch, {stored, pattern.width, stored}),
                      KeySort(scratch, {stored, pattern.lines, stored}), Segmenter(scratch, stored, stored),
                      carve_indices(scratch, stored, greater(pattern.lines, pattern.width))};
  };
  run_now(queue, carve, [&](Stream& stream, const auto& work) {
    const auto& [by_minor, by_line, segmenter, keys] = work;
    const bool compressed = is_compressed(view.format);
    if (compressed) stream.run(ExpandLines{pattern.walk.segments, lines});
    const Indices first_order = by_minor.run(stream, {pattern.walk.minor}).tags;
    for_each(stream, stored, GatherIndex{compressed ? lines : indices_of(view.outer, view.base), first_order, keys});
    const SortArrays sorted = by_line.run(stream, {keys, first_order});
    for_each(stream, stored, GatherIndex{sorted.tags, {}, pattern.order});
    for_each(stream, stored, GatherIndex{pattern.walk.minor, sorted.tags, keys});
    segmenter.run(stream, {stored, {}, sorted.keys, keys}, pattern.duplicates);

    Index distinct = 0;
    stream.copy_bytes(count_of(pattern.duplicates), &distinct, sizeof(distinct));
    stream.drain();
    const Indices last_duplicates{pattern.duplicates.stops, true, 1};  // a stop, less one
    for_each(stream, distinct, GatherIndex{sorted.keys, last_duplicates, lines});
    for_each(stream, distinct, GatherIndex{keys, last_duplicates, minor});
  });
  pattern.walk.minor = minor;
  const Index distinct = read_back(queue, count_of(pattern.duplicates));
  plan_lines(queue, {distinct, {}, lines}, distinct);
}

}  // namespace verla::detail::sparse
