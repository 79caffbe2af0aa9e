// One column of the blocked reduction to Hessenberg form.
//
// The reflectors of a panel are I − V·t·Vᴴ, and Y = A·V·t is what they do to A from the right. A column is brought up
// to date from both sides only when its turn comes. See Quintana-Ortí and van de Geijn, Improving the performance of
// reduction to Hessenberg form (2006).
#pragma once

#include "eig/state.hpp"
#include "numerics/reflector.hpp"

namespace verla::detail {

/// Finishes column j − 1 of Y, which holds A·v. Unless j is the panel's width, it then finds reflector j. A crew owns a
/// matrix, a lane its rows, and a team each inner product. All views start at the row below the panel's first diagonal
/// entry.
template <class T>
struct ReduceColumn {
  const EigProgress* progress;
  MatrixView<T> panel;
  MatrixView<T> v;  ///< With its zeros and ones.
  MatrixView<T> y;
  MatrixView<T> t;
  MatrixView<T> products;  ///< Two columns. The first keeps Vᴴ·v from one call to the next.
  int j;

  [[nodiscard]] TaskGrid grid() const { return {1, panel.count, panel.rows * (j + 1)}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index /*item*/) const {
    if (progress[b].is_active == 0) return;
    const Member own{square_of(v, b),
                     square_of(y, b),
                     square_of(t, b),
                     j < panel.cols ? &panel.member(b)(0, j) : nullptr,
                     &products.member(b)(0, 0),
                     &products.member(b)(0, 1),
                     static_cast<int>(panel.rows),
                     j};
    if (j > 0) own.update_from_right(crew);
    if (own.column == nullptr) return;
    if (j > 0) own.update_from_left(crew);
    own.reflect(crew);
  }

 private:
  struct Member {
    ByColumns<T, Index> v;
    ByColumns<T, Index> y;
    ByColumns<T, Index> t;
    T* column;
    T* products;
    T* weights;
    int rows;
    int j;

    template <class Crew>
    VERLA_INLINE void update_from_right(const Crew& crew) const {
      const int last = j - 1;
      const T tau = t(last, last);
      each(crew, 0, rows, [&](int i) {
        T earlier{};
        T change{};
        for (int l = 0; l < last; ++l) {
          earlier = add_product(earlier, y(i, l), products[l]);
          change = add_product(change, y(i, l), conjugate(v(last, l)));
        }
        const T newest = tau * (y(i, last) - earlier);
        y(i, last) = newest;
        if (column != nullptr) column[i] -= change + newest;
      });
      crew.sync();
    }

    template <class Crew>
    VERLA_INLINE void project(const Crew& crew, const T* x, int first) const {
      each_by_team(crew, 0, j, [&](int l) {
        const T* const own = &v(0, l);
        const T sum = long_sum(team_of(crew), first, rows, [&](int i) { return conjugate(own[i]) * x[i]; });
        if (team_of(crew).lane() == 0) products[l] = sum;
      });
      crew.sync();
    }

    template <class Crew>
    VERLA_INLINE void update_from_left(const Crew& crew) const {
      project(crew, column, 0);
      each(crew, 0, j, [&](int l) {
        weights[l] = long_sum(Alone{}, 0, l + 1, [&](int k) { return conjugate(t(k, l)) * products[k]; });
      });
      crew.sync();
      each(crew, 0, rows,
           [&](int i) { column[i] -= long_sum(Alone{}, 0, j, [&](int l) { return v(i, l) * weights[l]; }); });
      crew.sync();
    }

    template <class Crew>
    VERLA_INLINE void reflect(const Crew& crew) const {
      const Reflector<T> made =
          make_reflector(column[j], long_sum(crew, j + 1, rows, [&](int i) { return squared_modulus(column[i]); }));
      crew.sync();
      each(crew, 0, rows, [&](int i) {
        v(i, j) = i > j ? made.tail_factor * column[i] : make_scalar<T>(i == j ? 1 : 0);
        if (i >= j) column[i] = make_scalar<T>(i == j ? made.beta : 0);
      });
      crew.sync();
      project(crew, &v(0, j), j);
      each(crew, 0, j + 1, [&](int l) {
        t(j, l) = T{};
        t(l, j) =
            l == j ? made.tau : -(made.tau * long_sum(Alone{}, l, j, [&](int k) { return t(l, k) * products[k]; }));
      });
    }
  };
};

}  // namespace verla::detail
