// QR of a very tall matrix of few columns.
#include <cmath>

#include "qr/cpu/thin_rows.hpp"

namespace verla::detail::cpu {
namespace {

/// Below the top rows, the true columns are those of `work` times the triangle `mixing`. A pass brings the unfinished
/// columns up to date, and multiplies the leading ones by all. From those products follow as many reflectors as can be
/// made while little cancels: all of them, if the columns are far from dependent.
template <class T>
class ThinFactorization {
 public:
  ThinFactorization(const Processor& cpu, const FactorThin<T>& job, Index b)
      : a_(job.a.member(b)),
        w_(job.work.member(b)),
        mixing_(job.mixing.member(b)),
        steps_(job.state.steps.member(b)),
        tau_(job.tau.member(b)),
        n_(w_.cols),
        thin_(cpu, job.state, b, w_.rows) {}

  /// Returns whether it has filled `work`.
  bool run() {
    fill(steps_, T{});
    for_each_entry(0, n_, 0, n_, [&](Index i, Index j) { mixing_(i, j) = make_scalar<T>(i == j ? 1 : 0); });
    thin_.load(a_.block(0, 0, top_rows, n_), w_.block(0, 0, top_rows, n_));
    Walk walk = Walk::up;
    for (Index k = 0; k < n_; walk = walk == Walk::up ? Walk::down : Walk::up) {
      const Index cols = n_ - k;
      const Index width = k == 0 ? cols : lesser(cols, greater<Index>(4, 2 * (k - first_)));
      std::vector<T> sums =
          thin_.sum(walk, top_rows, k == 0 ? ThinChunk<T>::most_rows(n_) : 4 * chunk_rows<T>, width * cols,
                    width * cols / 2, [&](Index top, Index rows, T* to, ThinChunk<T>* spare) {
                      if (rows > 0)
                        thin_.own.gram(side_by_side<T>(update(k, top, rows, *spare)), {to, width, cols, width});
                    });
      fill(mixing_.block(first_, k, k - first_, cols), T{});
      first_ = k;
      while (k < first_ + width && reflect(k, column_major(sums.data(), width, cols))) ++k;
    }
    return first_ > 0;
  }

 private:
  using R = Real<T>;
  using Row = std::array<T, max_thin_cols>;

  /// The lengths of a column's terms may add up to so many times its own.
  static constexpr R most_cancelling = 2;

  /// Returns these rows of the columns from k on.
  MatrixView<T> update(Index k, Index top, Index rows, ThinChunk<T>& spare) const {
    if (k == 0) return thin_.load(a_.block(top, 0, rows, n_), spare.view(rows, n_));
    if (first_ == 0) thin_.load(a_.block(top, 0, rows, n_), w_.block(top, 0, rows, n_));
    const MatrixView<T> rest = w_.block(top, k, rows, n_ - k);
    std::array<T, max_thin_cols * max_thin_cols / 4> entries;
    const MatrixView<T> losses = column_major(entries.data(), k - first_, rest.cols);
    for_each_entry(0, losses.rows, 0, losses.cols,
                   [&](Index i, Index j) { losses(i, j) = -mixing_(first_ + i, k + j); });
    thin_.blas.combine_columns(columns_of<const T>(w_.block(top, first_, rows, losses.rows)),
                               columns_of<const T>(losses), columns_of(rest), Update::subtract);
    return rest;
  }

  /// For each l from k on, the product of the true columns l and k below row k. `gram` starts at column first_.
  [[nodiscard]] Row products_with(Index k, MatrixView<const T> gram) const {
    Row with_stored{};
    for (Index l = first_; l < n_; ++l) {
      for (Index i = first_; i <= k; ++i) {
        const T product = l < i ? gram(l - first_, i - first_) : conjugate(gram(i - first_, l - first_));
        with_stored[l] += product * mixing_(i, k);
      }
    }
    Row products;
    for (Index l = k; l < n_; ++l) {
      products[l] = T{};
      for (Index i = k + 1; i < top_rows; ++i) products[l] += conjugate(w_(i, l)) * w_(i, k);
      for (Index i = first_; i < k; ++i) products[l] += conjugate(mixing_(i, l)) * with_stored[i];
      products[l] += with_stored[l];
    }
    return products;
  }

  /// Makes reflector k and applies it, unless too much would cancel.
  bool reflect(Index k, MatrixView<const T> gram) {
    const Row products = products_with(k, gram);
    R terms = 0;
    for (Index i = first_; i <= k; ++i)
      terms += std::sqrt(squared_modulus(mixing_(i, k)) * real_part(gram(i - first_, i - first_)));
    if (k > first_ && !(terms <= most_cancelling * std::sqrt(real_part(products[k])))) return false;

    const Reflector<T> reflector = make_reflector(w_(k, k), real_part(products[k]));
    tau_[k] = reflector.tau;
    steps_(k, k) = make_scalar<T>(reflector.beta) - w_(k, k);
    w_(k, k) = make_scalar<T>(reflector.beta);
    for (Index i = k + 1; i < top_rows; ++i) w_(i, k) = w_(i, k) * reflector.tail_factor;
    for (Index i = first_; i <= k; ++i) mixing_(i, k) = mixing_(i, k) * reflector.tail_factor;
    for (Index l = k + 1; l < n_; ++l) {
      const T step = -(conjugate(reflector.tau) * (w_(k, l) + conjugate(reflector.tail_factor * products[l])));
      steps_(k, l) = step;
      w_(k, l) += step;
      for (Index i = k + 1; i < top_rows; ++i) w_(i, l) += w_(i, k) * step;
      for (Index i = first_; i <= k; ++i) mixing_(i, l) += mixing_(i, k) * step;
    }
    return true;
  }

  MatrixView<const T> a_;
  MatrixView<T> w_;
  MatrixView<T> mixing_;
  MatrixView<T> steps_;
  VectorView<T> tau_;
  Index n_;
  ThinRows<T> thin_;
  Index first_ = 0;  // the first column that the latest pass brought up to date
};

template <class T>
void factor_thin_member(const Processor& cpu, const FactorThin<T>& job, Index b) {
  job.fills_work[b] = ThinFactorization<T>(cpu, job, b).run() ? 1 : 0;
}

template <class T>
void deliver_thin_member(const Processor& cpu, const DeliverThin<T>& job, Index b) {
  const MatrixView<T> w = job.factored.work.member(b);
  const MatrixView<T> packed = job.packed.member(b);
  const Index n = w.cols;
  const ThinRows<T> thin(cpu, job.factored.state, b, w.rows);
  const MatrixView<const T> mixing = job.factored.mixing.member(b);
  const bool fills_work = job.factored.fills_work[b] != 0;
  const auto deliver = [&](Index top, Index rows, T* sums, ThinChunk<T>* spare) {
    const MatrixView<T> chunk = packed.block(top, 0, rows, n);
    const MatrixView<T> before = spare[0].view(rows, n);
    if (job.check || !fills_work) thin.load(chunk, before);
    if (top == 0) {
      for_each_entry(0, rows, 0, n,
                     [&](Index i, Index j) { chunk(i, j) = i <= j ? w(i, j) * thin.scaling(j).unit() : w(i, j); });
    } else {
      const MatrixView<T> tails = chunk.row_stride == 1 ? chunk : spare[1].view(rows, n);
      const MatrixView<T> stored = fills_work ? w.block(top, 0, rows, n) : before;
      for (Index j = 0; j < n; j += 4) {
        const Index end = lesser(n, j + 4);
        thin.blas.combine_columns(columns_of<const T>(stored.columns(0, end)),
                                  columns_of(mixing.block(0, j, end, end - j)), columns_of(tails.columns(j, end - j)),
                                  Update::assign);
      }
      if (chunk.row_stride != 1) copy_matrix(tails, chunk);
    }
    const MatrixView<T> r = spare[2].view(top == 0 ? rows : 0, n);
    for_each_entry(0, r.rows, 0, n, [&](Index i, Index j) { r(i, j) = i <= j ? chunk(i, j) : T{}; });
    for (Index j = 0; j < n && top == 0; ++j) thin.survey_output(&r(0, j), rows);
    if (!job.check) return;

    thin.load(r, r);
    const MatrixView<const T> v = thin.reflectors(packed, top, rows, spare[1]);
    thin.own.gram(side_by_side(v), {sums, n, n, n});
    for (Index j = 0; j < n; ++j) {
      ColumnStep<T> step =
          thin.plan(j, v.columns(0, j + 1), &before(0, j), top == 0 ? &r(0, j) : nullptr, sums + (n + j) * n);
      step.scaling = Scaling<Real<T>>(1);
      thin.step(j, step, sums + 2 * n * n);
    }
  };
  std::vector<T> sums = thin.sum(Walk::down, 0, ThinChunk<T>::most_rows(n), 2 * n * (n + 1), n * n, deliver);
  if (job.check)
    thin.conclude(Apply::q_adjoint, column_major(sums.data(), n, n), job.factored.tau.member(b),
                  column_major(&sums[n * n], n, n), &sums[2 * n * n]);
}

}  // namespace

void provide_thin_factor(Stream& stream) {
  for_each_scalar([&]<class T>() {
    stream.provide<FactorThin<T>>([](Stream& on, const FactorThin<T>& job) {
      for (Index b = 0; b < job.tau.count; ++b) factor_thin_member(processor_of(on), job, b);
    });
    stream.provide<DeliverThin<T>>([](Stream& on, const DeliverThin<T>& job) {
      for (Index b = 0; b < job.packed.count; ++b) deliver_thin_member(processor_of(on), job, b);
    });
  });
}

}  // namespace verla::detail::cpu
