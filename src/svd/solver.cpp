// The checked SVD, A = U·diag(s)·Vᴴ with s descending, and the check of factors from elsewhere.
#include "svd/solver.hpp"

#include "routine/entry.hpp"
#include "svd/check_tasks.hpp"
#include "svd/drivers.hpp"
#include "svd/jacobi_work.hpp"
#include "svd/tuning.hpp"

namespace verla::detail {
namespace {

template <class T>
SingularFactors<T> factors_of(const Request& request) {
  using Value = std::remove_reference_t<decltype(*SingularFactors<T>{}.values.data)>;
  return {request.matrices<T>("u"), request.vectors<Value>("s"), request.matrices<T>("vh").transposed()};
}

/// The problem with at least as many rows as columns.
template <class T, class Factors>
std::pair<MatrixView<const T>, Factors> upright(MatrixView<const T> a, const Factors& factors) {
  return a.rows >= a.cols ? std::pair(a, factors) : std::pair(a.transposed(), factors.transposed());
}

}  // namespace

template <class T>
SvdSolver<T>::SvdSolver(Scratch& scratch, const Tuning& tuning, MatrixView<const T> a,
                        const SingularFactors<T>& factors) {
  std::tie(a_, factors_) = upright(a, factors);
  if (tuning.of<SvdTuning>().fuses<T>(a_.rows)) return;
  if (factors_.left.cols == 0 && !SvdStages<T>::has_bidiagonal(tuning, a_.cols)) {
    factors_.left = scratch.matrices<T>(a_.rows, a_.cols, a_.count);
    factors_.right = scratch.matrices<T>(a_.cols, a_.cols, a_.count);
  }
  blocked_.emplace(scratch, tuning, SvdSizes{a_.rows, a_.cols, a_.count, factors_.left.cols});
}

template <class T>
SvdSolver<T>::SvdSolver(Scratch& scratch, const Tuning& tuning, const Request& request)
    : SvdSolver(scratch, tuning, request.matrices<const T>("a"), factors_of<T>(request)) {}

template <class T>
void SvdSolver<T>::run(const Piece& piece) const {
  Stream& stream = piece.stream;
  if (!blocked_) {
    piece.stage("fused solve");
    return stream.run(SolveSmallSvd<T>{a_, factors_, piece.reports, piece.check});
  }
  const auto& [stages, check] = *blocked_;
  stages.reduce_to_square(stream, a_, piece.stage);
  stages.solve_square(stream, factors_, piece.stage);
  stages.restore_rows(stream, factors_.left, piece.stage);
  piece.stage("check");
  stream.run(InspectValues<Real<T>>{factors_.values, stages.scales.surveys, stages.scales.outputs});
  FactorEvidence<T> evidence{};
  if (piece.check && factors_.left.cols > 0) {
    evidence = check.measure_factors(stream, a_, factors_.constant(), stages.scales.surveys, piece.seed);
  } else if (piece.check) {
    evidence = check.measure_reduction(stream, a_, stages, piece.seed);
  }
  stream.run(ConcludeFactors<T>{stages.scales.outcome(piece.check, piece.reports), evidence});
}

namespace {

template <class T>
struct SvdDriver {
  static void solve(Scratch& scratch, const Context& context, const Request& request) {
    const auto [a, factors] = upright(request.matrices<const T>("a"), factors_of<T>(request));
    if (!a.empty() && !context.tuning.of<SvdTuning>().fuses<T>(a.rows))
      return solve_in_large_pieces<SvdSolver<T>>(scratch, context, request);
    if (context.stream == nullptr) return;
    if (!a.empty()) {
      return SvdSolver<T>(scratch, context.tuning, request)
          .run({*context.stream, context.reports, request.check, request.seed, {context.stream}});
    }
    context.stream->run(FillDiagonal<T>{factors.left, {1}});
    report_empty(*context.stream, context.reports, a.count);
  }
};

template <class T>
class SvdJudge {
 public:
  static void solve(Scratch& scratch, const Context& context, const Request& request) {
    solve_in_pieces<SvdJudge>(scratch, context, request, "a");
  }

  SvdJudge(Scratch& scratch, const Tuning& tuning, const Request& request)
      : problem_(upright(request.matrices<const T>("a"), factors_of<const T>(request))),
        scales_(scratch, problem_.first.cols, request.count()),
        check_(scratch, tuning,
               {problem_.first.rows, problem_.first.cols, request.count(), problem_.second.left.cols}) {}

  void run(const Piece& piece) const {
    const auto& [a, factors] = problem_;
    piece.stage("check");
    scales_.survey(piece.stream, a);
    piece.stream.run(InspectValues<Real<T>>{factors.values, scales_.surveys, nullptr});
    piece.stream.run(ConcludeFactors<T>{scales_.outcome(true, piece.reports),
                                        check_.measure_factors(piece.stream, a, factors, scales_.surveys, piece.seed)});
  }

 private:
  std::pair<MatrixView<const T>, SingularFactors<const T>> problem_;
  ColumnScales<T> scales_;
  SvdCheck<T> check_;
};

void validate_sides(const Request& request) {
  const auto [m, n] = std::pair(request.rows("a"), request.cols("a"));
  const std::pair vectors(request.cols("u"), request.rows("vh"));
  const bool may_omit = request.routine->kind == Kind::checked;
  if (vectors == std::pair(lesser(m, n), lesser(m, n)) || vectors == std::pair(m, n) ||
      (may_omit && vectors == std::pair<Index, Index>(0, 0)))
    return;
  request.reject("u and vh both with " + std::to_string(lesser(m, n)) + " vectors, or both square" +
                     (may_omit ? ", or both with none" : ""),
                 std::to_string(vectors.first) + " and " + std::to_string(vectors.second) + " vectors");
}

constexpr Parameter gesdd_parameters[]{
    {"a", Role::input, "mn"},
    {"u", Role::output, "mc"},
    {"s", Role::output, "k", Entries::reals},
    {"vh", Role::output, "rn"},
};
constexpr Parameter check_svd_parameters[]{
    {"a", Role::input, "mn"},
    {"u", Role::input, "mc"},
    {"s", Role::input, "k", Entries::reals},
    {"vh", Role::input, "rn"},
};

}  // namespace

constinit const Routine gesdd_routine{"gesdd", Kind::checked,         gesdd_parameters,
                                      {},      solvers_of<SvdDriver>, validate_sides};
constinit const Routine check_svd_routine{"check_svd", Kind::judge,          check_svd_parameters,
                                          {},          solvers_of<SvdJudge>, validate_sides};

#define VERLA_INSTANTIATE(T) template class SvdSolver<T>;
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail
