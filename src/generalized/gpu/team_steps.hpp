// The steps of small_steps.hpp for a team of lanes, each with a row in its registers while a step lasts.
#pragma once

#include "backends/gpu/team_rows.hpp"
#include "generalized/small_steps.hpp"

namespace verla::detail::gpu {

template <int Width>
struct TeamCrew : Team<Width> {
  static constexpr int width = Width;
  using Team<Width>::Team;
};

template <class T, int Width>
class TeamPencilSteps : public PencilSteps<T, Width, TeamCrew<Width>> {
 public:
  using Base = PencilSteps<T, Width, TeamCrew<Width>>;
  using typename Base::R, typename Base::Square, typename Base::Work;

  /// A lane's row of what may be read, and zeros, of the matrix or else of its transpose: neighbours read neighbours.
  struct Fetched {
    T row[Width];
    bool transposed;
    bool both;
    Square& room;
  };

  VERLA_DEVICE TeamPencilSteps(const TeamCrew<Width>& team, Work& work, Index n)
      : Base(team, work, n), i_(team.lane()) {}

  /// Calls visit(j) for j < end.
  template <class Visit>
  VERLA_DEVICE static void along(int end, Visit visit) {
    for_entries<Width>(0, end, [&](int j) {
      if (j < end) visit(j);
    });
  }

  VERLA_DEVICE void will_read(const MatrixView<const T>& a) const {
    const MatrixView<const T> by_columns = lies_by_rows(a) ? a.transposed() : a;
    VERLA_UNROLL
    for (int i = 0; i < Width; i += 32 / sizeof(T)) {
      if (i < n_ && i_ < n_) prefetch(&by_columns(i, i_));
    }
  }

  VERLA_DEVICE Fetched fetch(const HermitianInput<T>& from, Square& room) const {
    Fetched fetched{{}, lies_by_rows(from.view), from.triangle == Triangle::both, room};
    const bool lower = (from.triangle == Triangle::lower) != fetched.transposed;
    const unsigned before = (1U << i_) - 1;
    const unsigned named = fetched.both ? ~0U : lower ? before * 2 + 1 : ~before;
    const unsigned is_read = i_ < n_ ? named & ~0U >> (warp_size - n_) : 0;
    const Index step = fetched.transposed ? from.view.row_stride : from.view.col_stride;
    const T* entry = from.view.data + i_ * (fetched.transposed ? from.view.col_stride : from.view.row_stride);
    each([&](int k) {
      fetched.row[k] = (is_read >> k & 1U) != 0 ? *entry : T{};
      entry += step;
    });
    if constexpr (is_complex<T>)
      each([&](int k) { fetched.row[k].im = k == i_ && !fetched.both ? 0 : fetched.row[k].im; });
    return fetched;
  }

  VERLA_DEVICE void copy(const HermitianInput<T>& from, Square& to) const {
    const Fetched fetched = fetch(from, to);
    if (fetched.transposed) {
      each([&](int k) { to(k, i_) = fetched.row[k]; });
    } else {
      put(fetched.row, to);
    }
    crew_.sync();
  }

  [[nodiscard]] VERLA_DEVICE Status inspect(const Fetched& fetched) const {
    Survey<R> survey{};
    each([&](int k) { survey.largest = greater_magnitude(survey.largest, magnitude(fetched.row[k])); });
    survey.largest = crew_.reduce(survey.largest, GreaterMagnitude{});
    if (!fetched.both) return survey.input_status();  // which holds for all teams
    put(fetched.row, fetched.room);
    crew_.sync();
    each([&](int k) {
      survey.asymmetry =
          greater_magnitude(survey.asymmetry, magnitude(fetched.row[k] - conjugate(fetched.room(k, i_))));
    });
    survey.asymmetry = crew_.reduce(survey.asymmetry, GreaterMagnitude{});
    return this->judge_rows({{fetched.room.entries, n_, n_, 1, Square::stride}, Triangle::both}, survey);
  }

  /// Unless it overflows or underflows, the largest scaled entry of the row is exact.
  [[nodiscard]] VERLA_DEVICE R mark(const Fetched& a) const {
    const auto size = [&](int k, T x) { return magnitude(k == i_ ? make_scalar<T>(real_part(x)) : x); };
    R largest = 0;
    each([&](int k) { largest = greater_magnitude(largest, size(k, a.row[k]) * power_of_two<R>(work_.exponents[k])); });
    R found = ExponentMark<R>::of(largest, work_.exponents[i_]);
    if (!(smallest_normal<R> < largest && is_finite(largest))) {
      put(a.row, a.room);
      found = 0;
      this->rolled(0, n_, 1, [&](int k) {
        found = greater(found, ExponentMark<R>::of(size(k, a.room(i_, k)), work_.exponents[i_] + work_.exponents[k]));
      });
    }
    return crew_.reduce(found, [](R p, R q) { return greater(p, q); });
  }

  /// The barriers publish the scaled rows, free them, and publish the whole.
  VERLA_DEVICE R scale(Fetched fetched, int exponent, Square& m) const {
    const int own = work_.exponents[i_] - exponent;
    T(&row)[Width] = fetched.row;
    if (greater(own, -own) <
        exponent_bias<R> / 2 - fraction_bits<R>) {  // those of D are at most half the range and the fraction
      each([&](int k) { row[k] = row[k] * power_of_two<R>(own + work_.exponents[k]); });
      put(row, m);
    } else {
      put(row, m);
      this->rolled(0, n_, 1, [&](int k) { m(i_, k) = times_power_of_two(m(i_, k), own + work_.exponents[k]); });
      get(row, m);
    }
    crew_.sync();
    R squares = 0;
    each([&](int k) {
      const T sum = row[k] + conjugate(m(k, i_));
      row[k] = conjugate_if(fetched.transposed, fetched.both || k == i_ ? sum * R{0.5} : sum);
      squares += squared_modulus(row[k]);
    });
    crew_.sync();
    put(row, m);
    crew_.sync();
    return crew_.reduce(squares);
  }

  /// Each barrier publishes a finished column.
  [[nodiscard]] VERLA_DEVICE int factor() const {
    Square& l = work_.metric;
    T row[Width];
    get(row, l);
    int breakdown = -1;
    along(n_, [&](int j) {
      const R pivot = crew_.from(j, real_part(row[j]));
      if (breakdown < 0 && !(pivot > 0)) breakdown = j;
      const R inverse = inverse_sqrt(pivot);
      const T entry = row[j] * inverse;
      l(i_, j) = i_ == j ? make_scalar<T>(inverse) : i_ < n_ ? entry : T{};
      crew_.sync();
      for_each_from<Width>(j + 1, [&](int k) { row[k] = add_product(row[k], -entry, conjugate(l(k, j))); });
    });
    return breakdown;
  }

  template <bool Upper>
  VERLA_DEVICE void substitute() const {
    Square& m = work_.metric;
    T x[Width];
    get(x, work_.other);
    R squares = 0;
    each([&](int turn) {
      const int j = Upper ? Width - 1 - turn : turn;
      if (j >= n_) return;
      x[j] = x[j] * real_part(m(j, j));
      squares += squared_modulus(x[j]);
      each([&](int k) {
        if (Upper ? k < j : k > j) x[k] = add_product(x[k], -m(k, j), x[j]);
      });
    });
    if (i_ < n_) put(x, work_.other);
    work_.notes[i_] = i_ < n_ ? squares : R{0};
    crew_.sync();
  }

  VERLA_DEVICE void take_adjoint() const {
    T row[Width];
    each([&](int k) { row[k] = conjugate(work_.other(k, i_)); });
    crew_.sync();
    put(row, work_.other);
    crew_.sync();
  }

 private:
  using Base::crew_, Base::work_, Base::n_;

  template <class Visit>
  VERLA_DEVICE static void each(Visit visit) {
    for_each_from<Width>(0, visit);
  }

  VERLA_DEVICE void put(const T (&row)[Width], Square& to) const {
    each([&](int k) { to(i_, k) = row[k]; });
  }
  VERLA_DEVICE void get(T (&row)[Width], Square& from) const {
    each([&](int k) { row[k] = from(i_, k); });
  }

  int i_;
};

}  // namespace verla::detail::gpu
