#include "eigen/hermitian.hpp"

#include "check/eigen_check.hpp"
#include "eigen/divide_and_conquer.hpp"
#include "eigen/tridiagonalize.hpp"

namespace verla::detail {
namespace {

/// What the eigenvectors of the tridiagonal matrix need. They are real, so a complex solve holds them apart.
template <class T>
struct VectorWork {
  DivideWork<Real<T>> divide;
  MatrixView<Real<T>> real_vectors;

  VectorWork(Scratch& scratch, const Tuning& tuning, Index n, Index count)
      : divide(scratch, tuning, n, count), real_vectors(scratch.matrices<Real<T>>(n, is_complex<T> ? n : 0, count)) {}
};

/// The blocked solve of one piece of a batch.
template <class T>
class BlockedSolver {
 public:
  using R = Real<T>;

  BlockedSolver(Scratch& scratch, const Tuning& tuning, MatrixView<const T> probes, Index count, bool with_vectors)
      : n_(probes.rows),
        count_(count),
        surveys_(scratch.array<Survey<R>>(count)),
        scaled_values_(scratch.vectors<R>(n_, count)),
        reduction_(scratch, tuning, n_, count),
        check_(scratch, probes, count),
        reduction_work_(scratch.transient<ReductionWork<T>>(tuning, n_, count)),
        vector_work_(scratch.transient<VectorWork<T>>(tuning, n_, with_vectors ? count : 0)),
        reflector_work_(scratch.transient<ReflectorWork<T>>(tuning, reflector_block(tuning, n_ - 1), n_,
                                                            with_vectors ? n_ : Index{2} * probe_count,
                                                            reduction_.unblocked ? 0 : count)) {}

  /// `stage` is told the name of each stage as it starts.
  template <class Stage>
  void solve(Stream& stream, const HermitianProblem<T>& problem, Report* reports, Stage stage) const {
    const bool with_vectors = problem.vectors.data != nullptr;
    stage("scale");
    load(stream, problem.input);
    if (problem.check) {
      stage("check");
      check_.probe_input(stream, problem.input, surveys_);
    }
    stage("tridiagonalize");
    tridiagonalize(stream, reduction_, reduction_work_);
    if (with_vectors) {
      stage("divide and conquer");
      solve_tridiagonal(stream, problem.vectors);
      stage("back-transform");
      reduction_.apply(stream, Apply::q, problem.vectors, reflector_work_);
    } else {
      stage("bisection");
      stream.run(BisectEigenvalues<R>{reduction_.tridiagonal, scaled_values_});
    }
    stage("check");
    if (problem.check) probe_answer(stream, problem.vectors);
    conclude(stream, problem, reports);
  }

 private:
  void load(Stream& stream, const HermitianInput<T>& input) const {
    stream.zero_bytes(surveys_, checked_product({count_, sizeof(Survey<R>)}));
    stream.run(SurveyHermitian<T>{input, surveys_});
    stream.run(LoadHermitian<T>{input, surveys_, reduction_.matrix});
  }

  void solve_tridiagonal(Stream& stream, MatrixView<T> vectors) const {
    const auto& [divide, real_vectors] = vector_work_;
    if constexpr (is_complex<T>) {
      divide_and_conquer(stream, reduction_.tridiagonal, scaled_values_, real_vectors, surveys_, divide);
      stream.run(CopyReal<T>{real_vectors, vectors});
    } else {
      divide_and_conquer(stream, reduction_.tridiagonal, scaled_values_, vectors, surveys_, divide);
    }
  }

  void probe_answer(Stream& stream, MatrixView<T> vectors) const {
    if (vectors.data != nullptr) {
      check_.probe_vectors(stream, scaled_values_, vectors);
    } else {
      check_.probe_reduction(stream, reduction_, reflector_work_);
      stream.run(VerifyEigenvalues<R>{reduction_.tridiagonal, scaled_values_, surveys_});
    }
  }

  void conclude(Stream& stream, const HermitianProblem<T>& problem, Report* reports) const {
    stream.run(ConcludeEigen<T>{n_, count_, surveys_, problem.check, check_.evidence(), scaled_values_, problem.values,
                                reports});
    stream.run(PoisonFailures<R>{reports, as_columns(problem.values)});
    if (problem.vectors.data != nullptr) stream.run(PoisonFailures<T>{reports, problem.vectors});
  }

  Index n_;
  Index count_;
  Survey<R>* surveys_;
  VectorView<R> scaled_values_;
  Reduction<T> reduction_;
  EigenCheck<T> check_;
  ReductionWork<T> reduction_work_;  // these three share their memory
  VectorWork<T> vector_work_;
  ReflectorWork<T> reflector_work_;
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
HermitianSolver<T>::HermitianSolver(Scratch& scratch, const Tuning& tuning, Index n, Index count, bool with_vectors)
    : tuning_(tuning) {
  if (n <= tuning.fused_order) return;
  probes_ = scratch.matrices<T>(n, probe_count, 1);
  pieces_.emplace(scratch, tuning, n, count, [&](Scratch& piece, Index size) {
    return BlockedSolver<T>(piece, tuning, probes_, size, with_vectors);
  });
}

template <class T>
void HermitianSolver<T>::solve(Stream& stream, const HermitianProblem<T>& problem, Report* reports) const {
  if (!pieces_) {
    stream.begin_stage("fused solve");
    stream.run(SolveSmall<T>{problem.input, problem.values, problem.vectors, reports, problem.check});
    return;
  }
  const bool in_sequence = pieces_->in_sequence();
  stream.begin_stage(in_sequence ? "scale" : "batched solve");
  if (problem.check) stream.run(DrawProbes<T>{probes_, problem.seed});
  pieces_->for_each(stream, [&](Index first, Index size, Scratch& scratch) {
    const BlockedSolver<T> solver(scratch, tuning_, probes_, size, problem.vectors.data != nullptr);
    solver.solve(stream, piece_of(problem, first, size), reports + first, [&](std::string_view name) {
      if (in_sequence) stream.begin_stage(name);
    });
  });
}

#define VERLA_INSTANTIATE(T) template class HermitianSolver<T>;
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail
