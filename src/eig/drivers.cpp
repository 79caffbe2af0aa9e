// The checked Hessenberg form, Schur form and eigenvectors of general square matrices.
#include "eig/drivers.hpp"

#include "eig/check.hpp"
#include "eig/column_tasks.hpp"
#include "eig/hessenberg.hpp"
#include "eig/jobs.hpp"
#include "eig/reorder.hpp"
#include "eig/small.hpp"

namespace verla::detail {
namespace {

template <class T>
EigCall<T> call_of(const Request& request) {
  using C = ComplexFor<T>;
  const auto operand = [&](std::size_t position) { return request.operands[position].as<T>(); };
  if (request.routine == &gehrd_routine) return {EigGoal::hessenberg, operand(0), operand(1), operand(2)};
  const VectorView<C> values = request.vectors<C>("values");
  if (request.routine == &gees_routine) return {EigGoal::schur, operand(0), operand(1), operand(2), values};
  if (request.routine == &trsen_routine) {
    return {.goal = EigGoal::reordered,
            .a = operand(0),
            .t = operand(2),
            .q = operand(3),
            .values = values,
            .selected = request.vectors<const Index>("selected")};
  }
  return {.goal = EigGoal::eigenvectors,
          .a = operand(0),
          .values = values,
          .right = request.matrices<C>("vectors"),
          .left = request.matrices<C>("left_vectors"),
          .conditions = request.vectors<Real<T>>("conditions"),
          .balance = request.option("balance") != 0,
          .allow_defective = request.option("allow_defective") != 0};
}

template <class T>
EigState<T> carve_state(Scratch& scratch, const EigCall<T>& call) {
  const Index n = call.a.rows;
  const Index count = call.a.count;
  return {scratch.array<EigProgress>(count),
          scratch.matrices<T>(n, n, count),
          scratch.matrices<T>(n, n, count),
          scratch.matrices<T>(n, n, count),
          scratch.matrices<T>(n, call.goal == EigGoal::eigenvectors ? n : 0, count),
          scratch.array<int>(n, count),
          scratch.array<int>(2 * n, count),
          scratch.array<Exponent>(n, count),
          scratch.array<ComplexFor<T>>(n, count),
          scratch.matrices<Real<T>>(n, EigState<T>::figure_count, count)};
}

template <class T>
class StagedEig {
 public:
  StagedEig(Scratch& scratch, const Tuning& tuning, const Request& request)
      : call_(call_of<T>(request)),
        state_(carve_state(scratch, call_)),
        reduction_(scratch, tuning, order(), request.count()),
        check_(scratch, call_, state_),
        iteration_{state_, EigTuning::windows(tuning, order(), sizeof(T)), {}, {}},
        beyond_(scratch.matrices<T>(lesser(tuning.of<EigTuning>().solve_rows, order()) + 1, state_.y.cols,
                                    request.count())),
        sees_results_(!tuning.gpu) {
    const Index edge = lesser<Index>(iteration_.sizes.edge(), order());
    iteration_.unitary = scratch.matrices<T>(edge, edge, request.count());
    iteration_.mail = scratch.vectors<std::uint64_t>(3 * tuning.together_groups, 1);
  }

  void run(const Piece& piece) const {
    check_.survey(piece);
    attempt(piece, false);
    // Only a GPU knows whether it needs the second, whose jobs pass over the matrices that do not.
    const auto is_active = [](const EigProgress& progress) { return progress.is_active != 0; };
    if (call_.balance && (!sees_results_ || std::any_of(state_.progress, state_.progress + call_.a.count, is_active))) {
      piece.stage("second attempt");
      attempt({piece.stream, piece.reports, piece.check, piece.seed, {}}, true);
    }
  }

 private:
  [[nodiscard]] Index order() const { return call_.a.rows; }

  void attempt(const Piece& piece, bool is_second) const {
    Stream& stream = piece.stream;
    const EigGoal goal = call_.goal;
    piece.stage("balance");
    stream.run(BalanceMatrix<T>{state_, call_.a, call_.balancing(is_second), is_second});
    stream.run(LoadBalanced<T>{state_.t, {state_, call_.a}});
    if (goal == EigGoal::eigenvectors) stream.run(AppraiseColumns<T>{state_, Appraisal::weight});
    if (goal == EigGoal::reordered) {
      piece.stage("reorder");
      stream.run(FillDiagonal<T>{state_.q, {1}});
      stream.run(ReorderSchur<T>{state_, call_.selected});
    } else {
      piece.stage("reduce");
      reduction_.run(stream, state_);
      piece.stage("iterate");
      if (goal != EigGoal::hessenberg) stream.run(iteration_);
    }
    if (goal == EigGoal::eigenvectors) {
      piece.stage("check");
      check_.measure_form(piece);
      piece.stage("vectors");
      find_vectors(stream);
    }
    stream.run(DeliverColumns<T>{call_, state_});
    piece.stage("check");
    goal == EigGoal::eigenvectors ? check_.measure_vectors(piece) : check_.measure_form(piece);
    check_.conclude(piece, is_second);
  }

  /// The vectors of T on both sides give the eigenvalues' condition, even where only one side is wanted.
  void find_vectors(Stream& stream) const {
    stream.run(AppraiseColumns<T>{state_, Appraisal::noise});
    for (const bool left : {false, true}) substitute(stream, left);
    stream.run(AppraiseColumns<T>{state_, Appraisal::overlap});
    transform_back(stream, false);
    if (call_.needs_left()) transform_back(stream, true);
  }

  /// From the bottom up; for the left side that is from the top down.
  void substitute(Stream& stream, bool left) const {
    const Index n = order();
    const MatrixView<T> triangle = left ? state_.y : state_.x;
    stream.run(FillDiagonal<T>{triangle, {0}});
    for_each_block(Apply::q, n, beyond_.rows - 1, [&](Index begin, Index rows) {
      const Index end = begin + rows;
      const Index top = greater<Index>(begin - 1, 0);
      const Index done = n - end;
      const MatrixView<T> sums = beyond_.block(0, 0, end - top, n);
      if (done > 0 && left)
        stream.run(Multiply<T>{adjoint(state_.t.block(0, done, done, end - top)),
                               plain(triangle.block(0, 0, done, done)), sums.columns(0, done)});
      if (done > 0 && !left)
        stream.run(Multiply<T>{plain(state_.t.block(top, end, end - top, done)),
                               plain(triangle.block(end, end, done, done)), sums.columns(end, done)});
      stream.run(SubstituteVectors<T>{state_, sums, static_cast<int>(begin), static_cast<int>(end), left});
    });
  }

  /// Q times a triangle, in a few strips that leave out most of its zeros.
  void transform_back(Stream& stream, bool left) const {
    constexpr Index strips = 4;
    const Index n = order();
    for_each_block(Apply::q, n, divide_up(n, strips), [&](Index first, Index width) {
      const Index top = left ? first : 0;
      const Index rows = left ? n - first : first + width;
      stream.run(Multiply<T>{plain(state_.q.columns(top, rows)),
                             plain((left ? state_.y : state_.x).block(top, first, rows, width)),
                             (left ? state_.x : state_.t).columns(first, width)});
    });
    stream.run(NormalizeVectors<T>{state_, left});
  }

  EigCall<T> call_;
  EigState<T> state_;
  HessenbergReduction<T> reduction_;
  EigCheck<T> check_;
  IterateToSchur<T> iteration_;
  MatrixView<T> beyond_;
  bool sees_results_;  // a CPU's jobs have ended when they return
};

template <class T>
class FusedEig {
 public:
  static bool takes(const Tuning& tuning, const Request& request) {
    const Index n = request.operands[0].layout.rows;
    return request.routine != &trsen_routine && n <= tuning.of<EigTuning>().fused_order && fits(tuning, n, true);
  }

  static bool fits(const Tuning& tuning, Index order, bool spills) {
    return !tuning.gpu || SmallEigLayout<T>::of_group(order).bytes(spills) + group_crew_bytes <= tuning.group_bytes;
  }

  FusedEig(Scratch& scratch, const Tuning& tuning, const Request& request) : call_(call_of<T>(request)) {
    if (!fits(tuning, call_.a.rows, false))
      spill_ = scratch.array<T>(SmallEigLayout<T>::of_group(call_.a.rows).spilled(), call_.a.count);
  }

  void run(const Piece& piece) const {
    piece.stage("fused solve");
    piece.stream.run(SolveSmallEig<T>{call_, piece.reports, piece.check, spill_});
  }

 private:
  EigCall<T> call_;
  T* spill_ = nullptr;
};

template <class T>
struct EigDriver {
  static void solve(Scratch& scratch, const Context& context, const Request& request) {
    const Index n = request.operands[0].layout.rows;
    const Split split{n, context.tuning.piece_bytes};
    if (!FusedEig<T>::takes(context.tuning, request))
      return solve_in_pieces<StagedEig<T>>(scratch, context, request, split);
    if (!FusedEig<T>::fits(context.tuning, n, false))
      return solve_in_pieces<FusedEig<T>>(scratch, context, request, split);
    if (context.stream == nullptr) return;
    FusedEig<T>(scratch, context.tuning, request)
        .run({*context.stream, context.reports, request.check, request.seed, {context.stream}});
  }
};

void validate_wanted(const Request& request) {
  const Index n = request.rows("a");
  for (const auto& [name, size] :
       {std::pair("vectors", request.cols("vectors")), std::pair("left_vectors", request.cols("left_vectors")),
        std::pair("conditions", request.rows("conditions"))}) {
    if (size != 0 && size != n)
      request.reject(name + (" for all " + std::to_string(n) + " eigenvalues, or for none"), std::to_string(size));
  }
}

constexpr Parameter gehrd_parameters[]{{"a", Role::input, "nn"}, {"h", Role::output, "nn"}, {"q", Role::output, "nn"}};
constexpr Parameter gees_parameters[]{
    {"a", Role::input, "nn"},
    {"t", Role::output, "nn"},
    {"q", Role::output, "nn"},
    {"values", Role::output, "n", Entries::complexes},
};
constexpr Parameter trsen_parameters[]{
    {"t", Role::input, "nn"},  {"selected", Role::input, "n", Entries::indices},  {"s", Role::output, "nn"},
    {"z", Role::output, "nn"}, {"values", Role::output, "n", Entries::complexes},
};
constexpr Parameter geev_parameters[]{
    {"a", Role::input, "nn"},
    {"values", Role::output, "n", Entries::complexes},
    {"vectors", Role::output, "nr", Entries::complexes},
    {"left_vectors", Role::output, "nl", Entries::complexes},
    {"conditions", Role::output, "c", Entries::reals},
};
constexpr Option geev_options[]{{"balance", 1}, {"allow_defective"}};

}  // namespace

constinit const Routine gehrd_routine{"gehrd", Kind::checked, gehrd_parameters, {}, solvers_of<EigDriver>};
constinit const Routine gees_routine{"gees", Kind::checked, gees_parameters, {}, solvers_of<EigDriver>};
constinit const Routine trsen_routine{"trsen", Kind::checked, trsen_parameters, {}, solvers_of<EigDriver>};
constinit const Routine geev_routine{"geev",       Kind::checked,         geev_parameters,
                                     geev_options, solvers_of<EigDriver>, validate_wanted};

}  // namespace verla::detail
