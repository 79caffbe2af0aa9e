// The product of a few very long reflectors with one vector.
//
// The products of all reflectors with each other would be most of the work. So they go in small groups, and the pass
// that applies one finds the steps along the next. Each group is checked as a product of its own.
#pragma once

#include <cmath>

#include "qr/cpu/thin_rows.hpp"

namespace verla::detail::cpu {

/// Near 1, a column can as well be scaled after its products.
template <class T>
bool needs_no_scaling(const ThinRows<T>& thin, const ProjectThin<T>& job) {
  for (Index j = 0; j < job.c.cols; ++j) {
    if (const int exponent = std::ilogb(thin.scaling(j).unit()); exponent < -24 || exponent > 24) return false;
  }
  return job.c.row_stride == 1 && !job.conjugated;
}

/// Raises the job's `inputs` for those whose squares are not finite.
template <class T>
void survey_reflectors(const ProjectThin<T>& job, Index b, Index first, Index end) {
  const MatrixView<const T> packed = job.packed.member(b);
  for (Index j = first; j < end; ++j) {
    if (!is_finite(job.gram.member(b)(j, j)))
      ThreadCrew::raise(job.inputs[b].largest,
                        crew_largest(Alone{}, j + 1, packed.rows, [&](Index i) { return packed(i, j); }));
  }
}

/// Its steps are in the caller's scale.
template <class T>
class ThinVector {
 public:
  static bool takes(const ThinRows<T>& thin, const ProjectThin<T>& job) {
    return job.c.cols == 1 && job.packed.row_stride == 1 && needs_no_scaling(thin, job);
  }

  ThinVector(const ThinRows<T>& thin, const ProjectThin<T>& job, Index b)
      : thin_(thin), job_(job), b_(b), groups_(divide_up(job.tau.size, thin.own.group_cols)) {}

  void project() const { norm_squares() = pass(0); }

  void update(bool check) const {
    Real<T> missed = 0;
    for (Index number = 1; number <= groups_; ++number) missed += pass(number);
    if (check) thin_.record(job_.gram.member(b_), norm_squares(), missed);
  }

 private:
  using R = Real<T>;

  struct Group {
    Index first;
    Index size;
  };

  /// In the order in which they are applied. Only the first may be short, and those out of range are empty.
  [[nodiscard]] Group group(Index number) const {
    if (number < 0 || number == groups_) return {0, 0};
    const Index end = job_.tau.size - (groups_ - 1 - number) * thin_.own.group_cols;
    const Index size = lesser(end, thin_.own.group_cols);
    return {job_.which == Apply::q_adjoint ? end - size : job_.tau.size - end, size};
  }

  [[nodiscard]] MatrixView<T> gram(Group g) const {
    return job_.gram.member(b_).block(g.first, g.first, g.size, g.size);
  }
  [[nodiscard]] MatrixView<T> steps(Group g) const { return job_.state.steps.member(b_).block(g.first, 0, g.size, 1); }
  [[nodiscard]] VectorView<const T> tau(Group g) const { return job_.tau.member(b_).slice(g.first, g.size); }

  [[nodiscard]] R& norm_squares() const { return job_.state.norm_squares.member(b_)(0, 0); }

  /// Applies the group before this one, and finds the steps along this one. Returns the scaled squares that are missed,
  /// or at first those of the vector.
  [[nodiscard]] R pass(Index number) const {
    constexpr Index back = most_group_cols * (most_group_cols + 1);
    constexpr Index squares = back + most_group_cols;
    const Group taken = group(number - 1);
    const Group next = group(number);
    const MatrixView<const T> packed = job_.packed.member(b_).columns(0, job_.tau.size);
    const auto visit = [&](Index top, Index rows, T* to, ThinChunk<T>* spare) {
      const MatrixView<const T> v = thin_.reflectors(packed, top, rows, *spare);
      T* const x = &job_.c.member(b_)(top, 0);
      thin_.own.pass_vector({columns_of(v.columns(taken.first, taken.size)), steps(taken).data,
                             columns_of(v.columns(next.first, next.size)), x, to, to + back, to + squares});
      if (!is_finite(to[squares])) thin_.survey_output(x, rows);
    };
    std::vector<T> sums = thin_.sum(number % 2 == 0 ? Walk::up : Walk::down, 0, stretch_rows<T>, squares + 1,
                                    2 * (taken.size + next.size), visit);
    const MatrixView<T> products = column_major(sums.data(), next.size, next.size + 1);
    copy_matrix(products.columns(0, next.size), gram(next));
    copy_matrix(products.columns(next.size, 1), steps(next));
    thin_.find_steps(job_.which, gram(next), tau(next), steps(next));
    survey_reflectors(job_, b_, next.first, next.first + next.size);
    const R found = real_part(sums[squares]) + thin_.missed_steps(job_.which, gram(taken), tau(taken), steps(taken),
                                                                  column_major(&sums[back], taken.size, 1));
    return thin_.scaling(0).apply(thin_.scaling(0).apply(found));
  }

  const ThinRows<T>& thin_;
  const ProjectThin<T>& job_;
  Index b_;
  Index groups_;
};

}  // namespace verla::detail::cpu
