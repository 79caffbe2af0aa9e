// Reflectors in LAPACK's packed form, unpacked a block at a time.
#pragma once

#include "householder/packing_tasks.hpp"
#include "householder/reflectors.hpp"

namespace verla::detail {

template <class T>
class PackedReflectors {
 public:
  /// For applying `reflectors` reflectors to matrices of rows × cols.
  PackedReflectors(Scratch& scratch, const Tuning& tuning, Index reflectors, Index rows, Index cols, Index count)
      : work(scratch, tuning,
             greater(reflector_block(tuning, reflectors),
                     lesser(reflectors, tuning.of<HouseholderTuning>().panel_width)),
             rows, cols, count),
        unpacked_(scratch.matrices<T>(rows, work.block(), count)) {}

  /// Calls visit(first, block) for each block of the first tau.size columns, in the order in which `which` needs them.
  template <class Visit>
  void for_each(Stream& stream, Apply which, MatrixView<const T> packed, VectorView<const T> tau, Visit visit) const {
    for_each_block(which, tau.size, work.block(), [&](Index first, Index width) {
      const auto v = unpacked_.block(0, 0, packed.rows - first, width);
      stream.run(Unpack<T>{v, {rows_from(packed.columns(first, width), first), Part::below}});
      visit(first, work.gather(stream, {v, tau.slice(first, width)}, work.factor(width)));
    });
  }

  void apply(Stream& stream, Apply which, MatrixView<const T> packed, VectorView<const T> tau, MatrixView<T> c) const {
    for_each(stream, which, packed, tau, [&](Index first, const BlockReflector<T>& block) {
      work.apply(stream, which, block, rows_from(c, first));
    });
  }

  /// Writes the leading columns of Q, which may lie over `packed`, and shows each block to visit(first, block).
  template <class Visit>
  void form(Stream& stream, MatrixView<const T> packed, VectorView<const T> tau, MatrixView<T> q, Visit visit) const {
    stream.run(FillDiagonal<T>{q.columns(tau.size, q.cols - tau.size), {1, tau.size}});
    for_each(stream, Apply::q, packed, tau, [&](Index first, const BlockReflector<T>& block) {
      work.form_columns(stream, block, first, q);
      visit(first, block);
    });
  }

  ReflectorWork<T> work;

 private:
  MatrixView<T> unpacked_;
};

}  // namespace verla::detail
