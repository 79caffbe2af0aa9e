// The steps of a generalized eigenproblem that one crew holds in fast memory.
//
// Here are those that any crew does alike. Each back end derives a class with the others:
//
//   along(end, visit)          calls visit(j) for j < end
//   will_read(view)            asks for what is needed soon
//   fetch(input, room)         takes hold of a matrix for the next three, which may write in `room`
//   inspect(fetched)           the status that survey_input would find
//   mark(fetched)              the ExponentMark of the largest entry of D·M·D
//   scale(fetched, s, square)  writes all of 2⁻ˢ·D·M·D, and returns the square of its norm
//   copy(input, square)        writes what may be read, and zeros. It may drop imaginary parts of a triangle's diagonal
//   factor()                   factors the metric, and returns the first pivot that is not positive, or −1
//   substitute<Upper>()        divides each row of `other`, as a column, by a triangle of the metric. The notes get the
//                              squares of their lengths
//   take_adjoint()             of `other`
//
// Teams that share a warp go through the same syncs whatever they find, so nothing returns early. Loops may run on
// through the zeros that pad the squares.
#pragma once

#include "generalized/scales.hpp"
#include "generalized/verdict.hpp"
#include "hermitian/rows.hpp"

namespace verla::detail {

template <class T, int Width>
struct PencilWork {
  /// Columns are aligned for the widest loads, and padded by one, so that a row does not lie in one bank.
  struct alignas(16) Square {
    static constexpr int stride = Width + 16 / sizeof(T);

    T entries[Width * stride];

    VERLA_INLINE T& operator()(int i, int j) { return entries[i + j * stride]; }
  };

  Square metric;  ///< B̃ or its factor, with reciprocals on the diagonal. In the check, Ã too.
  Square other;   ///< The transpose of what the factor divides, so that a lane owns a row.
  Real<T> notes[Width];
  Real<T> values[Width];
  int exponents[Width];  ///< Of D.
};

/// Each step ends with a sync that publishes what it wrote.
template <class T, int Width, class Crew>
class PencilSteps {
 public:
  using R = Real<T>;
  using Work = PencilWork<T, Width>;
  using Square = typename Work::Square;

  VERLA_INLINE PencilSteps(const Crew& crew, Work& work, Index n)
      : crew_(crew), work_(work), n_(static_cast<int>(n)), span_((n_ + block - 1) / block * block) {
    if (n_ == width()) return;
    for (int i = crew.lane(); i < width(); i += Crew::width) {
      for (int j = 0; j < width(); ++j) work.metric(i, j) = work.other(i, j) = T{};
      work.notes[i] = 0;
      work.exponents[i] = 0;
    }
    crew.sync();
  }

  template <class Visit>
  VERLA_INLINE void each_line(Visit visit) const {
    if constexpr (Crew::width == 1) {
      for (int i = 0; i < n_; ++i) visit(i);
    } else if (crew_.lane() < n_) {
      visit(crew_.lane());
    }
    crew_.sync();
  }

  [[nodiscard]] VERLA_INLINE const Crew& crew() const { return crew_; }
  [[nodiscard]] VERLA_INLINE Work& work() const { return work_; }

  VERLA_INLINE void find_scales(const MatrixView<const T>& b) const {
    each_line([&](int i) { work_.exponents[i] = -(scale_exponent(real_part(b(i, i))) >> 1); });
  }

  /// As `factor`, from the caller's factor, which has been copied there.
  [[nodiscard]] VERLA_INLINE int adopt() const {
    Square& l = work_.metric;
    int breakdown = n_;
    each_line([&](int i) {
      if (!(real_part(l(i, i)) > 0)) breakdown = lesser(breakdown, i);
      const R d = power_of_two<R>(work_.exponents[i]);
      rolled(0, i, 1, [&](int j) { l(i, j) = l(i, j) * d; });
      l(i, i) = make_scalar<T>(1 / (real_part(l(i, i)) * d));
    });
    breakdown = crew_.reduce(breakdown, [](int p, int q) { return lesser(p, q); });
    return breakdown < n_ ? breakdown : -1;
  }

  /// The sum of the squares of Vᴴ·M·V − diag(target), each over its column's scale and the lengths of its vectors. The
  /// notes have the reciprocals of their squares. A team keeps a column of M·V in registers.
  template <class Target, class Scale>
  [[nodiscard]] VERLA_INLINE R defect(Target target, Scale scale_of) const {
    Square& vt = work_.other;
    R squares = 0;
    each_line([&](int own) {
      T product[Width];
      for (int i = 0; i < width(); ++i) product[i] = T{};
      rolled(0, n_, 1, [&](int k) {
        const T x = vt(own, k);
        for (int i = 0; i < width(); ++i) product[i] = add_product(product[i], work_.metric(i, k), x);
      });
      const R weight = 1 / scale_of(own);
      const R wanted = target(own);
      R of_column = 0;
      rolled(0, span_, block, [&](int top) {
        T sums[block];
        for (int s = 0; s < block; ++s) sums[s] = make_scalar<T>(top + s == own ? -wanted : R{0});
        for (int i = 0; i < width(); ++i) {
          for (int s = 0; s < block; ++s) sums[s] = add_product(sums[s], conjugate(vt(top + s, i)), product[i]);
        }
        for (int s = 0; s < block; ++s) of_column += squared_modulus(sums[s] * weight) * work_.notes[top + s];
      });
      squares += of_column * work_.notes[own];
    });
    return crew_.reduce(squares, [](R p, R q) { return p + q; });
  }

  /// A loop that is not to be unrolled: it would take registers, and long to compile.
  template <class Visit>
  VERLA_INLINE static void rolled(int first, int end, int step, Visit visit) {
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (int k = first; k < end; k += step) visit(k);
  }

 protected:
  /// Finishes a survey that has the largest entry and asymmetry of both triangles.
  [[nodiscard]] VERLA_INLINE Status judge_rows(const HermitianInput<T>& input, Survey<R> survey) const {
    const auto most = [&](R x) { return crew_.reduce(x, [](R p, R q) { return greater_magnitude(p, q); }); };
    const bool uneven = survey.asymmetry != 0 && survey.input_status() == Status::ok;
    R found = 0;
    each_line([&](int i) { found += uneven && is_small_row(input, i, survey.largest) ? R{1} : R{0}; });
    if (most(found) > 0) survey.grading = Grading::graded;
    const bool doubt = uneven && is_in_doubt(survey, n_);
    each_line([&](int i) { work_.notes[i] = doubt ? largest_in_row(Alone{}, input, i) : R{0}; });
    each_line([&](int i) {
      survey.asymmetric_row += doubt && !is_hermitian_row(Alone{}, input, work_.notes, i) ? R{1} : R{0};
    });
    survey.asymmetric_row = most(survey.asymmetric_row);
    return survey.input_status();
  }

  static constexpr int block = 4;

  /// How far loops over registers go.
  [[nodiscard]] VERLA_INLINE int width() const { return Crew::width == 1 ? span_ : Width; }

  const Crew& crew_;
  Work& work_;
  int n_;
  int span_;
};

}  // namespace verla::detail
