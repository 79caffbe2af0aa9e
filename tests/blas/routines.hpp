// Calls of the vector routines as data, their answers by definition, and the fixture of the tests in this folder.
#pragma once

#include <random>

#include "blas/stored.hpp"
#include "support/fixture.hpp"
#include "verla/blas.hpp"

namespace verla::testing {

enum class Routine : std::uint8_t { rot, reflect, axpy, scal, copy, swap, dot, dotc, nrm2, asum, iamax, rotg };

inline const std::vector<Routine> updates{Routine::rot,  Routine::reflect, Routine::axpy,
                                          Routine::scal, Routine::copy,    Routine::swap};
inline const std::vector<Routine> reductions{Routine::dot, Routine::dotc, Routine::nrm2, Routine::asum, Routine::iamax};

/// The updates and the reductions.
std::vector<Routine> vector_routines();

struct VectorCall {
  Routine routine;
  Storage storage;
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
  Storage storage_;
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

/// One vector.
Dense column_of(const std::vector<Number>& entries);

class BlasFixture : public Fixture {
 protected:
  /// Parts from −3 to 3, with which every type computes exactly.
  Dense integers(Index rows, Index cols, Index count = 1);

  /// Gaussian parts, rounded to the type.
  Dense gaussians(Storage storage, Index rows, Index cols, Index count = 1);

  VectorCall integer_call(Routine routine, Storage storage, Index size, Index count = 1) {
    return {routine, storage, integers(size, 1, count), integers(size, 1, count)};
  }
  VectorCall gaussian_call(Routine routine, Storage storage, Index size, Index count = 1) {
    return {routine, storage,           gaussians(storage, size, 1, count), gaussians(storage, size, 1, count),
            0.625,   {0.4375, -0.65625}};
  }

  [[nodiscard]] VectorOutcome run(const VectorCall& call) const;

  /// The result of a reduction of one vector, which is both x and y.
  [[nodiscard]] Number reduce(Routine routine, Storage storage, const Dense& x) const {
    return run({routine, storage, x, x}).result(0, 0);
  }

  /// Whether the call leaves in memory what its definition says, to within `tolerance`.
  [[nodiscard]] Verdict is_right(const VectorCall& call, double tolerance = 0) const;

  const std::vector<Storage> storages = storages_of(dtype);
  std::mt19937_64 engine{1};
};

}  // namespace verla::testing
