// The caller's Hermitian matrix: its survey, its exact scaling, and its way into whole columns on the devices.
#pragma once

#include "distributed/redistribute.hpp"
#include "generalized/scales.hpp"

namespace verla::detail::distributed {

/// Entry (i, j) is multiplied by 2^(all + lines[i] + lines[j]).
struct Exponents {
  int all = 0;
  const int* lines = nullptr;  ///< Null for zeros.

  [[nodiscard]] int of(Index i) const { return lines != nullptr ? lines[i] : 0; }

  template <class T>
  [[nodiscard]] T apply(T x, Index i, Index j) const {
    return ByPowerOfTwo{all + of(i) + of(j)}.apply(x);
  }
};

template <class T>
struct Hermitian {
  using R = Real<T>;

  Scattered<const T> matrix;
  Triangle triangle;
  Exponents scale{};
  bool is_zero = false;

  [[nodiscard]] Index order() const { return matrix.rows.size; }

  /// The entries that are read.
  [[nodiscard]] Diagonals named() const {
    return triangle == Triangle::both    ? Diagonals{}
           : triangle == Triangle::lower ? Diagonals{0}
                                         : Diagonals{0}.transposed();
  }

  /// Sets scale.all to take the largest entry into [1, 2), and says whether all are finite.
  [[nodiscard]] bool measure(Team& team) {
    constexpr int none = INT32_MIN;
    constexpr int not_finite = INT32_MAX;
    const Diagonals part = named();
    int top = none;
    for_each_own(team, matrix, [&](const T& entry, Index i, Index j) {
      if (!part.holds(i, j)) return;
      const R size = i == j && triangle != Triangle::both ? magnitude(real_part(entry)) : magnitude(entry);
      if (size != 0) top = greater(top, is_finite(size) ? exponent_of(size) + scale.of(i) + scale.of(j) : not_finite);
    });
    top = static_cast<int>(team.most(top));
    is_zero = top == none;
    // As for Scaling, an error beside a matrix of zeros must not be too small to square.
    scale.all = -(is_zero ? exponent_of(smallest_normal<R>) : top);
    return top != not_finite;
  }

  /// Measures, and compares the triangles if both are read.
  [[nodiscard]] Status survey(Team& team) {
    if (!measure(team)) return Status::non_finite_input;
    if (triangle != Triangle::both) return Status::ok;
    bool agrees = true;
    redistribute(team, matrix.transposed(), matrix, {0}, [&](const T& entry, T image, Index i, Index j) {
      agrees &= magnitude(scale.apply(entry, i, j) - conjugate(scale.apply(image, i, j))) <= tolerated_asymmetry<R>;
    });
    return team.most(agrees ? 0 : 1) == 0 ? Status::ok : Status::not_hermitian;
  }

  /// The scaled, exactly Hermitian matrix, with both triangles.
  [[nodiscard]] DeviceMatrix<T> load(Team& team, Index block) const {
    DeviceMatrix<T> loaded(team, order(), order(), block);
    const HostImage<T> image(team, loaded);
    redistribute(team, matrix, image, named(), [&](T& entry, T given, Index i, Index j) {
      entry = scale.apply(i == j ? make_scalar<T>(real_part(given)) : given, i, j);
    });
    redistribute(team, matrix.transposed(), image, named().transposed(), [&](T& entry, T given, Index i, Index j) {
      const T mirrored = conjugate(scale.apply(given, i, j));
      if (i != j) entry = triangle == Triangle::both ? (entry + mirrored) * R{0.5} : mirrored;
    });
    image.upload();
    return loaded;
  }
};

/// D·A·D with its diagonal in [1, 4), as cholesky/scales.hpp describes.
template <class T>
class Equilibrated : public Hermitian<T> {
 public:
  Equilibrated(Team& team, const Scattered<const T>& given, Triangle read) : Hermitian<T>{given, read} {
    const Index n = this->order();
    int* lines = nullptr;
    int* spare = nullptr;
    memory_ = team.carve([&](Arena& arena) {
      lines = arena.host().array<int>(n);
      spare = arena.host().array<int>(team.spare_for(n));
    });
    const Share rows = given.rows.of(team.rank());
    const Share cols = given.cols.of(team.rank());
    for (Index i = 0; i < n; ++i) {
      const bool own = rows.has(i) && cols.has(i);
      lines[i] = own ? -(scale_exponent(real_part(given.local(rows.before(i), cols.before(i)))) >> 1) : 0;
    }
    team.sum(lines, n, spare);
    this->scale.lines = lines;
    status = this->survey(team);
    this->scale.all = 0;
  }

  Status status;

 private:
  Memory memory_;
};

}  // namespace verla::detail::distributed
