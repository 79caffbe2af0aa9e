#include "audit/child.hpp"
#include "io/refusal.hpp"

namespace verla::cli::audit {

ChildResult run_in_child(double /*patience*/, const std::function<void(const Tell&)>& /*work*/) {
  throw Refusal("the audit runs a library in a forked process, which Windows does not have");
}

}  // namespace verla::cli::audit
