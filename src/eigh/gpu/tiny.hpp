// The whole checked eigensolve of a matrix of order ≤ 4, by one thread in its registers. Every loop is unrolled, and
// where an index is known only at run time, the step that it names is chosen by a comparison.
#pragma once

#include "backends/gpu/small_jobs.hpp"
#include "eigh/jobs.hpp"
#include "numerics/ql_sweep.hpp"
#include "numerics/reflector.hpp"

namespace verla::detail::gpu {

inline constexpr int max_tiny_order = 4;

template <int N, class Visit>
VERLA_DEVICE void for_each_index(Visit visit) {
  VERLA_UNROLL
  for (int i = 0; i < N; ++i) visit(i);
}

template <int N, class Visit>
VERLA_DEVICE void for_each_pair(Visit visit) {
  for_each_index<N>([&](int j) { for_each_index<N>([&](int i) { visit(i, j); }); });
}

/// Matrices are indexed [row][column].
template <int N, class T>
class TinyProblem {
 public:
  using R = Real<T>;

  /// The thread's own shared memory: for its answers, and before that for a graded matrix, whose indices are known
  /// only at run time.
  struct Memory {
    R* values;
    T* vectors;
    Placements<std::int16_t> rows;
  };

  VERLA_DEVICE Report solve(const HermitianInput<T>& input, bool check, const Memory& memory) {
    T read[N * N];
    const HermitianInput<T> own{column_major<const T>(read, N, N), input.triangle};
    for_each_pair<N>([&](int i, int j) {
      read[i + N * j] = input.triangle == Triangle::both || input.is_named(i, j) ? input.view(i, j) : T{};
    });
    Survey<R> survey{};
    for_each_pair<N>([&](int i, int j) { own.inspect(i, j, survey); });
    const Scaling<R> scaling(survey.largest);
    const bool accepted = survey.input_status() == Status::ok;
    for_each_pair<N>([&](int i, int j) {
      if (i >= j) a_[i][j] = accepted ? own.entry(i, j, scaling) : T{};
    });

    T m[N][N];
    for_each_pair<N>([&](int i, int j) {
      if (i >= j) m[i][j] = a_[i][j];
    });
    const HermitianInput<T> copy{column_major<const T>(memory.vectors, N, N), input.triangle};
    const Arranger<T, std::int16_t> arranger{copy, memory.values, memory.rows};
    if (accepted && (may_have_small_row(scaling.apply(survey.largest)) || is_in_doubt(survey, N))) {
      for_each_index<N * N>([&](int k) { memory.vectors[k] = read[k]; });
      examine_rows(copy, survey, memory.values, memory.rows);
      if (survey.grading == Grading::arranged) {
        for_each_pair<N>([&](int i, int j) {
          if (i >= j) m[i][j] = arranger.entry(i, j);
        });
      }
    }
    const bool arranged = survey.grading == Grading::arranged;

    tridiagonalize(m);
    if (arranged) mirror();
    survey.unconverged = diagonalize() ? 0 : 1;
    if (arranged) {
      mirror();
      restore(arranger, memory, survey.largest);
    } else {
      for_each_index<N>([&](int j) {
        values_[j] = scaling.undo(d_[j]);
        ranks_[j] = 0;
        for_each_index<N>([&](int k) { ranks_[j] += precedes(d_[k], k, d_[j], j) ? 1 : 0; });
      });
    }
    bool in_range = true;
    for_each_index<N>([&](int j) { in_range = in_range && is_finite(values_[j]); });
    return check ? judge(survey, measure(), N, N, in_range) : judge_unmeasured(survey, in_range);
  }

  /// In ascending order, and by columns.
  VERLA_DEVICE void store(bool good, const Memory& memory) const {
    for_each_index<N>([&](int j) {
      memory.values[ranks_[j]] = good ? values_[j] : not_a_number<R>();
      for_each_index<N>([&](int i) { memory.vectors[i + N * ranks_[j]] = good ? v_[i][j] : not_a_number<T>(); });
    });
  }

 private:
  /// As is_small_row for all of them, but on the mean of the triangles.
  [[nodiscard]] VERLA_DEVICE bool may_have_small_row(R largest) const {
    bool found = false;
    for_each_index<N>([&](int i) {
      bool small = true;
      for_each_index<N>(
          [&](int j) { small &= is_small_entry(magnitude(i >= j ? a_[i][j] : a_[j][i]), i == j, largest); });
      found |= small;
    });
    return found;
  }

  /// Turns the tridiagonal matrix upside down, or back.
  VERLA_DEVICE void mirror() {
    for_each_index<N / 2>([&](int j) {
      exchange(d_[j], d_[N - 1 - j]);
      exchange(e_[j], e_[N - 2 - j]);
      for_each_index<N>([&](int i) { exchange(v_[i][j], v_[i][N - 1 - j]); });
    });
  }

  /// Takes the eigensystem of an arranged matrix to that of the scaled one, and ranks the caller's eigenvalues.
  VERLA_DEVICE void restore(const Arranger<T, std::int16_t>& arranger, const Memory& memory, R largest) {
    for_each_pair<N>([&](int i, int j) { memory.vectors[memory.rows.source[i] + N * j] = v_[i][j]; });
    for_each_pair<N>([&](int i, int j) { v_[i][j] = memory.vectors[i + N * j]; });
    for_each_index<N>([&](int j) {
      const auto eigenvalue = Eigenvalue<R>::of_block(d_[j], arranger.exponent_at(j), largest);
      memory.values[j] = values_[j] = eigenvalue.value;
      memory.vectors[j] = make_scalar<T>(d_[j] = eigenvalue.scaled);
    });
    for_each_index<N>([&](int j) {
      ranks_[j] = rank_of_eigenvalue(
          j, N, [&](int k) { return memory.values[k]; }, [&](int k) { return real_part(memory.vectors[k]); });
    });
  }

  /// Leaves Q in v_. Only the lower triangle of m is kept up to date.
  VERLA_DEVICE void tridiagonalize(T (&m)[N][N]) {
    for_each_pair<N>([&](int i, int j) { v_[i][j] = make_scalar<T>(i == j ? 1 : 0); });
    for_each_index<N - 1>([&](int j) { eliminate(m, j); });
    for_each_index<N>([&](int j) { d_[j] = real_part(m[j][j]); });
  }

  VERLA_DEVICE void eliminate(T (&m)[N][N], int j) {
    const auto for_rest = [&](auto visit) {
      for_each_index<N>([&](int i) {
        if (i > j) visit(i);
      });
    };
    e_[j] = real_part(m[j + 1][j]);
    if (!is_complex<T> && j + 2 == N) return;
    R squares = 0;
    for_rest([&](int i) { squares += i > j + 1 ? squared_modulus(m[i][j]) : R{0}; });
    const Reflector<T> reflector = make_reflector(m[j + 1][j], squares);
    e_[j] = reflector.beta;

    T u[N];
    T w[N];
    R form = 0;
    for_rest([&](int i) { u[i] = i == j + 1 ? make_scalar<T>(1) : reflector.tail_factor * m[i][j]; });
    for_rest([&](int i) {
      w[i] = T{};
      for_rest([&](int k) { w[i] = add_product(w[i], i >= k ? m[i][k] : conjugate(m[k][i]), u[k]); });
      form += real_part(conjugate(u[i]) * w[i]);
    });
    for_rest([&](int i) { w[i] = reflector.tau * w[i] - (squared_modulus(reflector.tau) * form / 2) * u[i]; });
    for_rest([&](int i) {
      for_rest([&](int k) {
        if (i >= k) m[i][k] = add_product(add_product(m[i][k], -u[i], conjugate(w[k])), -w[i], conjugate(u[k]));
      });
    });
    for_each_index<N - 1>([&](int above) {
      T(&row)[N] = v_[above + 1];
      T dot{};
      for_rest([&](int k) { dot = add_product(dot, row[k], u[k]); });
      for_rest([&](int k) { row[k] = add_product(row[k], -(reflector.tau * dot), conjugate(u[k])); });
    });
  }

  /// Sweeps the topmost unreduced block until there is none. Says if that happened.
  VERLA_DEVICE bool diagonalize() {
    for (int sweeps = 0;; ++sweeps) {
      unsigned joints = 0;
      for_each_index<N - 1>([&](int i) {
        if (is_negligible(e_[i], d_[i], d_[i + 1])) e_[i] = 0;
        joints |= e_[i] != 0 ? 1U << i : 0U;
      });
      if (joints == 0 || sweeps == max_sweeps_per_eigenvalue * N) return joints == 0;
      const int first = lowest_bit(joints);
      sweep(first, first + lowest_bit(~(joints >> first)));
    }
  }

  VERLA_DEVICE static R pick(const R (&entries)[N], int index) {
    R chosen = entries[0];
    for_each_index<N>([&](int i) {
      const R entry = entries[i];  // or the compiler would choose an address, and move the arrays to memory
      chosen = i == index ? entry : chosen;
    });
    return chosen;
  }

  VERLA_DEVICE void sweep(int first, int last) {
    QlSweep<R> chain(pick(d_, first), pick(d_, first + 1), pick(e_, first), pick(d_, last));
    for_each_index<N - 1>([&](int from_below) {
      const int i = N - 2 - from_below;
      if (i < first || i >= last) return;
      const auto step = chain.step(d_[i], d_[i + 1], e_[i]);
      d_[i + 1] = step.diagonal;
      e_[i + 1] = i + 1 == last ? R{0} : step.off_diagonal;
      for_each_index<N>([&](int row) {
        const T left = v_[row][i];
        v_[row][i] = step.c * left - step.s * v_[row][i + 1];
        v_[row][i + 1] = step.s * left + step.c * v_[row][i + 1];
      });
      d_[i] = i == first ? chain.top_diagonal(d_[i]) : d_[i];
      e_[i] = i == first ? chain.top_off_diagonal() : e_[i];
    });
  }

  /// A − V·Λ·Vᴴ and V·Vᴴ − I are Hermitian, so an entry below the diagonal counts twice.
  [[nodiscard]] VERLA_DEVICE Measurement<R> measure() const {
    Measurement<R> measured{0, 0, 0, static_cast<R>(N), 1, 0};
    for_each_pair<N>([&](int i, int j) {
      if (i < j) return;
      T residual = a_[i][j];
      T overlap = make_scalar<T>(i == j ? R{-1} : R{0});  // from integers, DPC++ 2025.3 would make it +1
      for_each_index<N>([&](int k) {
        const T product = v_[i][k] * conjugate(v_[j][k]);
        residual -= d_[k] * product;
        overlap += product;
      });
      const R weight = i == j ? 1 : 2;
      measured.matrix += weight * squared_modulus(a_[i][j]);
      measured.residual += weight * squared_modulus(residual);
      measured.orthogonality += weight * squared_modulus(overlap);
    });
    return measured;
  }

  T a_[N][N];  // the lower triangle, scaled
  T v_[N][N];
  R d_[N];
  R e_[N] = {};
  R values_[N];
  int ranks_[N];
};

/// A thread owns a matrix. The barrier hands a warp's answers to all its lanes, so that neighbours write neighbours; by
/// then every matrix has been read, and V may overwrite A.
template <int N, class T>
struct SolveTiny {
  static constexpr int threads = 64;
  static constexpr int entries = N * N;
  /// The path of a graded matrix may spill, rather than take registers from the others.
  static constexpr int resident_groups = sizeof(T) == 4 && N == 3 ? 18 : 0;
  struct Shared {
    T vectors[threads][entries | 1];
    Real<T> values[threads][N | 1];
    std::int16_t rows[threads][Placements<std::int16_t>::per_row * N + 2];
  };

  SolveSmall<T> job;

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const int base = warp_of(group) * warp_size;
    const Index first = group.index() * threads + base;
    const auto members = static_cast<int>(lesser<Index>(warp_size, job.values.count - first));
    const int lane = lane_of(group);
    if (lane < members) {
      TinyProblem<N, T> problem;
      const int own = base + lane;
      const typename TinyProblem<N, T>::Memory memory{shared.values[own], shared.vectors[own], {shared.rows[own], N}};
      const Report report = problem.solve(job.input.member(first + lane), job.check, memory);
      job.reports[first + lane] = report;
      problem.store(succeeded(report.status), memory);
    }
    group.sync_warp();

    const unsigned lanes = members > 0 ? ~0U >> (warp_size - members) : 0;
    write_staged<N, 1>(lane, lanes, shared.values + base, as_columns(job.values.members(first, members)));
    if (job.vectors.data != nullptr)
      write_staged<N, N>(lane, lanes, shared.vectors + base, job.vectors.members(first, members));
  }
};

template <int N = 1, class T>
void solve_tiny(Stream& stream, const SolveSmall<T>& job) {
  if constexpr (N < max_tiny_order) {
    if (job.values.size > N) return solve_tiny<N + 1>(stream, job);
  }
  launch(stream, divide_up(job.values.count, SolveTiny<N, T>::threads), SolveTiny<N, T>{job});
}

}  // namespace verla::detail::gpu
