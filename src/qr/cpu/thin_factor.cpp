// QR of a very tall matrix of few columns.
#include <cmath>

#include "numerics/gaussian.hpp"
#include "qr/cpu/thin_base.hpp"

namespace verla::detail::cpu {
namespace {

/// Below the top rows, the true columns are those of the base times `mixing`. A pass finds the products of the base's
/// columns, from which follow as many reflectors as can be made while little cancels.
///
/// A sample of the rows chooses a base that gives them all in one pass. If it has misled, that pass's products give a
/// better one. If none will do, the base is the input, and each further pass brings the unfinished columns up to date.
template <class T>
class ThinFactorization {
 public:
  ThinFactorization(Stream& stream, const FactorThin<T>& job, Index b)
      : stream_(stream),
        survey_(job.state.scales.surveys[b]),
        largest_(job.state.scales.largest.member(b)),
        a_(job.a.member(b)),
        top_(job.top.member(b)),
        losses_(job.losses.member(b)),
        mixing_(job.mixing.member(b)),
        steps_(job.state.steps.member(b)),
        tau_(job.tau.member(b)),
        n_(top_.cols),
        thin_(processor_of(stream), job.state, b, a_.rows) {}

  void run() {
    const std::vector<T> sample = draw_sample();
    unscaled_ = looks_moderate(sample);
    if (unscaled_) {
      set_largest(1);
      factor(sample);
      if (!misjudged_) return;
      unscaled_ = misjudged_ = false;
    }
    set_largest(0);
    stream_.run(SurveyColumns<T>{a_, &survey_, largest_});
    factor(sample);
  }

 private:
  using R = Real<T>;
  using Row = std::array<T, max_thin_cols>;

  using Gram = BaseProducts<T>;

  static constexpr Index sampled_runs = 125;
  static constexpr Index run_rows = 4;
  static constexpr Index sampled_rows = sampled_runs * run_rows;

  /// The lengths of a column's terms may add up to so many times its own.
  static constexpr R most_cancelling = 3;

  /// A column whose largest entry is within this factor of 1 needs no scaling.
  static constexpr R moderate = sizeof(R) == 4 ? 0x1p12 : 0x1p64;

  [[nodiscard]] bool looks_moderate(const std::vector<T>& sample) const {
    for (Index j = 0; j < n_; ++j) {
      const R largest = greater_magnitude(largest_[j], thin_.runs.largest(&sample[j * sampled_rows], sampled_rows));
      if (!(largest >= 1 / moderate && largest <= moderate)) return false;
    }
    return true;
  }

  void set_largest(R largest) {
    survey_.largest = largest;
    for (Index j = 0; j < n_; ++j) largest_[j] = largest;
  }

  void factor(const std::vector<T>& sample) {
    fill(losses_, T{});
    const auto of_sample = [&] { return multiply_sample(sample); };
    const auto of_all = [&] { return multiply(0, n_); };
    const bool input_serves = finds_base(1, of_sample);
    if (!input_serves) fill(losses_.block(1, 0, n_ - 1, n_), T{});  // enough for a common mean, and cheap
    if ((input_serves || finds_base(4, of_sample)) && finds_base(2, of_all)) return;
    fill(losses_, T{});
    for (Index k = reflect_afresh(multiply(0, n_)); k < n_ && !misjudged_;
         k = reflect_from(k, multiply(k, lesser<Index>(4, n_ - k)))) {
      const MatrixView<T> pending = mixing_.block(first_, k, k - first_, n_ - k);
      copy_matrix(pending, losses_.block(first_, k, pending.rows, pending.cols));
      fill(pending, T{});
    }
  }

  /// The runs are spread evenly, but with no period that the input could share.
  [[nodiscard]] std::vector<T> draw_sample() const {
    std::vector<T> sample(sampled_rows * n_);
    const Index apart = (a_.rows - top_rows) / sampled_runs;
    for (Index run = 0; run < sampled_runs; ++run) {
      const Index top = top_rows + run * apart + static_cast<Index>(scramble(run) % (apart - run_rows));
      for_each_entry(0, run_rows, 0, n_,
                     [&](Index i, Index j) { sample[run * run_rows + i + j * sampled_rows] = a_(top + i, j); });
    }
    return sample;
  }

  [[nodiscard]] Gram multiply_sample(const std::vector<T>& sample) const {
    const ThinBase<T> base(thin_, losses_);
    Gram gram{0, n_, std::vector<T>(n_ * n_)};
    thin_.own.gram_of_base(base.rows(column_major(sample.data(), sampled_rows, n_)), {gram.entries.data(), n_, n_, n_});
    return gram;
  }

  Gram multiply(Index first, Index width) {
    const Index cols = n_ - first;
    const ThinBase<T> base(thin_, losses_);
    const auto visit = [&](Index top, Index rows, T* to, ThinChunk<T>* spare) {
      if (rows > 0) thin_.own.gram_of_base(base.rows(a_.block(top, 0, rows, n_), *spare), {to, width, cols, width});
    };
    walk_ = walk_ == Walk::up ? Walk::down : Walk::up;
    Gram gram{first, first + width, thin_.sum(walk_, top_rows, base.chunk_of(a_), width * cols, n_ * n_ / 2, visit)};
    for (Index j = 0; j < n_ && unscaled_ && first == 0; ++j)
      misjudged_ = misjudged_ || !(std::sqrt(gram.given_squares(losses_, j)) <= moderate * moderate);
    return gram;
  }

  /// Improves the base until its products give all reflectors, or show that the input must be scaled.
  template <class Multiply>
  bool finds_base(int attempts, Multiply products) {
    for (; attempts > 0; --attempts) {
      const Gram gram = products();
      if (misjudged_ || (is_faithful(gram, losses_) && reflect_afresh(gram) == n_)) return true;
      orthogonalize(gram, losses_);
    }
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
    if (k > first_ && !(gram.terms_of(mixing_, k) <= most_cancelling * std::sqrt(real_part(products[k])))) return false;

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

  Stream& stream_;
  Survey<R>& survey_;
  VectorView<R> largest_;
  MatrixView<const T> a_;
  MatrixView<T> top_;
  MatrixView<T> losses_;
  MatrixView<T> mixing_;
  MatrixView<T> steps_;
  VectorView<T> tau_;
  Index n_;
  ThinRows<T> thin_;
  Walk walk_ = Walk::down;
  bool unscaled_ = false;
  bool misjudged_ = false;  // a pass has met what was too large to go unscaled
  Index first_ = 0;         // the first column that the latest pass brought up to date
};

template <class T>
void deliver_thin_member(const Processor& cpu, const DeliverThin<T>& job, Index b) {
  const MatrixView<T> head = job.factored.top.member(b);
  const MatrixView<T> packed = job.packed.member(b);
  const Index n = head.cols;
  const ThinRows<T> thin(cpu, job.factored.state, b, packed.rows);
  const ThinBase<T> base(thin, job.factored.losses.member(b));
  const SmallTriangle<T> mixing = triangle_of<T>(job.factored.mixing.member(b));
  SmallTriangle<T> steps = triangle_of<T>(job.factored.state.steps.member(b));
  for_each_entry(0, n, 0, n, [&](Index i, Index j) { steps.entries[i][j] = steps.entries[i][j] * thin.weight(j); });
  const Index below = 2 * n * (n + 1);  // the sums hold Vᴴ·V, Vᴴ·R, the top's squares, and then those below
  const auto deliver_top = [&](T* sums, ThinChunk<T>* spare) {
    const MatrixView<T> chunk = packed.block(0, 0, top_rows, n);
    const MatrixView<T> before = thin.load(chunk, spare[0].view(top_rows, n));
    const MatrixView<T> r = spare[2].view(top_rows, n);
    for_each_entry(0, top_rows, 0, n,
                   [&](Index i, Index j) { chunk(i, j) = i <= j ? head(i, j) * thin.scaling(j).unit() : head(i, j); });
    for_each_entry(0, top_rows, 0, n, [&](Index i, Index j) { r(i, j) = i <= j ? chunk(i, j) : T{}; });
    for (Index j = 0; j < n; ++j) thin.survey_output(&r(0, j), top_rows);
    if (!job.check) return;

    thin.load(r, r);
    const MatrixView<const T> v = thin.reflectors(packed, 0, top_rows, spare[1]);
    thin.own.gram(side_by_side(v), {sums, n, n, n});
    for (Index j = 0; j < n; ++j) {
      ColumnStep<T> step = thin.plan(j, v.columns(0, j + 1), &before(0, j), &r(0, j), sums + (n + j) * n);
      step.scaling = Scaling<Real<T>>(1);
      thin.step(j, step, sums + 2 * n * n);
    }
  };
  const auto deliver = [&](Index top, Index rows, T* sums, ThinChunk<T>* spare) {
    if (top == 0) return deliver_top(sums, spare);
    const MatrixView<T> chunk = packed.block(top, 0, rows, n);
    const BaseRows<T> given = base.rows(chunk, spare[0]);
    const auto take = [&](MatrixView<T> v, bool writes, bool measures) {
      thin.own.tails(
          {given, columns_of(v), writes ? &mixing : nullptr, measures ? &steps : nullptr, sums, sums + below});
    };
    if (chunk.row_stride == 1) return take(chunk, true, job.check);
    const MatrixView<T> v = spare[1].view(rows, n);
    take(v, true, false);
    copy_matrix(v, chunk);
    if (!job.check) return;
    copy_matrix(chunk, v);
    take(v, false, true);
  };
  std::vector<T> sums = thin.sum(Walk::down, 0, base.chunk_of(packed), below + 2, n * n, deliver);
  if (job.check)
    thin.conclude(Apply::q_adjoint, column_major(sums.data(), n, n), job.factored.tau.member(b),
                  column_major(&sums[n * n], n, n), &sums[2 * n * n],
                  {real_part(sums[below]), real_part(sums[below + 1])});
}

}  // namespace

void provide_thin_factor(Stream& stream) {
  for_each_scalar([&]<class T>() {
    stream.provide<FactorThin<T>>([](Stream& on, const FactorThin<T>& job) {
      for (Index b = 0; b < job.tau.count; ++b) ThinFactorization<T>(on, job, b).run();
    });
    stream.provide<DeliverThin<T>>([](Stream& on, const DeliverThin<T>& job) {
      for (Index b = 0; b < job.packed.count; ++b) deliver_thin_member(processor_of(on), job, b);
    });
  });
}

}  // namespace verla::detail::cpu
