// The Schur form of a large Hessenberg matrix: QR sweeps with many shifts, and aggressive early deflation.
// See Braman, Byers and Mathias, The multishift QR algorithm, parts I and II (2002).
//
// One crew does all that is serial, in a window on the diagonal that it copies to its own memory. It hands back the
// unitary U of each window, and whoever runs it multiplies the rest of H, and Q, by that.
//
// The window at the bottom is coupled to the rows above by one entry s, which its Schur vectors spread into a spike.
// Eigenvalues deflate, as they converge, until the spike is too large for one. The next ones become the shifts.
#pragma once

#include "eig/francis.hpp"
#include "eig/reduction.hpp"
#include "eig/tuning.hpp"

namespace verla::detail {

/// Rows and columns of H. None stand for the end.
struct QrWindow {
  int first;
  int size;
};

template <class T>
class Multishift {
 public:
  using R = Real<T>;

  static constexpr int bytes_for(const QrWindows& sizes) {
    const int edge = sizes.edge() | 1;
    return sizes.bulges * int{sizeof(Shifts<T>) + sizeof(Step<T>)} + 2 * edge * edge * int{sizeof(T)};
  }

  /// The first bytes, which must be kept between windows.
  static constexpr int kept_bytes(const QrWindows& sizes) { return sizes.bulges * int{sizeof(Shifts<T>)}; }

  VERLA_INLINE Multishift(const ByColumns<T, Index>& h, int order, const QrWindows& sizes, std::byte* memory)
      : h_(h),
        sizes_(sizes),
        shifts_(reinterpret_cast<Shifts<T>*>(memory)),
        steps_(reinterpret_cast<Step<T>*>(shifts_ + sizes.bulges)),
        t_{reinterpret_cast<T*>(steps_ + sizes.bulges), sizes.edge() | 1},
        u_(t_.from(0, t_.stride)),
        end_(order) {}

  /// Works until a window has changed. It has written that to H, and its U to `unitary`.
  template <class Crew>
  VERLA_INLINE QrWindow advance(const Crew& crew, const ByColumns<T, Index>& unitary) {
    QrWindow window{0, 0};
    while (window.size == 0 && end_ > 0 && stalls_ <= most_stalls) window = bulges_ > 0 ? chase(crew) : deflate(crew);
    const ByColumns<T, Index> own = h_.from(window.first, window.first);
    each_entry(crew, window.size, window.size, [&](int i, int j) {
      own(i, j) = t_(i, j);
      unitary(i, j) = u_(i, j);
    });
    crew.sync();
    return window;
  }

  [[nodiscard]] VERLA_INLINE bool has_converged() const { return end_ == 0; }

 private:
  static constexpr int stalls_per_exception = 6;
  static constexpr int most_stalls = 100;

  template <class Crew>
  VERLA_INLINE void open(const Crew& crew, QrWindow window) const {
    const ByColumns<T, Index> own = h_.from(window.first, window.first);
    each_entry(crew, window.size, window.size, [&](int i, int j) {
      t_(i, j) = own(i, j);
      u_(i, j) = make_scalar<T>(i == j ? 1 : 0);
    });
    crew.sync();
  }

  /// The window has one more row and column at its top, for the spike, unless it holds a whole block.
  template <class Crew>
  VERLA_INLINE QrWindow deflate(const Crew& crew) {
    first_ = start_of_block(crew, h_, end_, stalls_);
    if (crew.lane() == 0 && first_ > 0) h_(first_, first_ - 1) = T{};
    if (end_ - first_ == 1) return {--end_, 0};

    const int order = lesser(sizes_.deflation, end_ - first_);
    const int margin = order < end_ - first_ ? 1 : 0;
    const QrWindow window{end_ - order - margin, order + margin};
    open(crew, window);
    const ByColumns<T> t = t_.from(margin, margin);
    const ByColumns<T> u = u_.from(margin, margin);
    const T coupling = margin > 0 ? t_(1, 0) : T{};
    const int kept = find_deflations(crew, t, u, order, taxicab(coupling));
    if (kept == order) {
      if (++stalls_ % stalls_per_exception == 0 || bulges_ == 0) choose_exceptional_shifts(crew);
      return {0, 0};
    }
    end_ -= order - kept;
    stalls_ = 0;
    if (margin > 0) {
      // The top row is outside the Schur form, but inside the window.
      each(crew, 0, order,
           [&](int j) { t(j, -1) = long_sum(Alone{}, 0, order, [&](int i) { return t(-1, i) * u(i, j); }); });
      crew.sync();
      each(crew, 0, order, [&](int j) {
        t(-1, j) = t(j, -1);
        t(j, -1) = j < kept ? coupling * conjugate(u(0, j)) : T{};
      });
      crew.sync();
      reduce_to_hessenberg(crew, t_, u_, kept + 1, window.size);
    }
    if (end_ - first_ <= sizes_.deflation) bulges_ = 0;
    return window;
  }

  /// Returns the rows that stay. Unless so many have left that another window is the better buy, it finds shifts too.
  template <class Crew>
  VERLA_INLINE int find_deflations(const Crew& crew, const ByColumns<T>& t, const ByColumns<T>& u, int order,
                                   R coupling) {
    int kept = order;
    bool has_half = false;  // a real shift that waits for another
    time_ = 0;
    const bool converged = find_schur_form(crew, t, u, order, [&](int k, int rows) {
      const ComplexFor<T> value = eigenvalue_at(t.from(k, k), rows, 0);
      const R spike = coupling * greater(taxicab(u(0, k)), taxicab(u(0, k + rows - 1)));
      const R size = is_zero(value) ? coupling : taxicab(value);
      if (kept == k + rows && spike <= greater(smallest_safe_square<R>, epsilon<R> * size)) {
        kept = k;
        return true;
      }
      if (order - kept >= sizes_.enough) return false;
      if (crew.lane() == 0 && (rows == 2 || !has_half)) {
        if (has_half && bulges_ + 1 < sizes_.bulges) shifts_[bulges_ + 1] = shifts_[bulges_];
        shifts_[bulges_] = Shifts<T>::around(value);
      }
      if (crew.lane() == 0 && rows == 1 && has_half) shifts_[bulges_].second = value;
      if (rows == 1) has_half = !has_half;
      if (rows == 2 || !has_half) ++bulges_;
      return bulges_ < sizes_.bulges;
    });
    if (!converged && coupling == 0 && kept == order) stalls_ = most_stalls;
    return kept;
  }

  template <class Crew>
  VERLA_INLINE void choose_exceptional_shifts(const Crew& crew) {
    bulges_ = lesser(sizes_.bulges, (end_ - first_ - 1) / 2);
    each(crew, 0, bulges_, [&](int b) { shifts_[b] = Shifts<T>::exceptional(h_, end_ - 1 - 2 * b, stalls_ + b); });
    crew.sync();
  }

  /// Bulge b is at row first_ + time_ − 3·b. A team owns a bulge: it reflects three rows, and after a barrier three
  /// columns.
  template <class Crew>
  VERLA_INLINE QrWindow chase(const Crew& crew) {
    const int top = greater(first_, first_ + time_ - 3 * (bulges_ - 1) - 1);
    const QrWindow window{top, lesser(sizes_.chase, end_ - top)};
    open(crew, window);
    const auto team = team_of(crew);
    const int first = first_ - top;
    const int end = end_ - top;
    const int start = first + time_;
    const int finish = end - 1 + 3 * (bulges_ - 1);
    const int stop = window.size == end ? finish : window.size - 3;
    for (int lead = start; lead < stop; ++lead) {
      const int begin = greater(0, lead - end + 4) / 3;
      const int active = lesser(bulges_, (lead - first) / 3 + 1);
      each_by_team(crew, begin, active, [&](int b) {
        const int k = lead - 3 * b;
        const Step<T> step =
            Step<T>::of(k == first ? Bulge<T>::first(t_, k, shifts_[b]) : Bulge<T>::at(t_, k, end), k, end);
        team.sync();
        if (team.lane() == 0) steps_[b] = step;
        if (team.lane() == 0 && k > first) step.clear_bulge(t_);
        step.reflect_columns(team, t_, window.size);
      });
      crew.sync();
      each_by_team(crew, begin, active, [&](int b) {
        const Step<T> step = steps_[b];
        step.reflect_rows(team, t_, 0, lesser(step.k + 4, end));
        step.reflect_rows(team, u_, greater(0, start - 3 * b), lesser(step.k + 2 * b + 3, window.size));
      });
      crew.sync();
    }
    time_ = stop - first;
    if (stop == finish) bulges_ = 0;
    return window;
  }

  ByColumns<T, Index> h_;
  QrWindows sizes_;
  Shifts<T>* shifts_;
  Step<T>* steps_;
  ByColumns<T> t_;
  ByColumns<T> u_;
  int first_ = 0;  // the active rows
  int end_;
  int stalls_ = 0;
  int bulges_ = 0;  // of the sweep that is under way
  int time_ = 0;
};

}  // namespace verla::detail
