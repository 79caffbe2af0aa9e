// Products of a distributed matrix with the probes of docs/check.md. They run on each rank's CPU, in whatever layout
// the matrix has, through the check's own kernels. Every rank has whole blocks of probes, with the same bits.
#pragma once

#include <algorithm>

#include "check/jobs.hpp"
#include "distributed/input.hpp"

namespace verla::detail::distributed {

template <class T>
class Prober {
 public:
  using R = Real<T>;
  using Block = MatrixView<T>;

  /// For matrices of at most n × n. It has X, and `blocks` more.
  Prober(Team& team, Index n, Index blocks, std::uint64_t seed) : team_(team), n_(n) {
    memory_ = team.carve([&](Arena& arena) {
      blocks_ = arena.host().array<T>(n * probe_count, blocks + 1);
      own_ = arena.host().array<T>(n * probe_count, 4);
      spare_ = arena.host().array<T>(team.spare_for(n * probe_count));
      squares_ = arena.host().array<double>(1 + team.spare_for(1));
      tile_ = arena.host().matrices<T>(lesser(n, tile_order), lesser(n, tile_order), 1);
      lines_ = arena.host().array<Index>(n, 2);
    });
    std::fill_n(blocks_, n * probe_count, T{});
    if (team.rank() == 0) team.on_host([&](Stream& stream) { stream.run(DrawProbes<T>{x(), seed}); });
    team.broadcast(0, blocks_, n * probe_count * Index{sizeof(T)});
  }

  [[nodiscard]] Block x() const { return column_major(blocks_, n_, probe_count); }
  [[nodiscard]] Block x(Index rows) const { return x().block(0, 0, rows, probe_count); }
  [[nodiscard]] Block block(Index k, Index rows) const {
    return column_major(blocks_ + (k + 1) * n_ * probe_count, rows, probe_count);
  }

  enum class Form : std::uint8_t { plain, adjoint, both };

  /// y = M·x, Mᴴ·x or their sum, where M has the entries rule(entry, i, j).
  template <class Rule>
  void multiply(const Scattered<const T>& m, Form form, Block x, Block y, const Rule& rule) const {
    through_tiles(m, form, x, y, [&](MatrixView<const T> part, const Index* rows, const Index* cols) {
      for (Index j = 0; j < part.cols; ++j) {
        for (Index i = 0; i < part.rows; ++i) tile_(i, j) = rule(part(i, j), rows[i], cols[j]);
      }
      return MatrixView<const T>(tile_.block(0, 0, part.rows, part.cols));
    });
  }

  void multiply(const Scattered<const T>& m, Form form, Block x, Block y) const {
    through_tiles(m, form, x, y, [](MatrixView<const T> part, const Index*, const Index*) { return part; });
  }

  /// y = A·x for the scaled matrix, as S·x + Sᴴ·x. Returns ‖A‖².
  R multiply(const Hermitian<T>& a, Block x, Block y) const {
    const Diagonals named = a.named();
    double squares = 0;
    multiply(a.matrix, Form::both, x, y, [&](const T& entry, Index i, Index j) {
      if (!named.holds(i, j)) return T{};
      const T scaled = a.scale.apply(i == j ? make_scalar<T>(real_part(entry)) : entry, i, j);
      const bool mirrored = i != j && a.triangle != Triangle::both;
      squares += mirrored ? 2 * squared_modulus(scaled) : squared_modulus(scaled);
      return mirrored ? scaled : scaled * R{0.5};
    });
    squares_[0] = squares;
    team_.sum(squares_, 1, squares_ + 1);
    return static_cast<R>(squares_[0]);
  }

  /// The sum of |term(i, k)|² over a block.
  template <class Term>
  static R squares(Index rows, const Term& term) {
    double total = 0;
    for (Index k = 0; k < probe_count; ++k) {
      for (Index i = 0; i < rows; ++i) total += squared_modulus(term(i, k));
    }
    return static_cast<R>(total);
  }

  static R squared_distance(Block x, Block y) {
    return squares(x.rows, [&](Index i, Index k) { return x(i, k) - y(i, k); });
  }

 private:
  static constexpr Index tile_order = 256;

  template <class TileOf>
  void through_tiles(const Scattered<const T>& m, Form form, Block x, Block y, const TileOf& tile_of) const {
    struct Side {
      Index* lines;
      Block x;
      Block y;  // the negative of the product
    };
    const auto side = [&](Index k, const Axis& axis, bool is_read) {
      const Share share = axis.of(team_.rank());
      const auto block = [&](Index at) {
        return column_major(own_ + at * n_ * probe_count, share.count(), probe_count);
      };
      const Side own{lines_ + k * n_, block(2 * k), block(2 * k + 1)};
      for (Index i = 0; i < own.x.rows; ++i) {
        own.lines[i] = share.global(i);
        for (Index p = 0; p < probe_count; ++p) own.x(i, p) = is_read ? x(own.lines[i], p) : T{};
      }
      std::fill_n(own.y.data, own.y.rows * probe_count, T{});
      return own;
    };
    const Side rows = side(0, m.rows, form != Form::plain);
    const Side cols = side(1, m.cols, form != Form::adjoint);
    team_.on_host([&](Stream& stream) {
      for (Index j = 0; j < m.local.cols; j += tile_order) {
        for (Index i = 0; i < m.local.rows; i += tile_order) {
          const Index height = lesser(tile_order, m.local.rows - i);
          const Index width = lesser(tile_order, m.local.cols - j);
          const auto tile = tile_of(m.local.block(i, j, height, width), rows.lines + i, cols.lines + j);
          const auto down = [&](Block all) { return all.block(i, 0, height, probe_count); };
          const auto across = [&](Block all) { return all.block(j, 0, width, probe_count); };
          if (form != Form::adjoint)
            stream.run(ProbeMatrix<T>{.a = plain(tile), .x = across(cols.x), .y = down(rows.y), .subtract = true});
          if (form != Form::plain)
            stream.run(ProbeMatrix<T>{.a = adjoint(tile), .x = down(rows.x), .y = across(cols.y), .subtract = true});
        }
      }
    });
    std::fill_n(y.data, y.rows * probe_count, T{});
    const auto deliver = [&](const Side& own) {
      for (Index p = 0; p < probe_count; ++p) {
        for (Index i = 0; i < own.y.rows; ++i) y(own.lines[i], p) -= own.y(i, p);
      }
    };
    if (form != Form::adjoint) deliver(rows);
    if (form != Form::plain) deliver(cols);
    team_.sum(y.data, y.rows * probe_count, spare_);
  }

  Team& team_;
  Index n_;
  Memory memory_;
  T* blocks_ = nullptr;
  T* own_ = nullptr;
  T* spare_ = nullptr;
  double* squares_ = nullptr;
  MatrixView<T> tile_;
  Index* lines_ = nullptr;
};

}  // namespace verla::detail::distributed
