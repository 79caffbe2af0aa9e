// QR of a very tall matrix of few columns, and products with its Q. Each pass does all that it can with a chunk of rows
// while that is in the cache. The top rows, which hold the triangles, are a chunk of their own.
#include <array>
#include <vector>

#include "backends/cpu/memory_pool.hpp"
#include "backends/cpu/processor.hpp"
#include "backends/cpu/tasks.hpp"
#include "blas/cpu/simd.hpp"
#include "check/cpu/simd.hpp"
#include "qr/thin_jobs.hpp"

namespace verla::detail::cpu {
namespace {

constexpr Index top_rows = max_thin_cols;

template <class T>
constexpr Index chunk_rows = 8192 / sizeof(T);

/// A matrix of at most max_thin_cols rows and columns, which starts as zeros.
template <class T>
struct ThinSquare {
  std::array<T, max_thin_cols * max_thin_cols> entries{};

  MatrixView<T> view(Index rows, Index cols) { return column_major(entries.data(), rows, cols); }
};

/// Room for a chunk.
template <class T>
struct alignas(cache_line_bytes) ThinChunk {
  static constexpr Index stride = chunk_rows<T> + line_entries<T>;
  std::array<T, stride * max_thin_cols> entries;

  MatrixView<T> view(Index rows, Index cols) { return {entries.data(), rows, cols, 1, stride}; }
};

template <class T>
class ThinRows {
 public:
  using R = Real<T>;

  ThinRows(const Processor& cpu, const ThinState<T>& state, Index b, Index rows)
      : blas(cpu.kernels<BlasKernels<T>>()),
        runs(cpu.kernels<RunKernels<T>>()),
        cpu_(cpu),
        state_(state),
        b_(b),
        rows_(rows) {}

  /// The sums over all chunks of the `size` numbers that visit(top, rows, numbers, spare chunks) writes. They start as
  /// zeros, and it writes the same ones each time.
  template <class Visit>
  [[nodiscard]] std::vector<T> sum(Index first_row, Index size, Index cols, Visit visit) const {
    constexpr Index stretch = 8 * chunk_rows<T>;
    const Index stretches = divide_up(rows_ - top_rows, stretch);
    std::vector<T> sums((stretches + 1) * size);
    cpu_.threads.for_each(stretches + 1, cost(stretch, cols), [&](Index number) {
      auto* const spare = static_cast<ThinChunk<T>*>(thread_buffer<Use::pass>(3 * sizeof(ThinChunk<T>)));
      T* const own = sums.data() + number * size;
      if (number == 0) return visit(first_row, top_rows - first_row, own, spare);
      std::array<T, 2 * max_thin_cols*(max_thin_cols + 1)> numbers;
      std::fill_n(numbers.data(), size, T{});
      const Index end = lesser(rows_, top_rows + number * stretch);
      for (Index top = top_rows + (number - 1) * stretch; top < end; top += chunk_rows<T>) {
        visit(top, lesser(chunk_rows<T>, end - top), numbers.data(), spare);
        for (Index at = 0; at < size; ++at) own[at] += numbers[at];
      }
    });
    for (Index at = 0; at < size; ++at)
      sums[at] = crew_sum(Alone{}, 0, stretches + 1, [&](Index number) { return sums[at + number * size]; });
    return sums;
  }

  [[nodiscard]] Scaling<R> scaling(Index j) const { return Scaling<R>(state_.scales.largest.member(b_)[j]); }

  /// Copies a chunk of the caller's matrix, scaled.
  MatrixView<T> load(MatrixView<const T> from, MatrixView<T> to, bool conjugated = false) const {
    if (from.row_stride != 1) copy_matrix(from, to);
    for (Index j = 0; j < to.cols; ++j)
      runs.scale(from.row_stride == 1 ? &from(0, j) : &to(0, j), &to(0, j), to.rows, scaling(j), conjugated);
    return to;
  }

  /// A chunk of V in full: where it lies, or a copy.
  static MatrixView<const T> reflectors(MatrixView<const T> packed, Index top, Index rows, ThinChunk<T>& spare) {
    const MatrixView<const T> given = packed.block(top, 0, rows, packed.cols);
    if (top > 0 && given.row_stride == 1) return given;
    const MatrixView<T> v = spare.view(rows, packed.cols);
    for_each_entry(0, rows, 0, v.cols,
                   [&](Index i, Index j) { v(i, j) = top + i > j ? given(i, j) : make_scalar<T>(i == j ? 1 : 0); });
    return v;
  }

  /// Vᴴ·x. The kernel's tiles suit a narrow left factor, and not a narrow right one.
  void project(MatrixInput<T> v, MatrixInput<T> x, MatrixView<T> to) const {
    if (x.cols > 2) return blas.inner_products(columns_of(v), columns_of(x), columns_of(to));
    std::array<T, 2 * max_thin_cols> entries;
    const MatrixView<T> adjoint = column_major(entries.data(), x.cols, v.cols);
    blas.inner_products(columns_of(x), columns_of(v), columns_of(adjoint));
    for_each_entry(0, to.rows, 0, to.cols, [&](Index i, Index j) { to(i, j) = conjugate(adjoint(j, i)); });
  }

  /// At least the upper triangle of Vᴴ·V.
  void project_on_itself(MatrixView<const T> v, T* to) const {
    const MatrixView<T> gram = column_major(to, v.cols, v.cols);
    for (Index j = 0; j < v.cols; j += 4) {
      const Index end = lesser(j + 4, v.cols);
      project(v.columns(0, end), v.columns(j, end - j), gram.block(0, j, end, end - j));
    }
  }

  /// Writes the squares of each column of `before`, and then those of before + V·S − after. It changes `before`.
  void compare(MatrixView<T> before, MatrixView<const T> v, MatrixView<const T> after, T* squares) const {
    const Scaling<R> none(1);
    for (Index j = 0; j < before.cols; ++j) {
      T* const x = &before(0, j);
      const T* const steps = &state_.steps.member(b_)(0, j);
      Index used = v.cols;
      while (used > 0 && magnitude(steps[used - 1]) == 0) --used;
      squares[j] = make_scalar<T>(runs.squares(x, before.rows, none, nullptr, 0));
      blas.add_product(columns_of(v.columns(0, used)), steps, x);
      squares[before.cols + j] =
          make_scalar<T>(runs.squares(x, before.rows, none, after.rows > 0 ? &after(0, j) : nullptr, after.rows));
    }
  }

  /// Replaces Vᴴ·x by the steps that Q or Qᴴ takes from x.
  static void find_steps(Apply which, MatrixView<const T> gram, VectorView<const T> tau, MatrixView<T> x) {
    const bool forward = which == Apply::q_adjoint;
    for (Index j = 0; j < x.cols; ++j) {
      for (Index turn = 0; turn < x.rows; ++turn) {
        const Index k = forward ? turn : x.rows - 1 - turn;
        T sum = x(k, j);
        for (Index i = forward ? 0 : k + 1; i < (forward ? k : x.rows); ++i)
          sum = add_product(sum, forward ? conjugate(gram(i, k)) : gram(k, i), x(i, j));
        x(k, j) = -(conjugate_if(forward, tau[k]) * sum);
      }
    }
  }

  /// From Vᴴ times the result, and the totals of `compare`.
  void conclude(Apply which, MatrixView<const T> gram, VectorView<const T> tau, MatrixView<T> back,
                const T* squares) const {
    find_steps(inverse(which), gram, tau, back);
    const Scaling<R> whole(state_.scales.surveys[b_].largest);
    R norm = 0;
    R residual = 0;
    for (Index j = 0; j < back.cols; ++j) {
      R missed = real_part(squares[back.cols + j]);
      for (Index k = 0; k < back.rows; ++k)
        missed += greater(real_part(gram(k, k)), R{1}) * squared_modulus(back(k, j) + state_.steps.member(b_)(k, j));
      const R weight = whole.apply(scaling(j).unit());
      norm += real_part(squares[j]) * weight * weight;
      residual += missed * weight * weight;
    }
    for (Index k = 0; k < back.rows; ++k)
      state_.tail_squares.member(b_)(0, k) = greater(real_part(gram(k, k)) - 1, R{0});
    state_.norm_squares.member(b_)(0, 0) = norm;
    state_.residual_squares.member(b_)(0, 0) = residual;
  }

  /// Writes column j of a chunk in the caller's scale, through a copy of it, and lets an overflow show.
  void store(T* x, Index j, VectorView<T> to, bool conjugated = false) const {
    const R unit = scaling(j).unit();
    for (Index i = 0; i < to.size; ++i) x[i] = conjugate_if(conjugated, x[i] * unit);
    if (const R largest = runs.largest(x, to.size); !is_finite(largest))
      ThreadCrew::raise(state_.scales.outputs[b_].largest, largest);
    copy_matrix(column_major(x, to.size, 1), as_columns(to));
  }

  const BlasKernels<T>& blas;
  const RunKernels<T>& runs;

 private:
  const Processor& cpu_;
  const ThinState<T>& state_;
  Index b_;
  Index rows_;
};

/// Each pass applies one reflector, and multiplies the tail of the next column by itself and by those after it.
template <class T>
void factor_thin_member(const Processor& cpu, const FactorThin<T>& job, Index b) {
  const MatrixView<T> w = job.work.member(b);
  const MatrixView<T> steps = job.state.steps.member(b);
  const Index n = w.cols;
  const ThinRows<T> thin(cpu, job.state, b, w.rows);
  std::array<T, max_thin_cols> losses;  // the multiples of the last tail that the columns lose
  fill(steps, T{});
  thin.load(job.a.member(b).block(0, 0, top_rows, n), w.block(0, 0, top_rows, n));
  for (Index k = 0; k < n; ++k) {
    const auto update = [&](Index top, Index rows) {
      const MatrixView<T> rest = w.block(top, k, rows, n - k);
      if (k == 0) return top < top_rows ? rest : thin.load(job.a.member(b).block(top, 0, rows, n), rest);
      thin.blas.combine_columns(columns_of<const T>(w.block(top, k - 1, rows, 1)), {&losses[k], 1, n - k, 1},
                                columns_of(rest), Update::subtract);
      return rest;
    };
    update(k, 1);
    const std::vector<T> products = thin.sum(k + 1, n - k, n - k, [&](Index top, Index rows, T* to, ThinChunk<T>*) {
      const MatrixView<T> rest = update(top, rows);
      thin.project(rest, rest.columns(0, 1), column_major(to, n - k, 1));
    });
    const Reflector<T> reflector = make_reflector(w(k, k), real_part(products[0]));
    job.tau.member(b)[k] = reflector.tau;
    job.tail_factors.member(b)[k] = reflector.tail_factor;
    steps(k, k) = make_scalar<T>(reflector.beta) - w(k, k);
    w(k, k) = make_scalar<T>(reflector.beta);
    for (Index l = k + 1; l < n; ++l) {
      steps(k, l) = -(conjugate(reflector.tau) * (w(k, l) + conjugate(reflector.tail_factor * products[l - k])));
      losses[l] = -(steps(k, l) * reflector.tail_factor);
      w(k, l) += steps(k, l);
    }
  }
}

template <class T>
void deliver_thin_member(const Processor& cpu, const DeliverThin<T>& job, Index b) {
  const MatrixView<T> w = job.factored.work.member(b);
  const MatrixView<T> packed = job.packed.member(b);
  const Index n = w.cols;
  const ThinRows<T> thin(cpu, job.factored.state, b, w.rows);
  ThinSquare<T> back;
  const auto deliver = [&](Index top, Index rows, T* sums, ThinChunk<T>* spare) {
    const MatrixView<T> chunk = packed.block(top, 0, rows, n);
    const MatrixView<T> before = job.check ? thin.load(chunk, spare[0].view(rows, n)) : MatrixView<T>{};
    const MatrixView<T> tails = chunk.row_stride == 1 ? chunk : spare[1].view(rows, n);
    for (Index j = 0; j < n; ++j) {
      thin.blas.combine_columns(columns_of<const T>(w.block(top, j, rows, 1)),
                                {&job.factored.tail_factors.member(b)[j], 1, 1, 1}, columns_of(tails.columns(j, 1)),
                                Update::assign);
    }
    if (chunk.row_stride != 1) copy_matrix(tails, chunk);
    for (Index j = 0; j < n && top == 0; ++j) thin.store(&w(0, j), j, chunk.column(j).slice(0, j + 1));
    if (!job.check) return;

    const MatrixView<const T> v = thin.reflectors(packed, top, rows, spare[1]);
    const MatrixView<T> r = spare[2].view(top == 0 ? n : 0, n);
    for_each_entry(0, r.rows, 0, n,
                   [&](Index i, Index j) { r(i, j) = i <= j ? thin.scaling(j).apply(chunk(i, j)) : T{}; });
    if (top == 0) thin.project(v.block(0, 0, n, n), r, back.view(n, n));
    thin.project_on_itself(v, sums);
    thin.compare(before, v, r, sums + n * n);
  };
  std::vector<T> sums = thin.sum(0, n * (n + 2), n * n / 2, deliver);
  if (job.check)
    thin.conclude(Apply::q_adjoint, column_major(sums.data(), n, n), job.factored.tau.member(b), back.view(n, n),
                  &sums[n * n]);
}

template <class T>
void project_thin_member(const Processor& cpu, const ProjectThin<T>& job, Index b) {
  const Index k = job.tau.size;
  const Index n = job.c.cols;
  const MatrixView<const T> packed = job.packed.member(b).columns(0, k);
  const ThinRows<T> thin(cpu, job.state, b, packed.rows);
  std::vector<T> sums =
      thin.sum(0, k * (k + n), k * (k + n) / 4, [&](Index top, Index rows, T* to, ThinChunk<T>* spare) {
        const MatrixView<const T> v = thin.reflectors(packed, top, rows, spare[0]);
        thin.project_on_itself(v, to);
        thin.project(v, thin.load(job.c.member(b).block(top, 0, rows, n), spare[1].view(rows, n), job.conjugated),
                     column_major(to + k * k, k, n));
      });
  copy_matrix(column_major(sums.data(), k, k), job.gram.member(b));
  copy_matrix(column_major(&sums[k * k], k, n), job.state.steps.member(b));
  thin.find_steps(job.which, job.gram.member(b), job.tau.member(b), job.state.steps.member(b));
  for (Index j = 0; j < k; ++j) {
    if (!is_finite(sums[j + j * k]))
      ThreadCrew::raise(job.inputs[b].largest,
                        crew_largest(Alone{}, j + 1, packed.rows, [&](Index i) { return packed(i, j); }));
  }
}

template <class T>
void update_thin_member(const Processor& cpu, const UpdateThin<T>& update, Index b) {
  const ProjectThin<T>& job = update.projected;
  const Index k = job.tau.size;
  const Index n = job.c.cols;
  const MatrixView<const T> packed = job.packed.member(b).columns(0, k);
  const ThinRows<T> thin(cpu, job.state, b, packed.rows);
  ThinSquare<T> square;
  const MatrixView<T> losses = square.view(k, n);
  for_each_entry(0, k, 0, n, [&](Index i, Index j) { losses(i, j) = -job.state.steps.member(b)(i, j); });
  std::vector<T> sums = thin.sum(0, (k + 2) * n, k * n, [&](Index top, Index rows, T* to, ThinChunk<T>* spare) {
    const MatrixView<const T> v = thin.reflectors(packed, top, rows, spare[0]);
    const MatrixView<T> chunk = job.c.member(b).block(top, 0, rows, n);
    const MatrixView<T> before = thin.load(chunk, spare[1].view(rows, n), job.conjugated);
    const MatrixView<T> after = spare[2].view(rows, n);
    copy_matrix(before, after);
    thin.blas.combine_columns(columns_of(v), columns_of<const T>(losses), columns_of(after), Update::subtract);
    for (Index j = 0; j < n; ++j) thin.store(&after(0, j), j, chunk.column(j), job.conjugated);
    if (!update.check) return;
    thin.project(v, thin.load(chunk, after, job.conjugated), column_major(to, k, n));
    thin.compare(before, v, after, to + k * n);
  });
  if (update.check)
    thin.conclude(job.which, job.gram.member(b), job.tau.member(b), column_major(sums.data(), k, n), &sums[k * n]);
}

template <class T>
Index members_of(const FactorThin<T>& job) {
  return job.tau.count;
}
template <class T>
Index members_of(const DeliverThin<T>& job) {
  return job.packed.count;
}
template <class T>
Index members_of(const ProjectThin<T>& job) {
  return job.c.count;
}
template <class T>
Index members_of(const UpdateThin<T>& job) {
  return job.projected.c.count;
}

template <class Job, void (*Member)(const Processor&, const Job&, Index)>
void give_by_members(Stream& stream) {
  stream.provide<Job>([](Stream& on, const Job& job) {
    for (Index b = 0; b < members_of(job); ++b) Member(processor_of(on), job, b);
  });
}

}  // namespace

void provide_thin_qr(Stream& stream) {
  for_each_scalar([&]<class T>() {
    give_by_members<FactorThin<T>, factor_thin_member<T>>(stream);
    give_by_members<DeliverThin<T>, deliver_thin_member<T>>(stream);
    give_by_members<ProjectThin<T>, project_thin_member<T>>(stream);
    give_by_members<UpdateThin<T>, update_thin_member<T>>(stream);
  });
}

}  // namespace verla::detail::cpu
