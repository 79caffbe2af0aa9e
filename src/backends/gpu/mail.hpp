// Numbers that groups of one launch_together hand to each other.
//
// Each word of 64 bits carries a stamp beside 32 bits of the number. So a reader needs no flag and no fence, and a
// number takes one trip through the L2 cache. A box starts as zero, and no stamp is.
#pragma once

#include <cstdint>

#include "backends/gpu/work_group.hpp"

namespace verla::detail::gpu {

/// A box for one Content. Its words lie `stride` apart, so that neighbouring lanes' boxes can be neighbours.
/// In a cluster each group has its own, in shared memory.
template <class Content, bool InCluster = false>
struct Mailbox {
  static constexpr int words = sizeof(Content) / sizeof(std::uint32_t);
  struct Words {
    std::uint32_t at[words];
  };

  std::uint64_t* first;
  int stride;
  std::uint32_t stamp;

  VERLA_DEVICE void send(const Content& content, int rank_in_cluster = 0) const {
    const auto parts = same_bits<Words>(content);
    VERLA_UNROLL
    for (int k = 0; k < words; ++k) {
      const std::uint64_t word = std::uint64_t{stamp} << 32U | parts.at[k];
      InCluster ? post_in_cluster(first + k * stride, rank_in_cluster, word) : post(first + k * stride, word);
    }
  }

  /// Returns whether all of it had arrived.
  VERLA_DEVICE bool look(Content& content) const {
    Words parts;
    bool arrived = true;
    VERLA_UNROLL
    for (int k = 0; k < words; ++k) {
      const std::uint64_t word = InCluster ? peek_in_cluster(first + k * stride) : peek(first + k * stride);
      arrived &= word >> 32U == stamp;
      parts.at[k] = static_cast<std::uint32_t>(word);
    }
    content = same_bits<Content>(parts);
    return arrived;
  }
};

}  // namespace verla::detail::gpu
