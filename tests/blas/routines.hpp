// Calls of the vector routines as data, their answers by definition, and the fixture of the tests in this folder.
#pragma once

#include <random>

#include "support/fixture.hpp"
#include "verla/blas.hpp"

namespace verla::testing {

/// The stored types that are computed in `dtype`, itself first.
std::vector<Type> storages_of(Dtype dtype);

struct StorageTraits {
  std::string_view name;
  Dtype computed;
  double epsilon;
  double tiny;  ///< The smallest normal number.
  double huge;  ///< The largest finite number.
};

// These two are for the seven floating-point types.

StorageTraits traits(Type storage);

template <class Visitor>
decltype(auto) with_floating_type(Type storage, Visitor visit) {
  if (storage == Type::float16) return visit.template operator()<Float16>();
  if (storage == Type::bfloat16) return visit.template operator()<BFloat16>();
  if (storage == Type::complex32) return visit.template operator()<Complex32>();
  return dispatch(traits(storage).computed, visit);
}

/// Where the entries lie, in elements.
struct Spacing {
  Index stride = 1;
  Index gap = 0;     ///< Between members.
  Index offset = 0;  ///< Of the lowest entry from a boundary of 256 bytes.
};

/// Each member of a Dense of one column, with canaries around and between the entries.
struct StoredVectors : GuardedArray {
  StoredVectors(const Queue& queue, Type storage, const Dense& contents, Spacing spacing = {})
      : GuardedArray(queue, storage, contents,
                     {spacing.stride, 0, contents.rows * std::abs(spacing.stride) + spacing.gap}, spacing.offset) {}

  template <class T>
  [[nodiscard]] VectorView<T> view() const {
    return GuardedArray::view<T>().column(0);
  }
};

enum class Routine : std::uint8_t { rot, reflect, axpy, scal, copy, swap, dot, dotc, nrm2, asum, iamax, rotg };

inline const std::vector<Routine> updates{Routine::rot,  Routine::reflect, Routine::axpy,
                                          Routine::scal, Routine::copy,    Routine::swap};
inline const std::vector<Routine> reductions{Routine::dot, Routine::dotc, Routine::nrm2, Routine::asum, Routine::iamax};

/// The updates and the reductions.
std::vector<Routine> vector_routines();

struct VectorCall {
  Routine routine;
  Type storage;
  Dense x;  ///< rotg's a, which its r replaces.
  Dense y;  ///< rotg's b.
  double c = 2;
  Number s{3, -1};  ///< Also alpha. A real type takes its real part.
  Spacing x_spacing{};
  Spacing y_spacing{};

  [[nodiscard]] std::string describe() const;
};

/// What memory holds after a call.
struct VectorOutcome {
  Dense x;
  Dense y;
  Dense result;   ///< A reduction's, or rotg's s; otherwise empty.
  Dense cosines;  ///< rotg's c; otherwise empty.
};

/// The memory of a call, on a queue's device.
class VectorOperands {
 public:
  VectorOperands(const Queue& queue, const VectorCall& call);

  Event launch(const Queue& queue, const Ordering& ordering = {}) const;

  /// Copies the inputs of another call of the same shape over these, and returns the last event.
  Event take_inputs(const Queue& queue, const VectorOperands& other, const Ordering& ordering) const;

  /// Waits for the queue on which the memory was made.
  [[nodiscard]] VectorOutcome read() const { return {x_.read(), y_.read(), result_.read(), cosines_.read()}; }

 private:
  template <class T>
  Event launch_as(const Queue& queue, const Ordering& ordering) const;

  Routine routine_;
  Type storage_;
  double c_;
  Number s_;
  StoredVectors x_;
  StoredVectors y_;
  StoredVectors result_;
  StoredVectors cosines_;
};

/// By the definition of an update or a reduction, in long double, and rounded to the outputs' types.
VectorOutcome expected_outcome(const VectorCall& call);

/// Whether each entry is equal to the expected one, or within `tolerance` of it.
Verdict agree(const Dense& got, const Dense& expected, double tolerance = 0);

Verdict same_bits(const VectorOutcome& first, const VectorOutcome& second);

class BlasFixture : public Fixture {
 protected:
  /// Parts from −3 to 3, with which every type computes exactly.
  Dense integers(Index rows, Index cols, Index count = 1);

  /// Gaussian parts, rounded to the type.
  Dense gaussians(Type storage, Index rows, Index cols, Index count = 1);

  VectorCall integer_call(Routine routine, Type storage, Index size, Index count = 1) {
    return {routine, storage, integers(size, 1, count), integers(size, 1, count)};
  }
  VectorCall gaussian_call(Routine routine, Type storage, Index size, Index count = 1) {
    return {routine, storage,           gaussians(storage, size, 1, count), gaussians(storage, size, 1, count),
            0.625,   {0.4375, -0.65625}};
  }

  [[nodiscard]] VectorOutcome run(const VectorCall& call) const;

  /// The result of a reduction of one vector, which is both x and y.
  [[nodiscard]] Number reduce(Routine routine, Type storage, const Dense& x) const {
    return run({routine, storage, x, x}).result(0, 0);
  }

  /// Whether the call leaves in memory what its definition says, to within `tolerance`.
  [[nodiscard]] Verdict is_right(const VectorCall& call, double tolerance = 0) const;

  const std::vector<Type> storages = storages_of(dtype);
  std::mt19937_64 engine{1};
};

}  // namespace verla::testing
