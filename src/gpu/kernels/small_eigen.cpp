// The whole checked eigensolve of a matrix of order 5 to 32, in one kernel and without scratch.
//
// A team of 8 to 32 lanes owns a matrix, and lane i keeps row i in registers: first of A, then of Q, then of V. What
// all lanes need passes through shared memory, between a barrier that publishes it and one that frees it for reuse.
#include "backend/eigen_jobs.hpp"
#include "gpu/kernels/kernels.hpp"
#include "gpu/kernels/team_ql.hpp"
#include "gpu/kernels/team_rows.hpp"
#include "gpu/kernels/tiny_eigen.hpp"
#include "numerics/reflector.hpp"

namespace verla::detail::gpu {
namespace {

template <int Width, class T>
struct TeamMemory {
  using Row = SharedLine<Width, T>;

  Row tile[Width];  ///< A; then one reflector a row; then V.
  Row v;
  Row w;
  T tau[Width];
  Real<T> values[Width];
  int ranks[Width];
  QlMemory<Width, Real<T>> ql;
};

template <int Width, class T>
class SmallSolve {
 public:
  using R = Real<T>;
  using Memory = TeamMemory<Width, T>;

  /// The chain of rotations leaves a warp waiting most of the time, which only other warps can fill.
  static constexpr int resident_warps = sizeof(T) == 4 ? 32 : Width * sizeof(T) <= 256 ? 16 : 8;

  /// A team past the end of the batch keeps its warp company on a matrix of zeros.
  VERLA_DEVICE SmallSolve(const Group& group, TeamMemory<Width, T>& memory, const SolveSmall<T>& job, Index b)
      : team_(group),
        memory_(memory),
        job_(job),
        b_(lesser(b, job.values.count - 1)),
        n_(static_cast<int>(job.values.size)),
        i_(team_.lane()),
        owns_row_(b < job.values.count && i_ < n_) {}

  VERLA_DEVICE void run() {
    Survey<R> survey = inspect();
    const Scaling<R> scaling(survey.largest);
    const R row_squares = load(scaling, survey.input_status() == Status::ok);
    tridiagonalize();
    form_basis();
    survey.unconverged = state_.diagonalize(team_, memory_.ql, n_) ? 0 : 1;
    const int rank = publish();

    const R value = scaling.undo(state_.d);
    const bool in_range = team_.ballot(!is_finite(value)) == 0;
    const Report report = job_.check ? judge(survey, measure(scaling, row_squares), n_, n_, in_range)
                                     : judge_unmeasured(survey, in_range);
    team_.sync();  // V may overwrite A, which the check has just read
    if (owns_row_) store(report, rank, value);
  }

 private:
  [[nodiscard]] VERLA_DEVICE Survey<R> inspect() const {
    Survey<R> seen{};
    for (int j = 0; owns_row_ && j < n_; ++j) job_.input.member(b_).inspect(i_, j, seen);
    return {team_.reduce(seen.largest, GreaterMagnitude{}), team_.reduce(seen.asymmetry, GreaterMagnitude{}), 0, 0};
  }

  /// Returns the row's sum of squares.
  VERLA_DEVICE R load(const Scaling<R>& scaling, bool accepted) {
    T* const mine = memory_.tile[i_].at;
    for (int j = 0; j < Width; ++j)
      mine[j] = accepted && owns_row_ && j < n_ ? job_.input.member(b_).entry(i_, j, scaling) : T{};
    R squares = 0;
    for_entries<Width>(0, Width, [&](int k) {
      state_.row[k] = mine[k];
      squares += squared_modulus(mine[k]);
    });
    team_.sync();
    return squares;
  }

  /// Each step shifts the row left, so that the column in hand is always entry 0 and registers need no run-time index.
  VERLA_DEVICE void tridiagonalize() {
    T(&a)[Width] = state_.row;
    for (int j = 0; j < n_; ++j) {
      if (i_ == j) state_.d = real_part(a[0]);
      const int rest = n_ - j - 1;
      if (rest == 0) break;
      const T head = team_.from(j + 1, a[0]);
      const Reflector<T> reflector = make_reflector(head, team_.reduce(i_ > j + 1 ? squared_modulus(a[0]) : R{0}));
      const T v = i_ > j + 1 ? reflector.tail_factor * a[0] : make_scalar<T>(i_ == j + 1 ? 1 : 0);
      const int shifted = (i_ + Width - j - 1) % Width;
      memory_.tile[j].at[i_] = memory_.v.at[shifted] = v;
      if (i_ == j) {
        state_.e = reflector.beta;
        memory_.tau[j] = reflector.tau;
      }
      team_.sync();

      T y{};
      for_entries<Width>(0, rest, [&](int k) {
        if (k + 1 < Width) y = add_product(y, a[k + 1], memory_.v.at[k]);
      });
      const R correction = squared_modulus(reflector.tau) * team_.reduce(real_part(conjugate(v) * y)) / 2;
      const T w = i_ > j ? reflector.tau * y - correction * v : T{};
      memory_.w.at[shifted] = w;
      team_.sync();

      for_entries<Width>(0, rest, [&](int k) {
        if (k + 1 < Width)
          a[k] = add_product(add_product(a[k + 1], -v, conjugate(memory_.w.at[k])), -w, conjugate(memory_.v.at[k]));
      });
      team_.sync();
    }
  }

  /// Row i of Q = H₀·H₁⋯.
  VERLA_DEVICE void form_basis() {
    state_.set_identity(team_);
    for (int j = 0; j + 1 < n_; ++j) {
      const auto& v = memory_.tile[j];
      T dot{};
      for_entries<Width>(j + 1, n_, [&](int k) { dot = add_product(dot, state_.row[k], v.at[k]); });
      const T step = -(memory_.tau[j] * dot);
      for_entries<Width>(j + 1, n_,
                         [&](int k) { state_.row[k] = add_product(state_.row[k], step, conjugate(v.at[k])); });
    }
    team_.sync();
  }

  /// Shares V and the eigenvalues, still unsorted, and returns the place of this lane's eigenvalue.
  VERLA_DEVICE int publish() {
    for_entries<Width>(0, Width, [&](int k) { memory_.tile[i_].at[k] = state_.row[k]; });
    memory_.values[i_] = state_.d;
    team_.sync();
    int rank = 0;
    for (int k = 0; k < n_; ++k) rank += precedes(memory_.values[k], k, state_.d, i_) ? 1 : 0;
    memory_.ranks[i_] = rank;
    return rank;
  }

  /// Σⱼ |row·(row j of V)ᴴ − expected(j)|², over the team.
  template <class Expected>
  [[nodiscard]] VERLA_DEVICE R distance(Expected expected) const {
    R squares = 0;
    for (int j = 0; owns_row_ && j < n_; ++j) {
      T sum{};
      for_entries<Width>(0, n_,
                         [&](int k) { sum = add_product(sum, state_.row[k], conjugate(memory_.tile[j].at[k])); });
      squares += squared_modulus(sum - expected(j));
    }
    return team_.reduce(squares);
  }

  /// ‖V·Vᴴ − I‖ and ‖V·Λ·Vᴴ − A‖ exactly, with A read afresh.
  VERLA_DEVICE Measurement<R> measure(const Scaling<R>& scaling, R row_squares) {
    const R orthogonality = distance([&](int j) { return make_scalar<T>(j == i_ ? 1 : 0); });
    for_entries<Width>(0, n_, [&](int k) { state_.row[k] = memory_.values[k] * state_.row[k]; });
    const R residual = distance([&](int j) { return job_.input.member(b_).entry(i_, j, scaling); });
    return {team_.reduce(row_squares), residual, orthogonality, static_cast<R>(n_), 1, 0};
  }

  VERLA_DEVICE void store(const Report& report, int rank, R value) const {
    const bool good = succeeded(report.status);
    job_.values.member(b_)[rank] = good ? value : not_a_number<R>();
    if (i_ == 0) job_.reports[b_] = report;
    if (job_.vectors.data == nullptr) return;
    const MatrixView<T> out = job_.vectors.member(b_);
    const bool by_rows = out.col_stride == 1;  // neighbouring lanes write neighbouring addresses
    for (int j = 0; j < n_; ++j) {
      const int row = by_rows ? j : i_;
      const int col = by_rows ? i_ : j;
      out(row, memory_.ranks[col]) = good ? memory_.tile[row].at[col] : not_a_number<T>();
    }
  }

  Team<Width> team_;
  TeamMemory<Width, T>& memory_;
  const SolveSmall<T>& job_;
  Index b_;
  int n_;
  int i_;
  bool owns_row_;
  TeamTridiagonal<Width, T> state_;
};

template <class T>
void solve_small(Stream& stream, const SolveSmall<T>& job) {
  if (job.values.size <= max_tiny_order) return solve_tiny(stream, job);
  launch_teams<SmallSolve, T, 2 * max_tiny_order>(stream, job.values.size, job.values.count, job);
}

}  // namespace

void provide_small_eigen(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(solve_small<T>); });
}

}  // namespace verla::detail::gpu
