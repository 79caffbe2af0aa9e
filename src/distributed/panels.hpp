// The reflectors of the reduction to a band, of which each rank keeps an equal slice on the host.
//
// To multiply whole columns by Q, all ranks gather a group of panels at a time. A panel is sliced as it will lie in its
// group, with zeros above it, so it arrives in its place.
#pragma once

#include <algorithm>
#include <optional>

#include "distributed/distribution.hpp"
#include "distributed/tuning.hpp"
#include "householder/reflectors.hpp"

namespace verla::detail::distributed {

/// Whole cache lines, and such that the columns do not all meet in one set of the cache.
inline Index padded_height(Index rows) { return divide_up(rows, 32) * 32 + 16; }

template <class T>
class Panels {
 public:
  Panels(Team& team, Index n) : team_(team), n_(n), count_(greater(Index{0}, n - band_width)), sizes_(team, n) {
    const Index entries = kept_before(divide_up(count_, band_width) * band_width);
    memory_ = team.carve([&](Arena& arena) {
      kept_ = arena.host().array<T>(entries);
      tau_ = arena.device().vectors<T>(n, 1);
    });
    std::fill_n(kept_, entries, T{});
  }

  /// Every rank gives the whole panel whose first reflector has that number.
  void keep(Stream& stream, Index first, MatrixView<T> v, VectorView<T> tau) const {
    copy(stream, as_columns(tau), as_columns(tau_.slice(first, band_width)));
    const Index start = slice_start(first, team_.rank());
    const Index end = slice_start(first, team_.rank() + 1);
    for (Index j = 0; j < band_width; ++j) {
      const Index top = j * stride(first) + first % sizes_.gathered_reflectors;
      const Index from = greater(start, top);
      if (const Index length = lesser(end, top + v.rows) - from; length > 0)
        stream.copy_bytes(&v(from - top, j), kept_ + kept_before(first) + (from - start), length * Index{sizeof(T)});
    }
  }

  /// c = Q·c or c = Qᴴ·c, for whole columns on the device. A rank may have none.
  void apply(Apply which, MatrixView<T> c) const {
    const Index block = sizes_.reflectors;
    const Index chain = team_.tuning().gpu ? divide_up(team_.tuning().long_sum_rows, 4) : InnerProducts<T>::any_chain;
    Mirror<T> buffer;
    Mirror<T> grams;
    T* spare = nullptr;
    InnerProducts<T> inner;
    std::optional<ReflectorWork<T>> work;
    const Memory memory = team_.carve([&](Arena& arena) {
      buffer = arena.mirror<T>(stride(0), sizes_.gathered_reflectors);
      grams = arena.mirror<T>(block, sizes_.gathered_reflectors);
      spare = arena.host().array<T>(team_.spare_for(block * sizes_.gathered_reflectors));
      inner = InnerProducts<T>(arena.device(), team_.tuning(), divide_up(n_, team_.size()), block, block, chain);
      work.emplace(arena.device(), team_.tuning(), block, n_, c.cols, 1);
    });
    for_each_block(which, count_, sizes_.gathered_reflectors, [&](Index first, Index count) {
      const Mirror<T> group = gather(first, count, buffer);
      const Mirror<T> overlaps = grams.packed(block, count);
      const auto v = [&](Index at, Index width) { return group.device.block(at, at, count_ - first - at, width); };
      const auto gram = [&](Index at, Index width) { return overlaps.device.block(0, at, width, width); };
      team_.on_device([&](Stream& stream) {
        group.upload(stream);
        stream.zero_bytes(overlaps.device.data, overlaps.bytes());
        for_each_block(which, count, block, [&](Index at, Index width) {
          const MatrixView<T> own = own_run(v(at, width));
          inner.run(stream, own, own, gram(at, width), chain);
        });
        overlaps.download(stream);
      });
      team_.sum(overlaps.host.data, block * count, spare);
      if (c.empty()) return;
      team_.on_device([&](Stream& stream) {
        overlaps.upload(stream);
        for_each_block(which, count, block, [&](Index at, Index width) {
          stream.run(FormTriangularFactor<T>{gram(at, width), tau_.slice(first + at, width), work->factor(width)});
          work->apply(stream, which, {v(at, width), work->factor(width)}, rows_from(c, first + at + band_width));
        });
      });
    });
  }

 private:
  // Of the panel, or the group, that has a reflector.
  [[nodiscard]] Index stride(Index number) const {
    return padded_height(count_ - number / sizes_.gathered_reflectors * sizes_.gathered_reflectors);
  }
  [[nodiscard]] Index slice(Index number) const { return divide_up(stride(number) * band_width, team_.size()); }
  [[nodiscard]] Index slice_start(Index number, int rank) const {
    return lesser(rank * slice(number), stride(number) * band_width);
  }

  [[nodiscard]] Index kept_before(Index end) const {
    Index total = 0;
    for_each_block(Apply::q, end, sizes_.gathered_reflectors,
                   [&](Index first, Index count) { total += count / band_width * slice(first); });
    return total;
  }

  /// The rank's share of the rows.
  [[nodiscard]] MatrixView<T> own_run(MatrixView<T> v) const {
    const Index top = v.rows * team_.rank() / team_.size();
    return v.block(top, 0, v.rows * (team_.rank() + 1) / team_.size() - top, v.cols);
  }

  /// The group, on the host.
  [[nodiscard]] Mirror<T> gather(Index first, Index count, const Mirror<T>& buffer) const {
    const Mirror<T> group = buffer.packed(stride(first), count);
    const auto start = [&](int rank) { return slice_start(first, rank); };
    for (Index at = 0; at < count; at += band_width) {
      T* const panel = &group.host(0, at);
      const Index own = start(team_.rank());
      std::copy_n(kept_ + kept_before(first + at), start(team_.rank() + 1) - own, panel + own);
      team_.gather(panel, [&](int rank) { return start(rank) * Index{sizeof(T)}; });
    }
    return group;
  }

  Team& team_;
  Index n_;
  Index count_;  // of reflectors, and of the rows that they act on
  Sizes sizes_;
  Memory memory_;
  T* kept_ = nullptr;
  VectorView<T> tau_;
};

}  // namespace verla::detail::distributed
