// The whole checked QR of a matrix of medium order, in one kernel and without scratch.
//
// A group owns a matrix, and holds it in registers. A team of eight lanes has every 32nd column, so a product with a
// column stays within a warp. Each reflector is published in shared memory, for one barrier. Loops are unrolled over
// blocks of 32 steps, so that they leave out the rows and columns that earlier blocks have finished.
#include "backends/gpu/team_rows.hpp"
#include "numerics/reflector.hpp"
#include "numerics/scaling.hpp"
#include "qr/jobs.hpp"

namespace verla::detail::gpu {
namespace {

template <int Order, class T>
class ResidentQr {
 public:
  using R = Real<T>;
  static constexpr int lanes = 8;
  static constexpr int teams = 32;
  static constexpr int threads = teams * lanes;
  static constexpr int blocks = Order / teams;

  struct Memory {
    SharedLine<Order, T> basis[Order];    ///< A reflector a line, in full; then the columns of Q, if it is formed.
    T triangle[Order * (Order + 1) / 2];  ///< The columns of R, down to the diagonal.
    T tau[Order];
    GroupReduction<R, threads> reduce;
  };
  static_assert(sizeof(Memory) <= resident_qr_bytes<T>(Order));

  VERLA_DEVICE ResidentQr(const Group& group, Memory& memory, const FactorSmall<T>& job)
      : group_(group),
        team_(group),
        memory_(memory),
        job_(job),
        m_(static_cast<int>(job.input.rows)),
        n_(static_cast<int>(job.input.cols)),
        k_(lesser(m_, n_)) {}

  VERLA_DEVICE void run() {
    R largest[blocks];
    Survey<R> survey{};
    for_each_from<blocks>(0, [&](int slot) {
      largest[slot] = load_column(slot);
      survey.largest = greater_magnitude(survey.largest, largest[slot]);
    });
    survey.largest = memory_.reduce(group_, survey.largest, GreaterMagnitude{});

    factor();
    if (forms_q()) form_basis();
    const Measurement<R> measured = job_.check ? measure(largest, survey.largest) : Measurement<R>{};
    const bool in_range = unscale_triangle(largest);
    store(job_.check ? judge(survey, measured, m_, basis_cols(), in_range) : judge_unmeasured(survey, in_range));
  }

 private:
  static constexpr int block_depth = teams / lanes;
  static constexpr int depth = blocks * block_depth;
  using Column = T[depth];

  [[nodiscard]] VERLA_DEVICE bool forms_q() const { return job_.q.data != nullptr; }
  [[nodiscard]] VERLA_DEVICE int basis_cols() const { return forms_q() ? static_cast<int>(job_.q.cols) : k_; }
  [[nodiscard]] VERLA_DEVICE int column_in(int slot) const { return slot * teams + group_.thread() / lanes; }
  [[nodiscard]] VERLA_DEVICE T& triangle(int i, int j) const { return memory_.triangle[j * (j + 1) / 2 + i]; }
  [[nodiscard]] VERLA_DEVICE T entry_of_r(int i, int j) const { return i <= j ? triangle(i, j) : T{}; }

  /// Calls visit(d, i) for this lane's rows from a block on. They come in runs of 16 bytes, for the widest loads.
  template <class Visit>
  VERLA_DEVICE void for_each_row(int block, Visit visit) const {
    constexpr int run = 16 / sizeof(T);
    for_each_from<depth>(block * block_depth,
                         [&](int d) { visit(d, (d / run * lanes + team_.lane()) * run + d % run); });
  }

  /// Calls visit(entry, i, j) for all that this lane holds.
  template <class Visit>
  VERLA_DEVICE void for_each_held(Visit visit) {
    for_each_from<blocks>(
        0, [&](int slot) { for_each_row(0, [&](int d, int i) { visit(held_[slot][d], i, column_in(slot)); }); });
  }

  /// Calls visit(block, step) for the steps below `end`.
  template <bool Backwards = false, class Visit>
  VERLA_DEVICE static void for_each_step(int end, Visit visit) {
    for_each_from<blocks>(0, [&](int turn) {
      const int block = Backwards ? blocks - 1 - turn : turn;
      const int steps = lesser(teams, end - block * teams);
      VERLA_ROLLED
      for (int k = 0; k < steps; ++k) visit(block, block * teams + (Backwards ? steps - 1 - k : k));
    });
  }

  /// Calls use(d, entry) down a column of the input, padded with zeros.
  template <class Use>
  VERLA_DEVICE void read_input(int slot, Use use) const {
    const int rows = column_in(slot) < n_ ? m_ : 0;
    const VectorView<const T> column = job_.input.member(group_.index()).column(lesser(column_in(slot), n_ - 1));
    for_each_row(0, [&](int d, int i) { use(d, i < rows ? column[i] : T{}); });
  }

  VERLA_DEVICE void read_line(int block, int line, Column& x) const {
    for_each_row(block, [&](int d, int i) { x[d] = memory_.basis[line].at[i]; });
  }

  [[nodiscard]] VERLA_DEVICE T dot(int block, const Column& x, const Column& y) const {
    T sum{};
    for_each_row(block, [&](int d, int /*i*/) { sum = add_product(sum, conjugate(x[d]), y[d]); });
    return team_.reduce(sum);
  }

  /// Scales the column, and returns its largest entry.
  VERLA_DEVICE R load_column(int slot) {
    R largest = 0;
    read_input(slot, [&](int d, T entry) {
      held_[slot][d] = entry;
      largest = greater_magnitude(largest, magnitude(entry));
    });
    largest = team_.reduce(largest, GreaterMagnitude{});
    const Scaling<R> scaling(largest);
    for_each_row(0, [&](int d, int /*i*/) { held_[slot][d] = scaling.apply(held_[slot][d]); });
    return largest;
  }

  /// Multiplies the columns from `first` on by I − τ·v·vᴴ.
  VERLA_DEVICE void reflect(int block, int step, T tau, int first) {
    Column v;
    read_line(block, step, v);
    T amounts[blocks];
    for_each_from<blocks>(block, [&](int slot) { amounts[slot] = -(tau * dot(block, v, held_[slot])); });
    if (column_in(block) < first) amounts[block] = T{};
    for_each_from<blocks>(block, [&](int slot) {
      for_each_row(block, [&](int d, int /*i*/) { held_[slot][d] = add_product(held_[slot][d], amounts[slot], v[d]); });
    });
  }

  /// The whole warp of the column's team calls it. It leaves that column as R has it.
  VERLA_DEVICE void publish_reflector(int block, int step) {
    Column& x = held_[block];
    const auto is_tail = [&](int d, int i) { return d >= (block + 1) * block_depth || i > step; };
    T head{};
    R squares[2] = {};
    for_each_row(block, [&](int d, int i) {
      if (is_tail(d, i)) squares[d % 2] += squared_modulus(x[d]);
      if (!is_tail(d, i) && i == step) head = x[d];
    });
    head = team_.from(step * static_cast<int>(sizeof(T)) / 16, head);
    const Reflector<T> found = make_reflector(head, team_.reduce(squares[0] + squares[1]));
    if (column_in(block) != step) return;
    if (team_.lane() == 0) memory_.tau[step] = found.tau;
    for_each_row(block, [&](int d, int i) {
      memory_.basis[step].at[i] = is_tail(d, i) ? found.tail_factor * x[d] : make_scalar<T>(i == step ? 1 : 0);
      x[d] = is_tail(d, i) ? T{} : i == step ? make_scalar<T>(found.beta) : x[d];
    });
  }

  /// The last barrier publishes R.
  VERLA_DEVICE void factor() {
    for_each_step(k_, [&](int block, int step) {
      if (warp_of(group_) == step % teams * lanes / warp_size) publish_reflector(block, step);
      group_.sync();
      reflect(block, step, conjugate(memory_.tau[step]), step + 1);
    });
    for_each_held([&](T entry, int i, int j) {
      if (i <= j) triangle(i, j) = entry;
    });
    group_.sync();
  }

  /// Multiplies an upper triangle by Q.
  VERLA_DEVICE void apply_reflectors() {
    for_each_step<true>(k_, [&](int block, int step) { reflect(block, step, memory_.tau[step], 0); });
  }

  /// The barriers free the reflectors, and publish Q.
  VERLA_DEVICE void form_basis() {
    for_each_held([&](T& entry, int i, int j) { entry = make_scalar<T>(i == j ? 1 : 0); });
    apply_reflectors();
    group_.sync();
    for_each_held([&](T entry, int i, int j) { memory_.basis[j].at[i] = entry; });
    group_.sync();
  }

  /// This team's share of ‖Qᴴ·Q − I‖², for a Q that it holds. An entry above the diagonal stands for two.
  [[nodiscard]] VERLA_DEVICE R basis_defect() const {
    R squares = 0;
    for_each_step(basis_cols(), [&](int block, int other) {
      Column q;
      read_line(0, other, q);
      for_each_from<blocks>(block, [&](int slot) {
        const int j = column_in(slot);
        const R square = squared_modulus(dot(0, q, held_[slot]) - make_scalar<T>(other == j ? 1 : 0));
        if (other <= j && j < basis_cols()) squares += other == j ? square : 2 * square;
      });
    });
    return squares;
  }

  /// This team's share of the same, for the reflectors.
  [[nodiscard]] VERLA_DEVICE R reflectors_defect() const {
    R sum = 0;
    for_each_from<blocks>(0, [&](int slot) {
      const int j = column_in(slot);
      R squares = 0;
      for_each_row(
          slot, [&](int /*d*/, int i) { squares += j < k_ && i > j ? squared_modulus(memory_.basis[j].at[i]) : R{0}; });
      squares = team_.reduce(squares);
      if (j < k_) sum += reflector_defect(memory_.tau[j], squares);
    });
    return sum;
  }

  /// Holds Q·R, from the factors as they will be stored.
  VERLA_DEVICE void rebuild() {
    for_each_held([&](T& entry, int i, int j) { entry = forms_q() ? T{} : entry_of_r(i, j); });
    if (!forms_q()) return apply_reflectors();
    for_each_step(k_, [&](int block, int line) {
      Column q;
      read_line(0, line, q);
      for_each_from<blocks>(block, [&](int slot) {
        const T r = entry_of_r(line, column_in(slot));
        for_each_row(0, [&](int d, int /*i*/) { held_[slot][d] = add_product(held_[slot][d], q[d], r); });
      });
    });
  }

  /// Compares Q·R with the input, read afresh. A column counts as if the whole matrix had been scaled as one.
  VERLA_DEVICE Measurement<R> measure(const R (&largest)[blocks], R largest_of_all) {
    const R defect = forms_q() ? basis_defect() : reflectors_defect();
    rebuild();
    R norm = 0;
    R residual = 0;
    for_each_from<blocks>(0, [&](int slot) {
      const Scaling<R> scaling(largest[slot]);
      const R share = largest[slot] > 0 ? Scaling<R>(largest_of_all).apply(scaling.unit()) : R{0};
      read_input(slot, [&](int d, T entry) {
        const T given = scaling.apply(entry);
        norm += squared_modulus(share * given);
        residual += squared_modulus(share * (given - held_[slot][d]));
      });
    });
    return {memory_.reduce(group_, norm),
            memory_.reduce(group_, residual),
            memory_.reduce(group_, team_.lane() == 0 ? defect : R{0}),
            static_cast<R>(basis_cols()),
            1,
            0};
  }

  /// Returns whether R is still finite, and publishes it.
  VERLA_DEVICE bool unscale_triangle(const R (&largest)[blocks]) {
    R most = 0;
    for_each_from<blocks>(0, [&](int slot) {
      const int j = column_in(slot);
      const R unit = Scaling<R>(largest[slot]).unit();
      for (int i = team_.lane(); i <= j; i += lanes) {
        triangle(i, j) = unit * triangle(i, j);
        most = greater_magnitude(most, magnitude(triangle(i, j)));
      }
    });
    return is_finite(memory_.reduce(group_, most, GreaterMagnitude{}));
  }

  /// Neighbouring lanes write neighbouring addresses.
  template <class Entry>
  VERLA_DEVICE void write(const MatrixView<T>& output, bool good, Entry entry) const {
    if (output.data == nullptr) return;
    const bool by_rows = output.col_stride == 1;
    const MatrixView<T> out = (by_rows ? output.transposed() : output).member(group_.index());
    for (int line = warp_of(group_); line < out.cols; line += threads / warp_size) {
      for_each_from<blocks>(0, [&](int block) {
        const int at = block * warp_size + lane_of(group_);
        if (at < out.rows) out(at, line) = good ? entry(by_rows ? line : at, by_rows ? at : line) : not_a_number<T>();
      });
    }
  }

  VERLA_DEVICE void store(const Report& report) const {
    const bool good = succeeded(report.status);
    const int thread = group_.thread();
    if (thread == 0) job_.reports[group_.index()] = report;
    if (job_.tau.data != nullptr && thread < k_)
      job_.tau.member(group_.index())[thread] = good ? memory_.tau[thread] : not_a_number<T>();
    write(job_.packed, good, [&](int i, int j) { return i <= j ? triangle(i, j) : memory_.basis[j].at[i]; });
    write(job_.q, good, [&](int i, int j) { return memory_.basis[j].at[i]; });
    write(job_.r, good, [&](int i, int j) { return entry_of_r(i, j); });
  }

  Group group_;
  Team<lanes> team_;
  Memory& memory_;
  const FactorSmall<T>& job_;
  int m_;
  int n_;
  int k_;
  Column held_[blocks];
};

template <int Order, class T>
struct ResidentQrKernel {
  using Solver = ResidentQr<Order, T>;
  static constexpr int threads = Solver::threads;
  static constexpr int held_registers = Order * Order / threads * sizeof(T) / 4;
  static constexpr int resident_groups = held_registers <= 16 ? 4 : held_registers <= 32 ? 3 : 2;

  FactorSmall<T> job;

  VERLA_DEVICE void operator()(const Group& group, std::byte* shared) const {
    Solver(group, *reinterpret_cast<typename Solver::Memory*>(shared), job).run();
  }

  void start(Stream& stream) const {
    launch(stream, job.input.count, {threads, sizeof(typename Solver::Memory)}, *this);
  }
};

template <class T>
void factor_resident_qr(Stream& stream, const FactorResidentQr<T>& resident) {
  const FactorSmall<T>& job = resident.job;
  if (greater(job.input.rows, job.input.cols) <= short_resident_qr_order)
    return ResidentQrKernel<short_resident_qr_order, T>{job}.start(stream);
  ResidentQrKernel<max_resident_qr_order<T>, T>{job}.start(stream);
}

}  // namespace

void provide_resident_qr(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(factor_resident_qr<T>); });
}

}  // namespace verla::detail::gpu
