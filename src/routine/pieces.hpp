// Works through a batch in pieces, so that scratch stays bounded and a CPU thread keeps its matrix in cache.
#pragma once

#include "runtime/scratch.hpp"
#include "runtime/stream.hpp"

namespace verla::detail {

class Pieces {
 public:
  /// Carves scratch for `count` > 0 matrices of this order. carve(scratch, size) carves that of a piece of `size`.
  template <class Carve>
  Pieces(Scratch& scratch, const Tuning& tuning, Index order, Index count, Carve carve) : count_(count) {
    const auto bytes_for = [&](Index size) {
      Scratch measured;
      carve(measured, size);
      return measured.size();
    };
    workers_ = order <= tuning.worker_order ? lesser(tuning.workers, count) : 1;
    const Index most = greater(Index{1}, tuning.piece_bytes / greater(Index{1}, bytes_for(1)));
    size_ = divide_up(count, divide_up(count, most));  // pieces of nearly one size
    bytes_ = bytes_for(size_);
    memory_ = scratch.array<std::byte>(bytes_, workers_);
  }

  /// Calls solve(first, size, scratch) for every piece.
  template <class Solve>
  void for_each(Stream& stream, Solve solve) const {
    stream.for_each_piece(divide_up(count_, size_), workers_, [&](Index piece, Index worker) {
      Scratch scratch(memory_ + worker * bytes_);
      solve(piece * size_, lesser(size_, count_ - piece * size_), scratch);
    });
  }

  /// Whether one piece runs at a time, so that there is such a thing as the current stage.
  [[nodiscard]] bool in_sequence() const { return workers_ == 1; }

 private:
  Index count_;
  Index workers_;
  Index size_;
  Index bytes_;
  std::byte* memory_;
};

}  // namespace verla::detail
