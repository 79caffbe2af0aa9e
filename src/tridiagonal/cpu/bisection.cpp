// Eigenvalues of tridiagonal matrices from Sturm counts, a group of eigenvalues at a time across the SIMD lanes.
#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>

#include "backends/cpu/processor.hpp"
#include "numerics/sturm.hpp"
#include "tridiagonal/cpu/simd.hpp"

namespace verla::detail::cpu {
namespace {

/// Eigenvalues that share what their points show. The lanes stay full until most of them are found.
constexpr Index group_size = 256;

/// For one point and one row.
constexpr double cycles_per_pivot = 1.5;

/// Twice what a lone eigenvalue usually takes. After these, intervals are only cut.
constexpr int newton_rounds = 24;

template <class E>
using Group = std::array<E, group_size>;

template <class R>
struct SturmPoints {
  Group<R> at;
  Group<Index> counts;
  Group<R> slopes;

  void evaluate(const Processor& cpu, const Tridiagonal<R>& t, Index size) {
    cpu.kernels<TridiagonalKernels<R>>().sturm_counts(t.diagonal.data, t.off_diagonal.data, t.diagonal.size, at.data(),
                                                      size, counts.data(), slopes.data());
  }
};

template <class R>
R largest_row_sum(const Tridiagonal<R>& t) {
  R largest = 0;
  for (Index i = 0; i < t.diagonal.size; ++i) {
    const R above = i > 0 ? std::abs(t.off_diagonal[i - 1]) : R{0};
    largest = greater_magnitude(largest, magnitude(std::abs(t.diagonal[i]) + above + std::abs(t.off_diagonal[i])));
  }
  return largest;
}

/// Eigenvalues `below` to `through` − 1 are in (low, high].
template <class R>
struct Bracket {
  R low;
  R high;
  Index below;
  Index through;
  R guess = NAN;
  R last_point = NAN;
  R last_slope = NAN;

  /// Newton's step, less the pull of the other eigenvalues, which the last point shows.
  void aim(R point, R slope) {
    const R pull = last_slope - 1 / (last_point - (point - 1 / slope));
    guess = point - 1 / (std::abs(pull) < std::abs(slope) / 2 ? slope - pull : slope);
    last_point = point;
    last_slope = slope;
  }
};

/// Finds for each eigenvalue the least point of bisection's finest grid whose count includes it, in far fewer rounds.
/// Eigenvalues that share an interval cut it into equal parts, and one that is alone follows Newton's method.
template <class R>
void bisect_group(const Processor& cpu, const Tridiagonal<R>& t, Index first, VectorView<R> values, bool graded) {
  const R radius = bisection_radius(largest_row_sum(t));
  const R usual = std::ldexp(radius, 1 - bisection_steps<R>);
  const R finest =
      graded ? lesser(usual, finest_interval(t.diagonal.data, t.off_diagonal.data, t.diagonal.size)) : usual;
  const int further_steps = scale_exponent(usual) - scale_exponent(finest);
  const auto spacing = [&](R x) { return greater(finest, std::abs(x) * (epsilon<R> * R{0.6})); };
  const auto on_grid = [&](R x) { return std::rint(x / finest) * finest; };
  Group<Bracket<R>> brackets;
  std::fill_n(brackets.begin(), values.size, Bracket<R>{-radius, radius, 0, t.diagonal.size});
  Group<Index> open;
  SturmPoints<R> points;
  for (int round = 0; round < newton_rounds + 2 * bisection_steps<R> + 3 * further_steps; ++round) {
    Index size = 0;
    for (Index k = 0; k < values.size; ++k) {
      const auto& [low, high, below, through, guess, last_point, last_slope] = brackets[k];
      const R middle = on_grid((low + high) / 2);
      if (!(low < middle && middle < high)) continue;
      const Index start = greater(below, first);
      const R share =
          static_cast<R>(first + k - start + 1) / static_cast<R>(lesser(through, first + values.size) - start + 1);
      const R noise = 8 * spacing(guess);
      const bool follows =
          through - below == 1 && round < newton_rounds + further_steps && low - noise < guess && guess < high + noise;
      R point = on_grid(follows ? guess : low + (high - low) * share);
      if (point <= low) point = lesser(middle, on_grid(low + spacing(low)));
      if (point >= high) point = greater(middle, on_grid(high - spacing(high)));
      points.at[size] = point;
      open[size++] = k;
    }
    if (size == 0) break;
    points.evaluate(cpu, t, size);
    for (Index own = 0, above = 0; own < size; ++own) {
      Bracket<R>& bracket = brackets[open[own]];
      while (above < size && points.counts[above] <= first + open[own]) ++above;
      for (Index p = greater(Index{0}, above - 1); p < lesser(size, above + 1); ++p) {
        if (!(bracket.low < points.at[p] && points.at[p] < bracket.high)) continue;
        (p == above ? bracket.high : bracket.low) = points.at[p];
        (p == above ? bracket.through : bracket.below) = points.counts[p];
      }
      bracket.aim(points.at[own], points.slopes[own]);
    }
  }
  for (Index k = 0; k < values.size; ++k) values[k] = brackets[k].high + 0;  // never −0
}

template <class R>
void bisect_eigenvalues(const Processor& cpu, const BisectEigenvalues<R>& job) {
  const Index n = job.values.size;
  const auto bisect = [&](Index b, Index first, Index size) {
    for (Index row = first, end = first; row < first + size; row = end) {
      const auto part = job.part_of(b, row);
      end = lesser(first + size, part.first + part.t.diagonal.size);
      bisect_group(cpu, part.t, row - part.first, job.values.member(b).slice(row, end - row),
                   job.arrangement.of(b) != nullptr);
    }
  };
  cpu.threads.for_each_run(job.values.count, n, group_size, cost(n, newton_rounds / 2, cycles_per_pivot), bisect);
}

template <class R>
void verify_eigenvalues(const Processor& cpu, const VerifyEigenvalues<R>& job) {
  const Index n = job.values.size;
  const auto verify = [&](Index b, Index first, Index size) {
    const auto count_beside = [&](R offset) {
      SturmPoints<R> points;
      for (Index k = 0; k < size; ++k) points.at[k] = job.values.member(b)[first + k] + offset;
      points.evaluate(cpu, job.tridiagonal.member(b), size);
      return points.counts;
    };
    const Group<Index> below = count_beside(-job.placement_margin(b));
    const Group<Index> above = count_beside(job.placement_margin(b));
    for (Index k = 0; k < size; ++k) {
      if (below[k] > first + k || first + k >= above[k]) std::atomic_ref(job.surveys[b].misplaced).store(1);
    }
  };
  cpu.threads.for_each_run(job.values.count, n, group_size, cost(n, 2, cycles_per_pivot), verify);
}

}  // namespace

void provide_bisection(Stream& stream) {
  for_each_real([&]<class R>() {
    provide<BisectEigenvalues<R>, bisect_eigenvalues<R>>(stream);
    provide<VerifyEigenvalues<R>, verify_eigenvalues<R>>(stream);
  });
}

}  // namespace verla::detail::cpu
