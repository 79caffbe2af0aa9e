// Validation of a Problem: what a rank can see alone, and what the ranks must have in common.
#pragma once

#include "distributed/team.hpp"

namespace verla::detail::distributed {

const char* name_of(Task task);

/// Throws InvalidArgument on this rank alone.
void expect_valid(const Team& team, const char* routine, const mpi::Layout& layout);
void expect_valid(const Team& team, const Problem& problem);

/// Collective, for problems that are valid.
void expect_alike(Team& team, const Problem& problem);

/// Throws InvalidArgument unless so many eigenpairs fit.
void expect_room(Index found, Index values, std::optional<Index> vectors);

}  // namespace verla::detail::distributed
