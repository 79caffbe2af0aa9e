// The report of a routine that has no check.
#pragma once

#include "numerics/verdict.hpp"
#include "runtime/task.hpp"

namespace verla::detail {

template <class R>
struct RangeVerdict {
  const Survey<R>* inputs;
  const Survey<R>* outputs;

  VERLA_INLINE Report operator()(Index b, Index /*i*/, Index /*j*/) const {
    return judge_unmeasured(inputs[b], is_finite(outputs[b].largest));
  }
};

template <class R>
using JudgeRange = Tabulate<Report, RangeVerdict<R>>;

}  // namespace verla::detail
