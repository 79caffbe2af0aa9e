// Where the drop-in works. A queue is null if it cannot be opened, and verla_message then says why.
#pragma once

#include "verla/verla.h"

namespace verla::lapack {

/// This thread's queue on the CPU.
verla_queue* host_queue();

/// That of the device which VERLA_LAPACK_DEVICE names. By default, the best device's for large work.
verla_queue* queue_for(bool large);

}  // namespace verla::lapack
