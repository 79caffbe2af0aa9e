// What every exported routine starts with. Fortran passes the lengths of its characters after all else, so they can be
// left out.
#pragma once

#include "library.hpp"
#include "loader.hpp"
#include "views.hpp"

namespace verla::lapack {

/// Without libverla, gives the call to the program's own LAPACK, with the lengths of up to three characters.
template <class... Arguments>
bool passed_on(const char* name, const void* caller, Arguments... arguments) {
  void* const routine = library() == nullptr ? displaced_routine(name, caller) : nullptr;
  if (routine != nullptr)
    reinterpret_cast<void (*)(Arguments..., std::size_t, std::size_t, std::size_t)>(routine)(arguments..., 1, 1, 1);
  return routine != nullptr;
}

using In = const Integer*;

#define VERLA_EXPORT extern "C" __attribute__((visibility("default"))) void

#define VERLA_PASS_ON(...) \
  if (passed_on(__func__, __builtin_return_address(0), __VA_ARGS__)) return

}  // namespace verla::lapack
