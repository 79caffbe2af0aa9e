#include "array.hpp"

#include <algorithm>
#include <numeric>

namespace verla::python {
namespace {

Type element_type(const Tensor& tensor) {
  using Code = nanobind::dlpack::dtype_code;
  const auto [number, bits, lanes] = tensor.dtype();
  const auto code = static_cast<Code>(number);
  if (code == Code::Float && bits == 16) return Type::float16;
  if (code == Code::Float && bits == 32) return Type::float32;
  if (code == Code::Float && bits == 64) return Type::float64;
  if (code == Code::Bfloat && bits == 16) return Type::bfloat16;
  if (code == Code::Complex && bits == 32) return Type::complex32;
  if (code == Code::Complex && bits == 64) return Type::complex64;
  if (code == Code::Complex && bits == 128) return Type::complex128;
  if (code == Code::Int && bits == 32) return Type::int32;
  if (code == Code::Int && bits == 64) return Type::int64;
  throw InvalidArgument("expected floating-point numbers, int32 or int64, got DLPack type " + std::to_string(number) +
                        " of " + std::to_string(bits) + " bits");
}

struct Axis {
  Index size = 1;
  Index stride = 0;
};

Axis axis_of(const Tensor& tensor, std::size_t axis) {
  // CuPy 14 divides a negative stride by the item size as an unsigned number. In bytes it wraps back.
  const auto bytes = static_cast<Index>(static_cast<std::uint64_t>(tensor.stride(axis)) * tensor.itemsize());
  return {static_cast<Index>(tensor.shape(axis)), bytes / static_cast<Index>(tensor.itemsize())};
}

/// Whether `outer` carries on where `inner` ends, so that one stride walks both.
bool continues(Axis inner, Axis outer) {
  return inner.size <= 1 || outer.size <= 1 || outer.stride == inner.size * inner.stride;
}

Axis joined(Axis inner, Axis outer) { return {inner.size * outer.size, inner.size > 1 ? inner.stride : outer.stride}; }

[[noreturn]] void refuse_strides() {
  throw InvalidArgument("expected an array that two strides can walk, got one that would have to be copied");
}

/// The first `axes` axes as one.
Axis leading_axes(const Tensor& tensor, std::size_t axes) {
  Axis all;
  while (axes-- > 0) {
    if (tensor.size() > 0 && !continues(all, axis_of(tensor, axes))) refuse_strides();
    all = joined(all, axis_of(tensor, axes));
  }
  return all;
}

Array viewed(const Tensor& tensor, Axis rows, Axis cols, Axis batch) {
  auto* const data = static_cast<std::byte*>(const_cast<void*>(tensor.data()));
  return {
      {data, rows.size, cols.size, rows.stride, cols.stride, batch.size, batch.stride}, element_type(tensor), tensor};
}

}  // namespace

Array Array::of(const Tensor& source, int axes, bool transposed) {
  const std::size_t rank = source.ndim();
  if (axes == 0) return viewed(source, leading_axes(source, rank), {}, {});
  if (std::cmp_less(rank, axes)) throw InvalidArgument("expected at least " + std::to_string(axes) + " dimensions");
  const Axis last = axis_of(source, rank - 1);
  if (axes == 1) return viewed(source, last, {}, leading_axes(source, rank - 1));
  Array array = viewed(source, axis_of(source, rank - 2), last, leading_axes(source, rank - 2));
  if (transposed) array.layout = array.layout.transposed();
  return array;
}

std::vector<Array> Array::entrywise(const std::vector<Tensor>& sources) {
  const Tensor& first = sources.at(0);
  std::vector<std::size_t> order(first.ndim());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t axis) { return std::abs(axis_of(first, axis).stride); });

  // Axes go into the vector until one of the arrays has a gap there, and then into the batch.
  std::vector<std::array<Axis, 2>> walks(sources.size());
  std::size_t level = 0;
  for (const std::size_t axis : order) {
    bool gap = false;
    for (std::size_t k = 0; k < sources.size(); ++k) gap |= !continues(walks[k][level], axis_of(sources[k], axis));
    if (gap && first.size() > 0 && ++level == 2) refuse_strides();
    for (std::size_t k = 0; k < sources.size(); ++k)
      walks[k][level] = joined(walks[k][level], axis_of(sources[k], axis));
  }
  std::vector<Array> arrays;
  arrays.reserve(sources.size());
  for (std::size_t k = 0; k < sources.size(); ++k) arrays.push_back(viewed(sources[k], walks[k][0], {}, walks[k][1]));
  return arrays;
}

Array Array::twin(const Queue& queue) const {
  auto memory = std::make_shared<Buffer>(queue, layout.rows * layout.cols * size_of(type), layout.count);
  return {column_major(memory->data, layout.rows, layout.cols, layout.count), type, {}, memory};
}

sparse::Span Array::span() const {
  if (layout.cols != 1 || layout.count != 1 || (layout.rows > 1 && layout.row_stride != 1))
    throw InvalidArgument("expected one contiguous vector");
  return {layout.data, layout.rows, type};
}

std::span<Report> Array::reports() const {
  constexpr Index words = sizeof(Report) / sizeof(std::int32_t);
  expect(Type::int32);
  return {reinterpret_cast<Report*>(layout.data), static_cast<std::size_t>(span().size / words)};
}

void Array::expect(Type wanted) const {
  if (type != wanted)
    throw InvalidArgument("expected " + std::string(to_string(wanted)) + ", got " + std::string(to_string(type)));
}

Event copy_array(const Queue& queue, const Array& from, const Array& to) {
  return with_type(from.type, [&]<class T>() { return queue.copy<T>(from.matrices<T>(), to.matrices<T>()); });
}

}  // namespace verla::python
