// exp(A) by scaling and squaring. See Higham, Functions of Matrices, section 10.3.
//
// A GPU queues each product for the whole batch. The device may skip it if no matrix has a use for it, and the passes
// between the products skip each matrix on its own. A CPU's jobs have ended when they return, so there the solver
// looks, and multiplies only what is needed.
#include "exponential/driver.hpp"

#include <algorithm>

#include "blas/optional_product.hpp"
#include "exponential/entry_tasks.hpp"
#include "exponential/small.hpp"
#include "routine/pieces.hpp"

namespace verla::detail {
namespace {

template <class T>
class ExponentialSolver {
 public:
  using R = Real<T>;

  static void solve(Scratch& scratch, const Context& context, const Request& request) {
    const Index n = request.rows("a");
    if (n > lesser<Index>(context.tuning.of<ExponentialTuning>().fused_order, max_small_exponential_order<T>))
      return solve_in_pieces<ExponentialSolver>(scratch, context, request, Split{n, 2 * context.tuning.piece_bytes});
    if (context.stream == nullptr) return;
    context.stream->begin_stage("fused solve");
    context.stream->run(ExponentiateSmall<T>{request.matrices<const T>("a"), request.matrices<T>("x"), context.reports,
                                             request.check, request.seed});
  }

  ExponentialSolver(Scratch& scratch, const Tuning& tuning, const Request& request)
      : on_gpu_(tuning.gpu),
        queued_squarings_(queued_squarings<T>(tuning, request.rows("a"), request.count())),
        course_(carve(scratch, tuning, request)),
        counters_(on_gpu_ ? scratch.array<std::uint32_t>(counters_in_member(), request.count()) : nullptr),
        switches_(on_gpu_ ? scratch.array<T>(queued_squarings_ + 1) : nullptr) {}

  void run(const Piece& piece) const {
    piece.stage("powers");
    form_powers(piece);
    piece.stage("polynomial");
    form_polynomial(piece.stream);
    piece.stage("series");
    for (int k = 0; piece.check && k <= TaylorPlan<R>::top_order / 2; ++k) trace(piece, Subject::series);
    trace(piece, Subject::polynomial, switch_of(1));
    piece.stage("square");
    square(piece);
    piece.stage("deliver");
    deliver(piece);
  }

 private:
  static Course<T> carve(Scratch& scratch, const Tuning& tuning, const Request& request) {
    const Index n = request.rows("a");
    const Index count = request.count();
    const auto matrices = [&] { return scratch.matrices<T>(n, n, count); };
    const Index edge = lesser<Index>(tuning.of<ExponentialTuning>().edge, max_traced_edge<T>);
    return {request.matrices<const T>("a"),
            request.matrices<T>("x"),
            {matrices(), matrices(), matrices(), matrices()},
            edge,
            scratch.array<Progress<T>>(count),
            scratch.array<LineSums<T, probe_pairs>>(checked_product({2, n, divide_up(n, edge)}), count),
            scratch.array<T>(Course<T>::vectors_in_member * n, count),
            scratch.array<R>(2 * n, count),
            request.check,
            request.seed};
  }

  [[nodiscard]] Index counters_in_member() const { return FinishSquaring<T>::counters_in_member(course_); }

  /// Product 0 is the cube, and the squarings follow. Null for one that is not queued.
  [[nodiscard]] T* switch_of(int product) const {
    return on_gpu_ && product <= queued_squarings_ ? switches_ + product : nullptr;
  }

  static bool is_active(const Progress<T>& progress) { return progress.ledger.is_active(); }

  void trace(const Piece& piece, Subject subject, T* next_switch = nullptr) const {
    piece.stream.run(TraceTiles<T>{course_, subject});
    piece.stream.run(TakeTrace<T>{course_, subject, piece.reports, next_switch});
  }

  /// work[c] = work[a]·work[b] + beta·work[c], at least for the members that are `wanted`.
  template <class Wanted>
  void multiply(Stream& stream, int a, int b, int c, double beta, Wanted wanted, const T* own_switch = nullptr) const {
    const auto& work = course_.work;
    if (own_switch != nullptr) return stream.run(MultiplyIfWanted<T>{work[a], work[b], work[c], own_switch});
    if (on_gpu_) return stream.run(Multiply<T>{plain(work[a]), plain(work[b]), work[c], 1, beta});
    for (Index k = 0; k < course_.a.count; ++k) {
      if (wanted(course_.progress[k]))
        stream.run(Multiply<T>{plain(work[a].member(k)), plain(work[b].member(k)), work[c].member(k), 1, beta});
    }
  }

  void form_powers(const Piece& piece) const {
    Stream& stream = piece.stream;
    stream.zero_bytes(course_.progress, checked_product({course_.a.count, sizeof(Progress<T>)}));
    if (on_gpu_) stream.zero_bytes(switches_, checked_product({queued_squarings_ + 1, sizeof(T)}));
    trace(piece, Subject::input);
    stream.run(Transcribe<T, ScaledOrWhole<T>>{course_.a, {}, course_.work[0], {course_.progress}});
    multiply(stream, 0, 0, 1, 0, is_active);
    trace(piece, Subject::square, switch_of(0));
    multiply(
        stream, 1, 0, 2, 0, [](const Progress<T>& progress) { return progress.wants(Subject::cube); }, switch_of(0));
    trace(piece, Subject::cube);
  }

  void form_polynomial(Stream& stream) const {
    stream.run(CombineParts<T>{course_, false});
    multiply(stream, 3, 3, 2, 1, [](const Progress<T>& progress) {
      return is_active(progress) && progress.ledger.plan.needs_inner_square();
    });
    stream.run(CombineParts<T>{course_, true});
    multiply(stream, 1, 2, 0, 1, is_active);
  }

  void square(const Piece& piece) const {
    // No plan has more, whatever the matrix.
    constexpr int most_squarings = 2 * exponent_bias<R>;
    for (int k = 0; k < (on_gpu_ ? queued_squarings_ : most_squarings); ++k) {
      if (!on_gpu_ && std::none_of(course_.progress, course_.progress + course_.a.count, is_active)) break;
      multiply(piece.stream, 0, 0, 1, 0, is_active, switch_of(k + 1));
      trace(piece, Subject::squaring, switch_of(k + 2));
    }
    if (!on_gpu_) return;
    piece.stream.zero_bytes(counters_, checked_product({course_.a.count, counters_in_member(), sizeof(std::uint32_t)}));
    piece.stream.run(FinishSquaring<T>{course_, counters_});
  }

  void deliver(const Piece& piece) const {
    const Index n = course_.a.rows;
    const VectorView<const R> ones{course_.lines(0).ones, n, 1, course_.a.count, 2 * n};
    piece.stream.run(Transcribe<T, ScaledOrWhole<T>>{course_.work[0], {}, course_.x, {course_.progress, ones}});
    if (piece.check) piece.stream.run(TraceTiles<T>{course_, Subject::output});
    piece.stream.run(TakeTrace<T>{course_, Subject::output, piece.reports});
  }

  bool on_gpu_;
  int queued_squarings_;
  Course<T> course_;
  std::uint32_t* counters_;
  T* switches_;
};

constexpr Parameter geexp_parameters[]{{"a", Role::input, "nn"}, {"x", Role::output, "nn"}};

}  // namespace

constinit const Routine geexp_routine{"geexp", Kind::checked, geexp_parameters, {}, solvers_of<ExponentialSolver>};

}  // namespace verla::detail
