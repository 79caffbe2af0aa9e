// The C API of libverla-mpi. docs/mpi.md describes it.
//
// The routines are collective, and return the same status on all ranks. verla_message says what went wrong.
#ifndef VERLA_VERLA_MPI_H
#define VERLA_VERLA_MPI_H

// NOLINTBEGIN(modernize-use-using)
#include <mpi.h>

#include "verla/verla.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/// The ranks of a communicator as rows × cols, each with its device. It serves one call at a time.
typedef struct verla_mpi_grid verla_mpi_grid;

typedef struct verla_mpi_grid_options {
  size_t size;           ///< sizeof this struct. Zero is the default of every other member.
  const char* device;    ///< By default "cpu". Without a number, the ranks of a node take its GPUs in turn.
  int32_t threads;       ///< Of this rank. By default one, or OMP_NUM_THREADS if that is set.
  int32_t column_major;  ///< Ranks go down the columns of the grid, rather than along its rows.
  int64_t memory_limit;  ///< A call that needs more bytes on the host or the GPU is VERLA_OUT_OF_MEMORY.
} verla_mpi_grid_options;

/// These three are collective. Here and below, `options` may be null.
verla_status verla_mpi_grid_create(MPI_Comm communicator, int32_t rows, int32_t cols,
                                   const verla_mpi_grid_options* options, verla_mpi_grid** grid);
verla_status verla_mpi_grid_create_f(MPI_Fint communicator, int32_t rows, int32_t cols,
                                     const verla_mpi_grid_options* options, verla_mpi_grid** grid);
void verla_mpi_grid_destroy(verla_mpi_grid* grid);

/// Blocks are dealt in turn to the rows and to the columns of a grid, as in ScaLAPACK.
typedef struct verla_mpi_layout {
  int64_t rows;
  int64_t cols;
  int64_t row_block;
  int64_t col_block;
  int32_t first_row;  ///< The row of the grid that has the first block.
  int32_t first_col;
} verla_mpi_layout;

/// The shape of this rank's part of a matrix. It is not collective, nor is the next.
verla_status verla_mpi_local_shape(const verla_mpi_grid* grid, const verla_mpi_layout* layout, int64_t* rows,
                                   int64_t* cols);

/// Where each row and each column of that part lies in the whole. Either array may be null.
verla_status verla_mpi_global_indices(const verla_mpi_grid* grid, const verla_mpi_layout* layout, int64_t* rows,
                                      int64_t* cols);

typedef struct verla_mpi_matrix {
  verla_mpi_layout layout;
  verla_view local;  ///< This rank's part, in host memory or on its GPU.
} verla_mpi_matrix;

typedef struct verla_mpi_report {
  int32_t verdict;  ///< A verla_verdict.
  float residual;
  float orthogonality;
  int32_t index;  ///< The pivot that is not positive, from 0; or −1.
  float rcond;    ///< Of the scaled B.
  int64_t found;  ///< So many entries of w and columns of v were written.
} verla_mpi_report;

typedef struct verla_mpi_options {
  size_t size;
  verla_mpi_report* report;  ///< It is written after VERLA_NUMERICAL_ERROR too.
  int64_t skip_check;
  int32_t triangle;  ///< The verla_triangle that is read of A and B.
  int32_t subset;    ///< A verla_subset.
  int64_t first;     ///< By index: the number of the first eigenvalue, from 0. `w` says how many.
  double low;        ///< By value: those in (low, high]. `w` and `v` have room for enough.
  double high;
  int32_t upper;                ///< Cholesky's factor is U.
  int32_t keep_other_triangle;  ///< Of that factor, rather than set it to zero.
} verla_mpi_options;

/// A·V = V·diag(w), or B·V·diag(w) unless `b` is null. `w` is whole on every rank, in host memory. `v` may be null,
/// and without `b` it may be `a` itself.
verla_status verla_mpi_eigh(verla_mpi_grid* grid, const verla_mpi_matrix* a, const verla_mpi_matrix* b,
                            const verla_view* w, const verla_mpi_matrix* v, const verla_mpi_options* options);

/// A = L·Lᴴ = Uᴴ·U. `factor` may be `a` itself.
verla_status verla_mpi_cholesky(verla_mpi_grid* grid, const verla_mpi_matrix* a, const verla_mpi_matrix* factor,
                                const verla_mpi_options* options);

/// The checks alone, for factors from anywhere. A wrong answer is VERLA_NUMERICAL_ERROR.
verla_status verla_mpi_check_eigh(verla_mpi_grid* grid, const verla_mpi_matrix* a, const verla_mpi_matrix* b,
                                  const verla_view* w, const verla_mpi_matrix* v, const verla_mpi_options* options);
verla_status verla_mpi_check_cholesky(verla_mpi_grid* grid, const verla_mpi_matrix* a, const verla_mpi_matrix* factor,
                                      const verla_mpi_options* options);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-use-using)

#endif
