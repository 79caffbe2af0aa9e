// What the drop-in finds at run time: libverla, or failing that the program's own LAPACK.
#pragma once

#include "verla/verla.h"

namespace verla::lapack {

struct Library {
  decltype(&verla_message) message;
  decltype(&verla_queue_create) queue_create;
  decltype(&verla_queue_device) queue_device;
  decltype(&verla_queue_destroy) queue_destroy;
  decltype(&verla_eigh) eigh;
  decltype(&verla_geqrf) geqrf;
  decltype(&verla_ungqr) ungqr;
  decltype(&verla_unmqr) unmqr;
  void* handle;
};

/// The libverla beside the drop-in. Null if it does not load, which is told once on standard error.
const Library* library();

/// Any other function of that libverla. Null if it did not load, or is older than the drop-in and lacks it.
void* library_function(const char* name);

inline constexpr const char* library_too_old = "libverla is older than the drop-in";

}  // namespace verla::lapack
