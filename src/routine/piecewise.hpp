// How the routines of the QR family work through a batch.
#pragma once

#include "routine/pieces.hpp"
#include "runtime/jobs.hpp"

namespace verla::detail {

/// How a call is to be run.
struct Context {
  Stream* stream;  ///< Null to measure; the problem's views then need only their sizes.
  const Tuning& tuning;
  Report* reports;
  bool check;
  std::uint64_t seed;
};

/// One piece of a batch: its members, and what a solver needs to work on them.
struct Piece {
  Stream& stream;
  Index first;
  Index size;
  Report* reports;
  bool check;
  std::uint64_t seed;
  bool in_sequence;

  template <class View>
  View of(const View& view) const {
    return view.members(first, size);
  }

  void stage(std::string_view name) const {
    if (in_sequence) stream.begin_stage(name);
  }

  /// Fills each output of a failed matrix with NaN.
  template <class... T>
  void poison(MatrixView<T>... outputs) const {
    ((outputs.empty() ? void() : stream.run(PoisonFailures<T>{reports, outputs})), ...);
  }
};

/// A Solver is made from (scratch, tuning, problem, size), and has run(piece, problem).
template <class Solver, class Problem>
void solve_piecewise(Scratch& scratch, const Context& context, const Problem& problem) {
  // Pieces keep the scratch of a large batch under twice its input.
  constexpr Index small_bytes = Index{1} << 22;
  const auto& a = problem.a;
  const Index input_bytes = checked_product({a.rows, a.cols, a.count, sizeof(*a.data)});
  Tuning tuning = context.tuning;
  tuning.piece_bytes = lesser(tuning.piece_bytes, greater(small_bytes, input_bytes * 15 / 8));

  const auto carve = [&](Scratch& memory, Index size) { return Solver(memory, tuning, problem, size); };
  const Pieces pieces(scratch, tuning, greater(a.rows, a.cols), a.count, carve);
  if (context.stream == nullptr) return;
  if (!pieces.in_sequence()) context.stream->begin_stage("batched solve");
  pieces.for_each(*context.stream, [&](Index first, Index size, Scratch& memory) {
    carve(memory, size)
        .run({*context.stream, first, size, context.reports + first, context.check, context.seed, pieces.in_sequence()},
             problem);
  });
}

}  // namespace verla::detail
