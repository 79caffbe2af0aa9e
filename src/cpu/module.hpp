// The CPU back end, which is built into the library.
#pragma once

#include <cstdint>
#include <memory>

#include "backend/stream.hpp"

namespace verla::detail::cpu {

enum class InstructionSet : std::uint8_t { baseline, avx2, avx512 };

/// The widest that this processor runs.
VERLA_API InstructionSet best_instruction_set();

/// `threads` = 0 takes OpenMP's default. The processor must be able to run `instructions`.
VERLA_API std::shared_ptr<Stream> open_stream(int threads, InstructionSet instructions);

/// For example "AVX-512, 16 threads".
std::string describe_defaults();

}  // namespace verla::detail::cpu
