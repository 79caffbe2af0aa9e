// The words in which failures are told. XLA's threads cannot ask Python for them, so the package takes them from here.
#pragma once

#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "verla/report.hpp"

namespace verla::python {

/// A matrix's index along each axis of the batch.
using Position = std::vector<Index>;

/// A matrix that failed, and the pivot at which it did, or −1.
using Failed = std::tuple<Position, Status, Index>;

/// A copy that is never freed, as a queue may name the caller of a call long after it.
const char* lasting(std::string_view caller);

/// `first` has the failures that are named, of `total`.
std::string describe_failures(std::string_view caller, const std::vector<Failed>& first, Index total);

/// Why a derivative is refused, and for which matrices.
std::string describe_refusal(std::string_view reason, const std::vector<Position>& first);

}  // namespace verla::python
