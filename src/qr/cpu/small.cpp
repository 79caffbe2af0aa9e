// QR of whole small matrices, a Bundle of them at a time. A matrix has one lane to itself from start to end, and goes
// through the same operations in any lane and any company.
#include <algorithm>
#include <array>

#include "backends/cpu/bundles.hpp"
#include "backends/cpu/tiles.hpp"
#include "blas/cpu/simd.hpp"
#include "householder/cpu/simd.hpp"
#include "numerics/reflector.hpp"
#include "numerics/scaling.hpp"
#include "qr/jobs.hpp"

namespace verla::detail::cpu {
namespace {

/// A strip of this many Bundles stays in the L1 cache while each of its lanes is read or written in turn.
constexpr Index strip_bundles = 128;

/// Calls visit(column, j, member), strip by strip.
template <class T, class Visit>
void for_each_column(MatrixView<T> a, Visit visit) {
  const Index width = strip_bundles / greater(a.rows, Index{1});
  for (Index first = 0; first < a.cols; first += width) {
    for (Index b = 0; b < a.count; ++b) {
      for (Index j = first; j < lesser(a.cols, first + width); ++j) visit(a.member(b).column(j), j, b);
    }
  }
}

/// As greater_magnitude over the entries, but without leaving the integer registers.
template <class T>
Real<T> largest_of(VectorView<const T> x) {
  using Word = Bits<Real<T>>;
  Word largest = 0;
  for (Index i = 0; i < x.size; ++i) largest = greater(largest, same_bits<Word>(magnitude(x[i])));
  return same_bits<Real<T>>(largest);
}

template <class T>
class SmallFactorizations {
 public:
  using R = Real<T>;
  static constexpr Index lanes = Bundle<T>::size;

  /// The Bundles that it needs.
  static Index memory_for(const FactorSmall<T>& job) {
    return job.input.rows * (2 * job.input.cols + formed_cols(job));
  }

  SmallFactorizations(const Processor& cpu, const FactorSmall<T>& job, Bundle<T>* memory)
      : cpu_(cpu),
        job_(job),
        m_(job.input.rows),
        n_(job.input.cols),
        steps_(lesser(m_, n_)),
        a_(column_major(memory, m_, n_)),
        packed_(column_major(memory + m_ * n_, m_, n_)),
        formed_(column_major(memory + 2 * m_ * n_, m_, formed_cols(job))) {}

  /// Members first..first + count − 1 of the batch.
  void solve(Index first, Index count) {
    load(job_.input.members(first, count));
    for (Index j = 0; j < steps_; ++j) eliminate(j, count);
    if (stores_q()) form_q();
    if (job_.check) measure();
    conclude(first, count);
  }

 private:
  template <class E>
  using PerColumn = std::array<Bundle<E>, max_fused_qr_order>;

  static Index formed_cols(const FactorSmall<T>& job) { return job.q.data != nullptr ? job.q.cols : job.input.cols; }
  [[nodiscard]] bool stores_q() const { return job_.q.data != nullptr; }

  [[nodiscard]] Bundle<R> tail_squares(Index j) const { return bundle_squares(&packed_(j, j) + 1, m_ - j - 1); }

  /// Surveys the matrices and scales their columns. One that is not finite spoils only its own lane.
  void load(MatrixView<const T> input) {
    if (input.count < lanes) fill(a_, Bundle<T>{});
    largest_ = {};
    for_each_column(input, [&](VectorView<const T> column, Index j, Index lane) {
      const R largest = largest_of(column);
      const Scaling<R> scaling(largest);
      Bundle<T>* to = &a_(0, j);
      for (Index i = 0; i < column.size; ++i) to[i].set(lane, scaling.apply(column[i]));
      units_[j].set(lane, scaling.unit());
      largest_.set(lane, greater_magnitude(largest_[lane], largest));
    });
    std::copy_n(a_.data, m_ * n_, packed_.data);
  }

  /// Applies reflector j, with this τ, to the columns of c from `first` on.
  void reflect(Index j, const Bundle<T>& tau, MatrixView<Bundle<T>> c, Index first) const {
    if (first < c.cols)
      cpu_.kernels<ReflectorKernels<T>>().reflect_bundles(&packed_(j, j), tau,
                                                          {&c(j, first), m_ - j, c.cols - first, m_});
  }

  void eliminate(Index j, Index count) {
    tau_[j] = make_bundle_reflectors(&packed_(j, j), m_ - j, count);
    Bundle<T> adjoint_tau;
    for (Index lane = 0; lane < lanes; ++lane) adjoint_tau.set(lane, conjugate(tau_[j][lane]));
    reflect(j, adjoint_tau, packed_, j + 1);
  }

  /// Multiplies the upper triangular `formed_` by Q.
  void apply_q() {
    for (Index j = steps_ - 1; j >= 0; --j) reflect(j, tau_[j], formed_, j);
  }

  void form_q() {
    fill(formed_, Bundle<T>{});
    for (Index j = 0; j < formed_.cols; ++j) formed_(j, j) = bundle_of_ones<T>();
    apply_q();
  }

  /// Leaves the squares of each column of A and of A − Q·R, and of the loss of orthogonality.
  void measure() {
    for (Index j = 0; j < n_; ++j) column_squares_[j] = bundle_squares(&a_(0, j), m_);
    lost_ = {};
    if (stores_q()) {
      compare_with_stored_q();
    } else {
      compare_with_reflectors();
    }
    for (Index j = 0; j < n_; ++j) residual_squares_[j] = bundle_squares(&a_(0, j), m_);
  }

  void compare_with_stored_q() {
    for (Index j = 0; j < n_; ++j) {
      cpu_.kernels<BlasKernels<T>>().subtract_bundle_product({formed_.columns(0, lesser(j + 1, steps_))},
                                                             &packed_(0, j), &a_(0, j));
    }
    // I − Qᴴ·Q is Hermitian, so an entry above the diagonal counts twice.
    for (Index j = 0; j < formed_.cols; ++j) {
      PerColumn<T> overlap;
      std::fill_n(overlap.begin(), j, Bundle<T>{});
      overlap[j] = bundle_of_ones<T>();
      cpu_.kernels<BlasKernels<T>>().subtract_bundle_product({formed_.columns(0, j + 1).transposed(), true},
                                                             &formed_(0, j), overlap.data());
      const Bundle<R> above = bundle_squares(overlap.data(), j);
      for (Index lane = 0; lane < lanes; ++lane) {
        lost_.part[0][lane] += 2 * above[lane] + squared_modulus(overlap[j][lane]);
      }
    }
  }

  void compare_with_reflectors() {
    for_each_entry(0, m_, 0, n_, [&](Index i, Index j) { formed_(i, j) = i <= j ? packed_(i, j) : Bundle<T>{}; });
    apply_q();
    for (Index at = 0; at < m_ * n_; ++at) {
#pragma omp simd
      for (Index lane = 0; lane < lanes; ++lane) a_.data[at].set(lane, a_.data[at][lane] - formed_.data[at][lane]);
    }
    for (Index j = 0; j < steps_; ++j) {
      const Bundle<R> tail = tail_squares(j);
      for (Index lane = 0; lane < lanes; ++lane) lost_.part[0][lane] += reflector_defect(tau_[j][lane], tail[lane]);
    }
  }

  [[nodiscard]] Report report(Index lane, bool in_range) const {
    Survey<R> survey{};
    survey.largest = largest_[lane];
    if (!job_.check) return judge_unmeasured(survey, in_range);
    const Index basis_cols = stores_q() ? formed_.cols : steps_;
    Measurement<R> measured{
        .matrix = 0, .residual = 0, .orthogonality = lost_[lane], .probe = R(basis_cols), .probes = 1, .allowance = 0};
    const Scaling<R> scaling(survey.largest);
    for (Index j = 0; j < n_; ++j) {
      const R weight = lesser(R{1}, scaling.apply(units_[j][lane]));  // a column of zeros has the unit 1
      measured.matrix += weight * weight * column_squares_[j][lane];
      measured.residual += weight * weight * residual_squares_[j][lane];
    }
    return judge(survey, measured, m_, basis_cols, in_range);
  }

  /// Writes R in the caller's scale, with the reflectors or zeros below it, and returns its largest entries.
  [[nodiscard]] Bundle<R> store_triangle(MatrixView<T> triangle, bool with_reflectors) const {
    Bundle<R> largest{};
    for_each_column(triangle, [&](VectorView<T> to, Index j, Index lane) {
      const Bundle<T>* column = &packed_(0, j);
      const Index height = lesser(j + 1, to.size);
      const R unit = units_[j][lane];
      for (Index i = 0; i < height; ++i) to[i] = column[i][lane] * unit;
      for (Index i = height; i < to.size; ++i) to[i] = with_reflectors ? column[i][lane] : T{};
      largest.set(lane, greater_magnitude(largest[lane], largest_of<T>(to.slice(0, height))));
    });
    return largest;
  }

  void conclude(Index first, Index count) const {
    const bool packs = job_.packed.data != nullptr;
    const MatrixView<T> triangle = (packs ? job_.packed : job_.r).members(first, count);
    const Bundle<R> largest = store_triangle(triangle, packs);

    // τ, or Q, or nothing.
    MatrixView<T> basis{};
    if (packs || stores_q()) basis = (packs ? as_columns(job_.tau) : job_.q).members(first, count);
    for_each_column(basis, [&](VectorView<T> to, Index j, Index lane) {
      const Bundle<T>* column = packs ? tau_.data() : &formed_(0, j);
      for (Index i = 0; i < to.size; ++i) to[i] = column[i][lane];
    });

    for (Index lane = 0; lane < count; ++lane) {
      job_.reports[first + lane] = report(lane, is_finite(largest[lane]));
      if (succeeded(job_.reports[first + lane].status)) continue;
      fill(triangle.member(lane), not_a_number<T>());
      fill(basis.member(lane), not_a_number<T>());
    }
  }

  const Processor& cpu_;
  const FactorSmall<T>& job_;
  Index m_;
  Index n_;
  Index steps_;
  MatrixView<Bundle<T>> a_;       // with scaled columns; the check leaves A − Q·R
  MatrixView<Bundle<T>> packed_;  // R, and the reflectors below it
  MatrixView<Bundle<T>> formed_;  // Q if it is stored, and otherwise Q·R
  PerColumn<T> tau_;
  PerColumn<R> units_;  // the powers of two that the columns were divided by
  PerColumn<R> column_squares_;
  PerColumn<R> residual_squares_;
  Bundle<R> largest_;
  Bundle<R> lost_;
};

template <class T>
void factor_small(const Processor& cpu, const FactorSmall<T>& job) {
  using Group = SmallFactorizations<T>;
  const MatrixView<const T>& a = job.input;
  const double cycles_per_matrix = cost(a.rows, a.cols, parts<T>, 4 * cycles_per_entry);
  for_each_bundle<T>(cpu, a.count, cycles_per_matrix, Group::memory_for(job),
                     [&](Index first, Index count, Bundle<T>* memory) { Group(cpu, job, memory).solve(first, count); });
}

}  // namespace

void provide_qr_small(Stream& stream) {
  for_each_scalar([&]<class T>() { provide<FactorSmall<T>, factor_small<T>>(stream); });
}

}  // namespace verla::detail::cpu
