// Element types as run-time values, and views that carry one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "verla/half.hpp"
#include "verla/view.hpp"

namespace verla {

enum class Type : std::uint8_t { float16, bfloat16, complex32, float32, float64, complex64, complex128, int32, int64 };

/// NumPy's name for it.
VERLA_API std::string_view to_string(Type type);

template <class T>
concept Element = StoredScalar<std::remove_const_t<T>> || std::same_as<const T, const std::int32_t> ||
                  std::same_as<const T, const std::int64_t>;

/// Returns `visit.template operator()<T>()` for the T that `type` names.
template <class Visitor>
constexpr auto with_type(Type type, Visitor visit) {
  if (type == Type::float16) return visit.template operator()<Float16>();
  if (type == Type::bfloat16) return visit.template operator()<BFloat16>();
  if (type == Type::complex32) return visit.template operator()<Complex32>();
  if (type == Type::float32) return visit.template operator()<float>();
  if (type == Type::float64) return visit.template operator()<double>();
  if (type == Type::complex64) return visit.template operator()<std::complex<float>>();
  if (type == Type::complex128) return visit.template operator()<std::complex<double>>();
  if (type == Type::int32) return visit.template operator()<std::int32_t>();
  return visit.template operator()<std::int64_t>();
}

template <Element T>
inline constexpr Type type_of = [] {
  Type type{};
  while (!with_type(type, [=]<class U>() { return std::same_as<const T, const U>; })) {
    type = static_cast<Type>(static_cast<int>(type) + 1);
  }
  return type;
}();

constexpr Index size_of(Type type) {
  return with_type(type, [=]<class T>() { return Index{sizeof(T)}; });
}
constexpr bool holds_integers(Type type) { return type == Type::int32 || type == Type::int64; }
constexpr bool holds_complex(Type type) {
  return type == Type::complex32 || type == Type::complex64 || type == Type::complex128;
}

/// That of the real part.
constexpr Type real_type(Type type) {
  if (type == Type::complex32) return Type::float16;
  return type == Type::complex64 ? Type::float32 : type == Type::complex128 ? Type::float64 : type;
}

/// float32 for float16 and bfloat16, complex64 for complex32, int64 for int32, and any other type itself.
constexpr Type wide_type(Type type) {
  if (type == Type::float16 || type == Type::bfloat16) return Type::float32;
  return type == Type::complex32 ? Type::complex64 : type == Type::int32 ? Type::int64 : type;
}

/// A batch of matrices, or of vectors as their one column. Strides count elements.
template <class Byte>
struct BasicAnyView {
  MatrixView<Byte> layout;
  Type type = Type::float64;

  BasicAnyView() = default;
  BasicAnyView(MatrixView<Byte> bytes, Type element) : layout(bytes), type(element) {}
  template <Element T>
    requires(std::is_const_v<Byte> || !std::is_const_v<T>)
  BasicAnyView(const MatrixView<T>& a)
      : BasicAnyView(
            {reinterpret_cast<Byte*>(a.data), a.rows, a.cols, a.row_stride, a.col_stride, a.count, a.batch_stride},
            type_of<T>) {}
  template <Element T>
  BasicAnyView(const VectorView<T>& x) : BasicAnyView(as_columns(x)) {}

  /// T is the type of its elements, or one with the same bytes.
  template <class T>
  [[nodiscard]] MatrixView<T> as() const {
    const auto& [data, rows, cols, row_stride, col_stride, count, batch_stride] = layout;
    return {reinterpret_cast<T*>(data), rows, cols, row_stride, col_stride, count, batch_stride};
  }
};
using AnyView = BasicAnyView<std::byte>;

}  // namespace verla
