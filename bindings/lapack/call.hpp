// One call of a LAPACK routine: its arguments, its workspace, the choice of a device, and its `info`.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string_view>

#include "verla/verla.h"

namespace verla::lapack {

/// Fortran's default INTEGER.
using Integer = std::int32_t;

/// Whether a CHARACTER argument is one of these capitals, in either case.
bool is_one_of(const char* argument, std::string_view capitals);

/// A matrix stored by columns.
verla_view matrix(verla_type type, void* data, Integer rows, Integer cols, Integer leading);

/// An array that LAPACK would work in. Verla brings its own memory, and only writes the least length into it.
struct Workspace {
  int position;  ///< Of the length, among the arguments.
  verla_type type;
  void* data;
  Integer length;
  std::int64_t least;
};

class Call {
 public:
  /// `name` is in capitals, as xerbla wants it.
  Call(const char* name, Integer* info) : name_(name), info_(info) { *info = 0; }

  /// Blames the argument at this position, unless an earlier one has been.
  void require(int position, bool holds) const {
    if (!holds && *info_ == 0) *info_ = -position;
  }

  /// Calls xerbla for a bad argument, and answers a workspace query. Otherwise runs `work`, on the GPU if it is
  /// `large`. A failure is told on standard error and fills the outputs with NaN. Returns false only then.
  [[nodiscard]] bool run(std::initializer_list<Workspace> workspaces, bool large,
                         std::initializer_list<verla_view> outputs,
                         const std::function<verla_status(verla_queue*)>& work) const;

 private:
  [[nodiscard]] bool solve(bool large, const std::function<verla_status(verla_queue*)>& work) const;

  const char* name_;
  Integer* info_;
};

}  // namespace verla::lapack
