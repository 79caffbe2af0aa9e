// One call of a routine, chained by events alone between copies on another queue, and judged against known answers.
#pragma once

#include <deque>
#include <functional>
#include <span>
#include <string>

#include "verify/specimens/dense.hpp"
#include "verla/report.hpp"
#include "verla/sparse.hpp"

namespace verla::diagnosing {

using specimens::Dense;
using specimens::Number;

struct Expected {
  const char* name;
  Dense values;
  double tolerance = 0;      ///< For each part of each element, as a share of the largest value.
  bool up_to_phase = false;  ///< Each column may differ by a factor of size 1.
};

/// For an answer that is not unique.
struct Measure {
  const char* name;
  std::function<double(const std::vector<Dense>&)> error;  ///< Of one member's outputs, in the order of their making.
  double limit;
};

/// What changes from one call of a case to the next.
struct Round {
  bool check;
  std::byte junk;     ///< What scratch and outputs hold beforehand.
  bool interleaved;   ///< Members, then columns, run fastest, so that rows have no stride of 1.
  bool repeats_bits;  ///< Of the round before.
};

class Trial {
 public:
  Trial(const Queue& worker, const Queue& courier, const Round& round)
      : queue(worker), courier_(courier), round_(round) {}
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  /// Waits for the copies, which use its memory.
  ~Trial();

  // These start to send an array to the device.
  sparse::DenseOutput input(Type type, const Dense& values);
  sparse::DenseOutput output(Type type, Expected expected, const Dense& initial = {});
  std::span<std::byte> scratch(Index bytes);

  template <class T>
  MatrixView<T> input(const Dense& values) {
    return typed<T>(input(type_of<T>, values));
  }
  template <class T>
  MatrixView<T> output(Expected expected, const Dense& initial = {}) {
    return typed<T>(output(type_of<T>, std::move(expected), initial));
  }

  /// For a checked routine, once all its arrays have been sent.
  template <class Options>
  Options options(Index scratch_bytes, Index count) {
    Options chosen{.scratch = scratch(scratch_bytes), .reports = reports(count), .check = round_.check};
    chosen.after = sent;
    return chosen;
  }

  /// Waits for the arrays, for a routine that takes no events.
  void await_arrays() const { courier_.wait(); }

  /// Fetches the outputs as soon as `finished` allows. Returns what is wrong with them, or nothing.
  std::string judge(const Event& finished);

  /// What judge() fetched.
  [[nodiscard]] std::vector<Dense> results() const;

  const Queue& queue;
  std::vector<Event> sent;
  std::vector<Measure> measures;

 private:
  struct Array {
    std::vector<std::byte> host;
    Buffer device;
    sparse::DenseOutput view;
    Expected expected;  ///< Without a name, it is not judged.

    [[nodiscard]] Dense fetched() const;
  };

  template <class T>
  static MatrixView<T> typed(const sparse::DenseOutput& a) {
    const auto& [data, rows, cols, row_stride, col_stride, count, batch_stride] = a.layout;
    return {reinterpret_cast<T*>(data), rows, cols, row_stride, col_stride, count, batch_stride};
  }

  Array& send(Type type, MatrixView<std::byte> layout, Index bytes, const Dense& values);
  std::span<Report> reports(Index count);
  std::string fetch_and_compare(const Event& after);

  const Queue& courier_;
  Round round_;
  std::deque<Array> arrays_;
  Array* reports_ = nullptr;
};

/// The spacing of the type's numbers at 1, or 0 for integers.
double epsilon_of(Type type);

/// The nearest values that the type holds.
Dense stored_as(Type type, Dense a);

}  // namespace verla::diagnosing
