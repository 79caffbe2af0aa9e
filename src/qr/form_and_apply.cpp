// Forms or applies the Q of a packed factorization.
//
// Both are checked against the same blocks of reflectors applied to probes by the check's own products. That a block
// is the caller's, and not zeros or something stale, shows in each reflector's unitarity and in the diagonal of t.
#include "check/column_scales.hpp"
#include "householder/packed_reflectors.hpp"
#include "qr/check.hpp"
#include "qr/drivers.hpp"
#include "qr/thin_jobs.hpp"
#include "routine/entry.hpp"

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
  static void solve(Scratch& scratch, const Context& context, const Request& request) {
    solve_in_pieces<Former>(scratch, context, request, "q");
  }

  Former(Scratch& scratch, const Tuning& tuning, const Request& request)
      : q_(request.matrices<T>("q")),
        tau_(request.vectors<const T>("tau")),
        scales_(scratch, 0, q_.count),
        product_(scratch, q_.rows, q_.cols, q_.count),
        blocks_(scratch, q_.rows, tau_.size, q_.count),
        reflectors_(scratch.transient<PackedReflectors<T>>(tuning, tau_.size, q_.rows, q_.cols, q_.count)),
        basis_(scratch, tuning, q_.rows, q_.cols, q_.count) {}

  void run(const Piece& piece) const {
    Stream& stream = piece.stream;
    piece.stage("form Q");
    scales_.survey(stream, {});
    BlockCheck<T>::survey(stream, q_, tau_, scales_.surveys);
    if (piece.check) start_check(stream, piece.seed);

    reflectors_.form(stream, q_, tau_, q_, [&](Index first, const BlockReflector<T>& block) {
      if (!piece.check) return;
      reflectors_.work.probe(stream, Apply::q, block, rows_from(product_.difference, first));
      blocks_.measure(stream, first, block, tau_);
    });

    piece.stage("check");
    FactorEvidence<T> evidence{};
    if (piece.check) {
      probe<T>(stream, {.a = plain(q_), .x = product_.x.view(), .y = product_.difference, .subtract = true});
      evidence = product_.finish(stream, q_.cols, {}, 0);
      basis_.measure(stream, q_, piece.seed, evidence);
      blocks_.add_to(evidence, tau_);
    }
    stream.run(ConcludeFactors<T>{scales_.outcome(piece.check, piece.reports), evidence});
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

  MatrixView<T> q_;
  VectorView<const T> tau_;
  ColumnScales<T> scales_;
  ProbedProduct<T> product_;
  BlockCheck<T> blocks_;
  PackedReflectors<T> reflectors_;  // these two share their memory
  BasisCheck<T> basis_;
};

bool is_from_right(const Request& request) { return request.choice<Side>("side") == Side::right; }

/// Every product as one from the left: c·Q is (Qᵀ·cᵀ)ᵀ, and a transposition is an adjoint with a conjugation.
template <class T>
struct LeftProduct {
  MatrixView<T> c;
  Apply which;
  bool conjugated;  ///< conj(Q)·c is conj(Q·conj(c)).

  explicit LeftProduct(const Request& request)
      : c(is_from_right(request) ? request.matrices<T>("product").transposed() : request.matrices<T>("product")),
        which(transposes(request.choice<Form>("form")) != is_from_right(request) ? Apply::q_adjoint : Apply::q),
        conjugated(is_complex<T> && (which == Apply::q_adjoint) != conjugates(request.choice<Form>("form"))) {}
};

template <class T>
class ThinApplier {
 public:
  ThinApplier(Scratch& scratch, const Tuning& /*tuning*/, const Request& request)
      : ThinApplier(scratch, LeftProduct<T>(request), request.matrices<const T>("reflectors"),
                    request.vectors<const T>("tau")) {}

  void run(const Piece& piece) const {
    Stream& stream = piece.stream;
    piece.stage("scale");
    job_.state.start(stream, job_.c);
    inputs_.survey(stream, as_columns(job_.tau));
    piece.stage("apply Q and check");
    stream.run(job_);
    stream.run(UpdateThin<T>{job_, piece.check});
    Outcome<Real<T>> outcome = job_.state.scales.outcome(piece.check, piece.reports);
    outcome.other_inputs = inputs_.surveys;
    stream.run(
        ConcludeFactors<T>{outcome, job_.state.evidence(job_.c.rows, job_.c.rows * job_.c.cols, job_.tau, false)});
  }

 private:
  ThinApplier(Scratch& scratch, const LeftProduct<T>& product, MatrixView<const T> packed, VectorView<const T> tau)
      : inputs_(scratch, 0, tau.count),
        job_{packed,
             tau,
             product.c,
             product.which,
             product.conjugated,
             scratch.matrices<T>(tau.size, tau.size, tau.count),
             inputs_.surveys,
             {scratch, tau.size, product.c.cols, tau.count}} {}

  ColumnScales<T> inputs_;
  ProjectThin<T> job_;
};

template <class T>
class Applier {
 public:
  using R = Real<T>;

  static void solve(Scratch& scratch, const Context& context, const Request& request) {
    const MatrixView<T> c = LeftProduct<T>(request).c;
    if (!c.empty() && is_thin(context.tuning, c.rows, request.rows("tau"), c.cols))
      return solve_in_pieces<ThinApplier<T>>(scratch, context, request, "product");
    if (!c.empty()) return solve_in_pieces<Applier>(scratch, context, request, "product");
    if (context.stream != nullptr) report_empty(*context.stream, context.reports, request.count());
  }

  Applier(Scratch& scratch, const Tuning& tuning, const Request& request)
      : packed_(request.matrices<const T>("reflectors")),
        tau_(request.vectors<const T>("tau")),
        c_(LeftProduct<T>(request).c),
        which_(LeftProduct<T>(request).which),
        conjugated_(LeftProduct<T>(request).conjugated),
        scales_(scratch, c_.cols, c_.count),
        inputs_(scratch, 0, c_.count),
        product_(scratch, c_.rows, c_.cols, c_.count),
        after_(scratch.matrices<T>(c_.rows, product_.x.number(), c_.count)),
        norm_squares_(carve_squares<R>(scratch, c_.rows, c_.cols, c_.count)),
        blocks_(scratch, c_.rows, tau_.size, c_.count),
        reflectors_(scratch, tuning, tau_.size, c_.rows, c_.cols, c_.count) {}

  void run(const Piece& piece) const {
    Stream& stream = piece.stream;
    piece.stage("scale");
    scales_.survey(stream, c_);
    inputs_.survey(stream, {});
    BlockCheck<T>::survey(stream, packed_, tau_, inputs_.surveys);
    if (piece.check) {
      product_.start(stream, {c_, conjugated_}, scales_.surveys, piece.seed);
      stream.run(SumSquares<T>{c_, norm_squares_, Part::all, scales_.surveys});
    }
    scales_.scale(stream, c_, c_, conjugated_);
    piece.stage("apply Q");
    reflectors_.apply(stream, which_, packed_, tau_, c_);
    stream.run(UnscaleColumns<T>{c_, c_, scales_.largest, scales_.outputs, Part::all, conjugated_});

    piece.stage("check");
    Outcome<R> outcome = scales_.outcome(piece.check, piece.reports);
    outcome.other_inputs = inputs_.surveys;
    stream.run(ConcludeFactors<T>{outcome, piece.check
                                               ? measure(stream, {c_, conjugated_}, inverse(which_), packed_, tau_)
                                               : FactorEvidence<T>{}});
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

  MatrixView<const T> packed_;
  VectorView<const T> tau_;
  MatrixView<T> c_;
  Apply which_;
  bool conjugated_;
  ColumnScales<T> scales_;
  ColumnScales<T> inputs_;  // of the reflectors, whose size must not set the scale of c
  ProbedProduct<T> product_;
  MatrixView<T> after_;
  MatrixView<R> norm_squares_;
  BlockCheck<T> blocks_;
  PackedReflectors<T> reflectors_;
};

void expect_reflectors(const Request& request, Index most) {
  if (request.rows("tau") <= most) return;
  request.reject("tau to have at most " + std::to_string(most) + " entries, one for each reflector",
                 std::to_string(request.rows("tau")));
}

void validate_forming(const Request& request) {
  if (request.cols("q") > request.rows("q"))
    request.reject("Q to have no more columns than rows", describe_shape(request.rows("q"), request.cols("q"), 1));
  expect_reflectors(request, request.cols("q"));
}

void validate_applying(const Request& request) {
  const Index order = request.rows("reflectors");
  const bool right = is_from_right(request);
  expect_reflectors(request, lesser(order, request.cols("reflectors")));
  request.expect_shape("c", right ? request.rows("c") : order, right ? order : request.cols("c"));
}

constexpr Parameter ungqr_parameters[]{
    {"reflectors", Role::input, "mr"},
    {"tau", Role::input, "r"},
    {"q", Role::update, "mj", Entries::scalars, "reflectors"},
};

constexpr Parameter unmqr_parameters[]{
    {"reflectors", Role::input, "pr"},
    {"tau", Role::input, "r"},
    {"c", Role::input, "mn"},
    {"product", Role::update, "mn", Entries::scalars, "c"},
};
constexpr Option unmqr_options[]{{"side"}, {"form"}};

}  // namespace

constinit const Routine ungqr_routine{"ungqr", Kind::checked,      ungqr_parameters,
                                      {},      solvers_of<Former>, validate_forming};
constinit const Routine unmqr_routine{"unmqr",       Kind::checked,       unmqr_parameters,
                                      unmqr_options, solvers_of<Applier>, validate_applying};

}  // namespace verla::detail
