#include "routine/teamwork.hpp"

#include <algorithm>

#include "backends/cpu/processor.hpp"
#include "backends/cpu/team.hpp"

namespace verla::detail {

void solve_in_team(Stream& stream, const Request& request, cpu::Callback<> solve) {
  constexpr Index least_entries = Index{128} * 128;  // from here on, threads save more than it takes to wake them
  if (stream.tuning.gpu) return solve();
  const bool large = std::ranges::any_of(request.operands, [](const AnyView& operand) {
    return operand.layout.rows * operand.layout.cols >= least_entries;
  });
  cpu::Team::assemble(large ? cpu::processor_of(stream).threads.count() : 1, solve);
}

}  // namespace verla::detail
