// For a file named *_tasks.cpp, which is compiled once for each back end. runtime/task.hpp says what a task is.
#pragma once

#ifdef VERLA_WORK_GROUP_LAYER
#include "backends/gpu/tasks.hpp"
#else
#include "backends/cpu/tasks.hpp"
#endif

namespace verla::detail {

/// provide<Jobs...>() gives a stream those jobs.
#ifdef VERLA_WORK_GROUP_LAYER
using gpu::TaskRunner;
#else
using cpu::TaskRunner;
#endif

}  // namespace verla::detail
