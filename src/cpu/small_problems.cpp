// Eigenproblems that one thread solves by the QL iteration: whole small matrices, and the leaves of divide and conquer.
#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>
#include <utility>

#include "backend/eigen_jobs.hpp"
#include "cpu/jobs.hpp"
#include "cpu/tiles.hpp"
#include "numerics/ql_sweep.hpp"
#include "numerics/reflector.hpp"

namespace verla::detail::cpu {
namespace {

constexpr int max_order = greater(max_fused_order, max_leaf_order);

template <class E>
using SmallVector = std::array<E, max_order>;

/// Indexed [column][row].
template <class E>
using SmallMatrix = std::array<SmallVector<E>, max_order>;

/// About 1.7 sweeps for each eigenvalue, of n/2 rotations that take some 70 cycles each, and a fixed part.
double ql_cycles(Index n) { return cost(n + 2, n + 2, 60); }

/// A symmetric tridiagonal matrix, where e[i] joins i and i + 1, on its way to being diagonal.
template <class R>
class QlIteration {
 public:
  SmallVector<R> d;
  SmallVector<R> e;
  SmallMatrix<R> vectors;

  /// Leaves the eigenvalues in d, in any order, and returns whether they converged.
  bool solve(int n, bool with_vectors) {
    rows_ = with_vectors ? n : 0;
    for (int j = 0; j < rows_; ++j) {
      std::fill_n(vectors[j].begin(), n, R{0});
      vectors[j][j] = 1;
    }
    int sweeps_left = max_sweeps_per_eigenvalue * n;
    for (int first = 0; first < n;) {
      int last = first;
      while (last + 1 < n && !is_negligible(e[last], d[last], d[last + 1])) ++last;
      if (last == first) {
        ++first;
      } else if (sweeps_left-- > 0) {
        sweep(first, last);
      } else {
        return false;
      }
    }
    return true;
  }

 private:
  void sweep(int first, int last) {
    QlSweep<R> chase(d[first], d[first + 1], e[first], d[last]);
    for (int i = last - 1; i >= first; --i) {
      const auto step = chase.step(d[i], d[i + 1], e[i]);
      d[i + 1] = step.diagonal;
      e[i + 1] = step.off_diagonal;
      rotate(vectors[i].data(), vectors[i + 1].data(), step.c, step.s);
    }
    d[first] = chase.top_diagonal(d[first]);
    e[first] = chase.top_off_diagonal();
    e[last] = 0;
  }

  void rotate(R* __restrict x, R* __restrict y, R c, R s) const {
    for (int i = 0; i < rows_; ++i) {
      const R rotated = c * x[i] - s * y[i];
      y[i] = s * x[i] + c * y[i];
      x[i] = rotated;
    }
  }

  int rows_ = 0;
};

template <class R>
void solve_leaves(const Processor& cpu, const SolveLeaves<R>& job) {
  const Level<R>& level = job.level;
  cpu.threads.for_each(level.values.count * level.blocks, ql_cycles(level.order), [&](Index member) {
    const Index b = member / level.blocks;
    const Index top = member % level.blocks * level.order;
    const int n = level.rows_of(member % level.blocks);
    const Tridiagonal<R> tridiagonal = job.tridiagonal.member(b);
    QlIteration<R> ql;
    for (int i = 0; i < n; ++i) {
      ql.d[i] = torn_diagonal(tridiagonal, level.order, top + i);
      ql.e[i] = tridiagonal.off_diagonal[top + i];
    }
    if (!ql.solve(n, true)) std::atomic_ref(job.surveys[b].unconverged).store(1);

    const MatrixView<R> vectors = job.vectors.member(member);
    fill(vectors, R{0});
    for (int j = 0; j < n; ++j) {
      level.values.member(b)[top + j] = ql.d[j];
      std::copy_n(ql.vectors[j].begin(), n, &vectors(0, j));
    }
  });
}

/// One Hermitian matrix, from the caller's memory to a checked answer, on the stack.
template <class T>
class SmallProblem {
 public:
  using R = Real<T>;

  explicit SmallProblem(int n) : n_(n) {}

  Report solve(const HermitianInput<T>& input, bool with_vectors, bool check) {
    Survey<R> survey{};
    for_each_entry(0, n_, 0, n_, [&](Index i, Index j) { input.inspect(i, j, survey); });
    if (survey.input_status() != Status::ok) return judge_unmeasured(survey, true);

    const Scaling<R> scaling(survey.largest);
    for_each_entry(0, n_, 0, n_, [&](Index i, Index j) { a_[j][i] = reduced_[j][i] = input.entry(i, j, scaling); });
    tridiagonalize();
    survey.unconverged = ql_.solve(n_, with_vectors || check) ? 0 : 1;
    sort_eigenvalues();
    if (with_vectors || check) back_transform();

    bool in_range = true;
    for (int j = 0; j < n_; ++j) {
      values_[j] = scaling.undo(ql_.d[order_[j]]);
      in_range = in_range && is_finite(values_[j]);
    }
    return check ? judge(survey, measure(), n_, n_, in_range) : judge_unmeasured(survey, in_range);
  }

  [[nodiscard]] R value(Index j) const { return values_[j]; }
  [[nodiscard]] T vector_entry(Index i, Index j) const { return v_[j][i]; }

 private:
  /// y += factor·x, from entry `first` on.
  void add_multiple(SmallVector<T>& y, T factor, const SmallVector<T>& x, int first = 0) const {
    T* __restrict to = y.data();
    const T* __restrict from = x.data();
    for (int i = first; i < n_; ++i) to[i] = add_product(to[i], factor, from[i]);
  }

  /// xᴴ·y, from entry `first` on.
  [[nodiscard]] T inner_product(const SmallVector<T>& x, const SmallVector<T>& y, int first = 0) const {
    T sum{};
    for (int i = first; i < n_; ++i) sum += conjugate(x[i]) * y[i];
    return sum;
  }

  [[nodiscard]] R squares(const SmallVector<T>& x, int first = 0) const {
    return real_part(inner_product(x, x, first));
  }

  /// Leaves reflector j under the diagonal of column j of reduced_.
  void tridiagonalize() {
    for (int j = 0; j < n_; ++j) {
      SmallVector<T>& v = reduced_[j];
      ql_.d[j] = real_part(v[j]);
      if (j + 1 == n_) break;
      const Reflector<T> reflector = make_reflector(v[j + 1], squares(v, j + 2));
      ql_.e[j] = reflector.beta;
      tau_[j] = reflector.tau;
      v[j + 1] = make_scalar<T>(1);
      for (int i = j + 2; i < n_; ++i) v[i] = reflector.tail_factor * v[i];
      reflect_both_sides(v, reflector.tau, j + 1);
    }
  }

  /// Hᴴ·A·H = A − v·wᴴ − w·vᴴ, with y = τ·A·v and w = y − (τ/2)·(yᴴ·v)·v, for the block from `first` on.
  void reflect_both_sides(const SmallVector<T>& v, T tau, int first) {
    SmallVector<T> w;
    std::fill_n(w.begin(), n_, T{});
    for (int j = first; j < n_; ++j) add_multiple(w, tau * v[j], reduced_[j], first);
    add_multiple(w, tau * inner_product(w, v, first) * R{-0.5}, v, first);
    for (int j = first; j < n_; ++j) {
      add_multiple(reduced_[j], -conjugate(w[j]), v, first);
      add_multiple(reduced_[j], -conjugate(v[j]), w, first);
    }
  }

  void sort_eigenvalues() {
    std::iota(order_.begin(), order_.begin() + n_, 0);
    std::sort(order_.begin(), order_.begin() + n_,
              [&](int x, int y) { return std::pair(sort_key(ql_.d[x]), x) < std::pair(sort_key(ql_.d[y]), y); });
  }

  void back_transform() {
    for_each_entry(0, n_, 0, n_, [&](Index i, Index j) { v_[j][i] = make_scalar<T>(ql_.vectors[order_[j]][i]); });
    for (int k = n_ - 2; k >= 0; --k) {
      for (int j = 0; j < n_; ++j) {
        add_multiple(v_[j], -tau_[k] * inner_product(reduced_[k], v_[j], k + 1), reduced_[k], k + 1);
      }
    }
  }

  /// A − V·Λ·Vᴴ and Vᴴ·V − I are Hermitian, so an entry below the diagonal counts twice.
  [[nodiscard]] Measurement<R> measure() const {
    Measurement<R> measured{
        .matrix = 0, .residual = 0, .orthogonality = 0, .probe = R(n_), .probes = 1, .allowance = 0};
    for (int j = 0; j < n_; ++j) {
      SmallVector<T> residual;
      SmallVector<T> overlap;
      std::copy_n(a_[j].begin(), n_, residual.begin());
      for (int k = 0; k < n_; ++k) add_multiple(residual, -ql_.d[order_[k]] * conjugate(v_[k][j]), v_[k], j);
      for (int i = j; i < n_; ++i) overlap[i] = inner_product(v_[i], v_[j]);
      measured.matrix += squares(a_[j]);
      measured.residual += squared_modulus(residual[j]) + 2 * squares(residual, j + 1);
      measured.orthogonality += squared_modulus(overlap[j] - make_scalar<T>(1)) + 2 * squares(overlap, j + 1);
    }
    return measured;
  }

  int n_;
  SmallMatrix<T> a_;  // scaled
  SmallMatrix<T> reduced_;
  SmallVector<T> tau_;
  QlIteration<R> ql_;
  SmallVector<int> order_;  // of ql_.d, ascending
  SmallVector<R> values_;
  SmallMatrix<T> v_;
};

template <class T>
void solve_small(const Processor& cpu, const SolveSmall<T>& job) {
  const Index n = job.values.size;
  const bool with_vectors = job.vectors.data != nullptr;
  cpu.threads.for_each(job.values.count, 2 * ql_cycles(n), [&](Index b) {
    SmallProblem<T> problem(static_cast<int>(n));
    job.reports[b] = problem.solve(job.input.member(b), with_vectors, job.check);
    const bool solved = succeeded(job.reports[b].status);
    for (Index j = 0; j < n; ++j) job.values.member(b)[j] = solved ? problem.value(j) : not_a_number<Real<T>>();
    if (!with_vectors) return;
    const MatrixView<T> vectors = job.vectors.member(b);
    for_each_entry(0, n, 0, n,
                   [&](Index i, Index j) { vectors(i, j) = solved ? problem.vector_entry(i, j) : not_a_number<T>(); });
  });
}

}  // namespace

void provide_small_problems(Stream& stream) {
  for_each_real([&]<class R>() { provide<SolveLeaves<R>, solve_leaves<R>>(stream); });
  for_each_scalar([&]<class T>() { provide<SolveSmall<T>, solve_small<T>>(stream); });
}

}  // namespace verla::detail::cpu
