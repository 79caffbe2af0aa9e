// Small eigenproblems whole, a Bundle of them at a time. Each matrix of a batch has one lane from start to end.
#include <array>
#include <utility>

#include "backends/cpu/bundles.hpp"
#include "backends/cpu/tiles.hpp"
#include "blas/cpu/simd.hpp"
#include "eigh/cpu/lone.hpp"
#include "eigh/jobs.hpp"
#include "householder/cpu/simd.hpp"
#include "tridiagonal/cpu/simd.hpp"

namespace verla::detail::cpu {
namespace {

template <class E>
using SmallVector = std::array<Bundle<E>, max_fused_order>;

/// Members first..first + count − 1 of a batch, from the caller's memory to checked answers. `Order` is their
/// order, if it is so small that loops would take longer than their bodies, and otherwise zero.
template <class T, Index Order>
class SmallProblems {
 public:
  using R = Real<T>;
  static constexpr Index lanes = Bundle<T>::size;
  static constexpr Index matrices = 3;

  SmallProblems(const Processor& cpu, const SolveSmall<T>& job, Index first, Index count, Bundle<T>* memory)
      : cpu_(cpu), job_(job), first_(first), count_(count), memory_(memory) {}

  void solve() {
    load();
    tridiagonalize();
    const bool with_vectors = job_.vectors.data != nullptr || job_.check;
    if (count_ == 1 && n() >= least_spread_order && with_vectors && !is_arranged(0)) return finish_alone();
    if (with_vectors) form_basis();
    mirror_arranged(with_vectors);
    // A real rotation treats the two parts of a complex basis as further rows.
    const Index height = n() * parts<T>;
    unconverged_ = cpu_.kernels<TridiagonalKernels<R>>().diagonalize_bundles(
        d_.data(), e_.data(), {reinterpret_cast<Bundle<R>*>(basis().data), with_vectors ? height : 0, n(), height});
    mirror_arranged(with_vectors);
    for (Index lane = 0; lane < count_; ++lane) {
      if (is_arranged(lane)) restore(lane, with_vectors);
    }
    if (job_.check) measure();
    for (Index lane = 0; lane < count_; ++lane) conclude(lane);
  }

 private:
  [[nodiscard]] Index n() const { return Order > 0 ? Order : job_.values.size; }
  [[nodiscard]] MatrixView<Bundle<T>> square(Index k) const { return column_major(memory_ + k * n() * n(), n(), n()); }
  [[nodiscard]] MatrixView<Bundle<T>> scaled() const { return square(0); }  // the check leaves A − V·Λ·Vᴴ
  [[nodiscard]] MatrixView<Bundle<T>> reduced() const { return square(1); }
  [[nodiscard]] MatrixView<Bundle<T>> basis() const { return square(2); }

  [[nodiscard]] HermitianInput<T> input_of(Index lane) const {
    HermitianInput<T> input = job_.input.member(first_ + lane);
    input.view.rows = input.view.cols = n();  // which the compiler may know
    return input;
  }
  [[nodiscard]] bool is_arranged(Index lane) const { return surveys_[lane].grading == Grading::arranged; }
  [[nodiscard]] Arranger<T, std::int16_t> arranger(Index lane) {
    return {input_of(lane), nullptr, {rows_[lane].data(), n()}};
  }

  /// The lower triangles. A matrix that is refused stays zero.
  void load() {
    std::fill_n(scaled().data, n() * n(), Bundle<T>{});
    for (Index lane = 0; lane < count_; ++lane) {
      const HermitianInput<T> input = input_of(lane);
      Survey<R> survey{};
      for_each_entry(0, n(), 0, n(), [&](Index i, Index j) { input.inspect(i, j, survey); });
      const bool accepted = survey.input_status() == Status::ok;
      if (accepted) examine_rows(input, survey, values_[lane].data(), arranger(lane).rows);
      surveys_[lane] = survey;
      if (!accepted) continue;
      const Scaling<R> scaling(survey.largest);
      for (Index j = 0; j < n(); ++j) {
        for (Index i = j; i < n(); ++i) scaled()(i, j).set(lane, input.entry(i, j, scaling));
      }
    }
    for (Index j = 0; j < n(); ++j) {
      for (Index i = j; i < n(); ++i) reduced()(i, j) = scaled()(i, j);
    }
    for (Index lane = 0; lane < count_; ++lane) {
      if (is_arranged(lane)) load_arranged(lane);
    }
  }

  void load_arranged(Index lane) {
    const auto arranged = arranger(lane);
    for (Index j = 0; j < n(); ++j) {
      for (Index i = j; i < n(); ++i) reduced()(i, j).set(lane, arranged.entry(i, j));
    }
  }

  template <class E>
  static void exchange_in_lane(Index lane, Bundle<E>& x, Bundle<E>& y) {
    const E held = x[lane];
    x.set(lane, y[lane]);
    y.set(lane, held);
  }

  /// Turns their tridiagonal matrices upside down, or back.
  void mirror_arranged(bool with_vectors) {
    for (Index lane = 0; lane < count_; ++lane) {
      for (Index j = 0, k = n() - 1; is_arranged(lane) && j < k; ++j, --k) {
        exchange_in_lane(lane, d_[j], d_[k]);
        exchange_in_lane(lane, e_[j], e_[k - 1]);
        for (Index i = 0; with_vectors && i < n(); ++i) exchange_in_lane(lane, basis()(i, j), basis()(i, k));
      }
    }
  }

  /// Takes the eigensystem of an arranged matrix to that of the scaled one, and keeps the caller's eigenvalues.
  void restore(Index lane, bool with_vectors) {
    const auto arranged = arranger(lane);
    for (int i = 0; i < n(); ++i) {
      const auto eigenvalue = Eigenvalue<R>::of_block(d_[i][lane], arranged.exponent_at(i), surveys_[lane].largest);
      values_[lane][i] = eigenvalue.value;
      d_[i].set(lane, eigenvalue.scaled);
    }
    for (Index j = 0; with_vectors && j < n(); ++j) {
      std::array<T, max_fused_order> column;
      for (Index i = 0; i < n(); ++i) column[arranged.rows.source[i]] = basis()(i, j)[lane];
      for (Index i = 0; i < n(); ++i) basis()(i, j).set(lane, column[i]);
    }
  }

  static Bundle<R> real_parts(const Bundle<T>& x) {
    Bundle<R> part;
    std::copy_n(x.part[0], lanes, part.part[0]);
    return part;
  }

  /// The last would only make its one entry real.
  [[nodiscard]] Index reflectors() const { return n() - (is_complex<T> ? 1 : 2); }

  /// Leaves reflector j under the diagonal of column j.
  void tridiagonalize() {
    for (Index j = 0; j < reflectors(); ++j) {
      const Index rest = n() - j - 1;
      Bundle<T>* const v = &reduced()(j + 1, j);
      tau_[j] = make_bundle_reflectors(v, rest, count_);
      const Bundle<T> beta = std::exchange(v[0], bundle_of_ones<T>());
      cpu_.kernels<ReductionKernels<T>>().reflect_hermitian_bundles(v, tau_[j],
                                                                    {&reduced()(j + 1, j + 1), rest, rest, n()});
      v[0] = beta;
    }
    for (Index j = 0; j < n(); ++j) e_[j] = j + 1 < n() ? real_parts(reduced()(j + 1, j)) : Bundle<R>{};
    for (Index j = 0; j < n(); ++j) d_[j] = real_parts(reduced()(j, j));
  }

  void form_basis() {
    set_identity(basis());
    for (Index j = reflectors() - 1; j >= 0; --j) {
      const Index rest = n() - j - 1;
      cpu_.kernels<ReflectorKernels<T>>().reflect_bundles(&reduced()(j + 1, j), tau_[j],
                                                          {&basis()(j + 1, j + 1), rest, rest, n()});
    }
  }

  void finish_alone() {
    const auto [unconverged, measured] = finish_lone<T>(
        cpu_, {scaled(), reduced(), contiguous(tau_.data(), reflectors()), d_.data(), e_.data(), basis()}, job_.check);
    unconverged_ = unconverged;
    matrix_.set(0, measured.matrix);
    residual_.set(0, measured.residual);
    lost_.set(0, measured.orthogonality);
    conclude(0);
  }

  /// A − V·Λ·Vᴴ and I − Vᴴ·V are Hermitian, so their lower triangles tell all.
  void measure() {
    const auto subtract_product = cpu_.kernels<BlasKernels<T>>().subtract_bundle_product;
    matrix_ = residual_ = lost_ = {};
    for (Index j = 0; j < n(); ++j) {
      const Index height = n() - j;
      SmallVector<T> x;
      for (Index k = 0; k < n(); ++k) {
#pragma omp simd
        for (Index lane = 0; lane < lanes; ++lane) x[k].set(lane, d_[k][lane] * conjugate(basis()(j, k)[lane]));
      }
      add_column(matrix_, &scaled()(j, j), height);
      subtract_product({basis().block(j, 0, height, n())}, x.data(), &scaled()(j, j));
      add_column(residual_, &scaled()(j, j), height);

      std::fill_n(x.begin(), height, Bundle<T>{});
      x[0] = bundle_of_ones<T>();
      subtract_product({basis().columns(j, height).transposed(), true}, &basis()(0, j), x.data());
      add_column(lost_, x.data(), height);
    }
  }

  /// Adds the squares of a column from the diagonal down, and of its mirror image.
  static void add_column(Bundle<R>& sums, const Bundle<T>* column, Index height) {
    const Bundle<R> below = bundle_squares(column + 1, height - 1);
#pragma omp simd
    for (Index lane = 0; lane < lanes; ++lane) sums.part[0][lane] += 2 * below[lane] + squared_modulus(column[0][lane]);
  }

  void conclude(Index lane) const {
    Survey<R> survey = surveys_[lane];
    survey.unconverged = unconverged_[lane] != 0 ? 1 : 0;
    const Scaling<R> scaling(survey.largest);
    std::array<Bits<R>, max_fused_order> keys;
    bool in_range = true;
    for (Index j = 0; j < n(); ++j) {
      keys[j] = sort_key(d_[j][lane]);
      in_range = in_range && is_finite(scaling.undo(d_[j][lane]));
    }
    const Index b = first_ + lane;
    job_.reports[b] =
        job_.check ? judge(survey, {matrix_[lane], residual_[lane], lost_[lane], R(n()), 1, 0}, n(), n(), in_range)
                   : judge_unmeasured(survey, in_range);

    const bool solved = succeeded(job_.reports[b].status);
    for (Index j = 0; j < n(); ++j) {
      Index rank = 0;
      if (is_arranged(lane)) {
        rank = rank_of_eigenvalue(
            static_cast<int>(j), static_cast<int>(n()), [&](int k) { return values_[lane][k]; },
            [&](int k) { return d_[k][lane]; });
      } else {
        for (Index k = 0; k < j; ++k) rank += keys[k] <= keys[j] ? 1 : 0;
        for (Index k = j + 1; k < n(); ++k) rank += keys[k] < keys[j] ? 1 : 0;
      }
      const R value = is_arranged(lane) ? values_[lane][j] : scaling.undo(d_[j][lane]);
      job_.values.member(b)[rank] = solved ? value : not_a_number<R>();
      if (job_.vectors.data == nullptr) continue;
      const VectorView<T> vector = job_.vectors.member(b).column(rank);
      const Bundle<T>* const column = &basis()(0, j);
      for (Index i = 0; i < n(); ++i) vector[i] = solved ? column[i][lane] : not_a_number<T>();
    }
  }

  const Processor& cpu_;
  const SolveSmall<T>& job_;
  Index first_;
  Index count_;
  Bundle<T>* memory_;
  SmallVector<T> tau_;
  SmallVector<R> d_;
  SmallVector<R> e_;
  std::array<Survey<R>, lanes> surveys_;
  std::array<std::array<std::int16_t, Index{Placements<std::int16_t>::per_row} * max_fused_order>, lanes>
      rows_;                                                  // of an arranged matrix,
  std::array<std::array<R, max_fused_order>, lanes> values_;  // and its rows' largest entries, then its eigenvalues
  Bundle<R> unconverged_;
  Bundle<R> matrix_;  // the squares of A,
  Bundle<R> residual_;
  Bundle<R> lost_;  // and of the loss of orthogonality
};

template <class T, Index Order = 3>
void solve_small(const Processor& cpu, const SolveSmall<T>& job) {
  using Problems = SmallProblems<T, Order>;
  const Index n = job.values.size;
  if constexpr (Order > 0) {
    if (n != Order) return solve_small < T, Order == 2 ? 0 : Order - 1 > (cpu, job);
  }
  for_each_bundle<T>(
      cpu, job.values.count, 2 * ql_cycles(n), Problems::matrices * n * n,
      [&](Index first, Index count, Bundle<T>* memory) { Problems(cpu, job, first, count, memory).solve(); });
}

}  // namespace

void provide_small_eigen(Stream& stream) {
  for_each_scalar([&]<class T>() { provide<SolveSmall<T>, solve_small<T>>(stream); });
}

}  // namespace verla::detail::cpu
