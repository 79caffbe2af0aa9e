// The exceptions that Verla throws.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "verla/report.hpp"

namespace verla {

class VERLA_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A call that cannot be right: shapes, overlap, unreachable memory, short scratch. Nothing was queued.
class VERLA_API InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// A device is missing, or its driver reported a failure.
class VERLA_API DeviceError : public Error {
 public:
  using Error::Error;
};

/// An allocation failed. The message says how much was needed; the queue stays usable.
class VERLA_API OutOfMemory : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// The device lacks what this call needs, such as double precision. The queue stays usable for other calls.
class VERLA_API Unsupported : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// A matrix has no trustworthy answer.
class VERLA_API NumericalError : public Error {
 public:
  struct Failure {
    Index index;  ///< Position in the batch.
    Report report;
  };

  NumericalError(const std::string& message, std::vector<Failure> failures)
      : Error(message), failures_(std::move(failures)) {}

  /// From the value level, every failed member. From an event, the first, without its figures.
  [[nodiscard]] const std::vector<Failure>& failures() const { return failures_; }

 private:
  std::vector<Failure> failures_;
};

}  // namespace verla
