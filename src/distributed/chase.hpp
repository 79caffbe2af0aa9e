// The bulge chase of tridiagonal/chase_parts.hpp, with a run of steps on each rank's CPU.
//
// Tiles of sweeps go down the ranks as through a pipe. A tile's sweeps lag by a step each, so neighbours share as many
// steps as it has sweeps: those go down with the tile, and come back when it has passed. A rank keeps the reflectors of
// its steps. To multiply whole columns by Q, all ranks gather a part of the sweeps at a time.
#pragma once

#include <algorithm>

#include "distributed/tuning.hpp"
#include "householder/reflectors.hpp"
#include "tridiagonal/chase_parts.hpp"

namespace verla::detail::distributed {

template <class T>
class Chase {
 public:
  Chase(Team& team, Index n)
      : team_(team),
        n_(n),
        part_sweeps_(Sizes(team, n).sweeps),
        steps_(ChaseReflectors<T>::steps(n, 0)),
        run_(greater(Index{2}, divide_up(steps_, team.size()))),
        tile_sweeps_(lesser(run_ / 2, most_tile_sweeps)) {
    memory_ = team.carve([&](Arena& arena) { kept_ = arena.host().array<T>(kept_before(divide_up(n, part_sweeps_))); });
  }

  /// Every rank gives the band, and the first writes the tridiagonal matrix.
  void run(const Band<T>& band, const Tridiagonal<Real<T>>& tridiagonal) {
    ChasePart<T> job{band, 0, tile(0), {}, tridiagonal, {}, {n_}};
    const Memory memory = team_.carve([&](Arena& arena) {
      job.state.data = arena.host().array<T>(job.state.size());
      job.progress = arena.host().vectors<std::uint32_t>(tile_sweeps_, 1);
      for (T*& buffer : tiles_) buffer = arena.host().array<T>(tile(0).stored());
    });
    const auto chase = [&](Index t, Leads leads) {
      job.first = t * tile_sweeps_;
      job.reflectors = tile(t);
      job.leads = leads;
      std::fill_n(job.progress.data, job.progress.size, 0);
      team_.on_host([&](Stream& stream) { stream.run(job); });
    };
    chase(0, {0, 0});
    job.band = {};

    // The rank above is a tile ahead. The first leads finish the steps shared with it, and touch none shared below.
    const int rank = team_.rank();
    const Index middle = first_step(rank) + tile_sweeps_;
    const Index end = first_step(rank + 1) < steps_ ? first_step(rank + 1) : Leads{}.end;
    for (Index t = -1; reaches(rank, greater(Index{0}, t - 1)); ++t) {
      if (reaches(rank, t)) chase(t, {first_step(rank), middle});
      trade(rank - 1, border(job.state, rank, t), rank + 1, border(job.state, rank + 1, t - 1));
      if (t > 0) keep(t - 1);
      if (reaches(rank, t)) chase(t, {middle, end});
      trade(rank + 1, border(job.state, rank + 1, t), rank - 1, border(job.state, rank, t + 1));
    }
    tiles_ = {};
  }

  /// c = Q·c or c = Qᴴ·c, for whole columns on the device. A rank may have none.
  void apply(Apply which, MatrixView<T> c) const {
    Mirror<T> buffer;
    VectorView<double> work;
    const Memory memory = team_.carve([&](Arena& arena) {
      buffer = arena.mirror<T>(part(0).stored());
      work = arena.device().vectors<double>(chase_work_size<T>(team_.tuning(), n_), 1);
    });
    for_each_block(which, n_, part_sweeps_, [&](Index first, Index /*sweeps*/) {
      const Index p = first / part_sweeps_;
      const Mirror<T> reflectors = buffer.packed(part(p).stored(), 1);
      const auto start = [&](int rank) { return part(p).stored_before(first_step(rank)); };
      std::copy_n(kept_ + kept_before(p), kept_of(p), reflectors.host.data + start(team_.rank()));
      team_.gather(reflectors.host.data, [&](int rank) { return start(rank) * Index{sizeof(T)}; });
      if (c.empty()) return;
      team_.on_device([&](Stream& stream) {
        reflectors.upload(stream);
        stream.run(
            ApplyChasePart<T>{part(p, reflectors.device.data), rows_from(c, first), which == Apply::q_adjoint, work});
      });
    });
  }

 private:
  /// Enough for sixteen threads.
  static constexpr Index most_tile_sweeps = 256;

  /// The squares and the reflectors of the steps that two ranks share. It is empty if a tile does not cross there.
  using Border = std::array<std::span<T>, 2>;

  [[nodiscard]] Index first_step(int rank) const { return rank * run_; }

  [[nodiscard]] LeadingSweeps<T> sweeps(Index first, Index count, T* memory) const {
    LeadingSweeps<T> found{{n_ - first, {}}, count};
    found.chase.packed = contiguous(memory, found.stored());
    return found;
  }
  [[nodiscard]] LeadingSweeps<T> tile(Index t) const { return sweeps(t * tile_sweeps_, tile_sweeps_, tiles_[t % 2]); }
  [[nodiscard]] LeadingSweeps<T> part(Index p, T* memory = nullptr) const {
    return sweeps(p * part_sweeps_, part_sweeps_, memory);
  }

  /// Whether there is such a tile, and it may have work for the rank. If it has none, no later tile has.
  [[nodiscard]] bool reaches(int rank, Index t) const {
    if (t < 0 || t * tile_sweeps_ >= n_) return false;
    return rank == 0 ||
           first_step(rank) < lesser(steps_, ChaseReflectors<T>::steps(n_, t * tile_sweeps_) + tile_sweeps_);
  }

  /// Between a rank and the one above it.
  [[nodiscard]] Border border(const ChaseState<T>& state, int rank, Index t) const {
    if (rank == 0 || !reaches(rank, t)) return {};
    const LeadingSweeps<T> own = tile(t);
    const Index step = first_step(rank);
    T* const reflectors = own.chase.packed.data;
    return {std::span(state.squares(step), state.squares(step - tile_sweeps_)),
            std::span(reflectors + own.stored_before(step - tile_sweeps_), reflectors + own.stored_before(step))};
  }

  void trade(int to, const Border& sent, int from, const Border& received) const {
    for (std::size_t k = 0; k < sent.size(); ++k) {
      if (sent[k].empty() && received[k].empty()) continue;
      team_.trade(sent[k].empty() ? Team::nobody : to, sent[k].data(), std::ssize(sent[k]) * Index{sizeof(T)},
                  received[k].empty() ? Team::nobody : from, received[k].data(),
                  std::ssize(received[k]) * Index{sizeof(T)});
    }
  }

  [[nodiscard]] Index kept_of(Index p) const {
    return part(p).stored_before(first_step(team_.rank() + 1)) - part(p).stored_before(first_step(team_.rank()));
  }
  [[nodiscard]] Index kept_before(Index end) const {
    Index total = 0;
    for (Index p = 0; p < end; ++p) total += kept_of(p);
    return total;
  }

  /// Copies the reflectors of the rank's steps from a finished tile to their parts.
  void keep(Index t) const {
    const LeadingSweeps<T> from = tile(t);
    const Index first = first_step(team_.rank());
    for (Index j = 0; j < lesser(tile_sweeps_, from.chase.n); ++j) {
      const Index sweep = t * tile_sweeps_ + j;
      const LeadingSweeps<T> to = part(sweep / part_sweeps_);
      const Index at = kept_before(sweep / part_sweeps_) + sweep % part_sweeps_ * band_width - to.stored_before(first);
      for (Index step = first; step < lesser(first + run_, ChaseReflectors<T>::steps(n_, sweep)); ++step)
        std::copy_n(from.find(0, j, step), band_width, kept_ + (at + to.stored_before(step)));
    }
  }

  Team& team_;
  Index n_;
  Index part_sweeps_;
  Index steps_;  // of the first sweep
  Index run_;    // of them for each rank
  Index tile_sweeps_;
  Memory memory_;
  T* kept_ = nullptr;
  std::array<T*, 2> tiles_{};  // the reflectors of two in turn, during the chase
};

}  // namespace verla::detail::distributed
