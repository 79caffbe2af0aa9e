// The whole checked QR of a matrix of at most 32×32, in one kernel and without scratch.
//
// A team of 4 to 32 lanes owns a matrix, and lane j keeps column j in registers. What all lanes need passes through
// shared memory, between a barrier that publishes it and one that frees it for reuse.
#include "backends/gpu/team_rows.hpp"
#include "numerics/reflector.hpp"
#include "numerics/scaling.hpp"
#include "qr/jobs.hpp"

namespace verla::detail::gpu {
namespace {

template <int Width, class T>
class SmallQr {
 public:
  using R = Real<T>;
  using Line = SharedLine<Width, T>;

  struct Memory {
    Line basis[Width];     ///< A reflector a line, in full; then the columns of Q, if it is formed.
    Line triangle[Width];  ///< The columns of R.
    Line x;
    T tau[Width];
  };

  /// A team past the end of the batch keeps its warp company on a matrix of zeros.
  VERLA_DEVICE SmallQr(const Group& group, Memory& memory, const FactorSmall<T>& job, Index b)
      : team_(group),
        memory_(memory),
        job_(job),
        b_(lesser(b, job.input.count - 1)),
        real_(b < job.input.count),
        m_(static_cast<int>(job.input.rows)),
        n_(static_cast<int>(job.input.cols)),
        k_(lesser(m_, n_)),
        j_(team_.lane()) {}

  VERLA_DEVICE void run() {
    load();
    R largest = 0;
    for_all([&](int i) { largest = greater_magnitude(largest, magnitude(column_[i])); });
    Survey<R> survey{};
    survey.largest = team_.reduce(largest, GreaterMagnitude{});
    const Scaling<R> scaling(largest);
    for_all([&](int i) { column_[i] = scaling.apply(column_[i]); });

    factor();
    if (job_.q.data != nullptr) form_basis();
    Measurement<R> measured{};
    // A column's share of the norms, as if the whole matrix had been scaled as one.
    const R unit = scaling.unit();
    if (job_.check) measured = measure(scaling, largest > 0 ? Scaling<R>(survey.largest).apply(unit) : R{0});

    bool overflows = false;
    for_all([&](int i) {
      const T entry = memory_.triangle[j_].at[i] = unit * memory_.triangle[j_].at[i];
      overflows = overflows || !is_finite(entry);
    });
    const bool in_range = team_.ballot(overflows) == 0;
    const Report report =
        job_.check ? judge(survey, measured, m_, basis_cols(), in_range) : judge_unmeasured(survey, in_range);
    team_.sync();  // publishes R; and the output may overwrite the input, which the check has just read
    if (real_) store(report);
  }

 private:
  template <class Visit>
  VERLA_DEVICE static void for_all(Visit visit) {
    for_entries<Width>(0, Width, visit);
  }

  [[nodiscard]] VERLA_DEVICE int basis_cols() const {
    return job_.q.data != nullptr ? static_cast<int>(job_.q.cols) : k_;
  }

  /// Calls use(i, entry) down this lane's column of the input, padded with zeros.
  template <class Use>
  VERLA_DEVICE void read_input(Use use) const {
    const int rows = real_ && j_ < n_ ? m_ : 0;
    const T* entry = job_.input.member(b_).column(lesser(j_, n_ - 1)).data;
    for_all([&](int i) {
      use(i, i < rows ? *entry : T{});
      entry += job_.input.row_stride;
    });
  }

  VERLA_DEVICE void load() {
    read_input([&](int i, T entry) { column_[i] = entry; });
    for_all([&](int i) { memory_.triangle[j_].at[i] = T{}; });
  }

  /// Each step shifts the column up, so that the row in hand is always entry 0 and registers need no run-time index.
  VERLA_DEVICE void factor() {
    const T(&x)[sizeof(Line) / sizeof(T)] = memory_.x.at;
    for (int step = 0; step < k_; ++step) {
      const int rows = m_ - step;
      if (j_ == step) for_entries<Width>(0, rows, [&](int i) { memory_.x.at[i] = column_[i]; });
      team_.sync();

      T dot{};
      for_entries<Width>(0, rows, [&](int i) {
        if (i > 0) dot = add_product(dot, conjugate(x[i]), column_[i]);
      });
      const Reflector<T> reflector = make_reflector(x[0], team_.from(step, real_part(dot)));
      const T head_step = -(conjugate(reflector.tau) * add_product(column_[0], conjugate(reflector.tail_factor), dot));
      const T tail_step = head_step * reflector.tail_factor;
      if (j_ >= step)
        memory_.triangle[j_].at[step] = j_ == step ? make_scalar<T>(reflector.beta) : column_[0] + head_step;
      if (j_ == step) memory_.tau[step] = reflector.tau;
      memory_.basis[step].at[j_] =
          step < j_ && j_ < m_ ? reflector.tail_factor * x[j_ - step] : make_scalar<T>(j_ == step ? 1 : 0);
      for_entries<Width>(0, rows, [&](int i) {
        if (i > 0) column_[i - 1] = add_product(column_[i], tail_step, x[i]);
        column_[i] = T{};
      });
      team_.sync();
    }
  }

  /// column = Q·column
  VERLA_DEVICE void apply_reflectors() {
    for (int step = k_ - 1; step >= 0; --step) {
      const Line& v = memory_.basis[step];
      T dot{};
      for_entries<Width>(step, m_, [&](int i) { dot = add_product(dot, conjugate(v.at[i]), column_[i]); });
      const T amount = -(memory_.tau[step] * dot);
      for_entries<Width>(step, m_, [&](int i) { column_[i] = add_product(column_[i], amount, v.at[i]); });
    }
  }

  VERLA_DEVICE void form_basis() {
    for_all([&](int i) { column_[i] = make_scalar<T>(i == j_ ? 1 : 0); });
    apply_reflectors();
    team_.sync();
    for_all([&](int i) { memory_.basis[j_].at[i] = column_[i]; });
    team_.sync();
  }

  /// This lane's share of ‖Qᴴ·Q − I‖². The column holds that of Q, if Q is formed.
  [[nodiscard]] VERLA_DEVICE R defect() const {
    if (j_ >= basis_cols()) return 0;
    R squares = 0;
    if (job_.q.data == nullptr) {
      for_all([&](int i) { squares += i > j_ ? squared_modulus(memory_.basis[j_].at[i]) : R{0}; });
      return reflector_defect(memory_.tau[j_], squares);
    }
    for (int other = 0; other < basis_cols(); ++other) {
      T dot{};
      for_entries<Width>(0, m_,
                         [&](int i) { dot = add_product(dot, conjugate(memory_.basis[other].at[i]), column_[i]); });
      squares += squared_modulus(dot - make_scalar<T>(other == j_ ? 1 : 0));
    }
    return squares;
  }

  /// Rebuilds the column from the factors, and compares it with the input, read afresh.
  VERLA_DEVICE Measurement<R> measure(const Scaling<R>& scaling, R share) {
    const R orthogonality = team_.reduce(defect());
    const Line& r = memory_.triangle[j_];
    if (job_.q.data == nullptr) {
      for_all([&](int i) { column_[i] = r.at[i]; });
      apply_reflectors();
    } else {
      for_all([&](int i) { column_[i] = T{}; });
      for (int row = 0; row < k_; ++row) {
        for_entries<Width>(0, m_,
                           [&](int i) { column_[i] = add_product(column_[i], memory_.basis[row].at[i], r.at[row]); });
      }
    }
    R norm = 0;
    R residual = 0;
    read_input([&](int i, T entry) {
      const T given = scaling.apply(entry);
      norm += squared_modulus(given);
      residual += squared_modulus(given - column_[i]);
    });
    return {team_.reduce(share * share * norm),
            team_.reduce(share * share * residual),
            orthogonality,
            static_cast<R>(basis_cols()),
            1,
            0};
  }

  /// Neighbouring lanes write neighbouring addresses.
  template <class Entry>
  VERLA_DEVICE void write(const MatrixView<T>& output, bool good, Entry entry) const {
    if (output.data == nullptr) return;
    const bool by_rows = output.col_stride == 1;
    const MatrixView<T> out = by_rows ? output.member(b_).transposed() : output.member(b_);
    if (j_ >= out.rows) return;
    T* target = &out(j_, 0);
    const auto lines = static_cast<int>(out.cols);
    const auto store_line = [&](int line, T value) {
      if (line < lines) *target = good ? value : not_a_number<T>();
      target += out.col_stride;
    };
    if (by_rows) return for_entries<Width>(0, lines, [&](int line) { store_line(line, entry(line, j_)); });
    for_entries<Width>(0, lines, [&](int line) { store_line(line, entry(j_, line)); });
  }

  VERLA_DEVICE void store(const Report& report) const {
    const bool good = succeeded(report.status);
    if (j_ == 0) job_.reports[b_] = report;
    if (job_.tau.data != nullptr && j_ < k_) job_.tau.member(b_)[j_] = good ? memory_.tau[j_] : not_a_number<T>();
    write(job_.packed, good, [&](int i, int j) { return (i <= j ? memory_.triangle : memory_.basis)[j].at[i]; });
    write(job_.q, good, [&](int i, int j) { return memory_.basis[j].at[i]; });
    write(job_.r, good, [&](int i, int j) { return memory_.triangle[j].at[i]; });
  }

  Team<Width> team_;
  Memory& memory_;
  const FactorSmall<T>& job_;
  Index b_;
  bool real_;
  int m_;
  int n_;
  int k_;
  int j_;
  T column_[Width];
};

template <class T>
void factor_small(Stream& stream, const FactorSmall<T>& job) {
  launch_teams<SmallQr, T>(stream, greater(job.input.rows, job.input.cols), job.input.count, job);
}

}  // namespace

void provide_small_qr(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(factor_small<T>); });
}

}  // namespace verla::detail::gpu
