// The blocked reduction A = Q·H·Qᴴ to Hessenberg form. eig/panel.hpp has the mathematics.
#pragma once

#include "eig/state.hpp"
#include "householder/reflectors.hpp"

namespace verla::detail {

template <class T>
class HessenbergReduction {
 public:
  HessenbergReduction(Scratch& scratch, const Tuning& tuning, Index order, Index count);

  /// From B in `state.t` to H there, and Q.
  void run(Stream& stream, const EigState<T>& state) const;

 private:
  void reduce_panel(Stream& stream, const EigState<T>& state, Index first, Index width) const;
  [[nodiscard]] BlockReflector<T> block(const EigState<T>& state, Index first, Index width) const;

  Index width_;
  MatrixView<T> factors_;  // every panel's t, side by side
  MatrixView<T> y_;
  MatrixView<T> above_;
  MatrixView<T> products_;
  ReflectorWork<T> work_;
};

}  // namespace verla::detail
