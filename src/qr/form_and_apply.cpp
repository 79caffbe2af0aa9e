// Forms or applies the Q of a packed factorization.
//
// Both are checked against the same blocks of reflectors applied to probes by the check's own products. That a block
// is the caller's, and not zeros or something stale, shows in each reflector's unitarity and in the diagonal of t.
#include "check/column_scales.hpp"
#include "householder/packed_reflectors.hpp"
#include "qr/check.hpp"
#include "qr/routines.hpp"
#include "routine/piecewise.hpp"

namespace verla::detail {
namespace {

template <class T>
class BlockCheck {
 public:
  using R = Real<T>;

  BlockCheck(Scratch& scratch, Index rows, Index reflectors, Index count)
      : tail_squares_(carve_squares<R>(scratch, rows, reflectors, count)),
        tau_errors_(scratch.matrices<R>(1, reflectors, count)) {}

  /// Adds the caller's reflectors to a survey, which refuses them if they are not finite.
  static void survey(Stream& stream, MatrixView<const T> packed, VectorView<const T> tau, Survey<R>* surveys) {
    stream.run(SurveyColumns<T>{packed.columns(0, tau.size), surveys, {}, Part::below});
    stream.run(SurveyColumns<T>{as_columns(tau), surveys});
  }

  void start(Stream& stream) const { stream.run(FillDiagonal<R>{tail_squares_, {0}}); }

  void measure(Stream& stream, Index first, const BlockReflector<T>& block, VectorView<const T> tau) const {
    const Index width = block.v.cols;
    const VectorView<const T> diagonal{block.t.data, width, block.t.row_stride + block.t.col_stride, tau.count,
                                       block.t.batch_stride};
    stream.run(SumSquares<T>{block.v, tail_squares_.columns(first, width), Part::below});
    stream.run(SumSquares<T>{as_columns(diagonal).transposed(), tau_errors_.columns(first, width), Part::all, nullptr,
                             as_columns(tau.slice(first, width)).transposed()});
  }

  void add_to(FactorEvidence<T>& evidence, VectorView<const T> tau) const {
    evidence.reflectors = {tail_squares_, tau, false};
    evidence.other_defects = tau_errors_;
  }

 private:
  MatrixView<R> tail_squares_;
  MatrixView<R> tau_errors_;
};

template <class T>
class Former {
 public:
  Former(Scratch& scratch, const Tuning& tuning, const FormQ<T>& problem, Index count)
      : scales_(scratch, 0, count),
        product_(scratch, problem.a.rows, problem.a.cols, count),
        blocks_(scratch, problem.a.rows, problem.tau.size, count),
        reflectors_(
            scratch.transient<PackedReflectors<T>>(tuning, problem.tau.size, problem.a.rows, problem.a.cols, count)),
        basis_(scratch, tuning, problem.a.rows, problem.a.cols, count) {}

  void run(const Piece& piece, const FormQ<T>& problem) const {
    Stream& stream = piece.stream;
    const auto q = piece.of(problem.a);
    const auto tau = piece.of(problem.tau);
    piece.stage("form Q");
    scales_.survey(stream, {});
    BlockCheck<T>::survey(stream, q, tau, scales_.surveys);
    if (piece.check) start_check(stream, piece.seed);

    stream.run(FillDiagonal<T>{q.columns(tau.size, q.cols - tau.size), {1, tau.size}});
    reflectors_.for_each(stream, Apply::q, q, tau, [&](Index first, const BlockReflector<T>& block) {
      reflectors_.work.form_columns(stream, block, first, q);
      if (!piece.check) return;
      reflectors_.work.probe(stream, Apply::q, block, rows_from(product_.difference, first));
      blocks_.measure(stream, first, block, tau);
    });

    piece.stage("check");
    FactorEvidence<T> evidence{};
    if (piece.check) {
      probe<T>(stream, {.a = plain(q), .x = product_.x.view(), .y = product_.difference, .subtract = true});
      evidence = product_.finish(stream, q.cols, {}, 0);
      basis_.measure(stream, q, piece.seed, evidence);
      blocks_.add_to(evidence, tau);
    }
    stream.run(ConcludeFactors<T>{scales_.outcome(piece.check, piece.reports), evidence});
    piece.poison(q);
  }

 private:
  /// The probes start as [X; 0].
  void start_check(Stream& stream, std::uint64_t seed) const {
    const auto x = product_.x.view();
    product_.x.draw(stream, seed);
    stream.run(FillDiagonal<T>{rows_from(product_.difference, x.rows), {0}});
    if (!x.empty()) stream.run(CopyStrided{raw(x), raw(product_.difference.block(0, 0, x.rows, x.cols))});
    blocks_.start(stream);
  }

  ColumnScales<T> scales_;
  ProbedProduct<T> product_;
  BlockCheck<T> blocks_;
  PackedReflectors<T> reflectors_;  // these two share their memory
  BasisCheck<T> basis_;
};

template <class T>
class Applier {
 public:
  using R = Real<T>;

  Applier(Scratch& scratch, const Tuning& tuning, const ApplyQ<T>& problem, Index count)
      : scales_(scratch, problem.a.cols, count),
        inputs_(scratch, 0, count),
        product_(scratch, problem.a.rows, problem.a.cols, count),
        after_(scratch.matrices<T>(problem.a.rows, product_.x.number(), count)),
        norm_squares_(carve_squares<R>(scratch, problem.a.rows, problem.a.cols, count)),
        blocks_(scratch, problem.a.rows, problem.tau.size, count),
        reflectors_(scratch, tuning, problem.tau.size, problem.a.rows, problem.a.cols, count) {}

  /// conj(Q)·c is conj(Q·conj(c)).
  void run(const Piece& piece, const ApplyQ<T>& problem) const {
    Stream& stream = piece.stream;
    const auto c = piece.of(problem.a);
    const auto packed = piece.of(problem.reflectors);
    const auto tau = piece.of(problem.tau);
    piece.stage("scale");
    scales_.survey(stream, c);
    inputs_.survey(stream, {});
    BlockCheck<T>::survey(stream, packed, tau, inputs_.surveys);
    if (piece.check) {
      product_.start(stream, {c, problem.conjugated}, scales_.surveys, piece.seed);
      stream.run(SumSquares<T>{c, norm_squares_, Part::all, scales_.surveys});
    }
    scales_.scale(stream, c, c, problem.conjugated);
    piece.stage("apply Q");
    reflectors_.apply(stream, problem.which, packed, tau, c);
    stream.run(UnscaleColumns<T>{c, c, scales_.largest, scales_.outputs, Part::all, problem.conjugated});

    piece.stage("check");
    Outcome<R> outcome = scales_.outcome(piece.check, piece.reports);
    outcome.other_inputs = inputs_.surveys;
    stream.run(ConcludeFactors<T>{
        outcome, piece.check ? measure(stream, {c, problem.conjugated}, inverse(problem.which), packed, tau)
                             : FactorEvidence<T>{}});
    piece.poison(c);
  }

 private:
  /// Takes the result's product with X back, which also shows whether Q is unitary.
  FactorEvidence<T> measure(Stream& stream, Operand<T> result, Apply back, MatrixView<const T> packed,
                            VectorView<const T> tau) const {
    probe<T>(stream, {result, product_.x.view(), after_, scales_.surveys});
    blocks_.start(stream);
    reflectors_.for_each(stream, back, packed, tau, [&](Index first, const BlockReflector<T>& block) {
      reflectors_.work.probe(stream, back, block, rows_from(after_, first));
      blocks_.measure(stream, first, block, tau);
    });
    FactorEvidence<T> evidence =
        product_.finish(stream, tau.size, norm_squares_, result.view.rows * result.view.cols, after_);
    blocks_.add_to(evidence, tau);
    return evidence;
  }

  ColumnScales<T> scales_;
  ColumnScales<T> inputs_;  // of the reflectors, whose size must not set the scale of c
  ProbedProduct<T> product_;
  MatrixView<T> after_;
  MatrixView<R> norm_squares_;
  BlockCheck<T> blocks_;
  PackedReflectors<T> reflectors_;
};

}  // namespace

template <class T>
void solve(Scratch& scratch, const Context& context, const FormQ<T>& problem) {
  solve_piecewise<Former<T>>(scratch, context, problem);
}

template <class T>
void solve(Scratch& scratch, const Context& context, const ApplyQ<T>& problem) {
  solve_piecewise<Applier<T>>(scratch, context, problem);
}

#define VERLA_INSTANTIATE(T)                                      \
  template void solve(Scratch&, const Context&, const FormQ<T>&); \
  template void solve(Scratch&, const Context&, const ApplyQ<T>&);
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail
