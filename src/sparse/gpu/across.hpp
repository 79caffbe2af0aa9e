// Sums across the lines of a sparse matrix, by integer atomics, whose result does not depend on their order.
//
// An accumulator is one word in each plane of the workspace. Plane 0 counts the terms that are not finite.
#pragma once

#include "backends/gpu/work_group.hpp"
#include "numerics/exponent.hpp"
#include "sparse/fold_jobs.hpp"

namespace verla::detail::gpu {

class Accumulator {
 public:
  VERLA_DEVICE Accumulator(const sparse::SumAcross& job, Index at) : job_(job), first_(job.workspace + at) {}

  VERLA_DEVICE void add(std::uint64_t term) const { atomic_add(first_, term); }

  /// Exact: the significand goes into the bin of its exponent.
  VERLA_DEVICE void add(float term) const {
    if (!is_finite(term)) return note(term);
    constexpr unsigned hidden_bit = 1U << (FLT_MANT_DIG - 1);
    const auto bits = same_bits<std::uint32_t>(magnitude(term));
    const unsigned exponent = greater(bits / hidden_bit, 1U) - 1;
    const unsigned place = exponent + job_.bin_offset();
    const unsigned bin = place / job_.bin_width();
    const auto size = std::uint64_t{bits - exponent * hidden_bit} << (place - bin * job_.bin_width());
    atomic_add(word(1 + bin), term < 0 ? 0 - size : size);
  }

  /// Doubles have too many exponents for bins. A first pass keeps the bits of the largest magnitude in plane 1.
  VERLA_DEVICE void measure(double term) const {
    if (!is_finite(term)) return note(term);
    atomic_max(word(1), same_bits<std::uint64_t>(magnitude(term)));
  }

  VERLA_DEVICE void add(double term) const {
    if (!is_finite(term) || term == 0) return;
    double rest = times_power_of_two(term, -top_exponent<double>());
    for (int digit = 0; digit < job_.digits(); ++digit) {
      rest *= power_of_two<double>(job_.digit_width());
      const auto whole = static_cast<Index>(rest);
      if (whole != 0) atomic_add(word(2 + digit), static_cast<std::uint64_t>(whole));
      rest -= static_cast<double>(whole);
    }
  }

  /// The sum of terms of the floating-point type R.
  template <class R>
  [[nodiscard]] VERLA_DEVICE sparse::Wide total() const {
    const std::uint64_t notes = *first_;
    using sparse::Wide;
    Wide sum = 0;
    if constexpr (std::same_as<R, float>) {
      for (int bin = job_.bins(); bin > 0; --bin) sum = sum * power_of_two<Wide>(job_.bin_width()) + number(bin);
      sum = times_power_of_two(sum, FLT_MIN_EXP - FLT_MANT_DIG - job_.bin_offset());
    } else if (*word(1) != 0) {
      for (int digit = 0; digit < job_.digits(); ++digit)
        sum = sum * power_of_two<Wide>(job_.digit_width()) + number(2 + digit);
      sum = times_power_of_two(sum, top_exponent<Wide>() - job_.digits() * job_.digit_width());
    }
    if (notes == 0) return sum;
    return notes < negative_note ? INFINITY : notes % negative_note == 0 ? -INFINITY : NAN;
  }

 private:
  static constexpr std::uint64_t negative_note = std::uint64_t{1} << 32U;

  /// The low half counts +Inf and the high half −Inf. NaN counts as both, whose sum it is.
  template <class R>
  VERLA_DEVICE void note(R term) const {
    atomic_add(first_, (term < 0 ? 0 : 1) + (term > 0 ? 0 : negative_note));
  }

  [[nodiscard]] VERLA_DEVICE std::uint64_t* word(Index plane) const { return first_ + plane * job_.plane_size(); }
  [[nodiscard]] VERLA_DEVICE sparse::Wide number(int plane) const {
    return static_cast<sparse::Wide>(static_cast<Index>(*word(plane)));
  }
  template <class R>
  [[nodiscard]] VERLA_DEVICE int top_exponent() const {
    return exponent_of(same_bits<R>(*word(1))) + 1;
  }

  const sparse::SumAcross& job_;
  std::uint64_t* first_;
};

/// A lane owns a few entries, a warp's width apart, and loads them all before it adds the first.
template <class T>
struct ScatterEntries {
  using Value = sparse::Summed<T>;
  static constexpr int batch = 4;

  sparse::SumAcross job;
  bool measuring;

  VERLA_DEVICE void scatter(Index at, Real<Value> part) const {
    if constexpr (std::same_as<Real<Value>, double>) {
      if (measuring) return Accumulator(job, at).measure(part);
    }
    Accumulator(job, at).add(part);
  }

  VERLA_DEVICE void operator()(const Group& group, Index /*member*/, Index run) const {
    const Index first = run * batch * warp_size + lane_of(group);
    Value terms[batch];
    Index targets[batch];
    VERLA_UNROLL
    for (int i = 0; i < batch; ++i) {
      const Index k = lesser(first + i * warp_size, job.segments.entries - 1);
      targets[i] = job.minor[k];
      terms[i] = job.terms.has_factors() ? job.terms.plain_product<T>(k, job.segments.line_of_entry(k), 0)
                                         : job.terms.plain_value<T>(k);
    }
    VERLA_UNROLL
    for (int i = 0; i < batch; ++i) {
      if (first + i * warp_size >= job.segments.entries) return;
      scatter(is_complex<Value> ? 2 * targets[i] : targets[i], real_part(terms[i]));
      if constexpr (is_complex<Value>) scatter(2 * targets[i] + 1, terms[i].im);
    }
  }
};

template <class R>
struct ReadAccumulator {
  sparse::SumAcross job;

  VERLA_DEVICE void operator()(const Group& /*group*/, Index /*member*/, Index line) const {
    if constexpr (std::is_integral_v<R>) {
      job.finish(line, sparse::to_partial(job.workspace[line]));
    } else if (job.results.fold.complex) {
      job.finish(line, {Accumulator(job, 2 * line).total<R>(), Accumulator(job, 2 * line + 1).total<R>(), 0});
    } else {
      job.finish(line, {Accumulator(job, line).total<R>(), 0, 0});
    }
  }
};

template <class T>
void sum_across_as(Stream& stream, const sparse::SumAcross& job) {
  using R = Real<sparse::Summed<T>>;
  const Index runs = divide_up(job.segments.entries, ScatterEntries<T>::batch * warp_size);
  stream.zero_bytes(job.workspace, job.planes() * job.plane_size() * Index{sizeof(std::uint64_t)});
  if (std::same_as<R, double>) launch_warp_per_item(stream, runs, 1, ScatterEntries<T>{job, true});
  launch_warp_per_item(stream, runs, 1, ScatterEntries<T>{job, false});
  launch_thread_per_item(stream, job.results.output.layout.rows, 1, ReadAccumulator<R>{job});
}

}  // namespace verla::detail::gpu
