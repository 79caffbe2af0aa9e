// Opens a library and runs its routines, always in child processes.
#pragma once

#include "audit/problems.hpp"

namespace verla::cli::audit {

struct Outcome {
  Verdict verdict = Verdict::not_tried;
  std::string cause;  ///< Of a crash or a hang.
};

class Supervisor {
 public:
  /// Lists what the library has. Throws Refusal if it does not load, and Finding if loading crashes or hangs.
  Supervisor(std::function<Library()> open, double patience);

  /// For each member of each problem in turn. After a crash a new child goes on, and after a hang too, up to a point.
  [[nodiscard]] std::vector<Outcome> run(std::size_t routine, const std::vector<Problem>& problems) const;

  std::string description;
  std::string remark;
  std::vector<Routine> routines;  ///< Without their functions.

 private:
  std::function<Library()> open_;
  double patience_;
};

}  // namespace verla::cli::audit
