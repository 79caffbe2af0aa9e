// The checked routines of the QR family. Each is a problem, which says what goes in and out, and a function that
// carves its scratch and solves it; given no stream, the same function only measures.
#pragma once

#include <cstdint>

#include "householder/reflectors.hpp"
#include "routine/piecewise.hpp"
#include "runtime/scratch.hpp"
#include "runtime/stream.hpp"

namespace verla::detail {

/// geqrf
template <class T>
struct PackedQr {
  MatrixView<T> a;
  VectorView<T> tau;
};

/// geqp3
template <class T>
struct PivotedQr {
  MatrixView<T> a;
  VectorView<T> tau;
  VectorView<Index> pivots;
};

/// factor_qr
template <class T>
struct ExplicitQr {
  MatrixView<const T> a;
  MatrixView<T> q;
  MatrixView<T> r;
};

/// check_qr
template <class T>
struct ClaimedQr {
  MatrixView<const T> a;
  MatrixView<const T> q;
  MatrixView<const T> r;
};

/// ungqr
template <class T>
struct FormQ {
  MatrixView<T> a;
  VectorView<const T> tau;
};

/// unmqr from the left: a becomes Q·a or Qᴴ·a, or the same with Q conjugated.
template <class T>
struct ApplyQ {
  MatrixView<T> a;
  MatrixView<const T> reflectors;
  VectorView<const T> tau;
  Apply which;
  bool conjugated;
};

// Each takes at least one matrix.
template <class T>
void solve(Scratch& scratch, const Context& context, const PackedQr<T>& problem);
template <class T>
void solve(Scratch& scratch, const Context& context, const PivotedQr<T>& problem);
template <class T>
void solve(Scratch& scratch, const Context& context, const ExplicitQr<T>& problem);
template <class T>
void solve(Scratch& scratch, const Context& context, const ClaimedQr<T>& problem);
template <class T>
void solve(Scratch& scratch, const Context& context, const FormQ<T>& problem);
template <class T>
void solve(Scratch& scratch, const Context& context, const ApplyQ<T>& problem);
}  // namespace verla::detail
