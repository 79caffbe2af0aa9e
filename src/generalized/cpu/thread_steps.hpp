// The steps of small_steps.hpp for one thread.
#pragma once

#include "generalized/small_steps.hpp"

namespace verla::detail::cpu {

template <class T, int Width>
class ThreadPencilSteps : public PencilSteps<T, Width, Alone> {
 public:
  using Base = PencilSteps<T, Width, Alone>;
  using Base::Base;
  using typename Base::R, typename Base::Square;

  template <class Visit>
  static void along(int end, Visit visit) {
    for (int j = 0; j < end; ++j) visit(j);
  }

  static void will_read(const MatrixView<const T>& /*a*/) {}
  static HermitianInput<T> fetch(const HermitianInput<T>& from, Square& /*room*/) { return from; }

  void copy(const HermitianInput<T>& from, Square& to) const {
    for (int j = 0; j < n_; ++j) {
      for (int i = 0; i < n_; ++i)
        to(i, j) = from.triangle == Triangle::both || from.is_named(i, j) ? from.view(i, j) : T{};
    }
  }

  [[nodiscard]] Status inspect(const HermitianInput<T>& input) const {
    Survey<R> survey{};
    for (int j = 0; j < n_; ++j) along(n_, [&](int i) { input.inspect(i, j, survey); });
    return input.triangle == Triangle::both ? this->judge_rows(input, survey) : survey.input_status();
  }

  [[nodiscard]] R mark(const HermitianInput<T>& a) const {
    R found = 0;
    each_pair([&](int i, int j) {
      found = greater(found, ExponentMark<R>::of(a.size(i, j), work_.exponents[i] + work_.exponents[j]));
    });
    return found;
  }

  R scale(const HermitianInput<T>& input, int exponent, Square& m) const {
    R squares = 0;
    each_pair([&](int i, int j) {
      const T x = input.entry(i, j, ByPowerOfTwo{work_.exponents[i] + work_.exponents[j] - exponent});
      m(j, i) = conjugate(x);
      m(i, j) = x;
      squares += squared_modulus(x) * (i == j ? R{1} : R{2});
    });
    return squares;
  }

  [[nodiscard]] int factor() const {
    Square& l = work_.metric;
    int breakdown = -1;
    for (int j = 0; j < n_; ++j) {
      if (breakdown < 0 && !(real_part(l(j, j)) > 0)) breakdown = j;
      const R inverse = inverse_sqrt(real_part(l(j, j)));
      l(j, j) = make_scalar<T>(inverse);
      for (int i = j + 1; i < n_; ++i) l(i, j) = l(i, j) * inverse;
      for (int k = j + 1; k < n_; ++k) {
        const T factor = -conjugate(l(k, j));
        for (int i = k; i < n_; ++i) l(i, k) = add_product(l(i, k), l(i, j), factor);
      }
    }
    return breakdown;
  }

  template <bool Upper>
  void substitute() const {
    Square& m = work_.metric;
    Square& x = work_.other;
    along(n_, [&](int i) { work_.notes[i] = 0; });
    for (int turn = 0; turn < n_; ++turn) {
      const int j = Upper ? n_ - 1 - turn : turn;
      along(n_, [&](int i) {
        x(i, j) = x(i, j) * real_part(m(j, j));
        work_.notes[i] += squared_modulus(x(i, j));
      });
      for (int k = Upper ? 0 : j + 1; k < (Upper ? j : n_); ++k)
        along(n_, [&, factor = -m(k, j)](int i) { x(i, k) = add_product(x(i, k), factor, x(i, j)); });
    }
  }

  void take_adjoint() const {
    Square& m = work_.other;
    each_pair([&](int i, int j) {
      const T held = conjugate(m(i, j));
      m(i, j) = conjugate(m(j, i));
      m(j, i) = held;
    });
  }

 private:
  using Base::work_, Base::n_;

  template <class Visit>
  void each_pair(Visit visit) const {
    for (int j = 0; j < n_; ++j) {
      for (int i = j; i < n_; ++i) visit(i, j);
    }
  }
};

}  // namespace verla::detail::cpu
