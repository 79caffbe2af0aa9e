// A = Q·T·Qᴴ in two stages, and products with Q.
//
// Each rank keeps a share of the reflectors. To multiply whole columns by Q, all ranks get them all, a part at a time.
#pragma once

#include "distributed/band.hpp"
#include "distributed/chase.hpp"

namespace verla::detail::distributed {

template <class T>
class Reduced {
 public:
  using R = Real<T>;

  /// `a` is scaled, and dealt in blocks of band_width.
  Reduced(Team& team, const DeviceMatrix<T> a) : team_(team), n_(a.rows.size), panels_(team, n_), chase_(team, n_) {
    Band<T> band;
    memory_ = team.carve([&](Arena& arena) {
      // One array, since they travel together.
      const auto both = arena.host().vectors<R>(n_, 2);
      tridiagonal = {both.member(0), both.member(1)};
    });
    const Memory for_band =
        team.carve([&](Arena& arena) { band.columns = arena.host().matrices<T>(Band<T>::height, n_ + band_width, 1); });
    team.stage("reduce to band");
    BandReducer<T>(team, a, panels_).run(band);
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
    panels_.apply(which, c);
  }

  Team& team_;
  Index n_;
  Panels<T> panels_;
  Chase<T> chase_;
  Memory memory_;
};

}  // namespace verla::detail::distributed
