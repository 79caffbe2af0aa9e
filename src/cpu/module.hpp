// The CPU back end, which is built into the library.
#pragma once

#include <cstdint>
#include <memory>

#include "backend/stream.hpp"
#include "verla/queue.hpp"

namespace verla::detail::cpu {

enum class InstructionSet : std::uint8_t { baseline, avx2, avx512 };

/// The widest that this processor runs.
VERLA_API InstructionSet best_instruction_set();

/// The processor must be able to run `instructions`.
VERLA_API std::shared_ptr<Stream> open_stream(const QueueOptions& options, InstructionSet instructions);

/// Makes a stream of an ancestor work in this process, if it is the CPU's and was idle at the fork.
bool resume_after_fork(Stream& stream);

/// For example "AVX-512, 16 threads".
std::string describe_defaults();

}  // namespace verla::detail::cpu
