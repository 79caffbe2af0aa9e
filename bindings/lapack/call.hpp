// One call of a LAPACK routine: its arguments, its workspace, the choice of a device, and its `info`.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string_view>

#include "views.hpp"

namespace verla::lapack {

/// From this order on, a GPU repays an eigenproblem's copies there and back. docs/lapack.md has the measurement.
inline constexpr Integer gpu_eigen_order = 96;

/// Whether a CHARACTER argument is one of these capitals, in either case.
bool is_one_of(const char* argument, std::string_view capitals);

/// An array that LAPACK would work in. Verla brings its own memory, and only writes the least length into it.
struct Workspace {
  int position;  ///< Of the length, among the arguments.
  verla_type type;
  void* data;
  Integer length;
  std::int64_t least;
  std::int64_t accepted = least;  ///< Some of LAPACK's routines take less than they document.
};

class Call {
 public:
  /// `name` is in capitals, as xerbla wants it.
  Call(const char* name, Integer* info) : name_(name), info_(info) { *info = 0; }

  /// Blames the argument at this position, unless an earlier one has been.
  void require(int position, bool holds) const {
    if (!holds && *info_ == 0) *info_ = -position;
  }

  /// Calls xerbla for a bad argument, and answers a workspace query. Otherwise runs `work`, which sets `outputs`.
  void run(std::initializer_list<Workspace> workspaces, std::initializer_list<verla_view> outputs,
           const std::function<void()>& work) const;

  /// Gives `work` a queue: that of the GPU if it is `large`, and the CPU's if there is no room there.
  [[nodiscard]] verla_status solve(bool large, const std::function<verla_status(verla_queue*)>& work) const;

  /// Tells on standard error why the outputs are not to be trusted.
  void warn(const char* outcome, const char* cause) const;

  /// Fills the outputs with NaN, and tells the cause on standard error.
  void spoil(std::initializer_list<verla_view> outputs, const char* cause) const;

  /// Does that, and sets `info` to 1.
  void fail(std::initializer_list<verla_view> outputs, const char* cause) const;

  /// Prints the routine's name and these words if VERLA_LAPACK_TRACE is set.
  void trace(const char* how, const char* where) const;

 private:
  const char* name_;
  Integer* info_;
};

}  // namespace verla::lapack
