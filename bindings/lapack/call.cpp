#include "call.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "library.hpp"
#include "queues.hpp"

// The program's handler, or its LAPACK's. Defining one here would take the place of LAPACK's for all its routines.
extern "C" [[gnu::weak, gnu::visibility("default")]] void xerbla_(const char* name, const std::int32_t* position,
                                                                  std::size_t length);

namespace verla::lapack {
namespace {

bool is_single(std::int32_t type) { return type == VERLA_FLOAT32 || type == VERLA_COMPLEX64; }
int parts_of(std::int32_t type) { return type == VERLA_COMPLEX64 || type == VERLA_COMPLEX128 ? 2 : 1; }

/// LAPACK's formulas pass the range of an INTEGER from n = 32,767 on. No caller could meet them, and none has to.
Integer least_length(const Workspace& workspace) {
  constexpr std::int64_t largest_float = 0x7fffff80;
  return workspace.least > largest_float ? 1 : static_cast<Integer>(std::max<std::int64_t>(workspace.least, 1));
}

/// Rounds up, so that the length that the caller reads back is accepted.
template <class R>
void write_length(const Workspace& workspace) {
  const Integer length = least_length(workspace);
  auto* const parts = static_cast<R*>(workspace.data);
  std::fill_n(parts, parts_of(workspace.type), R{0});
  parts[0] = static_cast<R>(length);
  if (static_cast<double>(parts[0]) < length) parts[0] = static_cast<R>(std::nextafter(parts[0], INFINITY));
}

void blame(const char* name, Integer position) {
  if (xerbla_ != nullptr) {
    xerbla_(name, &position, std::strlen(name));
  } else {
    std::fprintf(stderr, "verla-lapack: argument %d of %s has an illegal value\n", position, name);
  }
}

}  // namespace

bool is_one_of(const char* argument, std::string_view capitals) {
  return capitals.find(static_cast<char>(std::toupper(static_cast<unsigned char>(*argument)))) !=
         std::string_view::npos;
}

void Call::run(std::initializer_list<Workspace> workspaces, std::initializer_list<verla_view> outputs,
               const std::function<void()>& work) const {
  const bool query = std::ranges::any_of(workspaces, [](const Workspace& each) { return each.length == -1; });
  for (const Workspace& each : workspaces)
    require(each.position, query || each.length >= std::clamp<std::int64_t>(each.accepted, 1, least_length(each)));
  if (*info_ != 0) return blame(name_, -*info_);
  if (!query) library() != nullptr ? work() : fail(outputs, "there is neither libverla nor another LAPACK");
  for (const Workspace& each : workspaces) {
    if (each.type == VERLA_INT32) {
      *static_cast<Integer*>(each.data) = least_length(each);
    } else {
      (is_single(each.type) ? write_length<float> : write_length<double>)(each);
    }
  }
}

verla_status Call::solve(bool large, const std::function<verla_status(verla_queue*)>& work) const {
  const auto attempt = [&](verla_queue* queue) {
    if (queue == nullptr) return VERLA_DEVICE_ERROR;
    trace("on ", library()->queue_device(queue));
    return work(queue);
  };
  verla_queue* const chosen = queue_for(large);
  const verla_status status = attempt(chosen);
  // A GPU works on a copy, so the caller's arrays are still whole.
  const bool outgrew_gpu = status == VERLA_OUT_OF_MEMORY && chosen != host_queue();
  return outgrew_gpu ? attempt(host_queue()) : status;
}

void Call::warn(const char* outcome, const char* cause) const {
  std::fprintf(stderr, "verla-lapack: %s has no trustworthy answer, and gives %s: %s\n", name_, outcome, cause);
}

void Call::spoil(std::initializer_list<verla_view> outputs, const char* cause) const {
  warn("NaN", cause);
  for (const verla_view& output : outputs) fill_with_nan(output);
}

void Call::fail(std::initializer_list<verla_view> outputs, const char* cause) const {
  spoil(outputs, cause);
  *info_ = 1;
}

void Call::trace(const char* how, const char* where) const {
  static const bool traces = std::getenv("VERLA_LAPACK_TRACE") != nullptr;
  if (traces) std::fprintf(stderr, "verla-lapack: %s %s%s\n", name_, how, where);
}

}  // namespace verla::lapack
