#include "eigh/driver.hpp"

#include "eigh/check.hpp"
#include "hermitian/survey.hpp"
#include "tridiagonal/divide_and_conquer.hpp"
#include "tridiagonal/grading_tasks.hpp"
#include "tridiagonal/tridiagonalize.hpp"

namespace verla::detail {
namespace {

/// What the eigenvectors of the tridiagonal matrix need. They are real, so a complex solve holds them apart.
template <class T>
struct VectorWork {
  DivideAndConquer<Real<T>> divide;
  MatrixView<Real<T>> real_vectors;

  VectorWork(Scratch& scratch, const Tuning& tuning, const EigenSizes& sizes)
      : divide(scratch, tuning, sizes.n, sizes.vectors > 0 ? sizes.count : 0),
        real_vectors(scratch.matrices<Real<T>>(sizes.n, is_complex<T> ? sizes.vectors : 0, sizes.count)) {}
};

/// What arranging a graded matrix needs until it is loaded.
struct ArrangingWork {
  VectorView<int> rows;

  ArrangingWork(Scratch& scratch, const EigenSizes& sizes)
      : rows(scratch.vectors<int>(Placements<int>::per_row * sizes.n, sizes.count)) {}
};

/// The blocked solve of one piece of a batch. It writes all eigenvalues.
template <class T>
class BlockedSolver {
 public:
  using R = Real<T>;

  BlockedSolver(Scratch& scratch, const Tuning& tuning, MatrixView<const T> probes, const EigenSizes& sizes)
      : sizes_(sizes),
        found_values_(scratch.vectors<R>(sizes.n, sizes.count)),
        scaled_values_(scratch.vectors<R>(sizes.n, sizes.count)),
        reduction_(scratch, tuning, sizes.n, sizes.count, sizes.vectors),
        surveys_(reduction_.arrangement.surveys),
        probed_(scratch, probes, sizes.count),
        arranging_(scratch.transient<ArrangingWork>(sizes)),
        tridiagonalizer_(scratch.transient<Tridiagonalizer<T>>(tuning, reduction_)),
        vector_work_(scratch.transient<VectorWork<T>>(tuning, sizes)),
        check_(scratch, probed_),
        subset_check_(scratch, probed_, sizes.subset && sizes.vectors > 0 ? sizes.count : 0),
        basis_(scratch, tuning, reduction_, greater(sizes.vectors, Index{2} * probe_count)) {}

  void solve(Stream& stream, HermitianProblem<T> problem, Report* reports, StageNames stage) const {
    stage("scale");
    load(stream, problem.input);
    if (problem.check) {
      stage("check");
      probed_.take(stream, problem.input, surveys_);
    }
    tridiagonalizer_.run(stream, stage);
    if (sizes_.vectors > 0) {
      stage("divide and conquer");
      solve_tridiagonal(stream, problem);
      if (problem.vectors.cols > 0) basis_.apply(stream, Apply::q, problem.vectors, stage);
    } else {
      stage("bisection");
      stream.run(BisectEigenvalues<R>{reduction_.tridiagonal, found_values_, reduction_.arrangement});
      scale_back(stream, problem.values);
    }
    stage("check");
    conclude(stream, problem, reports);
  }

 private:
  void load(Stream& stream, const HermitianInput<T>& input) const {
    const VectorView<R> row_largest = found_values_;
    survey_input(stream, input, surveys_, row_largest);
    stream.run(LoadHermitian<T>{input, surveys_, reduction_.matrix});
    stream.run(ArrangeRows<T>{input, row_largest, arranging_.rows, reduction_.arrangement});
    stream.run(LoadArranged<T>{input, surveys_, arranging_.rows, reduction_.matrix});
  }

  void scale_back(Stream& stream, VectorView<R> values) const {
    stream.run(ScaleBack<R>{reduction_.arrangement, found_values_, reduction_.tridiagonal, scaled_values_, values});
  }

  /// Waits for the eigenvalues, and leaves the problem the vectors of its interval.
  void narrow(Stream& stream, HermitianProblem<T>& problem, ValueInterval interval) const {
    std::vector<R> values(sizes_.n);
    stream.copy_bytes(problem.values.data, values.data(), sizes_.n * Index{sizeof(R)});
    stream.drain();
    const auto [first, last] = range_of(interval, values);
    problem.first = first;
    problem.vectors = problem.vectors.columns(first, last + 1 - first);
  }

  void solve_tridiagonal(Stream& stream, HermitianProblem<T>& problem) const {
    const auto& [divide, real_vectors] = vector_work_;
    const MergeBlocks<R> last_join =
        divide.find_values(stream, reduction_.tridiagonal, found_values_, reduction_.arrangement);
    scale_back(stream, problem.values);
    if (problem.interval) narrow(stream, problem, *problem.interval);
    if constexpr (is_complex<T>) {
      const auto z = real_vectors.columns(0, problem.vectors.cols);
      divide.form_vectors(stream, last_join, problem.first, z);
      if (z.cols > 0) stream.run(CopyReal<T>{z, problem.vectors});
    } else {
      divide.form_vectors(stream, last_join, problem.first, problem.vectors);
    }
  }

  /// Short of all vectors, the reduction and Sturm counts vouch for the eigenvalues and their places.
  void conclude(Stream& stream, const HermitianProblem<T>& problem, Report* reports) const {
    const Index n = sizes_.n;
    const MatrixView<T>& vectors = problem.vectors;
    ConcludeEigen<T> job{
        n, sizes_.count, surveys_, problem.check, check_.evidence(), scaled_values_, problem.values, reports};
    if (problem.check && vectors.cols == n) {
      check_.probe_vectors(stream, scaled_values_, vectors);
    } else if (problem.check) {
      check_.probe_reduction(stream, reduction_.tridiagonal, basis_);
      VerifyEigenvalues<R> verification{reduction_.tridiagonal, scaled_values_, surveys_};
      if (sizes_.vectors > 0) verification.tolerance = error_limit<R>(n);
      stream.run(verification);
      if (vectors.cols > 0) {
        job.subset = subset_check_.probe(stream, problem.input, surveys_,
                                         scaled_values_.slice(problem.first, vectors.cols), vectors);
      }
    }
    stream.run(job);
    stream.run(PoisonFailures<R>{reports, as_columns(problem.values)});
    if (vectors.cols > 0) stream.run(PoisonFailures<T>{reports, vectors});
  }

  EigenSizes sizes_;
  VectorView<R> found_values_;   // each in the scale of its block
  VectorView<R> scaled_values_;  // in that of the check
  Reduction<T> reduction_;
  Survey<R>* surveys_;
  ProbedInput<T> probed_;
  ArrangingWork arranging_;  // this, each of the next two, and all after those share their memory
  Tridiagonalizer<T> tridiagonalizer_;
  VectorWork<T> vector_work_;
  EigenCheck<T> check_;
  SubsetCheck<T> subset_check_;
  ReductionBasis<T> basis_;
};

template <class T>
HermitianProblem<T> piece_of(HermitianProblem<T> problem, Index first, Index size) {
  problem.input = problem.input.members(first, size);
  problem.values = problem.values.members(first, size);
  if (problem.vectors.data != nullptr) problem.vectors = problem.vectors.members(first, size);
  return problem;
}

}  // namespace

template <class T>
HermitianSolver<T>::HermitianSolver(Scratch& scratch, const Tuning& tuning, EigenSizes sizes)
    : tuning_(tuning), sizes_(sizes), fused_(is_fused<T>(tuning, sizes.n, sizes.count, sizes.vectors > 0)) {
  const auto [n, count, vectors, subset] = sizes;
  if (subset) all_values_ = scratch.vectors<Real<T>>(n, count);
  if (subset && vectors > 0 && is_fused<T>(tuning, n, INT64_MAX, true)) all_vectors_ = scratch.matrices<T>(n, n, count);
  if (is_fused<T>(tuning, n, 1, vectors > 0)) return;
  probes_ = scratch.matrices<T>(n, probe_count, 1);
  // The same scratch serves a smaller batch, which may not be fused.
  pieces_.emplace(scratch, tuning, n, fused_ ? busy_batch(tuning, n) : count, [&](Scratch& piece, Index size) {
    return BlockedSolver<T>(piece, tuning, probes_, {sizes.n, size, sizes.vectors, sizes.subset});
  });
}

template <class T>
void HermitianSolver<T>::solve(Stream& stream, const HermitianProblem<T>& problem, Report* reports) const {
  if (!sizes_.subset) return solve_for_all_values(stream, problem, reports);
  const bool all_vectors = fused_ && sizes_.vectors > 0;
  HermitianProblem<T> wider = problem;
  wider.values = all_values_;
  if (all_vectors) wider.vectors = all_vectors_;
  solve_for_all_values(stream, wider, reports);
  const auto values = as_columns(problem.values);
  if (!values.empty())
    stream.run(CopyStrided{raw(as_columns(all_values_.slice(problem.first, values.rows))), raw(values)});
  if (all_vectors)
    stream.run(CopyStrided{raw(all_vectors_.columns(problem.first, sizes_.vectors)), raw(problem.vectors)});
}

template <class T>
void HermitianSolver<T>::solve_for_all_values(Stream& stream, const HermitianProblem<T>& problem,
                                              Report* reports) const {
  if (fused_) {
    stream.begin_stage("fused solve");
    stream.run(SolveSmall<T>{problem.input, problem.values, problem.vectors, reports, problem.check});
    return;
  }
  const bool in_sequence = pieces_->in_sequence();
  stream.begin_stage(in_sequence ? "scale" : "batched solve");
  if (problem.check) stream.run(DrawProbes<T>{probes_, problem.seed});
  pieces_->for_each(stream, [&](Index first, Index size, Scratch& scratch) {
    const BlockedSolver<T> solver(scratch, tuning_, probes_, {sizes_.n, size, sizes_.vectors, sizes_.subset});
    solver.solve(stream, piece_of(problem, first, size), reports + first, {in_sequence ? &stream : nullptr});
  });
}

#define VERLA_INSTANTIATE(T) template class HermitianSolver<T>;
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail
