// The steps of a generalized eigenproblem that one crew holds in fast memory.
//
// Teams that share a warp go through the same syncs whatever they find, so nothing returns early. Loops take four rows
// of a column at a time, which a GPU loads at once, and so run on through the zeros that pad the squares.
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

  /// Row i is paired with the next ones round a circle, so that each pair has one owner and the work is even.
  template <class Visit>
  VERLA_INLINE void each_pair(Visit visit) const {
    each_line([&](int i) {
      rolled(0, n_ / 2 + (n_ % 2 == 0 && i >= n_ / 2 ? 0 : 1), 1,
             [&](int s) { visit(i, i + s < n_ ? i + s : i + s - n_); });
    });
  }

  /// Copies what may be read, so that neighbours read neighbours.
  VERLA_INLINE HermitianInput<T> fetch(const HermitianInput<T>& from, Square& to) const {
    const bool by_rows = lies_by_rows(from.view);
    const MatrixView<const T> a = by_rows ? from.view.transposed() : from.view;
    const bool both = from.triangle == Triangle::both;
    const bool lower = (from.triangle == Triangle::lower) != by_rows;
    each_line([&](int own) {
      const int first = both || lower ? 0 : own;
      const int end = both || !lower ? n_ : own + 1;
      T* const line = by_rows ? &to(0, own) : &to(own, 0);
      const int step = by_rows ? 1 : Square::stride;
      rolled(0, n_, burst, [&](int start) {
        T loaded[burst];
        for (int s = 0; s < burst; ++s) loaded[s] = first <= start + s && start + s < end ? a(own, start + s) : T{};
        for (int s = 0; s < burst; ++s) {
          if (start + s < n_) line[(start + s) * step] = loaded[s];
        }
      });
    });
    return {{to.entries, n_, n_, 1, Square::stride}, from.triangle};
  }

  /// As survey_input would find.
  [[nodiscard]] VERLA_INLINE Status inspect(const HermitianInput<T>& input) const {
    const auto most = [&](R x) { return crew_.reduce(x, [](R p, R q) { return greater_magnitude(p, q); }); };
    Survey<R> survey{};
    each_pair([&](int i, int j) {
      input.inspect(i, j, survey);
      input.inspect(j, i, survey);
    });
    survey.largest = most(survey.largest);
    if (input.triangle != Triangle::both) return survey.input_status();  // which holds for all teams
    survey.asymmetry = most(survey.asymmetry);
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

  VERLA_INLINE void find_scales(const MatrixView<const T>& b) const {
    each_line([&](int i) { work_.exponents[i] = -(scale_exponent(real_part(b(i, i))) >> 1); });
  }

  [[nodiscard]] VERLA_INLINE R mark(const HermitianInput<T>& a) const {
    R found = 0;
    each_pair([&](int i, int j) {
      found = greater(found, ExponentMark<R>::of(a.size(i, j), work_.exponents[i] + work_.exponents[j]));
    });
    return crew_.reduce(found, [](R p, R q) { return greater(p, q); });
  }

  /// Replaces a fetched matrix with all of 2⁻ˢ·D·M·D, and returns the square of its norm.
  VERLA_INLINE R scale(const HermitianInput<T>& fetched, int exponent, Square& m) const {
    R squares = 0;
    each_pair([&](int i, int j) {
      const T x = fetched.entry(i, j, ByPowerOfTwo{work_.exponents[i] + work_.exponents[j] - exponent});
      m(j, i) = conjugate(x);
      m(i, j) = x;
      squares += squared_modulus(x) * (i == j ? R{1} : R{2});
    });
    return sum(squares);
  }

  /// From B̃ in the metric. Returns the first pivot that is not positive, or −1. Each is published in the notes.
  [[nodiscard]] VERLA_INLINE int factor() const {
    Square& l = work_.metric;
    int breakdown = -1;
    rolled(0, n_, block, [&](int left) {
      each_line([&](int i) {
        if (i < left) return;
        T sums[block];
        for (int s = 0; s < block; ++s) sums[s] = l(i, left + s);
        take_products<true>(sums, left, l, i, 0, left);
        for (int s = 0; s < block; ++s) l(i, left + s) = sums[s];
        if (i == left) work_.notes[i] = real_part(sums[0]);
      });
      rolled(left, lesser(n_, left + block), 1, [&](int j) {
        if (breakdown < 0 && !(work_.notes[j] > 0)) breakdown = j;
        const R inverse = inverse_sqrt(work_.notes[j]);
        each_line([&](int i) {
          if (i >= j) l(i, j) = i == j ? make_scalar<T>(inverse) : l(i, j) * inverse;
        });
        each_line([&](int i) {
          rolled(j + 1, lesser(i + 1, left + block), 1,
                 [&](int k) { l(i, k) = add_product(l(i, k), -l(i, j), conjugate(l(k, j))); });
          if (i == j + 1) work_.notes[i] = real_part(l(i, i));
        });
      });
    });
    return breakdown;
  }

  /// The same from the caller's factor, which has been fetched there.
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

  /// Divides each row of `other`, as a column, by the lower or the upper triangle of the metric. The notes get the
  /// squares of their lengths.
  template <bool Upper>
  VERLA_INLINE void substitute() const {
    Square& m = work_.metric;
    each_line([&](int own) {
      R squares = 0;
      rolled(0, span_, block, [&](int done) {
        const int top = Upper ? span_ - block - done : done;
        T sums[block];
        for (int s = 0; s < block; ++s) sums[s] = work_.other(own, top + s);
        take_products<false>(sums, top, work_.other, own, Upper ? top + block : 0, Upper ? span_ : top);
        for (int turn = 0; turn < block; ++turn) {
          const int s = Upper ? block - 1 - turn : turn;
          const T x = sums[s] * real_part(m(top + s, top + s));
          for (int r = 0; r < block; ++r) {
            if (Upper ? r < s : r > s) sums[r] = add_product(sums[r], -m(top + r, top + s), x);
          }
          work_.other(own, top + s) = x;
          squares += squared_modulus(x);
        }
      });
      work_.notes[own] = squares;
    });
  }

  VERLA_INLINE void take_adjoint() const {
    Square& m = work_.other;
    each_pair([&](int i, int j) {
      const T held = conjugate(m(i, j));
      m(i, j) = conjugate(m(j, i));
      m(j, i) = held;
    });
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
    return sum(squares);
  }

  /// A loop that is not to be unrolled: it would take registers, and long to compile.
  template <class Visit>
  VERLA_INLINE static void rolled(int first, int end, int step, Visit visit) {
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (int k = first; k < end; k += step) visit(k);
  }

 private:
  static constexpr int block = 4;
  static constexpr int burst = sizeof(T) <= 8 ? 8 : 4;

  /// How far loops over registers go.
  [[nodiscard]] VERLA_INLINE int width() const { return Crew::width == 1 ? span_ : Width; }

  /// sums[s] −= Σ metric(top + s, k)·rows(own, k), over whole blocks of k.
  template <bool Conjugated>
  VERLA_INLINE void take_products(T (&sums)[block], int top, Square& rows, int own, int first, int end) const {
    rolled(first, end, block, [&](int start) {
      for (int t = 0; t < block; ++t) {
        const T x = -rows(own, start + t);
        for (int s = 0; s < block; ++s)
          sums[s] = add_product(sums[s], conjugate_if(Conjugated, work_.metric(top + s, start + t)), x);
      }
    });
  }

  [[nodiscard]] VERLA_INLINE R sum(R x) const {
    return crew_.reduce(x, [](R p, R q) { return p + q; });
  }

  const Crew& crew_;
  Work& work_;
  int n_;
  int span_;
};

}  // namespace verla::detail
