// FinishFits: a warp takes a small matrix through all the steps of the careful routes, in shared memory.
#include "backends/gpu/tasks.hpp"
#include "lstsq/jobs.hpp"
#include "lstsq/lone_fit.hpp"
#include "lstsq/tuning.hpp"

namespace verla::detail::gpu {
namespace {

/// A warp whose loops are not unrolled. It passes most instructions once, so fetching them takes much of its time.
struct TerseCrew : WarpCrew {
  template <class N, class Op>
  [[nodiscard]] VERLA_DEVICE N reduce(N value, Op op) const {
    VERLA_ROLLED
    for (int distance = width / 2; distance > 0; distance /= 2) {
      const N other = group.shuffle(value, lane() ^ distance);
      value = op(value, other);
    }
    return value;
  }
};

template <class Visit>
VERLA_DEVICE void for_own_rows(const TerseCrew& crew, Index begin, Index end, Visit visit) {
  VERLA_ROLLED
  for (int i = static_cast<int>(begin) + crew.lane(); i < static_cast<int>(end); i += warp_size) visit(Index{i});
}

template <class Load, class Use>
VERLA_DEVICE void share_out(const TerseCrew& crew, Index begin, Index end, Load load, Use use) {
  for_own_rows(crew, begin, end, [&](Index i) { use(i, load(i)); });
}

/// A lane has at most 32 terms.
template <class Term>
VERLA_DEVICE auto crew_sum(const TerseCrew& crew, Index begin, Index end, Term term) {
  WideSum<decltype(term(begin))> sum;
  for_own_rows(crew, begin, end, [&](Index i) { sum.add(term(i)); });
  return crew.reduce(sum.value(), Plus{});
}

/// The runner of lstsq/careful.hpp for one matrix. Each step ends with a barrier, which publishes what it wrote.
template <class T>
struct WarpRunner {
  TerseCrew crew;

  template <class Job>
  VERLA_DEVICE void run(const Job& job) {
    Index items = 0;
    if constexpr (requires { job.norms; }) {
      items = job.norms.cols;  // each is one run
    } else {
      items = job.grid().items;
    }
    VERLA_ROLLED
    for (Index item = 0; item < items; ++item) {
      job.run(crew, 0, item);
      crew.sync();
    }
  }

  template <class Rule>
  VERLA_DEVICE void run(const Tabulate<T, Rule>& job) {
    for_own_entries(job.to, [&](int i, int j) { job.to(i, j) = job.rule(0, i, j); });
  }

  template <class Rule>
  VERLA_DEVICE void run(const Transcribe<T, Rule>& job) {
    for_own_entries(job.to, [&](int i, int j) { job.to(i, j) = job.entry(i, j); });
  }

  template <class Start, class Steps>
  VERLA_DEVICE void take(const Start& start, const Steps& steps) {
    run(start);
    steps.one_by_one(*this);
  }

  template <class Test>
  [[nodiscard]] VERLA_DEVICE bool may_have(Test test) const {
    const bool found = test(0);
    crew.sync();
    return found;
  }

  [[nodiscard]] VERLA_DEVICE static bool knows_rank() { return true; }

  /// A lane owns a column of b.
  VERLA_DEVICE void substitute(Triangle triangle, const Operand<T>& a, const MatrixView<T>& b) {
    const auto n = static_cast<int>(b.rows);
    const auto place = [&](int step) { return triangle == Triangle::lower ? step : n - 1 - step; };
    const auto entry = [&](int i, int j) { return conjugate_if(a.conjugated, a.view(place(i), place(j))); };
    for_own_rows(crew, 0, b.cols, [&](Index l) {
      for (int i = 0; i < n; ++i) {
        T rest = b(place(i), l);
        VERLA_ROLLED
        for (int j = 0; j < i; ++j) rest = add_product(rest, -entry(i, j), b(place(j), l));
        b(place(i), l) = quotient(rest, entry(i, i));
      }
    });
    crew.sync();
  }

  /// A lane owns a column of c.
  VERLA_DEVICE void apply_q(const MatrixView<T>& packed, const VectorView<T>& tau, const MatrixView<T>& c) {
    for_own_rows(crew, 0, c.cols, [&](Index l) {
      for (Index j = tau.size - 1; j >= 0; --j) {
        T sum = c(j, l);
        VERLA_ROLLED
        for (Index i = j + 1; i < c.rows; ++i) sum = add_product(sum, conjugate(packed(i, j)), c(i, l));
        const T step = -(tau[j] * sum);
        c(j, l) += step;
        VERLA_ROLLED
        for (Index i = j + 1; i < c.rows; ++i) c(i, l) = add_product(c(i, l), packed(i, j), step);
      }
    });
    crew.sync();
  }

  VERLA_DEVICE void multiply(const MatrixView<const T>& a, const MatrixView<T>& x, const MatrixView<T>& y,
                             bool subtract, bool conjugated = false) {
    for_own_entries(y, [&](int i, int l) {
      WideSum<T> sum;
      VERLA_ROLLED
      for (Index j = 0; j < a.cols; ++j) sum.add(conjugate_if(conjugated, a(i, j)) * x(j, l));
      y(i, l) = subtract ? y(i, l) - sum.value() : sum.value();
    });
  }

  VERLA_DEVICE void multiply_adjoint(const MatrixView<T>& a, const MatrixView<T>& x, const MatrixView<T>& y) {
    multiply(a.transposed(), x, y, false, true);
  }

  VERLA_DEVICE void scale_and_measure(const Fit<T>& fit, const Survey<Real<T>>* /*surveys*/, const MatrixView<T>& to,
                                      const MatrixView<Real<T>>& squares) {
    for (Index j = 0; j < to.cols; ++j) {
      const Scaling<Real<T>> scaling(fit.column_largest[j]);
      const Real<T> sum = sum_of_rows(
          crew, to.rows, [&](Index i) { return squared_modulus(to(i, j) = scaling.apply(fit.given_a(i, j))); });
      if (crew.lane() == 0) squares(0, j) = sum;
    }
    crew.sync();
  }

 private:
  template <class Visit>
  VERLA_DEVICE void for_own_entries(const MatrixView<T>& a, Visit visit) {
    const auto rows = static_cast<int>(a.rows);
    VERLA_ROLLED
    for (int at = crew.lane(); at < rows * a.cols; at += warp_size) visit(at % rows, at / rows);
    crew.sync();
  }
};

/// A group is one warp. It looks at every `groups`-th member, so that a stretch of hard ones is spread over many.
template <class T>
struct FinishFitsKernel {
  static constexpr int threads = warp_size;

  FitCall<T> call;
  Index groups;

  VERLA_DEVICE void operator()(const Group& group, std::byte* shared) const {
    for (Index first = group.index(); first < call.a.count; first += groups * warp_size) {
      const Index own = first + groups * lane_of(group);
      const bool is_left = own < call.a.count && call.reports[own].status == Status::not_run;
      for (unsigned left = group.ballot(is_left); left != 0; left &= left - 1) {
        const FitCall<T> member = bounded(call.member(first + groups * lowest_bit(left)));
        LoneMemory memory{shared};
        WarpRunner<T> runner{{{group}}};
        LoneFit<T>(memory, member).solve(runner);
        group.sync_warp();
      }
    }
  }

 private:
  /// It changes no size, but shows the compiler that a lane has at most one column, and that nothing is empty.
  VERLA_DEVICE static FitCall<T> bounded(FitCall<T> one) {
    const auto at_most = [](Index size, Index limit) { return ((size - 1) & (limit - 1)) + 1; };
    one.x.rows = one.a.cols = at_most(one.a.cols, max_fused_fit_cols);
    one.x.cols = one.b.cols = at_most(one.b.cols, max_fused_fit_cols);
    one.b.rows = one.a.rows = greater(one.a.cols, at_most(one.a.rows, Run::length));
    return one;
  }
};

template <class T>
void finish_fits(Stream& stream, const FinishFits<T>& job) {
  // A few times the warps that run at once, so that few of them get more than one of a few hard matrices.
  const Index groups = lesser(job.call.a.count, divide_up(stream.tuning.busy_threads, 8));
  launch(stream, groups, {warp_size, static_cast<int>(LoneFit<T>::bytes_for(job.call))},
         FinishFitsKernel<T>{job.call, groups});
}

}  // namespace

void provide_finish_fits(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(finish_fits<T>); });
}

}  // namespace verla::detail::gpu
