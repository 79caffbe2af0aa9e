// For the functions that go through the value level of C++.
#pragma once

#include "call.hpp"

namespace verla::c {

/// Runs a routine of the value level. If that throws it has delivered nothing, so its sound members stay `not_run`.
inline void report_to(verla_report* reports, Index count, const std::function<BatchReport()>& solve) {
  if (reports == nullptr) {
    solve();
    return;
  }
  std::fill_n(reports, count, verla_report{});
  try {
    std::ranges::transform(solve().members, reports, translated);
  } catch (const NumericalError& error) {
    for (const auto& [index, report] : error.failures()) reports[index] = translated(report);
    throw;
  }
}

}  // namespace verla::c
