// The top levels of tridiagonal/divide_and_conquer.hpp, with the rows of the vectors dealt to the ranks.
//
// T is torn into pieces, and each rank solves a run of them alone. A merge needs only the two rows that meet at its
// joint. The ranks' CPUs share its secular equation, and each rank multiplies its rows by the eigenvectors.
#pragma once

#include "distributed/distribution.hpp"
#include "distributed/tuning.hpp"

namespace verla::detail::distributed {

template <class R>
class Divider {
 public:
  /// Finds the eigenvalues. `t` is on the host of every rank.
  Divider(Team& team, const Tridiagonal<R>& t);

  /// Ascending, on the host of every rank.
  [[nodiscard]] VectorView<const R> values() const { return values_.host.column(0); }
  [[nodiscard]] bool converged() const { return converged_; }

  /// The eigenvectors from number `first` on, by rows. It can be called once.
  DeviceMatrix<R> form_vectors(Index first, Index count);

 private:
  struct Record;

  /// Of the blocks that have `span` pieces.
  [[nodiscard]] Index order(Index span) const { return span * rows_.block; }
  [[nodiscard]] Index blocks(Index span) const { return divide_up(n_, order(span)); }

  /// The first that this rank or a later one has.
  [[nodiscard]] Index first_piece(int rank) const;

  void solve_pieces(const Tridiagonal<R>& t);
  void share_joints(Index span);
  void solve_merges(Index span);
  [[nodiscard]] auto merge(Index span, Index block, Place place) const;
  DeviceMatrix<R> mix(Index span, Index first, Index count);

  Team& team_;
  VectorView<R> off_diagonal_;
  Index n_;
  Axis rows_;  // a block of it is a piece
  Share own_;
  bool converged_ = true;
  Memory memory_;
  Mirror<R> values_;           // of each block, in its own rows
  Mirror<R> joints_;           // the last row of each first half's vectors, and the first row of each second half's
  Mirror<std::byte> records_;  // of the latest merges
  Mirror<std::byte> survey_;
  R* sorting_ = nullptr;  // on the host
  R* spare_ = nullptr;
  DeviceMatrix<R> vectors_;  // each row has only the columns of its own block
};

}  // namespace verla::detail::distributed
