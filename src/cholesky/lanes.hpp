// FactorOrdinaryCholesky with a matrix in each lane, so that nothing depends on a branch. cholesky/small_factor.hpp has
// the mathematics.
#pragma once

#include "cholesky/ordinary.hpp"
#include "runtime/lane_members.hpp"

namespace verla::detail {

template <class T, int Capacity>
class LaneCholesky : LaneLoops<Capacity> {
  using Loops = LaneLoops<Capacity>;
  using Loops::each, Loops::each_backwards, Loops::n;
  using V = Real<T>;
  using R = LaneReal<T>;
  using Entry = LaneScalar<T>;

 public:
  VERLA_INLINE LaneCholesky(const FactorOrdinaryCholesky<Entry>& job, Index first, Index count)
      : Loops(job.factor.rows), job_(job), members_(first, count) {}

  VERLA_INLINE void factor() {
    load();
    each([&](int j) {
      const V pivot = diagonal_[j] - real_part(row_product(j, j));
      const auto positive = pivot > 0;
      breakdown_ = choose(positive || breakdown_ >= 0, breakdown_, in_all_lanes<V>(static_cast<R>(j)));
      const V root = lane_root(choose(positive, pivot, in_all_lanes<V>(1)));
      l[j][j] = make_scalar<T>(root);
      each(j + 1, n(), [&](int i) { l[i][j] = (l[j][i] - row_product(i, j)) / root; });
    });
  }

  VERLA_INLINE void finish() {
    const V error = job_.check ? measure() : V{};
    const R limit = lane_root(static_cast<R>(n())) * (limit_factor * epsilon<R>);
    each([&](int i) {
      const V undo = unit_factor(scales_[i]);
      each(0, i + 1, [&](int j) { l[i][j] = conjugate_if(job_.upper && j < i, l[i][j] * undo); });
    });
    members_.for_each_kept([&](int lane, Index b) {
      const Report report =
          judge_cholesky(in_lane(error, lane), limit, static_cast<int>(in_lane(breakdown_, lane)), job_.check);
      job_.reports[b] = report;
      const MatrixView<Entry>& given = job_.factor;
      const MatrixView<Entry> to{&members_.at(given, b, 0, 0), 0, 0, job_.upper ? given.col_stride : given.row_stride,
                                 job_.upper ? given.row_stride : given.col_stride};
      each([&](int j) {
        each(0, j, [&](int i) { members_.at(to, 0, i, j) = Entry{}; });
        each(j, n(), [&](int i) { members_.at(to, 0, i, j) = in_lane(l[i][j], lane); });
      });
      for (int at = 0; !succeeded(report.status) && at < n() * n(); ++at)
        members_.at(to, 0, at % n(), at / n()) = not_a_number<Entry>();
    });
  }

  /// L̃ by rows, and above its diagonal the transpose of the lower triangle of Ã.
  T l[Capacity][Loops::stride];

 private:
  [[nodiscard]] VERLA_INLINE T row_product(int i, int j) const {
    T sum{};
    each(0, lesser(j, Capacity - 1), [&](int k) { sum = add_product(sum, l[i][k], conjugate(l[j][k])); });
    return sum;
  }

  VERLA_INLINE void load() {
    const Triangle triangle = job_.input.triangle;
    const auto scaled = [&](int i, int j) { return (members_.load(job_.input.view, i, j) * scales_[i]) * scales_[j]; };
    V asymmetry{};
    each([&](int i) {
      const T entry = members_.load(job_.input.view, i, i);
      scales_[i] = diagonal_factor(real_part(entry));
      diagonal_[i] = (real_part(entry) * scales_[i]) * scales_[i];
      squares_ += diagonal_[i] * diagonal_[i];
      if (is_complex<T> && triangle == Triangle::both)
        asymmetry = larger(asymmetry, (2 * absolute_value(imaginary_part(entry)) * scales_[i]) * scales_[i]);
    });
    each([&](int j) {
      V sum{};
      each(j + 1, n(), [&](int i) {
        T entry = triangle == Triangle::upper ? conjugate(scaled(j, i)) : scaled(i, j);
        if (triangle == Triangle::both) {
          const T mirror = conjugate(scaled(j, i));
          asymmetry = larger(asymmetry, largest_part(entry - mirror));
          entry = (entry + mirror) * in_all_lanes<V>(0.5);
        }
        sum += squared_modulus(l[j][i] = entry);
      });
      squares_ += 2 * sum;
    });
    members_.keep_if(is_ordinary_definite(squares_, asymmetry, n()));
  }

  /// The exact ‖Ã − L̃·L̃ᴴ‖ / ‖Ã‖, with the sums in the opposite order.
  [[nodiscard]] VERLA_INLINE V measure() const {
    V residual{};
    each([&](int j) {
      each(j, n(), [&](int i) {
        T product{};
        each(0, j + 1, [&](int back) { product = add_product(product, l[i][j - back], conjugate(l[j][j - back])); });
        residual +=
            squared_modulus((i == j ? make_scalar<T>(diagonal_[j]) : l[j][i]) - product) * (i == j ? R{1} : R{2});
      });
    });
    return lane_root(residual / squares_);
  }

  const FactorOrdinaryCholesky<Entry>& job_;
  LaneMembers<T> members_;
  V scales_[Capacity];
  V diagonal_[Capacity];
  V squares_{};
  V breakdown_ = in_all_lanes<V>(-1);
};

}  // namespace verla::detail
