// A function of a matrix whose eigenvectors lie in fast memory.
#pragma once

#include "eigh/jobs.hpp"
#include "functions/spectrum.hpp"
#include "runtime/task.hpp"

namespace verla::detail {

/// All of hefun for the matrices that the eigensolver fuses. A GPU needs no room for the vectors; the CPU does, and
/// they may lie over x.
template <class T>
struct ApplySmallFunction {
  SolveSmall<T> eigen;
  SpectralFunction<Real<T>> function;
  MatrixView<T> x;
  VectorView<Index> ranks;
  Report* reports;
};

/// What follows the eigensolver. `Rows` has the matrix:
///
///   each(visit)    calls visit(i) for this thread's rows, if it has any, and then publishes what all have written
///   once(work)     the same for work() that every thread with rows does for itself
///   has_thread_for_row
///   v(i, k)        the vectors, and value(k) the eigenvalue of each
///   image(k), weight(k), projection(k), error(k)   room, where only the first and the third may share memory
template <class T, class Rows>
class SmallProduct {
 public:
  using R = Real<T>;

  VERLA_INLINE SmallProduct(const ApplySmallFunction<T>& job, Index b, const Rows& rows)
      : job_(job), rows_(rows), b_(b), n_(static_cast<int>(job.x.rows)) {}

  VERLA_INLINE void run() {
    rows_.once([&] {
      ends_ = job_.function.ends_of(Alone{}, job_.eigen.values.member(b_), job_.eigen.input.view.member(b_));
    });
    rows_.each([&](int k) { rows_.image(k) = job_.function(rows_.value(k), ends_); });
    rows_.once([&] { gather(); });
    rows_.each([&](int k) { rows_.weight(k) = Scaling<R>(largest_).apply(rows_.image(k).value); });
    rows_.each([&](int i) { Rows::has_thread_for_row ? multiply_row(i) : multiply_pairs(i); });
    if (job_.eigen.check) {
      rows_.each([&](int k) { project(k); });
      rows_.each([&](int i) { compare(i); });
      rows_.once([&] { judge(); });
    }
    rows_.each([&](int i) { conclude(i); });
  }

 private:
  VERLA_INLINE void gather() {
    Image<R> all = Image<R>::of_none();
    for (int k = 0; k < n_; ++k) {
      all = all + rows_.image(k);
      rank_ += rows_.image(k).is_kept() ? 1 : 0;
    }
    largest_ = all.value;
    report_ = job_.function.judge(job_.eigen.reports[b_], all, ends_);
  }

  /// Twice the arithmetic, but neighbouring threads write neighbours. An entry rounds just as its mirror image does.
  VERLA_INLINE void multiply_row(int i) const {
    constexpr int block = is_complex<T> ? 2 : 8;
    const bool by_rows = lies_by_rows(job_.x);
    const VectorView<T> line = (by_rows ? job_.x : job_.x.transposed()).member(b_).column(i);
    const R unit = Scaling<R>(largest_).unit();
    for (int done = 0; done < n_; done += block) {
      T by_real[block] = {};
      T by_imaginary[block] = {};
      for (int k = 0; k < n_; ++k) {
        const T own = rows_.v(i, k);
        const R weight = rows_.weight(k);
        for (int s = 0; s < block; ++s) {
          const T other = rows_.v(lesser(done + s, n_ - 1), k);
          by_real[s] += weight * (own * real_part(other));
          if constexpr (is_complex<T>) by_imaginary[s] += weight * (own * imaginary_part(other));
        }
      }
      for (int s = 0; s < block && done + s < n_; ++s) {
        const T sum = make_scalar<T>(real_part(by_real[s]) + imaginary_part(by_imaginary[s]),
                                     imaginary_part(by_real[s]) - real_part(by_imaginary[s]));
        line[done + s] = conjugate_if(by_rows, (is_complex<T> ? sum : by_real[s]) * unit);
      }
    }
  }

  /// Row i is paired with the next ones round a circle, so that each entry and its mirror image have one owner.
  VERLA_INLINE void multiply_pairs(int i) const {
    constexpr int block = sizeof(T) <= 8 ? 4 : 2;
    const MatrixView<T> x = job_.x.member(b_);
    const R unit = Scaling<R>(largest_).unit();
    const int partners = n_ / 2 + (n_ % 2 == 0 && i >= n_ / 2 ? 0 : 1);
    for (int first = 0; first < partners; first += block) {
      int others[block];
      T sums[block] = {};
      for (int s = 0; s < block; ++s) {
        const int j = i + lesser(first + s, n_ - 1);
        others[s] = j < n_ ? j : j - n_;
      }
      for (int k = 0; k < n_; ++k) {
        const T weighted = rows_.weight(k) * rows_.v(i, k);
        for (int s = 0; s < block; ++s) sums[s] = add_product(sums[s], weighted, conjugate(rows_.v(others[s], k)));
      }
      for (int s = 0; s < block; ++s) {
        if (first + s >= partners) continue;
        const T entry = (first + s == 0 ? make_scalar<T>(real_part(sums[s])) : sums[s]) * unit;
        x(others[s], i) = conjugate(entry);
        x(i, others[s]) = entry;
      }
    }
  }

  /// The check's one vector z. No entry is small, so no wrong entry of x can hide.
  VERLA_INLINE static R probe(int i) {
    const unsigned bits = static_cast<unsigned>(i + 1) * 0x9E3779B9U;
    return (1 + static_cast<R>(bits >> 24U) / 256) * ((bits >> 13U & 1U) != 0 ? -1 : 1);
  }

  VERLA_INLINE void project(int k) const {
    T sum{};
    for (int i = 0; i < n_; ++i) sum += probe(i) * conjugate(rows_.v(i, k));
    rows_.projection(k) = rows_.weight(k) * sum;
  }

  /// Row i of x·z − V·f(Λ)·Vᴴ·z, with x as the caller gets it.
  VERLA_INLINE void compare(int i) const {
    const MatrixView<const T> x = job_.x.member(b_);
    const Scaling<R> scaling(largest_);
    T difference{};
    share_out(
        Alone{}, 0, n_, [&](Index k) { return x(i, k); },
        [&](Index column, T entry) {
          const auto k = static_cast<int>(column);
          difference = add_product(difference + probe(k) * scaling.apply(entry), -rows_.v(i, k), rows_.projection(k));
        });
    rows_.error(i) = squared_modulus(difference);
  }

  VERLA_INLINE void judge() {
    if (!succeeded(report_.status)) return;
    R errors = 0;
    R weights = 0;
    for (int k = 0; k < n_; ++k) {
      errors += rows_.error(k);
      weights += rows_.weight(k) * rows_.weight(k);
    }
    const R error = std::sqrt(errors) / 2;  // z's entries are below 2
    const R norm = std::sqrt(weights);
    const R spacing = Scaling<R>(largest_).apply(smallest_normal<R>) * epsilon<R>;
    report_.residual = greater_magnitude(report_.residual, error == 0 ? 0.0F : static_cast<float>(error / norm));
    if (!(error <= error_limit<R>(n_) * norm + static_cast<R>(n_) * spacing))
      report_.status = largest_ > largest_finite<R> / 2 ? Status::out_of_range : Status::check_failed;
  }

  VERLA_INLINE void conclude(int i) const {
    const bool good = succeeded(report_.status);
    for (int j = 0; !good && j < n_; ++j) job_.x.member(b_)(i, j) = not_a_number<T>();
    if (i != 0) return;
    job_.reports[b_] = report_;
    job_.ranks.member(b_)[0] = good ? rank_ : -1;
  }

  const ApplySmallFunction<T>& job_;
  const Rows& rows_;
  Index b_;
  int n_;
  typename SpectralFunction<R>::Ends ends_{};
  int rank_ = 0;
  R largest_ = 0;
  Report report_;
};

}  // namespace verla::detail
