// Works through a batch in pieces, so that scratch stays bounded and a CPU thread keeps its matrix in cache.
#pragma once

#include <functional>

#include "routine/request.hpp"

namespace verla::detail {

/// What a solver needs to work on one piece.
struct Piece {
  Stream& stream;
  Report* reports;
  bool check;
  std::uint64_t seed;
  StageNames stage;  ///< Silent if pieces run side by side, when there is no such thing as the current stage.
};

/// What decides the size of the pieces.
struct Split {
  Index order;
  Index piece_bytes;

  /// By the matrices of one operand, so that the scratch of a large batch stays under twice their size.
  static Split by(const Tuning& tuning, const AnyView& operand);
};

/// solve(scratch, members, piece) carves the scratch of some members, and unless `piece` is null, solves them. The
/// outputs of those that fail are then filled with NaN.
void for_each_piece(Scratch& scratch, const Context& context, const Request& request, Split split,
                    const std::function<void(Scratch&, const Request&, const Piece*)>& solve);

/// The same for a Solver that is made from (scratch, tuning, members), and has run(piece).
template <class Solver>
void solve_in_pieces(Scratch& scratch, const Context& context, const Request& request, Split split) {
  for_each_piece(scratch, context, request, split, [&](Scratch& memory, const Request& members, const Piece* piece) {
    const Solver solver(memory, context.tuning, members);
    if (piece != nullptr) solver.run(*piece);
  });
}

template <class Solver>
void solve_in_pieces(Scratch& scratch, const Context& context, const Request& request, std::string_view largest) {
  solve_in_pieces<Solver>(scratch, context, request, Split::by(context.tuning, request[largest]));
}

/// Fills the floating-point outputs of each failed member with NaN.
void poison_failures(Stream& stream, const Report* reports, const Request& request);

}  // namespace verla::detail
