// Gives an ordinary small matrix to a thread or to a team of lanes, and any other to a warp.
#include "backends/gpu/small_jobs.hpp"
#include "backends/gpu/team_rows.hpp"
#include "cholesky/lanes.hpp"
#include "cholesky/small_solve.hpp"
#include "numerics/reflector.hpp"

namespace verla::detail::gpu {
namespace {

/// A thread factors into shared memory, from which its warp writes. By then it has read all its input.
template <int N, class T>
struct TinyCholesky {
  static constexpr int threads = 64;
  struct Shared {
    T factors[threads][N * N | 1];
    StagedReports<threads> reports;
  };

  FactorOrdinaryCholesky<T> job;

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const Index b = group.index() * threads + group.thread();
    Report report;
    if (b < job.factor.count) {
      const FactorOrdinaryCholesky<T> own{
          job.input.member(b), {shared.factors[group.thread()], N, N, 1, N}, job.upper, job.check, &report};
      LaneCholesky<T, N> solver(own, 0, 1);
      solver.factor();
      solver.finish();
    }
    const int lane = lane_of(group);
    const unsigned lanes = shared.reports.write(group, report, job.reports + b - lane);
    write_staged<N, N>(lane, lanes, shared.factors + group.thread() - lane, job.factor.member(b - lane));
  }
};

/// A lane holds a row in its registers. Each barrier publishes a finished column. The teams of a warp go through the
/// same barriers whatever they find.
template <int Width, class T>
class TeamCholesky {
 public:
  using R = Real<T>;

  /// Line j has row j of Ã before the diagonal, and from there on column j of L̃.
  struct Memory {
    SharedLine<Width, T> lines[Width];
    SharedLine<Width, R> scales;
  };

  VERLA_DEVICE TeamCholesky(const Group& group, Memory& memory, const FactorOrdinaryCholesky<T>& job, Index b)
      : team_(group),
        memory_(memory),
        job_(job),
        b_(lesser(b, job.factor.count - 1)),
        n_(static_cast<int>(job.factor.rows)),
        i_(team_.lane()),
        kept_(b == b_) {}

  VERLA_DEVICE void run() {
    const R squares = load();
    const int breakdown = factor();
    const R error = job_.check ? std::sqrt(residual() / squares) : R{0};
    const Report report = judge_cholesky(error, error_limit<R>(n_), breakdown, job_.check);
    const R undo = unit_factor(memory_.scales.at[i_]);
    each([&](int j) {
      const T entry = j <= i_ ? conjugate_if(job_.upper && j < i_, memory_.lines[j].at[i_] * undo) : T{};
      row_[j] = succeeded(report.status) ? entry : not_a_number<T>();
    });
    const MatrixView<T> to = job_.factor.member(b_);
    store_lines(team_, row_, memory_.lines, job_.upper ? to.transposed() : to, kept_);
    if (kept_ && i_ == 0) job_.reports[b_] = report;
  }

 private:
  template <class Visit>
  VERLA_DEVICE static void each(Visit visit) {
    for_entries<Width>(0, Width, visit);
  }

  [[nodiscard]] VERLA_DEVICE R weighted_squares() const {
    R sum = 0;
    each([&](int j) { sum += j > i_ ? R{0} : squared_modulus(row_[j]) * (j == i_ ? R{1} : R{2}); });
    return team_.reduce(sum);
  }

  /// Returns ‖Ã‖².
  VERLA_DEVICE R load() {
    const MatrixView<const T> given = job_.input.view.member(b_);
    const bool mirrored = job_.input.triangle == Triangle::upper;
    const bool both = job_.input.triangle == Triangle::both;
    const R pivot = kept_ && i_ < n_ ? real_part(given(i_, i_)) : R{0};
    load_lines(team_, mirrored ? given.transposed() : given, row_, memory_.lines,
               [&](int i, int j) { return kept_ && (both || j <= i); });
    const R scale = memory_.scales.at[i_] = diagonal_factor(pivot);
    team_.sync();
    each([&](int j) { row_[j] = (conjugate_if(mirrored, row_[j]) * scale) * memory_.scales.at[j]; });
    R asymmetry = 0;
    if (both) {
      each([&](int j) { memory_.lines[i_].at[j] = row_[j]; });
      team_.sync();
      each([&](int j) {
        const T mirror = conjugate(memory_.lines[j].at[i_]);
        asymmetry = larger(asymmetry, largest_part(row_[j] - mirror));
        row_[j] = (row_[j] + mirror) * R{0.5};
      });
      team_.sync();
    }
    diagonal_ = (pivot * scale) * scale;
    each([&](int j) { memory_.lines[i_].at[j] = row_[j] = j == i_ ? make_scalar<T>(diagonal_) : row_[j]; });
    const R squares = weighted_squares();
    kept_ &= is_ordinary_definite(squares, team_.reduce(asymmetry, GreaterMagnitude{}), n_);
    team_.sync();
    return squares;
  }

  /// Returns the first pivot that is not positive, or −1.
  VERLA_DEVICE int factor() {
    int breakdown = -1;
    each([&](int j) {
      if (j >= n_) return;
      const R pivot = team_.from(j, real_part(row_[j]));
      if (breakdown < 0 && !(pivot > 0)) breakdown = j;
      const SquareRoot<R> root(pivot);
      const T entry = j == i_ ? make_scalar<T>(root.value) : divide_by_root(row_[j], root);
      if (j <= i_) memory_.lines[j].at[i_] = entry;
      team_.sync();
      each([&](int k) {
        if (k > j) row_[k] = add_product(row_[k], -entry, conjugate(memory_.lines[j].at[k]));
      });
    });
    return breakdown;
  }

  /// The exact ‖Ã − L̃·L̃ᴴ‖², with the sums in the opposite order.
  VERLA_DEVICE R residual() {
    each([&](int j) { row_[j] = T{}; });
    each([&](int from_last) {
      const int k = Width - 1 - from_last;
      if (k >= n_) return;
      const T entry = k <= i_ ? memory_.lines[k].at[i_] : T{};
      each([&](int j) {
        if (j >= k) row_[j] = add_product(row_[j], entry, conjugate(memory_.lines[k].at[j]));
      });
    });
    each([&](int j) { row_[j] -= j == i_ ? make_scalar<T>(diagonal_) : memory_.lines[i_].at[j]; });
    return weighted_squares();
  }

  Team<Width> team_;
  Memory& memory_;
  const FactorOrdinaryCholesky<T>& job_;
  Index b_;
  int n_;
  int i_;
  bool kept_;
  R diagonal_ = 0;
  T row_[Width];
};

template <class T, int N = 2>
void factor_ordinary_cholesky(Stream& stream, const FactorOrdinaryCholesky<T>& job) {
  if constexpr (N > max_unrolled_order) {
    launch_teams<TeamCholesky, T, 8>(stream, job.factor.rows, job.factor.count, job);
  } else {
    if (job.factor.rows != N) return factor_ordinary_cholesky<T, N + 1>(stream, job);
    launch(stream, divide_up(job.factor.count, TinyCholesky<N, T>::threads), TinyCholesky<N, T>{job});
  }
}

}  // namespace

void provide_small_cholesky(Stream& stream) {
  for_each_scalar([&]<class T>() {
    stream.provide(factor_ordinary_cholesky<T>);
    stream.provide(run_in_shared_memory<FactorSmallCholesky<T>>);
    stream.provide(run_in_shared_memory<SolveSmallCholesky<T>>);
  });
}

}  // namespace verla::detail::gpu
