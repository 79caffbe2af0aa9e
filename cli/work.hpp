// What the commands that factor a matrix do alike: open the device, read, and solve against the clock.
#pragma once

#include <chrono>

#include "commands/devices.hpp"
#include "output.hpp"
#include "progress.hpp"
#include "summary.hpp"
#include "verla/error.hpp"

namespace verla::cli {

/// The scale, norm and pivot of a column, which even one with no rows has; in entries of the narrowest type.
inline constexpr double entries_beside_each_column = 16;

class Work {
 public:
  /// `operations` is about how many the solve takes.
  Work(const Options& options, Summary& summary, double operations)
      : queue(open_device(options, summary)),
        progress_(queue, operations),
        summary_(summary),
        writes_(!options.directory.empty()) {}

  template <Scalar T>
  Dense<T> load(Input& input, Triangle part = Triangle::both) const {
    progress_.show("reading");
    return input.load<T>(part);
  }

  /// Returns solver(). Whether it fails or not, the summary gets its time, and its report beside the check's `limit`.
  template <class Solver>
  auto solve(double limit, Solver solver) const {
    const auto start = std::chrono::steady_clock::now();
    const auto conclude = [&](const Report& report) {
      summary_.seconds(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
      summary_.report(report, limit);
    };
    try {
      auto result = solver();
      conclude(result.report);
      if (writes_) progress_.show("writing");
      return result;
    } catch (const NumericalError& error) {
      if (!error.failures().empty()) conclude(error.failures().front().report);
      throw;
    }
  }

  const Queue queue;

 private:
  Progress progress_;
  Summary& summary_;
  bool writes_;
};

/// What a command that factors one input works with.
struct Factorization {
  const Options& options;
  Input& input;
  Output& output;
  const Work& work;
  Summary& summary;
};

}  // namespace verla::cli
