// The checks of docs/check.md, for distributed factors. The rules of judgement are those of the other routines.
#pragma once

#include "distributed/probes.hpp"
#include "distributed/reduction.hpp"
#include "generalized/verdict.hpp"

namespace verla::detail::distributed {

/// A·X is taken first, so that the factors may then be written over A.
template <class T>
class FactorCheck {
 public:
  using R = Real<T>;
  using Form = typename Prober<T>::Form;

  FactorCheck(Team& team, const Hermitian<T>& a, std::uint64_t seed)
      : team_(team), n_(a.order()), prober_(team, n_, 3, seed), expected_(prober_.block(0, n_)) {
    survey.largest = a.is_zero ? 0 : 1;
    measured.matrix = prober_.multiply(a, prober_.x(), expected_);
    measured.probes = probe_count;
  }

  /// Vᴴ·A·X against Λ·Vᴴ·X, and Vᴴ·V·X against X. Unlike A·V·X, these need A no more.
  void add_eigenpairs(VectorView<const R> values, const Scattered<const T>& v) {
    const auto left = prober_.block(1, values.size);
    const auto right = prober_.block(2, values.size);
    prober_.multiply(v, Form::adjoint, expected_, left);
    prober_.multiply(v, Form::adjoint, prober_.x(), right);
    measured.residual +=
        prober_.squares(values.size, [&](Index i, Index k) { return left(i, k) - values[i] * right(i, k); });
    prober_.multiply(v, Form::plain, prober_.x(values.size), prober_.block(2, n_));
    prober_.multiply(v, Form::adjoint, prober_.block(2, n_), left);
    measured.orthogonality += prober_.squared_distance(left, prober_.x(values.size));
  }

  /// Short of all vectors: Q·T·Qᴴ·X against A·X, Q·Qᴴ·X against X, and Sturm counts of T. Rank 0 has the probes.
  void add_reduction(const Reduced<T>& reduced, VectorView<const R> values) {
    const Tridiagonal<R>& t = reduced.tridiagonal;
    const bool leads = team_.rank() == 0;
    Mirror<T> both;
    const Memory memory = team_.carve([&](Arena& arena) { both = arena.mirror<T>(n_, leads ? 2 * probe_count : 0); });
    const auto apply = [&](Apply which, Index cols) {
      const Mirror<T> c = both.packed(n_, leads ? cols : 0);
      team_.on_device([&](Stream& stream) { c.upload(stream); });
      reduced.apply(which, c.device);
      team_.on_device([&](Stream& stream) { c.download(stream); });
    };
    const MatrixView<T> y = both.host;
    if (leads) std::copy_n(prober_.x().data, n_ * probe_count, y.data);
    apply(Apply::q_adjoint, probe_count);
    for (Index k = 0; leads && k < probe_count; ++k) {
      for (Index i = 0; i < n_; ++i) {
        y(i, probe_count + k) = t.diagonal[i] * y(i, k) + (i > 0 ? t.off_diagonal[i - 1] * y(i - 1, k) : T{}) +
                                (i + 1 < n_ ? t.off_diagonal[i] * y(i + 1, k) : T{});
      }
    }
    apply(Apply::q, Index{2} * probe_count);
    if (!leads) return;
    measured.residual += prober_.squared_distance(y.columns(probe_count, probe_count), expected_);
    measured.orthogonality += prober_.squared_distance(y.columns(0, probe_count), prober_.x());
    team_.on_host([&](Stream& stream) { stream.run(VerifyEigenvalues<R>{t, values, &survey, error_limit<R>(n_)}); });
  }

  /// L̃·L̃ᴴ·X against Ã·X, where L̃ = D·L. Only the lower triangle of `l` is read.
  void add_cholesky(const Scattered<const T>& l, bool conjugated, Exponents scale) {
    const auto scaled = [&](const T& entry, Index i, Index j) {
      return i >= j ? ByPowerOfTwo{scale.of(i)}.apply(conjugate_if(conjugated, entry)) : T{};
    };
    prober_.multiply(l, Form::adjoint, prober_.x(), prober_.block(1, n_), scaled);
    prober_.multiply(l, Form::plain, prober_.block(1, n_), prober_.block(2, n_), scaled);
    measured.residual += prober_.squared_distance(prober_.block(2, n_), expected_);
  }

  /// For a basis of so many columns. That of rank 0 counts.
  [[nodiscard]] Report verdict(Index cols, bool in_range = true) {
    measured.probe = prober_.squares(cols, prober_.x());
    return judge(survey, measured, n_, cols, in_range);
  }

  Survey<R> survey{};
  Measurement<R> measured{};

 private:
  Team& team_;
  Index n_;
  Prober<T> prober_;
  MatrixView<T> expected_;
};

/// Judges eigenpairs of A·v = λ·B·v, as generalized/verdict.hpp describes. `v` is in the caller's scale, and `values`
/// in that of `a`.
template <class T>
Report judge_pencil(Team& team, const Hermitian<T>& a, const Hermitian<T>& b, VectorView<const Real<T>> values,
                    const Scattered<const T>& v, const mpi::CholeskyOptions& options) {
  using R = Real<T>;
  using Form = typename Prober<T>::Form;
  const Index n = a.order();
  const Index count = values.size;
  const auto scaled = [&](const T& entry, Index i, Index /*j*/) { return ByPowerOfTwo{-b.scale.of(i)}.apply(entry); };
  VectorView<R> lengths;  // squared
  R* spare = nullptr;
  const Memory memory = team.carve([&](Arena& arena) {
    lengths = arena.host().vectors<R>(count, 1);
    spare = arena.host().array<R>(team.spare_for(count));
  });
  std::fill_n(lengths.data, count, R{0});
  for_each_own(team, v, [&](const T& entry, Index i, Index j) { lengths[j] += squared_modulus(scaled(entry, i, j)); });
  team.sum(lengths.data, count, spare);
  PencilJudge<R> judge(PencilKind::a_over_b, Spread<R>(Alone{}, count, values, lengths));
  const Report report =
      judge.unmeasured({Status::ok, -1, static_cast<std::int32_t>(count)}, Status::unchecked, -a.scale.all);
  if (!options.check) return report;

  const Prober<T> prober(team, n, 3, options.seed);
  const auto weighted = prober.block(0, count);
  const auto mixed = prober.block(1, n);
  const auto weight = [&](Index j) { return 1 / std::sqrt(lengths[j]); };
  for (Index k = 0; k < probe_count; ++k) {
    for (Index j = 0; j < count; ++j) weighted(j, k) = weight(j) * prober.x()(j, k);
  }
  prober.multiply(v, Form::plain, weighted, mixed, scaled);
  const R b_squares = prober.multiply(b, mixed, prober.block(2, n));
  const auto found = prober.block(0, count);
  const auto defect = [&](bool of_a) {
    prober.multiply(v, Form::adjoint, prober.block(2, n), found, scaled);
    const auto error = [&](Index j, Index k) {
      const T gap = (found(j, k) - weight(j) * (of_a ? values[j] : R{1}) * prober.x()(j, k)) * weight(j);
      return of_a ? gap / judge.scale_of(values[j]) : gap;
    };
    return prober.squares(count, error) / probe_count;
  };
  const R metric_squares = defect(false);
  judge.take_norms(prober.multiply(a, mixed, prober.block(2, n)), b_squares);
  const Report measured = judge.measured(report, n, defect(true), metric_squares);
  return prober.squares(count, prober.x()) > 0 ? measured : Report{Status::check_failed, NAN, NAN};
}

}  // namespace verla::detail::distributed
