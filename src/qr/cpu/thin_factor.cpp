// QR of a very tall matrix of few columns.
#include <cmath>

#include "qr/cpu/thin_rows.hpp"

namespace verla::detail::cpu {
namespace {

/// Makes rows of the base, with the same bits each time. That is sooner done than storing and fetching them.
template <class T>
class Base {
 public:
  Base(const ThinRows<T>& thin, MatrixView<const T> losses) : thin_(thin) {
    for (Index j = 0; j < losses.cols; ++j) {
      scalings_.push_back(thin.scaling(j));
      for (Index i = 0; i < j; ++i) {
        losses_[i * most_chunk_cols + j] = losses(i, j);
        if (real_part(losses(i, j)) != 0 || imaginary_part(losses(i, j)) != 0) lost_ = greater(lost_, i + 1);
      }
    }
  }

  [[nodiscard]] bool is_the_input() const { return lost_ == 0; }

  /// The same rows of the input, scaled.
  void scale(MatrixView<const T> a, MatrixView<T> to) const { make(a, to, 0); }
  void make(MatrixView<const T> a, MatrixView<T> to) const { make(a, to, lost_); }

 private:
  void make(MatrixView<const T> a, MatrixView<T> to, Index lost) const {
    if (a.row_stride != 1) copy_matrix(a, to);
    thin_.own.sweep(
        {columns_of<const T>(a.row_stride == 1 ? a : to), columns_of(to), scalings_.data(), losses_.data(), lost});
  }

  const ThinRows<T>& thin_;
  std::vector<Scaling<Real<T>>> scalings_;
  std::array<T, most_chunk_cols * most_chunk_cols> losses_{};
  Index lost_ = 0;
};

/// Below the top rows, the true columns are those of the base times `mixing`. A pass finds the products of the base's
/// columns, from which follow as many reflectors as can be made while little cancels.
///
/// The first base is the input. If that does not give them all, its products give a second that is nearly orthogonal.
/// Those of a sample of many rows usually do too, which saves the first pass.
/// If the columns are too near to dependent for that, each further pass brings the unfinished ones up to date.
template <class T>
class ThinFactorization {
 public:
  ThinFactorization(const Processor& cpu, const FactorThin<T>& job, Index b)
      : a_(job.a.member(b)),
        top_(job.top.member(b)),
        losses_(job.losses.member(b)),
        mixing_(job.mixing.member(b)),
        steps_(job.state.steps.member(b)),
        tau_(job.tau.member(b)),
        n_(top_.cols),
        thin_(cpu, job.state, b, a_.rows) {}

  void run() {
    fill(losses_, T{});
    if (a_.rows >= least_sampled_rows) {
      const Gram sample = multiply(0, n_, true);
      if (reflect_afresh(sample) < n_ && reflects_in_better_base(sample)) return;
    }
    const Gram given = multiply(0, n_);
    if (reflect_afresh(given) == n_ || reflects_in_better_base(given)) return;
    for (Index k = reflect_afresh(given); k < n_; k = reflect_from(k, multiply(k, lesser<Index>(4, n_ - k)))) {
      const MatrixView<T> pending = mixing_.block(first_, k, k - first_, n_ - k);
      copy_matrix(pending, losses_.block(first_, k, pending.rows, pending.cols));
      fill(pending, T{});
    }
  }

 private:
  using R = Real<T>;
  using Row = std::array<T, max_thin_cols>;

  static constexpr Index least_sampled_rows = 8 * stretch_rows<T>;

  /// The lengths of a column's terms may add up to so many times its own.
  static constexpr R most_cancelling = 3;

  /// The products of the columns from `first` to `end` with all from there on.
  struct Gram {
    Index first;
    Index end;
    std::vector<T> entries;

    T operator()(Index i, Index j) const {
      return conjugate_if(i > j, entries[lesser(i, j) - first + (greater(i, j) - first) * (end - first)]);
    }
    [[nodiscard]] R squares(Index j) const { return real_part((*this)(j, j)); }
  };

  /// A sample has the first chunk of each stretch.
  Gram multiply(Index first, Index width, bool sample = false) {
    const Index cols = n_ - first;
    const Base<T> base(thin_, losses_);
    const auto visit = [&](Index top, Index rows, T* to, ThinChunk<T>* spare) {
      if (rows == 0 || (sample && (top - top_rows) % stretch_rows<T> != 0))
        return fill(column_major(to, width, cols), T{});
      const MatrixView<T> chunk = spare->view(rows, n_);
      base.make(a_.block(top, 0, rows, n_), chunk);
      thin_.own.gram(side_by_side<T>(chunk.columns(first, cols)), {to, width, cols, width});
    };
    walk_ = walk_ == Walk::up ? Walk::down : Walk::up;
    return {first, first + width,
            thin_.sum(walk_, top_rows, ThinChunk<T>::most_rows(n_), width * cols, n_ * n_ / 2, visit)};
  }

  /// Finds the losses by Cholesky's method, unless a pivot is lost in rounding.
  bool orthogonalize(const Gram& gram) {
    std::array<R, max_thin_cols> pivots;
    for (Index j = 0; j < n_; ++j) {
      for (Index i = 0; i <= j; ++i) {
        T product = gram(i, j);
        for (Index p = 0; p < i; ++p) product -= conjugate(losses_(p, i)) * losses_(p, j) * pivots[p];
        if (i < j) losses_(i, j) = -product * (1 / pivots[i]);
        pivots[j] = real_part(product);
      }
      if (!(pivots[j] > 16 * epsilon<R> * greater(gram.squares(j), epsilon<R> * epsilon<R>))) return false;
    }
    return true;
  }

  /// The sum of the lengths of the terms in column j of the base times `weights`.
  static R terms_of(MatrixView<const T> weights, Index j, const Gram& gram) {
    R terms = 0;
    for (Index i = gram.first; i <= j; ++i) terms += std::sqrt(squared_modulus(weights(i, j)) * gram.squares(i));
    return terms;
  }

  /// Whether making the base has cost each given column only a few rounding errors of its own size.
  [[nodiscard]] bool is_faithful(const Gram& base) const {
    for (Index j = 0; j < n_; ++j) {
      const auto weight = [&](Index i) { return i == j ? make_scalar<T>(1) : -losses_(i, j); };
      R squares = 0;
      for_each_entry(0, j + 1, 0, j + 1,
                     [&](Index i, Index l) { squares += real_part(conjugate(weight(i)) * base(i, l) * weight(l)); });
      if (!(terms_of(losses_, j, base) <= std::sqrt(max_thin_cols * squares))) return false;
    }
    return true;
  }

  /// From products of the input's columns. If it fails, the input is the base again.
  bool reflects_in_better_base(const Gram& given) {
    if (orthogonalize(given)) {
      const Gram base = multiply(0, n_);
      if (is_faithful(base) && reflect_afresh(base) == n_) return true;
    }
    fill(losses_, T{});
    return false;
  }

  /// Both return the first column that has no reflector yet.
  Index reflect_afresh(const Gram& gram) {
    fill(steps_, T{});
    for_each_entry(0, n_, 0, n_,
                   [&](Index i, Index j) { mixing_(i, j) = i == j ? make_scalar<T>(1) : -losses_(i, j); });
    thin_.load(a_.block(0, 0, top_rows, n_), top_);
    return reflect_from(0, gram);
  }
  Index reflect_from(Index k, const Gram& gram) {
    first_ = k;
    while (k < gram.end && reflect(k, gram)) ++k;
    return k;
  }

  /// For each l from k on, the product of the true columns l and k below row k.
  [[nodiscard]] Row products_with(Index k, const Gram& gram) const {
    Row with_base{};
    for (Index l = first_; l < n_; ++l) {
      for (Index i = first_; i <= k; ++i) with_base[l] += gram(l, i) * mixing_(i, k);
    }
    Row products{};
    for (Index l = k; l < n_; ++l) {
      for (Index i = k + 1; i < top_rows; ++i) products[l] += conjugate(top_(i, l)) * top_(i, k);
      for (Index i = first_; i <= l; ++i) products[l] += conjugate(mixing_(i, l)) * with_base[i];
    }
    return products;
  }

  /// Makes reflector k and applies it, unless too much would cancel.
  bool reflect(Index k, const Gram& gram) {
    const Row products = products_with(k, gram);
    if (k > first_ && !(terms_of(mixing_, k, gram) <= most_cancelling * std::sqrt(real_part(products[k]))))
      return false;

    const Reflector<T> reflector = make_reflector(top_(k, k), real_part(products[k]));
    tau_[k] = reflector.tau;
    steps_(k, k) = make_scalar<T>(reflector.beta) - top_(k, k);
    top_(k, k) = make_scalar<T>(reflector.beta);
    for (Index i = k + 1; i < top_rows; ++i) top_(i, k) = top_(i, k) * reflector.tail_factor;
    for (Index i = first_; i <= k; ++i) mixing_(i, k) = mixing_(i, k) * reflector.tail_factor;
    for (Index l = k + 1; l < n_; ++l) {
      const T step = -(conjugate(reflector.tau) * (top_(k, l) + conjugate(reflector.tail_factor * products[l])));
      steps_(k, l) = step;
      top_(k, l) += step;
      for (Index i = k + 1; i < top_rows; ++i) top_(i, l) += top_(i, k) * step;
      for (Index i = first_; i <= k; ++i) mixing_(i, l) += mixing_(i, k) * step;
    }
    return true;
  }

  MatrixView<const T> a_;
  MatrixView<T> top_;
  MatrixView<T> losses_;
  MatrixView<T> mixing_;
  MatrixView<T> steps_;
  VectorView<T> tau_;
  Index n_;
  ThinRows<T> thin_;
  Walk walk_ = Walk::down;
  Index first_ = 0;  // the first column that the latest pass brought up to date
};

template <class T>
void deliver_thin_member(const Processor& cpu, const DeliverThin<T>& job, Index b) {
  const MatrixView<T> head = job.factored.top.member(b);
  const MatrixView<T> packed = job.packed.member(b);
  const Index n = head.cols;
  const ThinRows<T> thin(cpu, job.factored.state, b, packed.rows);
  const MatrixView<const T> mixing = job.factored.mixing.member(b);
  const Base<T> base(thin, job.factored.losses.member(b));
  const auto deliver = [&](Index top, Index rows, T* sums, ThinChunk<T>* spare) {
    const MatrixView<T> chunk = packed.block(top, 0, rows, n);
    const MatrixView<T> before = spare[0].view(rows, n);
    if (job.check || base.is_the_input()) base.scale(chunk, before);
    if (top == 0) {
      for_each_entry(0, rows, 0, n, [&](Index i, Index j) {
        chunk(i, j) = i <= j ? head(i, j) * thin.scaling(j).unit() : head(i, j);
      });
    } else {
      const MatrixView<T> tails = chunk.row_stride == 1 ? chunk : spare[1].view(rows, n);
      const MatrixView<T> stored = base.is_the_input() ? before : spare[2].view(rows, n);
      if (!base.is_the_input()) base.make(chunk, stored);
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
      for (Index b = 0; b < job.tau.count; ++b) ThinFactorization<T>(processor_of(on), job, b).run();
    });
    stream.provide<DeliverThin<T>>([](Stream& on, const DeliverThin<T>& job) {
      for (Index b = 0; b < job.packed.count; ++b) deliver_thin_member(processor_of(on), job, b);
    });
  });
}

}  // namespace verla::detail::cpu
