// Judges and arranges the matrices of a group's SharedRows, as examine_rows does, but with a thread to each row.
//
// The whole group takes every step, and each ends with a barrier that publishes what it wrote. The notes are workspace.
#pragma once

#include "tridiagonal/gpu/shared_rows.hpp"

namespace verla::detail::gpu {

template <class T>
class SharedGrading {
 public:
  using R = Real<T>;

  VERLA_DEVICE SharedGrading(const Group& group, const SharedRow<T>& row, const HermitianInput<T>& input,
                             const Placements<std::int16_t>& rows)
      : group_(group), row_(row), notes_(row.template notes_as<R>()), arranger_{input, notes_, rows} {}

  /// Once the matrix is examined. The answer is in shared memory, to spare the solver a register.
  [[nodiscard]] VERLA_DEVICE bool is_arranged() const { return row_.owns && arranger_.rows.source[row_.i] >= 0; }

  /// Loads a graded matrix again, arranged. Says whether every row is Hermitian.
  [[nodiscard]] VERLA_DEVICE bool examine(Survey<R> survey) const {
    const HermitianInput<T>& input = arranger_.input;
    const Placements<std::int16_t>& rows = arranger_.rows;
    const int i = row_.i;
    const bool accepted = survey.input_status() == Status::ok;
    step(accepted, [&] {
      notes_[i] = largest_in_row(Alone{}, input, i);
      rows.key[i] = is_small_row(input, i, survey.largest) ? 1 : 0;
    });
    step(accepted, [&] {
      for (int k = 0; k < row_.n; ++k) survey.grading = rows.key[k] != 0 ? Grading::graded : survey.grading;
      rows.source[i] = is_in_doubt(survey, row_.n) && !is_hermitian_row(Alone{}, input, notes_, i) ? 1 : 0;
    });
    step(accepted, [&] {
      for (int k = 0; k < row_.n; ++k) survey.asymmetric_row += rows.source[k];
    });

    const bool graded = survey.grading == Grading::graded;
    if (row_.owns && !graded) rows.source[i] = -1;
    step(graded && i == 0, [&] { arranger_.find_blocks(Alone{}); });
    step(graded, [&] { arranger_.weigh(i, headroom_of_ql<R>); });
    step(graded, [&] { arranger_.place(i); });
    step(graded, [&] {
      for (int j = 0; j < row_.n; ++j) row_[j] = arranger_.entry(i, j);
    });
    return survey.asymmetric_row == 0;
  }

  /// Turns the tridiagonal form of an arranged matrix upside down, or back.
  VERLA_DEVICE void mirror() const {
    step(is_arranged(), [&] {
      for (int j = 0, k = row_.n - 1; j < k; ++j, --k) {
        exchange(row_[j], row_[k]);
        if (j != row_.i) continue;
        exchange(row_.entries[j].first, row_.entries[k].first);
        exchange(row_.entries[j].second, row_.entries[k - 1].second);
      }
    });
  }

  /// Takes the eigensystem of an arranged matrix to that of the scaled one, and writes the caller's eigenvalues.
  /// Returns the rank of this row's. A thread permutes a column of the vectors, by Exchanges that it finds in `block`
  /// and `key`.
  [[nodiscard]] VERLA_DEVICE int restore(R largest, VectorView<R> values) const {
    const bool graded = is_arranged();
    const Placements<std::int16_t>& rows = arranger_.rows;
    const int i = row_.i;
    step(graded, [&] {
      const auto eigenvalue = Eigenvalue<R>::of_block(row_.entries[i].first, arranger_.exponent_at(i), largest);
      notes_[i] = eigenvalue.value;
      row_.entries[i].first = eigenvalue.scaled;
      const Exchanges own = arranger_.exchanges(i);
      rows.block[i] = static_cast<std::int16_t>(own.first);
      rows.key[i] = static_cast<std::int16_t>(own.second);
    });
    int rank = 0;
    step(graded, [&] {
      rank =
          rank_of_eigenvalue(i, row_.n, [&](int k) { return notes_[k]; }, [&](int k) { return row_.entries[k].first; });
      values[rank] = notes_[i];
      for (int round = 0; round < 2; ++round) {
        for (int k = 0; k < row_.n; ++k) {
          const int other = round == 0 ? rows.block[k] : rows.key[k];
          if (k < other) exchange(row_.at(k, i), row_.at(other, i));
        }
      }
    });
    return rank;
  }

 private:
  template <class Work>
  VERLA_DEVICE void step(bool wanted, Work work) const {
    if (row_.owns && wanted) work();
    group_.sync();
  }

  const Group& group_;
  const SharedRow<T>& row_;
  R* notes_;
  Arranger<T, std::int16_t> arranger_;
};

}  // namespace verla::detail::gpu
