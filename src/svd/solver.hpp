// The checked SVD of one piece of a batch, for the routine itself and for those that go on from it.
#pragma once

#include "routine/pieces.hpp"
#include "svd/check.hpp"

namespace verla::detail {

/// As solve_in_pieces. An SVD has many short steps, so its pieces are as large as the device likes.
template <class Solver>
void solve_in_large_pieces(Scratch& scratch, const Context& context, const Request& request) {
  solve_in_pieces<Solver>(scratch, context, request,
                          Split{greater(request.rows("a"), request.cols("a")), context.tuning.piece_bytes});
}

template <class T>
class SvdSolver {
 public:
  /// For matrices of any shape that is not empty.
  SvdSolver(Scratch& scratch, const Tuning& tuning, MatrixView<const T> a, const SingularFactors<T>& factors);
  SvdSolver(Scratch& scratch, const Tuning& tuning, const Request& request);

  /// Writes the factors and the reports.
  void run(const Piece& piece) const;

 private:
  struct Blocked {
    SvdStages<T> stages;
    SvdCheck<T> check;

    Blocked(Scratch& scratch, const Tuning& tuning, const SvdSizes& sizes)
        : stages(scratch, tuning, sizes, Index{2} * probe_count), check(scratch, tuning, sizes) {}
  };

  MatrixView<const T> a_;  // transposed, if it is wide
  SingularFactors<T> factors_;
  std::optional<Blocked> blocked_;
};

}  // namespace verla::detail
