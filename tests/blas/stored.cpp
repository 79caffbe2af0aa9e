#include "blas/stored.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

namespace verla::testing {
namespace {

void encode(Storage storage, Number x, std::byte* to) {
  const auto put = [&](auto value) { std::memcpy(to, &value, sizeof(value)); };
  if (storage == Storage::int64) return put(static_cast<Index>(x.real()));
  dispatch(storage, [&]<class T>() { put(static_cast<T>(narrow<Computed<T>>(x))); });
}

Number decode(Storage storage, const std::byte* from) {
  const auto get = [&](auto value) {
    std::memcpy(&value, from, sizeof(value));
    return value;
  };
  if (storage == Storage::int64) return static_cast<double>(get(Index{}));
  return dispatch(storage, [&]<class T>() { return Number(static_cast<Computed<T>>(get(T{}))); });
}

}  // namespace

std::vector<Storage> storages_of(Dtype dtype) {
  if (dtype == Dtype::float32) return {Storage::float32, Storage::float16, Storage::bfloat16};
  if (dtype == Dtype::complex64) return {Storage::complex64, Storage::complex32};
  return {storage_of(dtype)};
}

StorageTraits traits(Storage storage) {
  if (storage == Storage::float16) return {"float16", 2, Dtype::float32, 0x1p-10, 0x1p-14, 65504};
  if (storage == Storage::bfloat16) return {"bfloat16", 2, Dtype::float32, 0x1p-7, 0x1p-126, 0x1.fep127};
  if (storage == Storage::complex32) return {"complex32", 4, Dtype::complex64, 0x1p-10, 0x1p-14, 65504};
  if (storage == Storage::int64) return {"int64", 8, Dtype::float64, 0, 1, 0x1p63};
  const auto dtype = static_cast<Dtype>(storage);
  const Traits type = traits(dtype);
  return {type.name, type.bytes, dtype, type.epsilon, type.tiny, type.huge};
}

Dense rounded(Dense a, Storage storage) {
  std::array<std::byte, sizeof(Number)> bytes{};
  for (Number& x : a.entries) {
    encode(storage, x, bytes.data());
    x = decode(storage, bytes.data());
  }
  return a;
}

StoredVectors::StoredVectors(const Queue& queue, Storage storage, const Dense& contents, Spacing spacing)
    : storage_(storage),
      size_(contents.rows),
      count_(contents.count),
      spacing_(spacing),
      bytes_(queue, image_of(contents), spacing.offset * traits(storage).bytes) {}

Index StoredVectors::position(Index i, Index b) const {
  const Index steps = spacing_.stride < 0 && size_ > 0 ? size_ - 1 - i : i;
  return b * pitch() + steps * std::abs(spacing_.stride);
}

std::vector<std::byte> StoredVectors::image_of(const Dense& contents) const {
  const Index bytes = traits(storage_).bytes;
  std::vector<std::byte> image(pitch() * count_ * bytes, GuardedBytes::canary);
  for (Index b = 0; b < count_; ++b) {
    for (Index i = 0; i < size_; ++i) encode(storage_, contents(i, 0, b), &image[position(i, b) * bytes]);
  }
  return image;
}

Dense StoredVectors::read() const {
  const Index bytes = traits(storage_).bytes;
  std::vector<std::byte> image = bytes_.read();
  Dense contents(size_, 1, count_);
  for (Index b = 0; b < count_; ++b) {
    for (Index i = 0; i < size_; ++i) {
      std::byte* const entry = &image[position(i, b) * bytes];
      contents(i, 0, b) = decode(storage_, entry);
      std::fill_n(entry, bytes, GuardedBytes::canary);
    }
  }
  EXPECT_EQ(std::ranges::count(image, GuardedBytes::canary), std::ssize(image)) << "padding was overwritten";
  return contents;
}

}  // namespace verla::testing
