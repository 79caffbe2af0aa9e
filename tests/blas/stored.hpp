// Strided vectors of any stored type on a queue's device, with the type as a run-time value.
#pragma once

#include "support/guarded.hpp"
#include "verla/half.hpp"

namespace verla::testing {

/// Starts as Dtype does.
enum class Storage : std::uint8_t { float32, float64, complex64, complex128, float16, bfloat16, complex32, int64 };

inline Storage storage_of(Dtype dtype) { return static_cast<Storage>(dtype); }

/// The stored types that are computed in `dtype`, itself first.
std::vector<Storage> storages_of(Dtype dtype);

/// Returns `visit.template operator()<T>()` for one of the seven floating-point types.
template <class Visitor>
decltype(auto) dispatch(Storage storage, Visitor visit) {
  if (storage == Storage::float16) return visit.template operator()<Float16>();
  if (storage == Storage::bfloat16) return visit.template operator()<BFloat16>();
  if (storage == Storage::complex32) return visit.template operator()<Complex32>();
  return dispatch(static_cast<Dtype>(storage), visit);
}

struct StorageTraits {
  std::string_view name;
  Index bytes;
  Dtype computed;
  double epsilon;
  double tiny;  ///< The smallest normal number.
  double huge;  ///< The largest finite number.
};

StorageTraits traits(Storage storage);

/// The nearest matrices that `storage` can hold.
Dense rounded(Dense a, Storage storage);

/// Where the entries lie, in elements.
struct Spacing {
  Index stride = 1;
  Index gap = 0;     ///< Between members.
  Index offset = 0;  ///< Of the lowest entry from a boundary of 256 bytes.
};

/// Each member of a Dense of one column, with canaries around and between the entries.
class StoredVectors {
 public:
  StoredVectors(const Queue& queue, Storage storage, const Dense& contents, Spacing spacing = {});

  template <class T>
  [[nodiscard]] VectorView<T> view() const {
    return {reinterpret_cast<T*>(bytes_.span().data()) + position(0, 0), size_, spacing_.stride, count_, pitch()};
  }

  /// All of the memory, canaries between entries included.
  [[nodiscard]] VectorView<std::byte> bytes() const {
    return contiguous(bytes_.span().data(), std::ssize(bytes_.span()));
  }

  /// Waits for the queue. Fails the running test if a canary was overwritten.
  [[nodiscard]] Dense read() const;

 private:
  [[nodiscard]] Index pitch() const { return size_ * std::abs(spacing_.stride) + spacing_.gap; }
  [[nodiscard]] Index position(Index i, Index b) const;
  [[nodiscard]] std::vector<std::byte> image_of(const Dense& contents) const;

  Storage storage_;
  Index size_;
  Index count_;
  Spacing spacing_;
  GuardedBytes bytes_;
};

}  // namespace verla::testing
