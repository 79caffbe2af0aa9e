// Products aᴴ·b of very long columns.
#pragma once

#include "backend/basic_jobs.hpp"
#include "backend/scratch.hpp"
#include "backend/stream.hpp"
#include "backend/tasks/column_tasks.hpp"

namespace verla::detail {

/// Cuts the columns into runs, multiplies those as a batch, and adds the results in a wide sum. That keeps the
/// rounding error from growing with the length, and gives a small result enough work to fill a device.
template <class T>
class InnerProducts {
 public:
  InnerProducts() = default;

  /// For columns of at most `length`, and results of at most rows × cols.
  InnerProducts(Scratch& scratch, const Tuning& tuning, Index length, Index rows, Index cols)
      : least_run_(tuning.long_sum_rows),
        partials_(length < least_runs * least_run_ ? nullptr
                                                   : scratch.array<T>(rows, lesser(cols * divide_up(length, least_run_),
                                                                                   length / run_per_col + cols))) {}

  /// c = aᴴ·b through a Job, which is Multiply or ProbeMatrix.
  template <template <class> class Job = Multiply>
  void run(Stream& stream, MatrixView<const T> a, MatrixView<const T> b, MatrixView<T> c) const {
    const auto product = [&](MatrixView<const T> x, MatrixView<const T> y, MatrixView<T> result) {
      if constexpr (std::is_same_v<Job<T>, Multiply<T>>) {
        stream.run(Job<T>{adjoint(x), plain(y), result});
      } else {
        stream.run(Job<T>{adjoint(x), y, result});
      }
    };
    if (c.empty()) return;
    const Index run = greater(least_run_, run_per_col * c.cols);
    const Index runs = a.rows / run;
    const Index rest = a.rows % run;
    // A large batch fills the device as it is, and one product for each of its members would cost more.
    if (runs < least_runs || (c.count > runs && runs < most_unsplit_runs)) return product(a, b, c);

    const auto partials = column_major(partials_, c.rows, c.cols, divide_up(a.rows, run));
    for (Index member = 0; member < c.count; ++member) {
      const auto cut = [&](MatrixView<const T> x, Index first, Index rows, Index count) {
        return MatrixView<const T>{&x.member(member)(first, 0), rows, x.cols, x.row_stride, x.col_stride, count,
                                   run * x.row_stride};
      };
      product(cut(a, 0, run, runs), cut(b, 0, run, runs), partials.members(0, runs));
      if (rest > 0) product(cut(a, runs * run, rest, 1), cut(b, runs * run, rest, 1), partials.member(runs));
      stream.run(SumMembers<T>{partials, c.member(member)});
    }
  }

 private:
  static constexpr Index least_runs = 5;
  static constexpr Index most_unsplit_runs = 32;
  static constexpr Index run_per_col = 8;  // so the partial results are an eighth of the size of a

  Index least_run_ = 1;
  T* partials_ = nullptr;
};

}  // namespace verla::detail
