// A = Q·T·Qᴴ in two stages, and products with Q.
//
// Each rank keeps a share of the reflectors. To multiply whole columns by Q, all ranks get them all, a block at a time.
#pragma once

#include <utility>

#include "distributed/band.hpp"
#include "distributed/chase.hpp"

namespace verla::detail::distributed {

template <class T>
class Reduced {
 public:
  using R = Real<T>;

  /// `a` is scaled, and dealt in blocks of band_width.
  Reduced(Team& team, DeviceMatrix<T> a)
      : team_(team), a_(std::move(a)), n_(a_.rows.size), sizes_(team, n_), chase_(team, n_) {
    Band<T> band;
    memory_ = team.carve([&](Arena& arena) {
      tau_ = arena.device().vectors<T>(n_, 1);
      // One array, since they travel together.
      const auto both = arena.host().vectors<R>(n_, 2);
      tridiagonal = {both.member(0), both.member(1)};
    });
    const Memory for_band =
        team.carve([&](Arena& arena) { band.columns = arena.host().matrices<T>(Band<T>::height, n_ + band_width, 1); });
    team.stage("reduce to band");
    BandReducer<T>(team, a_, tau_).run(band);
    team.stage("chase bulges");
    chase_.run(band, tridiagonal);
    team.broadcast(0, tridiagonal.diagonal.data, 2 * n_ * Index{sizeof(R)});
  }

  /// c = Q·c or c = Qᴴ·c, for whole columns on the device. A rank may have none.
  void apply(Apply which, MatrixView<T> c) const {
    if (which == Apply::q) apply_chase(which, c);
    apply_panels(which, c);
    if (which == Apply::q_adjoint) apply_chase(which, c);
  }

  Tridiagonal<R> tridiagonal;  ///< On the host of every rank.

 private:
  void apply_chase(Apply which, MatrixView<T> c) const {
    team_.stage("undo the chase");
    chase_.apply(which, c);
  }

  void apply_panels(Apply which, MatrixView<T> c) const {
    team_.stage("back-transform");
    const Share own = a_.cols.of(team_.rank());
    RowGatherer<T> gatherer;
    MatrixView<T> own_buffer;
    MatrixView<T> buffer;
    Mirror<T> gram;
    T* spare = nullptr;
    InnerProducts<T> inner;
    std::optional<ReflectorWork<T>> work;
    const Index gram_chain =
        team_.tuning().gpu ? divide_up(team_.tuning().long_sum_rows, 4) : InnerProducts<T>::any_chain;
    const Memory memory = team_.carve([&](Arena& arena) {
      gatherer = RowGatherer<T>(arena, a_.cols, sizes_.reflectors);
      own_buffer = arena.device().matrices<T>(own.count(), sizes_.reflectors, 1);
      buffer = arena.device().matrices<T>(n_, sizes_.reflectors, 1);
      gram = arena.mirror<T>(sizes_.reflectors, sizes_.reflectors);
      spare = arena.host().array<T>(team_.spare_for(sizes_.reflectors * sizes_.reflectors));
      inner = InnerProducts<T>(arena.device(), team_.tuning(), own.count(), sizes_.reflectors, sizes_.reflectors,
                               gram_chain);
      work.emplace(arena.device(), team_.tuning(), sizes_.reflectors, n_, c.cols, 1);
    });
    for_each_block(which, greater(Index{0}, n_ - band_width), sizes_.reflectors, [&](Index first, Index width) {
      const Index top = first + band_width;
      const MatrixView<T> v = buffer.block(0, 0, n_ - top, width);
      const MatrixView<T> own_v = own_buffer.block(0, 0, own.count() - own.before(top), width);
      const Mirror<T> overlaps = gram.packed(width, width);
      team_.on_device([&](Stream& stream) {
        copy(stream, a_.local.block(first, own.before(top), width, own_v.rows).transposed(), own_v);
        inner.run(stream, own_v, own_v, overlaps.device, gram_chain);
        overlaps.download(stream);
      });
      gatherer.run(team_, top, own_v, v);
      team_.sum(overlaps.host.data, width * width, spare);
      if (c.empty()) return;
      team_.on_device([&](Stream& stream) {
        overlaps.upload(stream);
        stream.run(FormTriangularFactor<T>{overlaps.device, tau_.slice(first, width), work->factor(width)});
        work->apply(stream, which, {v, work->factor(width)}, rows_from(c, top));
      });
    });
  }

  Team& team_;
  DeviceMatrix<T> a_;
  Index n_;
  Sizes sizes_;
  Chase<T> chase_;
  Memory memory_;
  VectorView<T> tau_;
};

}  // namespace verla::detail::distributed
