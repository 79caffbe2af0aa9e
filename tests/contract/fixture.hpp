// Calls any declared routine through the entry, with all its memory between canaries.
#pragma once

#include "contract/example.hpp"
#include "library/routines.hpp"

namespace verla::testing {

struct Trial {
  const Example* example;
  Case given;
  Request request{};  ///< The layouts, in_place, scratch, reports, check and seed.

  /// A call on inputs of the test's own, which the routine's first example measures.
  static Trial of(std::string_view name, Case inputs, const Request& how = {}) {
    return {&Example::first_of(name), std::move(inputs), how};
  }

  [[nodiscard]] const detail::Routine& routine() const { return detail::find_routine(example->routine); }
  [[nodiscard]] Index count() const { return given.inputs[0].count; }
  [[nodiscard]] Trial with(const Request& other) const { return {example, given, other}; }
  [[nodiscard]] Trial member(Index b) const { return {example, given.member(b), request}; }
  [[nodiscard]] std::string describe() const;
};

struct Results {
  Outputs outputs;
  std::vector<Report> reports;

  const Dense& operator[](const char* name) const { return outputs.at(name); }
  [[nodiscard]] Results member(Index b) const;
};

/// The device memory of one trial.
class Operands {
 public:
  Operands(const Queue& queue, Dtype dtype, const Trial& trial);

  /// On any queue of the same device, without waiting.
  Event launch(const Queue& queue, const std::vector<Event>& after = {}) const;

  /// Copies the inputs of a trial of the same shape, without waiting.
  Event take_inputs(const Queue& queue, const Operands& source, const Ordering& ordering = {}) const;

  /// Waits for the queue that they were made on. Fails the running test if a canary was overwritten.
  [[nodiscard]] Results results() const;

  /// Fails the running test if an input changed that no output lies over.
  void expect_inputs_kept() const;

  // Each is null unless the trial has the caller bring it.
  [[nodiscard]] std::span<Report> reports() const;
  [[nodiscard]] std::span<std::byte> scratch() const { return scratch_ ? scratch_->span() : std::span<std::byte>{}; }

  detail::Request request;

 private:
  Trial trial_;
  std::vector<std::shared_ptr<GuardedArray>> arrays_;
  std::optional<GuardedBytes> reports_;
  std::optional<GuardedBytes> scratch_;
};

/// Waits. Fails the running test if the call changed an input or a canary.
Results run_trial(const Queue& queue, Dtype dtype, const Trial& trial);

class Contract : public Fixture {
 protected:
  /// One of each example.
  [[nodiscard]] std::vector<Trial> trials(Shape shape, Index count = 1);
  [[nodiscard]] std::vector<Trial> trials(const Shapes& shapes, Index count = 1);

  [[nodiscard]] Results run(const Trial& trial) const { return run(trial, queue); }
  [[nodiscard]] Results run(const Trial& trial, const Queue& on) const { return run_trial(on, dtype, trial); }

  /// Rounds the inputs.
  [[nodiscard]] Results call(const char* routine, std::vector<Dense> inputs, const CallOptions& options = {}) const;

  /// Whether the last member, and up to fifty others, are right, and all have this status, or else that of a success at
  /// once.
  [[nodiscard]] Verdict is_right(const Trial& trial, const Results& results, std::optional<Status> wanted = {}) const;
  [[nodiscard]] Verdict works(const Trial& trial) const { return is_right(trial, run(trial)); }

  /// Runs `test` with the fastest blocks and with tiny ones, with which small matrices take the paths of large ones.
  void on_both_routes(const std::function<void()>& test) const;

  /// One shape for the fused kernels, and one for the blocked paths.
  const Shapes small_and_large = effort<Shapes>({{7, 5}, {48, 35}}, {{7, 5}, {34, 6}}, {{34, 3}});
  /// Enough for every path, with tiny blocks.
  const Shape ragged{49, effort(11, 4, 4)};
};

Verdict same_bits(const Results& first, const Results& second);

/// Whether a single member has failed, with NaN in all its floating-point outputs.
Verdict is_refused(const Trial& trial, const Results& results);

/// Whether a single member has this status and index, NaN for an answer, and no rank.
Verdict is_told(const Results& results, Status status, Index index = -1);

inline Index rank_of(const Results& results) { return std::llround(results["ranks"](0, 0).real()); }

}  // namespace verla::testing
