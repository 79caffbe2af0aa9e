// Making sparse matrices from arrays, from each other and from dense ones.
#include <string>
#include <utility>

#include "sparse/self_test.hpp"
#include "sparse/state.hpp"

namespace verla::sparse {
namespace {

using namespace detail::sparse;
using detail::reject;
using detail::Scratch;
using detail::Stream;

Matrix make_matrix(const char* routine, const Queue& queue, const View& arrays, std::vector<detail::Memory> owned) {
  Matrix matrix(std::make_shared<const MatrixState>(routine, queue, arrays, std::move(owned)));
  test_on_first_use(queue, arrays.values.type);
  return matrix;
}

/// Arrays on a queue's device that a matrix will own.
struct OwnedArrays {
  View view;
  std::vector<detail::Memory> memory;

  /// Takes the sizes and types of `shape`.
  OwnedArrays(const Queue& queue, const View& shape) : view(shape) {
    for (Span* span : {&view.outer, &view.inner, &view.values}) {
      span->data = memory.emplace_back(detail::allocate(queue, {span->size, size_of(span->type)})).get();
    }
  }

  [[nodiscard]] Indices outer() const { return indices_of(view.outer, view.base); }
  [[nodiscard]] Indices inner() const { return indices_of(view.inner, view.base); }
  [[nodiscard]] void* values() const { return memory.back().get(); }

  Matrix finish(const char* routine, const Queue& queue) {
    return make_matrix(routine, queue, view, std::move(memory));
  }
};

/// The sizes and types of the arrays that hold `entries` entries in this storage.
View shape_in(const char* routine, const Storage& storage, Index rows, Index cols, Index entries, Type values) {
  const Format format = storage.format;
  const Index outer = format == Format::csr ? rows + 1 : format == Format::csc ? cols + 1 : entries;
  const Index inner = format == Format::vector ? 0 : entries;
  const View shape{format,
                   rows,
                   cols,
                   {nullptr, outer, storage.index_type},
                   {nullptr, inner, storage.index_type},
                   {nullptr, entries, values},
                   storage.base};
  expect_consistent(routine, shape);
  const Index largest = std::max({rows - 1, cols - 1, is_compressed(format) ? entries : 0}) + storage.base;
  if (storage.index_type == Type::int32 && !std::in_range<std::int32_t>(largest)) {
    reject(routine, "int64 for indices up to " + std::to_string(largest), "int32");
  }
  return shape;
}

void write_walk(Stream& stream, const Walk& walk, const OwnedArrays& to) {
  const Index entries = walk.segments.entries;
  if (is_compressed(to.view.format)) {
    for_each(stream, to.view.outer.size, CompressLine{walk.segments, count_of(walk.segments), to.outer()});
  } else {
    stream.run(ExpandLines{walk.segments, to.outer()});
  }
  for_each(stream, to.view.inner.size, GatherIndex{walk.minor, {}, to.inner()});
  stream.copy_bytes(walk.values.data, to.values(), entries * size_of(walk.values.type));
}

/// The sort's last pass writes all three arrays.
void write_transposed(Stream& stream, const MinorSort& sort, const Walk& walk, const OwnedArrays& to) {
  SortArrays sorted{.tags = to.inner(), .values = to.values()};
  (is_compressed(to.view.format) ? sorted.offsets : sorted.keys) = to.outer();
  sort.run(stream, walk, sorted);
}

Matrix convert_as(const char* routine, const Queue& queue, const Matrix& a, const Storage& storage) {
  detail::expect_not_recording(routine, queue);
  detail::Arguments arguments(routine, queue);
  a.state().declare(arguments, queue);
  if (sums_may_not_fit(a)) check_sums(routine, queue, a, {}).wait();
  const Pattern& pattern = a.state().pattern;
  const Type type = a.view().values.type;
  OwnedArrays to(queue, shape_in(routine, storage, a.view().rows, a.view().cols, pattern.entries(), type));

  const auto carve = [&](Scratch& scratch) {
    std::pair<Merge, std::optional<MinorSort>> work{Merge(scratch, pattern, type), std::nullopt};
    if (pattern.entries() > 0 && pattern.by_rows == (storage.format == Format::csc)) {
      work.second.emplace(scratch, pattern, size_of(type), is_compressed(storage.format));
    }
    return work;
  };
  run_now(queue, carve, [&](Stream& stream, const auto& work) {
    if (pattern.entries() == 0) return for_each(stream, to.view.outer.size, GatherIndex{{}, {}, to.outer()});
    const Walk walk = work.first.run(stream);
    if (work.second) return write_transposed(stream, *work.second, walk, to);
    write_walk(stream, walk, to);
  });
  return to.finish(routine, queue);
}

}  // namespace

Matrix Matrix::borrow(const Queue& queue, const View& arrays) {
  return make_matrix("sparse::Matrix", queue, arrays, {});
}

Matrix Matrix::copy(const Queue& queue, const View& arrays) {
  const char* const routine = "sparse::Matrix";
  detail::expect_not_recording(routine, queue);
  expect_consistent(routine, arrays);
  OwnedArrays owned(queue, arrays);
  for (const Span View::* array : {&View::outer, &View::inner, &View::values}) {
    const Span& from = arrays.*array;
    const Index bytes = from.size * size_of(from.type);
    auto* const to = static_cast<std::byte*>(const_cast<void*>((owned.view.*array).data));
    queue.copy<std::byte>(contiguous(static_cast<const std::byte*>(from.data), bytes), contiguous(to, bytes)).wait();
  }
  return owned.finish(routine, queue);
}

const View& Matrix::view() const { return state_->view; }

bool Matrix::is_canonical() const { return state_->pattern.is_canonical(); }

Matrix convert(const Queue& queue, const Matrix& a, const Storage& storage) {
  return convert_as("sparse::convert", queue, a, storage);
}

Matrix canonical(const Queue& queue, const Matrix& a) {
  const View& view = a.view();
  const bool mixed = view.format != Format::vector && view.inner.type != view.outer.type;
  return convert_as("sparse::canonical", queue, a, {view.format, mixed ? Type::int64 : view.outer.type, view.base});
}

Matrix from_dense(const Queue& queue, DenseInput a, const Storage& storage) {
  const char* const routine = "sparse::from_dense";
  detail::expect_not_recording(routine, queue);
  const auto [rows, cols] = std::pair(a.layout.rows, a.layout.cols);
  if (a.layout.count != 1) reject(routine, "one matrix", detail::describe_shape(rows, cols, a.layout.count));
  detail::Arguments arguments(routine, queue);
  reads(arguments, "a", a);

  const Index elements = detail::checked_product({rows, cols});
  const Vector<Index> marks(queue, elements + 1);
  if (elements > 0) {
    const auto carve = [&](Scratch& scratch) { return scratch.array<Index>(PrefixSum::workspace_size(marks.size)); };
    run_now(queue, carve, [&](Stream& stream, Index* workspace) {
      for_each(stream, marks.size, ExtractEntry{a, marks.data});
      stream.run(PrefixSum{marks.data, marks.size, workspace});
    });
  }
  const Index entries = elements > 0 ? read_back(queue, &marks[elements]) : 0;
  OwnedArrays listed(queue, shape_in(routine, {Format::coo}, rows, cols, entries, a.type));
  const ExtractEntry list{a, marks.data, listed.outer(), listed.inner(), listed.values()};
  if (entries > 0)
    queue.state().submit({}, 0, [&](std::byte*) { for_each(queue.state().stream(), elements, list); }).wait();
  return convert_as(routine, queue, listed.finish(routine, queue), storage);
}

}  // namespace verla::sparse
