// The checked routines of the QR family. Each is a problem, which says what goes in and out, and a function that
// carves its scratch and solves it; given no stream, the same function only measures.
#pragma once

#include <cstdint>
#include <optional>

#include "backend/scratch.hpp"
#include "backend/stream.hpp"
#include "qr/apply_reflectors.hpp"

namespace verla::detail {

/// How a call is to be run.
struct Context {
  Stream* stream;  ///< Null to measure; the problem's views then need only their sizes.
  const Tuning& tuning;
  Report* reports;
  bool check;
  std::uint64_t seed;
};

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

/// gelsy
template <class T>
struct LeastSquaresProblem {
  MatrixView<const T> a;
  MatrixView<const T> b;
  MatrixView<T> x;
  VectorView<Index> ranks;
  VectorView<Real<T>> residual_norms;
  std::optional<Real<T>> rcond;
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
template <class T>
void solve(Scratch& scratch, const Context& context, const LeastSquaresProblem<T>& problem);

}  // namespace verla::detail
