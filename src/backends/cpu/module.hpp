// The CPU back end, which is built into the library.
#pragma once

#include <memory>

#include "backends/cpu/simd/operands.hpp"
#include "runtime/stream.hpp"
#include "verla/queue.hpp"

namespace verla::detail::cpu {

/// The widest that this processor runs.
VERLA_API InstructionSet best_instruction_set();

/// The processor must be able to run `instructions`.
VERLA_API std::shared_ptr<Stream> open_stream(const QueueOptions& options, InstructionSet instructions);

/// Gives the stream the kernels of every folder. The build writes it, from src/library/kernels.cmake.
void provide_kernels(Stream& stream);

}  // namespace verla::detail::cpu
