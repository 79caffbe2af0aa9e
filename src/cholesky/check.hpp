// The check of a Cholesky factor: Ã·X against L̃·(L̃ᴴ·X), for a few probe vectors X (Freivalds, 1977).
//
// With Z = D·X these are D·(A·Z) and D·(L·(Lᴴ·Z)). Row i of either product is about √aᵢᵢ, which is far from both ends
// of the range, so A and L are read as the caller holds them. ‖Ã‖ is estimated from Ã·X too, and is at least the norm
// of its diagonal.
#pragma once

#include "check/probes.hpp"
#include "cholesky/check_tasks.hpp"

namespace verla::detail {

template <class T>
class CholeskyCheck {
 public:
  using R = Real<T>;

  CholeskyCheck(Scratch& scratch, Index n, Index count)
      : x_(scratch, n, count),
        probes_{carve_block(scratch, n, count), scratch.vectors<R>(n, count), scratch.vectors<R>(n, count),
                scratch.array<Survey<R>>(count), carve_block(scratch, n, count)},
        row_squares_(scratch.vectors<R>(n, count)),
        between_(carve_block(scratch, n, count)),
        rebuilt_(carve_block(scratch, n, count)) {}

  /// Room for a product with the probes.
  static MatrixView<T> carve_block(Scratch& scratch, Index n, Index count) {
    return scratch.matrices<T>(n, lesser<Index>(n, probe_count), count);
  }

  /// Takes A·Z from the caller's own memory, once it has been surveyed.
  void probe_input(Stream& stream, const RowScale<T>& scale, std::uint64_t seed) const {
    x_.draw(stream, seed);
    mark_unwritten(stream, probes_.z);
    stream.run(WeighProbes<T>{scale, x_.view(), probes_});
    mark_unwritten(stream, probes_.product);
    stream.run(ProbeHermitian<T>{scale.input, probes_.halving, probes_.z, probes_.product, row_squares_});
  }

  [[nodiscard]] MatrixView<const T> z() const { return probes_.z; }

  /// Takes L·Lᴴ·Z, given Z with its rows in the factor's order. Only the second product reads the other triangle, so
  /// anything but zeros there shows as an error.
  void probe_factor(Stream& stream, const StoredFactor<T>& factor, MatrixView<const T> ordered) const {
    mark_unwritten(stream, between_);
    probe<T>(stream, {.a = factor.as_upper(), .x = ordered, .y = between_, .upper = true});
    mark_unwritten(stream, rebuilt_);
    probe<T>(stream, {factor.as_lower(), between_, rebuilt_});
  }

  [[nodiscard]] ConcludeCholesky<T> conclusion(const Survey<R>* surveys, const StoredFactor<T>& factor, bool check,
                                               Report* reports) const {
    return {surveys, factor, probes_, rebuilt_, check, reports};
  }

 private:
  Probes<T> x_;
  WeightedProbes<T> probes_;
  VectorView<R> row_squares_;  // ProbeHermitian writes them, but they are not those of Ã
  MatrixView<T> between_;
  MatrixView<T> rebuilt_;
};

}  // namespace verla::detail
