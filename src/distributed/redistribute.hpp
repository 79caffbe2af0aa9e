// Moves the entries of a matrix in host memory from one distribution to another.
//
// In round d a rank sends to the one d places on, a few columns at a time. Both ends walk their common entries in the
// same order, so no index travels.
#pragma once

#include "distributed/distribution.hpp"
#include "runtime/task.hpp"

namespace verla::detail::distributed {

/// The entries that one rank has in one distribution, and another rank in another.
class Overlap {
 public:
  struct Line {
    Index local;
    Index global;
  };

  /// Tiles keep a transposed matrix in the cache.
  static constexpr Index tile_rows = 64;
  static constexpr Index tile_cols = 16;

  Overlap() = default;
  Overlap(Scratch& scratch, Index rows, Index cols)
      : rows_{scratch.array<Line>(rows)}, cols_{scratch.array<Line>(cols)} {}

  /// A message has room for `room` entries, which is at least tile_cols columns.
  template <class Own, class Other>
  void find(const Own& own, int rank, const Other& other, int peer, Index room) {
    rows_.find(own.rows.of(rank), other.rows.of(peer));
    cols_.find(own.cols.of(rank), other.cols.of(peer));
    message_cols_ = room / greater(rows_.count, Index{1}) / tile_cols * tile_cols;
  }

  [[nodiscard]] Index messages() const { return rows_.count == 0 ? 0 : divide_up(cols_.count, message_cols_); }

  /// Calls visit(row, column) for the entries of a message that are in `part`.
  template <class Visit>
  void walk(Index message, Diagonals part, Visit visit) const {
    const Index end = lesser(cols_.count, (message + 1) * message_cols_);
    for (Index left = message * message_cols_; left < end; left += tile_cols) {
      const Index right = lesser(end, left + tile_cols);
      for (Index top = 0; top < rows_.count; top += tile_rows) {
        const Index bottom = lesser(rows_.count, top + tile_rows);
        if (rows_.lines[bottom - 1].global - cols_.lines[left].global < part.lowest) continue;
        if (rows_.lines[top].global - cols_.lines[right - 1].global > part.highest) break;
        for (Index j = left; j < right; ++j) {
          const Line column = cols_.lines[j];
          for (Index i = top; i < bottom; ++i) {
            if (part.holds(rows_.lines[i].global, column.global)) visit(rows_.lines[i], column);
          }
        }
      }
    }
  }

 private:
  struct Lines {
    Line* lines = nullptr;
    Index count = 0;

    void find(const Share& own, const Share& other) {
      count = 0;
      for (Index local = 0, end = own.count(); local < end; ++local) {
        if (const Index global = own.global(local); other.has(global)) lines[count++] = {local, global};
      }
    }
  };

  Lines rows_;
  Lines cols_;
  Index message_cols_ = 0;
};

/// Calls take(entry of `to`, entry of `from`, i, j) for each (i, j) in `part`, on the rank that has it in `to`. No
/// other entry of `from` is read. `to` may be larger.
template <class From, class To, class Take>
void redistribute(Team& team, const Scattered<From>& from, const Scattered<To>& to, Diagonals part, Take take) {
  using Entry = std::remove_const_t<From>;
  using Line = Overlap::Line;
  const Index room = 2 * Overlap::tile_cols * greater(from.rows.size, Index{1});
  Overlap leaving;
  Overlap arriving;
  Entry* sent = nullptr;
  Entry* received = nullptr;
  const Memory memory = team.carve([&](Arena& arena) {
    leaving = Overlap(arena.host(), from.local.rows, from.local.cols);
    arriving = Overlap(arena.host(), to.local.rows, to.local.cols);
    sent = arena.host().array<Entry>(room);
    received = arena.host().array<Entry>(room);
  });
  Scattered<To> wanted = to;
  wanted.cols.size = from.cols.size;

  for (int round = 0; round < team.size(); ++round) {
    const int next = (team.rank() + round) % team.size();
    const int last = (team.rank() + team.size() - round) % team.size();
    leaving.find(from, team.rank(), wanted, next, room);
    arriving.find(wanted, team.rank(), from, last, room);
    for (Index message = 0; message < greater(leaving.messages(), arriving.messages()); ++message) {
      Entry* end = sent;
      leaving.walk(message, part, [&](Line i, Line j) { *end++ = from.local(i.local, j.local); });
      if (round > 0) {
        team.trade(message < leaving.messages() ? next : Team::nobody, sent, (end - sent) * Index{sizeof(Entry)},
                   message < arriving.messages() ? last : Team::nobody, received, room * Index{sizeof(Entry)});
      }
      const Entry* entry = round > 0 ? received : sent;
      arriving.walk(message, part,
                    [&](Line i, Line j) { take(to.local(i.local, j.local), *entry++, i.global, j.global); });
    }
  }
}

}  // namespace verla::detail::distributed
