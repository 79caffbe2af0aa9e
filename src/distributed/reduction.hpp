// A = Q·T·Qᴴ in two stages, and products with Q.
//
// The band is small, but the reflectors of its chase are not. So the ranks take parts of the chase one after another,
// each on its CPU, and keep their own reflectors. To multiply whole columns by Q, all reflectors are broadcast in turn.
#pragma once

#include <utility>

#include "distributed/band.hpp"
#include "tridiagonal/chase_parts.hpp"

namespace verla::detail::distributed {

template <class T>
class Reduced {
 public:
  using R = Real<T>;

  /// `a` is scaled, and dealt in blocks of band_width.
  Reduced(Team& team, DeviceMatrix<T> a) : team_(team), a_(std::move(a)), n_(a_.rows.size), sizes_(team, n_) {
    Band<T> band;
    memory_ = team.carve([&](Arena& arena) {
      tau_ = arena.device().vectors<T>(n_, 1);
      // One array, since they travel together.
      const auto both = arena.host().vectors<R>(n_, 2);
      tridiagonal = {both.member(0), both.member(1)};
      chase_reflectors_ = arena.host().array<T>(stored_before(parts()));
    });
    const Memory for_band =
        team.carve([&](Arena& arena) { band.columns = arena.host().matrices<T>(Band<T>::height, n_ + band_width, 1); });
    team.stage("reduce to band");
    BandReducer<T>(team, a_, tau_).run(band);
    team.stage("chase bulges");
    chase(band);
  }

  /// c = Q·c or c = Qᴴ·c, for whole columns on the device. A rank may have none.
  void apply(Apply which, MatrixView<T> c) const {
    if (which == Apply::q) apply_chase(which, c);
    apply_panels(which, c);
    if (which == Apply::q_adjoint) apply_chase(which, c);
  }

  Tridiagonal<R> tridiagonal;  ///< On the host of every rank.

 private:
  [[nodiscard]] Index parts() const { return divide_up(n_, sizes_.sweeps); }
  [[nodiscard]] Index stored(Index part) const {
    return LeadingSweeps<T>::stored(n_ - part * sizes_.sweeps, sizes_.sweeps);
  }

  /// Back and forth, since the parts shrink.
  [[nodiscard]] int owner(Index part) const {
    const Index turn = part % (Index{2} * team_.size());
    return static_cast<int>(lesser(turn, 2 * team_.size() - 1 - turn));
  }

  /// By this rank.
  [[nodiscard]] Index stored_before(Index end) const {
    Index total = 0;
    for (Index part = 0; part < end; ++part) total += owner(part) == team_.rank() ? stored(part) : 0;
    return total;
  }

  [[nodiscard]] LeadingSweeps<T> sweeps_of(Index part, T* memory) const {
    return {{n_ - part * sizes_.sweeps, contiguous(memory, stored(part))}, sizes_.sweeps};
  }

  void chase(const Band<T>& band) {
    T* state = nullptr;
    VectorView<std::uint32_t> progress;
    const Memory memory = team_.carve([&](Arena& arena) {
      state = arena.host().array<T>(chase_state_size(n_));
      progress = arena.host().vectors<std::uint32_t>(sizes_.sweeps, 1);
    });
    const Index tridiagonal_bytes = 2 * n_ * Index{sizeof(R)};
    const auto hand_over = [&](int from, int to, void* data, Index bytes) {
      if (from != to && team_.rank() == from) team_.trade(to, data, bytes, Team::nobody, nullptr, 0);
      if (from != to && team_.rank() == to) team_.trade(Team::nobody, nullptr, 0, from, data, bytes);
    };
    for (Index part = 0; part < parts(); ++part) {
      if (part > 0) {
        hand_over(owner(part - 1), owner(part), state, chase_state_size(n_) * Index{sizeof(T)});
        hand_over(owner(part - 1), owner(part), tridiagonal.diagonal.data, tridiagonal_bytes);
      }
      if (owner(part) != team_.rank()) continue;
      std::fill_n(progress.data, progress.size, 0);
      team_.on_host([&](Stream& stream) {
        stream.run(ChasePart<T>{band, part * sizes_.sweeps, sweeps_of(part, chase_reflectors_ + stored_before(part)),
                                tridiagonal, progress, state});
      });
    }
    team_.broadcast(owner(parts() - 1), tridiagonal.diagonal.data, tridiagonal_bytes);
  }

  void apply_chase(Apply which, MatrixView<T> c) const {
    team_.stage("undo the chase");
    Mirror<T> buffer;
    VectorView<double> work;
    const Memory memory = team_.carve([&](Arena& arena) {
      buffer = arena.mirror<T>(stored(0));
      work = arena.device().vectors<double>(chase_work_size<T>(team_.tuning(), n_), 1);
    });
    for_each_block(which, n_, sizes_.sweeps, [&](Index first, Index /*sweeps*/) {
      const Index part = first / sizes_.sweeps;
      Mirror<T> reflectors = buffer.packed(stored(part), 1);
      if (owner(part) == team_.rank()) reflectors.host.data = chase_reflectors_ + stored_before(part);
      if (!team_.tuning().gpu) reflectors.device = reflectors.host;
      team_.broadcast(owner(part), reflectors.host.data, reflectors.bytes());
      if (c.empty()) return;
      team_.on_device([&](Stream& stream) {
        reflectors.upload(stream);
        stream.run(ApplyChasePart<T>{sweeps_of(part, reflectors.device.data), rows_from(c, first),
                                     which == Apply::q_adjoint, work});
      });
    });
  }

  void apply_panels(Apply which, MatrixView<T> c) const {
    team_.stage("back-transform");
    Mirror<T> buffer;
    Mirror<T> gram;
    T* spare = nullptr;
    InnerProducts<T> inner;
    std::optional<ReflectorWork<T>> work;
    const Index gram_chain =
        team_.tuning().gpu ? divide_up(team_.tuning().long_sum_rows, 4) : InnerProducts<T>::any_chain;
    const Memory memory = team_.carve([&](Arena& arena) {
      buffer = arena.mirror<T>(n_, sizes_.reflectors);
      gram = arena.mirror<T>(sizes_.reflectors, sizes_.reflectors);
      spare = arena.host().array<T>(team_.spare_for(sizes_.reflectors * sizes_.reflectors));
      inner = InnerProducts<T>(arena.device(), team_.tuning(), n_, sizes_.reflectors, sizes_.reflectors, gram_chain);
      work.emplace(arena.device(), team_.tuning(), sizes_.reflectors, n_, c.cols, 1);
    });
    for_each_block(which, greater(Index{0}, n_ - band_width), sizes_.reflectors, [&](Index first, Index width) {
      const Index top = first + band_width;
      const Mirror<T> v = buffer.packed(n_ - top, width);
      broadcast_columns(team_, a_, top, first, v);
      // Each rank adds its share of the rows to Vᴴ·V.
      const Mirror<T> overlaps = gram.packed(width, width);
      const auto start = [&](int rank) { return v.host.rows * rank / team_.size(); };
      const auto share = v.device.block(start(team_.rank()), 0, start(team_.rank() + 1) - start(team_.rank()), width);
      team_.on_device([&](Stream& stream) {
        inner.run(stream, share, share, overlaps.device, gram_chain);
        overlaps.download(stream);
      });
      team_.sum(overlaps.host.data, width * width, spare);
      if (c.empty()) return;
      team_.on_device([&](Stream& stream) {
        overlaps.upload(stream);
        stream.run(FormTriangularFactor<T>{overlaps.device, tau_.slice(first, width), work->factor(width)});
        work->apply(stream, which, {v.device, work->factor(width)}, rows_from(c, top));
      });
    });
  }

  Team& team_;
  DeviceMatrix<T> a_;
  Index n_;
  Sizes sizes_;
  Memory memory_;
  VectorView<T> tau_;
  T* chase_reflectors_ = nullptr;  // of this rank's parts, on the host
};

}  // namespace verla::detail::distributed
