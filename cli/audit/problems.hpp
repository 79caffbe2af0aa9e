// What a routine is given, and how its answers are judged.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "audit/library.hpp"
#include "verify/specimens/generators.hpp"

namespace verla::cli::audit {

enum class Verdict : std::uint8_t { right, wrong, not_finite, refused, crashed, hung, not_tried };

inline constexpr std::array<const char*, 7> verdict_names{"right",   "wrong", "not_finite", "refused",
                                                          "crashed", "hung",  "not_tried"};

/// One call: a matrix, or a batch of one order.
struct Problem {
  std::vector<specimens::NamedMatrix> members;
  Triangle triangle = Triangle::lower;
  bool is_known_fault = false;  ///< It is one that a well-known library has got wrong, and not of the families.
  int repeats = 1;              ///< All must be right.
  bool has_no_answer = false;   ///< Its last member is to be refused.

  [[nodiscard]] Index order() const { return members.front().matrix.rows; }
};

class Problems {
 public:
  /// Small orders come first, since a routine that hangs is soon given up.
  explicit Problems(std::vector<Index> orders) : orders_(std::move(orders)) { std::ranges::sort(orders_); }

  /// The twenty families in each order, and then the known faults that concern the routine.
  std::vector<Problem> of(const Routine& routine);

 private:
  std::vector<Index> orders_;
  std::map<std::tuple<const Family*, specimens::Dtype, Index>, std::vector<specimens::NamedMatrix>> families_;
};

/// A verdict for each member. Calls `alive` after each repeat.
std::vector<Verdict> attempt(const Routine& routine, const Problem& problem, const std::function<void()>& alive);

}  // namespace verla::cli::audit
