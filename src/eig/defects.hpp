// Whether a matrix is defective, to working precision.
//
// With s = |yᴴ·x| for an eigenvalue's unit vectors, the nearest matrix in which it has merged with its neighbour is
// about s·gap away (Wilkinson, 1984). That must be a rounding error, and s must be small, as it is not for a mere
// repetition.
#pragma once

#include "eig/call.hpp"

namespace verla::detail {

template <class T, class M>
struct Separation {
  using R = Real<T>;

  MatrixView<const T> a;
  EigSolution<T, M> solution;
  const R* overlaps;
  const R* noise;

  /// A lane owns an eigenvalue.
  template <class Crew>
  VERLA_INLINE void judge(const Crew& crew, Findings<R>& findings) const {
    R least = 1;
    int worst = sound;
    each(crew, 0, solution.frame.size, [&](int k) {
      least = lesser(least, overlaps[k]);
      if (!(overlaps[k] >= (is_single ? narrow : parallel))) worst = greater(worst, verdict_on(k));
    });
    findings.least_overlap = -crew_greatest(crew, -least);
    worst = crew_greatest(crew, worst);
    findings.defective = worst == defective || (is_single && worst == defective_if_exact && is_exact(crew));
  }

 private:
  enum : std::uint8_t { sound, defective_if_exact, defective };

  static constexpr bool is_single = sizeof(R) == 4;
  static constexpr R rounding_errors = 64;

  /// A million real Gaussian matrices in single precision stay above this,
  static constexpr R parallel = 0x1p-14;
  /// but a Jordan block of order 2 only falls below this, to about √ε.
  static constexpr R narrow = 0x1p-7;

  [[nodiscard]] VERLA_INLINE int verdict_on(int k) const {
    const int n = solution.frame.size;
    R gap = largest_finite<R>;
    int neighbour = k;
    for (int j = 0; j < n; ++j) {
      const R distance = j == k ? gap : magnitude(solution.values[j] - solution.values[k]);
      neighbour = distance < gap ? j : neighbour;
      gap = lesser(gap, distance);
    }
    if (overlaps[k] * gap > rounding_errors * noise[k]) return sound;
    if (!is_single || !(overlaps[k] >= parallel)) return defective;
    const auto cosine = long_sum(Alone{}, 0, n, [&](int i) {
      return conjugate(solution.vector_entry(solution.q, i, neighbour)) * solution.vector_entry(solution.q, i, k);
    });
    return squared_modulus(cosine) > 1 - 4 * narrow * narrow ? defective_if_exact : sound;
  }

  /// Whether the entries are short whole numbers, times one power of two. Those come so near a defect only by having
  /// one.
  template <class Crew>
  [[nodiscard]] VERLA_INLINE bool is_exact(const Crew& crew) const {
    constexpr int bits = 12;
    const auto is_whole = [](R x) { return static_cast<R>(static_cast<int>(x)) == x; };
    int rounded = 0;
    each_entry(crew, solution.frame.size, solution.frame.size, [&](int i, int j) {
      const T entry = times_power_of_two(a(i, j), bits - 1 - solution.scales.original);
      if (!(magnitude(entry) < (1 << bits)) || !is_whole(real_part(entry)) || !is_whole(imaginary_part(entry)))
        rounded = 1;
    });
    return crew_greatest(crew, rounded) == 0;
  }
};

}  // namespace verla::detail
