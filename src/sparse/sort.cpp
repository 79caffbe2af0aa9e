#include "sparse/sort.hpp"

#include "sparse/segments.hpp"
#include "sparse/sort_jobs.hpp"

namespace verla::detail::sparse {
namespace {

int key_bits(const SortShape& shape) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(shape.key_extent - 1) | 1U));
}

SortArrays carve_arrays(Scratch& scratch, const SortShape& shape) {
  return {carve_indices(scratch, shape.size, shape.key_extent), carve_indices(scratch, shape.size, shape.tag_extent),
          scratch.array<std::byte>(shape.size, shape.value_size)};
}

/// Indices with no data are 0, 1, 2, … if they count, and otherwise all 0.
Cargo cargo_of(const Indices& from, const Indices& to, bool counts) {
  const auto bytes = [](const Indices& indices) { return indices.wide ? 8 : 4; };
  if (from.data == nullptr) return {nullptr, to.data, bytes(to), bytes(to), counts ? 1 : 0, 1, to.base};
  return {from.data, to.data, bytes(from), bytes(to), 1, 1, to.base - from.base};
}

MoveByDigit plan_move(const Digits& digits, const SortArrays& from, const SortArrays& to, Index value_size) {
  MoveByDigit job{digits};
  if (to.keys.data != nullptr) job.cargo[job.words++] = cargo_of(from.keys, to.keys, false);
  job.cargo[job.words++] = cargo_of(from.tags, to.tags, true);
  // A caller's complex numbers may be aligned only as their parts are. The arrays that are written never are.
  const bool by_parts = value_size > 0 && reinterpret_cast<std::uintptr_t>(from.values) % value_size != 0;
  const int step = by_parts || value_size > 8 ? 2 : 1;
  const auto bytes = static_cast<int>(value_size / step);
  for (int at = 0; at < value_size; at += bytes) {
    job.cargo[job.words++] = {static_cast<const std::byte*>(from.values) + at,
                              static_cast<std::byte*>(to.values) + at,
                              bytes,
                              bytes,
                              step,
                              step};
  }
  return job;
}

}  // namespace

KeySort::KeySort(Scratch& scratch, const SortShape& shape)
    : shape_(shape),
      passes_(static_cast<int>(divide_up(key_bits(shape), Digits::most_bits))),
      digit_bits_(static_cast<int>(divide_up(key_bits(shape), passes_))),
      buffers_{carve_arrays(scratch, shape), carve_arrays(scratch, shape)},
      counts_(carve_prefix_sum(scratch, divide_up(shape.size, Digits::run) << digit_bits_)),
      starts_(scratch.array<Index>(shape.finds_offsets ? Index{1} << (passes_ - 1) * digit_bits_ : 0)) {}

SortArrays KeySort::run(Stream& stream, SortArrays from, const SortArrays& to) const {
  for (int pass = 0; pass < passes_; ++pass) {
    SortArrays next = buffers_[pass % 2];
    if (pass == passes_ - 1) {
      if (to.keys.data != nullptr) next.keys = to.keys;
      if (to.tags.data != nullptr) next.tags = to.tags;
      if (to.values != nullptr) next.values = to.values;
    }
    const Digits digits{from.keys, shape_.size, pass * digit_bits_, digit_bits_, counts_.numbers};
    stream.run(CountDigits{digits});
    stream.run(counts_);
    if (pass == passes_ - 1 && shape_.finds_offsets) {
      const FindOffsets job{digits, starts_, shape_.key_extent, to.offsets};
      for_each(stream, job.lows(), FindStart{from.keys, shape_.size, digits.shift, starts_});
      stream.run(job);
      next.keys = {};
    }
    stream.run(plan_move(digits, from, next, shape_.value_size));
    from = next;
  }
  return from;
}

}  // namespace verla::detail::sparse
