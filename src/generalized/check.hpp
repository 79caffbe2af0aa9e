// The products with probes that generalized/verdict.hpp judges. A and B are scaled afresh from the caller's memory.
#pragma once

#include "check/probes.hpp"
#include "generalized/pencil_tasks.hpp"

namespace verla::detail {

template <class T>
class PencilCheck {
 public:
  using R = Real<T>;

  /// `room` is for one scaled matrix at a time.
  struct Subject {
    PencilKind kind;
    ScaledInput<T> a;
    ScaledInput<T> b;
    MatrixView<const T> vectors;
    VectorView<const R> lengths;
    MatrixView<T> room;
  };

  PencilCheck(Scratch& scratch, Index n, Index count)
      : a_squares(carve_tiles(scratch, n, count)),
        b_squares_(carve_tiles(scratch, n, count)),
        x_(scratch, n, count),
        blocks_(scratch.matrices<T>(n, 4 * x_.number(), count)) {}

  void measure(Stream& stream, const Subject& subject, std::uint64_t seed) const {
    const auto load = [&](bool of_a) {
      stream.run(LoadScaled<T>{of_a ? subject.a : subject.b, subject.room, of_a ? a_squares : b_squares_});
    };
    const auto times = [&](Operand<T> m, MatrixView<const T> x, MatrixView<T> y) { probe<T>(stream, {m, x, y}); };
    const Operand<T> v = plain(subject.vectors);
    const Operand<T> vh = adjoint(subject.vectors);
    const Operand<T> loaded = plain(subject.room);
    const MatrixView<T> mixed = block(2);
    const MatrixView<T> moved = block(3);
    x_.draw(stream, seed);
    load(false);
    if (subject.kind == PencilKind::b_times_a) {  // V·Vᴴ = B
      times(vh, x_.view(), moved);
      times(v, moved, of_b());
      probe<T>(stream, {.a = loaded, .x = x_.view(), .y = of_b(), .subtract = true});
      times(v, x_.view(), mixed);
    } else {
      stream.run(Tabulate<T, ProbesOverLengths<T>>{moved, {x_.view(), subject.lengths}});
      times(v, moved, mixed);
      times(loaded, mixed, moved);
      times(vh, moved, of_b());
    }
    load(true);
    if (subject.kind == PencilKind::a_times_b) {  // Vᴴ·B·A·B·V = Λ
      times(loaded, moved, mixed);
      load(false);
    }
    times(loaded, mixed, moved);
    times(vh, moved, of_a());
  }

  [[nodiscard]] PencilEvidence<T> evidence() const { return {x_.view(), of_a(), of_b(), a_squares, b_squares_}; }

  MatrixView<R> a_squares;

 private:
  static MatrixView<R> carve_tiles(Scratch& scratch, Index n, Index count) {
    return scratch.matrices<R>(divide_up(n, MirroredTile::edge), divide_up(n, MirroredTile::edge), count);
  }

  [[nodiscard]] MatrixView<T> block(Index k) const { return blocks_.columns(k * x_.number(), x_.number()); }
  [[nodiscard]] MatrixView<T> of_a() const { return block(0); }
  [[nodiscard]] MatrixView<T> of_b() const { return block(1); }

  MatrixView<R> b_squares_;
  Probes<T> x_;
  MatrixView<T> blocks_;
};

}  // namespace verla::detail
