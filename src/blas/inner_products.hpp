// Products aᴴ·b of very long columns.
#pragma once

#include "blas/jobs.hpp"
#include "blas/sum_tasks.hpp"
#include "runtime/scratch.hpp"
#include "runtime/stream.hpp"

namespace verla::detail {

/// Cuts the columns into runs, multiplies those as a batch, and adds the results in a wide sum. That keeps the
/// rounding error from growing with the length, and gives a small result enough work to fill a device.
template <class T>
class InnerProducts {
 public:
  InnerProducts() = default;

  static constexpr Index any_chain = INT64_MAX / 2;

  /// For columns of at most `length`, results of at most rows × cols, and limits of at least `chain`.
  InnerProducts(Scratch& scratch, const Tuning& tuning, Index length, Index rows, Index cols, Index chain = any_chain)
      : least_run_(tuning.long_sum_rows) {
    const Index chains = divide_up(length, chain);
    const Index to_fill = length < least_runs * least_run_
                              ? 0
                              : lesser(cols * divide_up(length, least_run_), length / run_per_col + cols);
    const Index columns = greater(to_fill, chains > 1 ? cols * chains : 0);
    partials_ = scratch.array<T>(rows, columns);
    room_ = rows * columns;
  }

  /// c = aᴴ·b through a Job, which is Multiply or ProbeMatrix. No Multiply gets more than about `chain` terms.
  template <template <class> class Job = Multiply>
  void run(Stream& stream, MatrixView<const T> a, MatrixView<const T> b, MatrixView<T> c,
           Index chain = any_chain) const {
    if (c.empty()) return;
    const Index run = greater(least_run_, run_per_col * c.cols);
    const Index runs = a.rows / run;
    // A CPU's Multiply cuts a small result into a few parts by itself.
    const bool splits_itself =
        !stream.tuning.gpu && stream.tuning.blocks() == Blocks::fastest && runs < most_unsplit_runs / 2;
    // A large batch fills the device as it is, and one product for each of its members would cost more.
    if (!splits_itself && run <= chain && runs >= least_runs && (c.count <= runs || runs >= most_unsplit_runs)) {
      for (Index member = 0; member < c.count; ++member)
        in_runs<Job>(stream, a.member(member), b.member(member), c.member(member), run);
    } else if (a.rows <= chain) {
      stream.run(product<Job>(a, b, c));
    } else {
      in_equal_chains(stream, a, b, c, divide_up(a.rows, chain));
    }
  }

 private:
  static constexpr Index aligned = divide_up(16, sizeof(T));  // runs start where the widest loads can
  static constexpr Index least_runs = 5;
  static constexpr Index most_unsplit_runs = 32;
  static constexpr Index run_per_col = 8;  // so the partial results are an eighth of the size of a

  template <template <class> class Job>
  static Job<T> product(MatrixView<const T> a, MatrixView<const T> b, MatrixView<T> c) {
    if constexpr (std::is_same_v<Job<T>, Multiply<T>>) {
      return {adjoint(a), plain(b), c};
    } else {
      return {adjoint(a), b, c};
    }
  }

  /// The first `count` runs of a single matrix, as a batch.
  static MatrixView<const T> cut(MatrixView<const T> x, Index run, Index count) {
    return {x.data, run, x.cols, x.row_stride, x.col_stride, count, run * x.row_stride};
  }

  static MatrixView<const T> rows_of(MatrixView<const T> x, Index first, Index most) {
    return x.block(first, 0, lesser(most, x.rows - first), x.cols);
  }

  template <template <class> class Job>
  void in_runs(Stream& stream, MatrixView<const T> a, MatrixView<const T> b, MatrixView<T> c, Index run) const {
    const Index runs = a.rows / run;
    const auto partials = column_major(partials_, c.rows, c.cols, divide_up(a.rows, run));
    stream.run(product<Job>(cut(a, run, runs), cut(b, run, runs), partials.members(0, runs)));
    if (partials.count > runs)
      stream.run(product<Job>(rows_of(a, runs * run, run), rows_of(b, runs * run, run), partials.member(runs)));
    stream.run(SumMembers<T>{partials, c});
  }

  /// A small result is sooner done in more runs than the error needs, and if they leave no rest, in one product.
  [[nodiscard]] Index even_chains(Index length, Index entries, Index least) const {
    constexpr Index most = 16;
    constexpr Index small_result = Index{1} << 15;
    for (Index chains = lesser(most, room_ / entries); chains > least && entries <= small_result; --chains) {
      if (length % (chains * aligned) == 0) return chains;
    }
    return least;
  }

  /// Runs as short as the error needs: side by side for a single matrix, and one after another for a batch.
  void in_equal_chains(Stream& stream, MatrixView<const T> a, MatrixView<const T> b, MatrixView<T> c,
                       Index chains) const {
    const auto add = [&](Index first, Index rows, MatrixView<T> sum) {
      stream.run(
          Multiply<T>{adjoint(rows_of(a, first, rows)), plain(rows_of(b, first, rows)), sum, 1, first > 0 ? 1.0 : 0.0});
    };
    if (c.count > 1) {
      const Index run = aligned * divide_up(a.rows, chains * aligned);
      for (Index first = 0; first < a.rows; first += run) add(first, run, c);
      return;
    }
    chains = even_chains(a.rows, c.rows * c.cols, chains);
    const Index run = greater(Index{1}, a.rows / chains / aligned * aligned);
    const auto partials = column_major(partials_, c.rows, c.cols, chains);
    stream.run(product<Multiply>(cut(a, run, chains), cut(b, run, chains), partials));
    if (chains * run < a.rows) add(chains * run, a.rows, partials.member(0));
    stream.run(SumFewMembers<T>{c, {partials}});
  }

  Index least_run_ = 1;
  T* partials_ = nullptr;
  Index room_ = 0;
};

}  // namespace verla::detail
