// What a device is like. From this each folder's tuning.hpp works out its own table of block sizes and crossovers.
#pragma once

#include <any>
#include <cstdint>
#include <map>
#include <typeindex>

#include "verla/scalar.hpp"

namespace verla::detail {

enum class Blocks : std::uint8_t {
  fastest,
  other,  ///< For a second attempt, which is to share no block size and no fused kernel with the first.
  tiny,   ///< For tests and the doctor: small matrices take the paths of large ones, with ragged last blocks.
};

class Tuning {
 public:
  bool gpu = false;
  bool wide_vectors = false;  ///< A CPU has AVX-512.
  bool slow_double = false;   ///< A GPU's double runs at less than half the rate of its float.
  bool groups_wait = true;    ///< A GPU's groups may wait for one another, since one that has started keeps running.

  Index piece_bytes = 0;       ///< A batch is solved in pieces that need about this much scratch, or one at a time.
  Index workers = 1;           ///< Pieces that can run side by side,
  Index worker_order = 0;      ///< for matrices up to this order. Larger ones share the whole device.
  Index busy_threads = 0;      ///< So many keep a GPU busy. Work with fewer items gives each a whole warp.
  Index together_groups = 0;   ///< The most that launch_together takes, for each of a kernel's resident_groups.
  Index group_threads = 0;     ///< The most that a GPU's group may have,
  Index group_bytes = 0;       ///< and the most shared memory.
  Index cached_bytes = 0;      ///< What a GPU's L2 cache can be trusted to hold.
  Index long_sum_rows = 1024;  ///< Inner products of very long columns are cut into runs of this.
  Index chain_terms = 0;       ///< If Multiply adds its terms in one chain: ReflectorWork limits it by this.

  /// A Table is constructed from a Tuning.
  template <class Table>
  [[nodiscard]] Table of() const {
    const auto found = changed_.find(typeid(Table));
    return found == changed_.end() ? Table(*this) : std::any_cast<Table>(found->second);
  }

  /// For setting a table's entries by hand.
  template <class Table>
  Table& change() {
    return std::any_cast<Table&>(changed_.try_emplace(typeid(Table), Table(*this)).first->second);
  }

  [[nodiscard]] Blocks blocks() const { return blocks_; }

  /// It forgets what was set by hand.
  void choose(Blocks blocks) {
    blocks_ = blocks;
    changed_.clear();
  }

  /// One size for each kind of Blocks.
  [[nodiscard]] Index size(Index fastest, Index tiny) const {
    return blocks_ == Blocks::fastest ? fastest : blocks_ == Blocks::other ? (fastest + 1) / 2 : tiny;
  }

 private:
  Blocks blocks_ = Blocks::fastest;
  std::map<std::type_index, std::any> changed_;
};

}  // namespace verla::detail
