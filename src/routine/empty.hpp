// A call in which only the ranks have entries.
#pragma once

#include "routine/entry.hpp"

namespace verla::detail {

/// Reports `ok`, and ranks of zero.
inline void solve_empty(Scratch& scratch, const Context& context, VectorView<Index> ranks) {
  const auto zeros = scratch.vectors<Index>(1, ranks.count);
  if (context.stream == nullptr) return;
  report_empty(*context.stream, context.reports, ranks.count);
  context.stream->zero_bytes(zeros.data, checked_product({ranks.count, sizeof(Index)}));
  context.stream->run(CopyStrided{raw(as_columns(zeros)), raw(as_columns(ranks))});
}

}  // namespace verla::detail
