// One thing to measure, and what measuring it gave.
#pragma once

#include <complex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "verla/verla.hpp"

namespace verla::bench {

/// Written ROUTINE:DTYPE:SHAPE:INPUT, such as eigh:float32:4096x32:gaussian. The suite gives the last two a meaning.
struct Case {
  std::string routine;
  std::string dtype;
  std::vector<Index> shape;
  std::string input;  ///< Empty for the suite's usual one.

  /// Throws InvalidArgument.
  static Case parse(const std::string& name);

  [[nodiscard]] std::string name() const;

  /// Throws InvalidArgument, saying what was expected in this case's name.
  [[noreturn]] void reject(const std::string& expected) const;

  /// Returns visit<T>() for the T that `dtype` names.
  template <class Visit>
  [[nodiscard]] auto with_type(Visit visit) const {
    if (dtype == dtype_name<float>) return visit.template operator()<float>();
    if (dtype == dtype_name<double>) return visit.template operator()<double>();
    if (dtype == dtype_name<std::complex<float>>) return visit.template operator()<std::complex<float>>();
    if (dtype == dtype_name<std::complex<double>>) return visit.template operator()<std::complex<double>>();
    reject("float32, float64, complex64 or complex128");
  }
};

struct Timing {
  std::string name;
  std::vector<double> seconds;  ///< Of each run, ascending. Empty if there is a problem.
  std::string problem;

  [[nodiscard]] bool valid() const { return !seconds.empty(); }
  [[nodiscard]] double best() const { return seconds.front(); }
  [[nodiscard]] double median() const { return (seconds[(seconds.size() - 1) / 2] + seconds[seconds.size() / 2]) / 2; }
};

/// Seconds by stage, in the order in which the stages first ran.
using Stages = std::vector<std::pair<std::string, double>>;

struct Result {
  Case measured;
  Timing verla;
  Timing unchecked;
  std::vector<Timing> peers;
  Index scratch_bytes = 0;
  Index input_bytes = 0;
  Stages stages;

  /// The peer with the least median, or null.
  [[nodiscard]] const Timing* fastest_peer() const;

  /// The fastest peer's median over Verla's.
  [[nodiscard]] std::optional<double> ratio() const;

  /// Scratch as a multiple of the input.
  [[nodiscard]] std::optional<double> scratch_ratio() const;

  /// The part of Verla's median that goes when the check is turned off.
  [[nodiscard]] std::optional<double> check_share() const;
};

}  // namespace verla::bench
