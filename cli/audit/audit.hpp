// verla audit
#pragma once

#include <string>
#include <vector>

#include "options.hpp"
#include "summary.hpp"

namespace verla::cli {

struct AuditArguments {
  std::string library;
  std::string device;  ///< Empty for the one that the library itself works on.
  std::vector<Index> orders{8, 32, 48, 200};
  double patience = 30;
};

/// Throws Finding unless every answer is right.
void run_audit(const AuditArguments& arguments, const Options& options, Summary& summary);

}  // namespace verla::cli
