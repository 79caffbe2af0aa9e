// QR of a very tall matrix of few columns, and products with its Q. Each pass does all that it can with a chunk of rows
// while that is in the cache. The top rows, which hold the triangles, are a chunk of their own.
#include <array>
#include <vector>

#include "backends/cpu/memory_pool.hpp"
#include "backends/cpu/processor.hpp"
#include "backends/cpu/tasks.hpp"
#include "blas/cpu/simd.hpp"
#include "check/cpu/simd.hpp"
#include "qr/cpu/simd.hpp"
#include "qr/thin_jobs.hpp"

namespace verla::detail::cpu {
namespace {

constexpr Index top_rows = max_thin_cols;

template <class T>
constexpr Index chunk_rows = thin_chunk_bytes / sizeof(T);

/// The order of a pass. One that goes against the last starts with what that has left in the cache.
enum class Walk : std::uint8_t { down, up };

/// The tops of some columns.
template <class T>
struct ColumnList {
  std::array<const T*, 2 * max_thin_cols> tops;
  Index rows = 0;
  Index count = 0;

  ColumnList& add(MatrixInput<T> a) {
    for (Index j = 0; j < a.cols; ++j) tops[count++] = a.data + j * a.col_stride;
    rows = a.rows;
    return *this;
  }

  [[nodiscard]] ChunkColumns<T> from(Index first) const { return {tops.data() + first, rows, count - first}; }
};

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
        own(cpu.kernels<ThinKernels<T>>()),
        cpu_(cpu),
        state_(state),
        b_(b),
        rows_(rows) {}

  /// The sums over all chunks of the `size` numbers that visit(top, rows, numbers, spare chunks) writes. They start as
  /// zeros, and it writes the same ones each time.
  template <class Visit>
  [[nodiscard]] std::vector<T> sum(Walk walk, Index first_row, Index chunk, Index size, Index cols, Visit visit) const {
    constexpr Index stretch = 16 * chunk_rows<T>;
    const Index stretches = divide_up(rows_ - top_rows, stretch);
    std::vector<T> sums((stretches + 1) * size);
    cpu_.threads.for_each(stretches + 1, cost(stretch, cols), [&](Index turn) {
      const Index number = walk == Walk::down ? turn : stretches - turn;
      auto* const spare = static_cast<ThinChunk<T>*>(thread_buffer<Use::pass>(3 * sizeof(ThinChunk<T>)));
      T* const total = sums.data() + number * size;
      if (number == 0) return visit(first_row, top_rows - first_row, total, spare);
      std::array<T, 2 * max_thin_cols*(max_thin_cols + 1)> numbers;
      std::fill_n(numbers.data(), size, T{});
      const Index end = lesser(rows_, top_rows + number * stretch);
      for (Index top = top_rows + (number - 1) * stretch; top < end; top += chunk) {
        visit(top, lesser(chunk, end - top), numbers.data(), spare);
        for (Index at = 0; at < size; ++at) total[at] += numbers[at];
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

  /// Writes the squares of column j of `before`, and a row of S further on those of before + V·S − after, where `after`
  /// may be shorter. It changes `before`. With `back`, it also finds Vᴴ·after.
  void compare(Index j, T* before, MatrixView<const T> v, VectorView<const T> after, T* squares, T* back,
               const ChunkColumns<T>& ahead) const {
    const Scaling<R> none(1);
    squares[j] = make_scalar<T>(runs.squares(before, v.rows, none, nullptr, 0));
    own.step(columns_of(v), &state_.steps.member(b_)(0, j), before, before, back != nullptr ? after.data : nullptr,
             back, ahead);
    squares[state_.steps.cols + j] = make_scalar<T>(runs.squares(before, v.rows, none, after.data, after.size));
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
  const ThinKernels<T>& own;

 private:
  const Processor& cpu_;
  const ThinState<T>& state_;
  Index b_;
  Index rows_;
};

/// Each pass applies the last reflectors, and multiplies the tails of the next two columns by those from there on. That
/// gives one reflector, and a second if the first changes its column so little that nothing cancels.
template <class T>
class ThinFactorization {
 public:
  ThinFactorization(const Processor& cpu, const FactorThin<T>& job, Index b)
      : a_(job.a.member(b)),
        w_(job.work.member(b)),
        steps_(job.state.steps.member(b)),
        tau_(job.tau.member(b)),
        tail_factors_(job.tail_factors.member(b)),
        n_(w_.cols),
        thin_(cpu, job.state, b, w_.rows) {}

  void run() {
    fill(steps_, T{});
    thin_.load(a_.block(0, 0, top_rows, n_), w_.block(0, 0, top_rows, n_));
    Walk walk = Walk::up;
    for (Index k = 0; k < n_; k += pending_, walk = walk == Walk::up ? Walk::down : Walk::up) {
      const Index width = k + 2 < n_ ? 2 : 1;  // no pass would follow to update the second of the last two
      const Index cols = n_ - k;
      update(k, k, width);
      std::vector<T> sums = thin_.sum(walk, k + width, 4 * chunk_rows<T>, cols * width, cols,
                                      [&](Index top, Index rows, T* to, ThinChunk<T>* /*spare*/) {
                                        const MatrixView<T> rest = update(k, top, rows);
                                        thin_.project(rest, rest.columns(0, width), column_major(to, cols, width));
                                      });
      make_reflectors(k, column_major(sums.data(), cols, width));
    }
  }

 private:
  using Row = std::array<T, max_thin_cols>;

  /// Returns these rows of the columns from k on.
  MatrixView<T> update(Index k, Index top, Index rows) const {
    const MatrixView<T> rest = w_.block(top, k, rows, n_ - k);
    if (k == 0) return top < top_rows ? rest : thin_.load(a_.block(top, 0, rows, n_), rest);
    const auto subtract = [&](Index tails, Index first, Index cols) {
      thin_.blas.combine_columns(columns_of<const T>(w_.block(top, k - pending_, rows, tails)),
                                 {losses_[first].data(), tails, cols, 2}, columns_of(w_.block(top, first, rows, cols)),
                                 Update::subtract);
    };
    if (pending_ == 2) subtract(1, k - 1, 1);
    subtract(pending_, k, n_ - k);
    return rest;
  }

  /// products(l, j) is that of columns k + l and k + j, in the rows from k + products.cols on.
  void make_reflectors(Index k, MatrixView<const T> products) {
    const bool has_second = products.cols == 2;
    Row tails;
    for (Index l = k; l < n_; ++l)
      tails[l] = products(l - k, 0) + (has_second ? conjugate(w_(k + 1, l)) * w_(k + 1, k) : T{});
    pending_ = 0;
    reflect(k, tails);
    if (!has_second) return;

    const T loss = losses_[k + 1][0];
    for (Index l = k; l < n_; ++l) tails[l] = products(l - k, 1) - loss * products(l - k, 0);
    for (Index l = k + 1; l < n_; ++l) tails[l] -= conjugate(losses_[l][0]) * tails[k];
    const Real<T> quarter = real_part(products(1, 1)) / 4;
    if (!(squared_modulus(loss) * real_part(products(0, 0)) <= quarter && real_part(tails[k + 1]) >= 3 * quarter))
      return;
    for (Index l = k + 1; l < n_; ++l) w_(k + 1, l) -= losses_[l][0] * w_(k + 1, k);
    reflect(k + 1, tails);
  }

  /// tails[l] is the product of columns l and k below row k.
  void reflect(Index k, const Row& tails) {
    const Reflector<T> reflector = make_reflector(w_(k, k), real_part(tails[k]));
    tau_[k] = reflector.tau;
    tail_factors_[k] = reflector.tail_factor;
    steps_(k, k) = make_scalar<T>(reflector.beta) - w_(k, k);
    w_(k, k) = make_scalar<T>(reflector.beta);
    for (Index l = k + 1; l < n_; ++l) {
      steps_(k, l) = -(conjugate(reflector.tau) * (w_(k, l) + conjugate(reflector.tail_factor * tails[l])));
      losses_[l][pending_] = -(steps_(k, l) * reflector.tail_factor);
      w_(k, l) += steps_(k, l);
    }
    ++pending_;
  }

  MatrixView<const T> a_;
  MatrixView<T> w_;
  MatrixView<T> steps_;
  VectorView<T> tau_;
  VectorView<T> tail_factors_;
  Index n_;
  ThinRows<T> thin_;
  Index pending_ = 0;                                   // reflectors that the next pass applies
  std::array<std::array<T, 2>, max_thin_cols> losses_;  // the multiples of their tails that each column loses
};

template <class T>
void factor_thin_member(const Processor& cpu, const FactorThin<T>& job, Index b) {
  ThinFactorization<T>(cpu, job, b).run();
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
    thin.own.gram(ColumnList<T>().add(v).from(0), ColumnList<T>().add(chunk).from(0), {sums, n, n, n});
    for (Index j = 0; j < n; ++j) {
      thin.compare(j, &before(0, j), v.columns(0, j + 1), r.column(j), sums + n * n, nullptr,
                   ColumnList<T>().add(w.block(top, j, rows, 1)).from(0));
    }
  };
  std::vector<T> sums = thin.sum(Walk::down, 0, chunk_rows<T>, n * (n + 2), n * n / 2, deliver);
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
  const auto project = [&](Index top, Index rows, T* to, ThinChunk<T>* spare) {
    const MatrixView<const T> v = thin.reflectors(packed, top, rows, spare[0]);
    const MatrixView<T> chunk = job.c.member(b).block(top, 0, rows, n);
    const MatrixView<T> x = thin.load(chunk, spare[1].view(rows, n), job.conjugated);
    const Index joined = n <= 2 ? n : 0;  // more would spend too much on their products with each other
    thin.own.gram(ColumnList<T>().add(v).add(x.columns(0, joined)).from(0), ColumnList<T>().add(v).add(chunk).from(0),
                  {to, k, k + joined, k});
    if (joined < n) thin.project(v, x, column_major(to + k * k, k, n));
  };
  std::vector<T> sums = thin.sum(Walk::up, 0, chunk_rows<T>, k * (k + n), k * (k + n) / 4, project);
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
  const auto take_steps = [&](Index top, Index rows, T* to, ThinChunk<T>* spare) {
    const MatrixView<const T> v = thin.reflectors(packed, top, rows, spare[0]);
    const MatrixView<T> chunk = job.c.member(b).block(top, 0, rows, n);
    const MatrixView<T> before = thin.load(chunk, spare[1].view(rows, n), job.conjugated);
    const MatrixView<T> after = spare[2].view(rows, n);
    ColumnList<T> ahead;
    ahead.add(v).add(chunk.columns(0, 1));
    for (Index j = 0; j < n; ++j) {
      thin.own.step(columns_of(v), &job.state.steps.member(b)(0, j), &before(0, j), &after(0, j), nullptr, nullptr,
                    ahead.from(0));
      thin.store(&after(0, j), j, chunk.column(j), job.conjugated);
    }
    if (!update.check) return;
    thin.load(chunk, after, job.conjugated);
    for (Index j = 0; j < n; ++j)
      thin.compare(j, &before(0, j), v, after.column(j), to + k * n, to + j * k,
                   ahead.from(ahead.count - divide_up(k, 2)));
  };
  std::vector<T> sums = thin.sum(Walk::down, 0, chunk_rows<T>, (k + 2) * n, k * n, take_steps);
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
