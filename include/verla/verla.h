// Verla's C API, for C99 and later. docs/c.md describes it.
//
// Every call waits for its work. A view may lie in host memory or on the queue's device, and is copied there and back
// if need be. No exception crosses this API: a call returns a status, and verla_message says what went wrong.
#ifndef VERLA_VERLA_H
#define VERLA_VERLA_H

// NOLINTBEGIN(modernize-deprecated-headers, modernize-use-using, modernize-redundant-void-arg, performance-enum-size)
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef enum verla_status {
  VERLA_SUCCESS = 0,
  VERLA_INVALID_ARGUMENT = 1,  ///< Shapes, types, overlap or a null pointer. Nothing was written.
  VERLA_NUMERICAL_ERROR = 2,   ///< A matrix has no trustworthy answer. No output is to be used.
  VERLA_OUT_OF_MEMORY = 3,     ///< The queue stays usable.
  VERLA_DEVICE_ERROR = 4,      ///< A device is missing, or its driver failed.
  VERLA_INTERNAL_ERROR = 5
} verla_status;

/// Why this thread's last call failed, or "" if it did not. The text lasts until the thread's next call.
const char* verla_message(void);

/// The library's version, as "major.minor.patch".
const char* verla_version(void);

// Queues and memory.

/// Runs calls on one device. Threads may share one.
typedef struct verla_queue verla_queue;

typedef struct verla_queue_options {
  size_t size;       ///< sizeof this struct. In all options, zero is the default of every other member.
  int32_t threads;   ///< For the CPU; by default as many as OpenMP would start.
  int32_t blocking;  ///< For the CPU: work on the caller's thread, which suits tiny problems.
} verla_queue_options;

/// `device` is "auto", "cpu", "cuda", "cuda:N", "sycl" or "sycl:N". Here and below, `options` may be null.
verla_status verla_queue_create(const char* device, const verla_queue_options* options, verla_queue** queue);

/// A queue whose work follows what is already in a stream of yours: a cudaStream_t, or the address of a sycl::queue.
verla_status verla_queue_wrap(const char* device, void* stream, verla_queue** queue);

/// "cpu", "cuda:0" and so on. The text lasts as long as the queue.
const char* verla_queue_device(const verla_queue* queue);

void verla_queue_destroy(verla_queue* queue);

/// Memory on the queue's device, to be given back to the same queue.
verla_status verla_allocate(verla_queue* queue, int64_t bytes, void** memory);
void verla_release(verla_queue* queue, void* memory);

// Views.

enum verla_type {
  VERLA_FLOAT16 = 1,
  VERLA_BFLOAT16,
  VERLA_COMPLEX32,
  VERLA_FLOAT32,
  VERLA_FLOAT64,
  VERLA_COMPLEX64,
  VERLA_COMPLEX128,
  VERLA_INT32,
  VERLA_INT64
};

/// `count` matrices. Entry (i, j) of member b is data[b * batch_stride + i * row_stride + j * col_stride].
/// A vector is a matrix of one column.
typedef struct verla_view {
  void* data;
  int32_t type;  ///< A verla_type.
  int64_t rows;
  int64_t cols;
  int64_t row_stride;
  int64_t col_stride;
  int64_t count;
  int64_t batch_stride;
} verla_view;

/// One packed matrix, stored by columns or by rows.
verla_view verla_column_major(void* data, int32_t type, int64_t rows, int64_t cols);
verla_view verla_row_major(void* data, int32_t type, int64_t rows, int64_t cols);

/// Between views of one type and shape.
verla_status verla_copy(verla_queue* queue, const verla_view* from, const verla_view* to);

// Factorizations, in float32, float64, complex64 and complex128.

enum verla_verdict {
  VERLA_NOT_RUN,
  VERLA_OK,
  VERLA_RECOVERED,
  VERLA_UNCHECKED,
  VERLA_NON_FINITE_INPUT,
  VERLA_NOT_HERMITIAN,
  VERLA_OUT_OF_RANGE,
  VERLA_NOT_CONVERGED,
  VERLA_CHECK_FAILED,
  VERLA_NOT_POSITIVE_DEFINITE,
  VERLA_SINGULAR,
  VERLA_DEFECTIVE
};

typedef struct verla_report {
  int32_t verdict;  ///< A verla_verdict.
  float residual;
  float orthogonality;
} verla_report;

enum verla_triangle { VERLA_BOTH, VERLA_LOWER, VERLA_UPPER };
enum verla_subset { VERLA_ALL, VERLA_BY_INDEX, VERLA_BY_VALUE };
enum verla_side { VERLA_LEFT, VERLA_RIGHT };
enum verla_form { VERLA_PLAIN, VERLA_TRANSPOSED, VERLA_CONJUGATED, VERLA_ADJOINT };

typedef struct verla_options {
  size_t size;
  verla_report* reports;  ///< One for each matrix, in host memory.
  int64_t skip_check;
} verla_options;

typedef struct verla_eigh_options {
  size_t size;
  verla_report* reports;
  int64_t skip_check;
  int32_t triangle;  ///< A verla_triangle.
  int32_t subset;    ///< A verla_subset.
  int64_t first;     ///< By index: the number of the first eigenvalue, from 0. `w` says how many.
  double low;        ///< By value: those in (low, high], of a single matrix. `w` and `v` have room for enough.
  double high;
  int64_t* found;  ///< Gets the number of eigenvalues. Needed by value.
} verla_eigh_options;

/// A = V·diag(w)·Vᴴ, with w real and ascending. `v` may be null, or `a` itself.
verla_status verla_eigh(verla_queue* queue, const verla_view* a, const verla_view* w, const verla_view* v,
                        const verla_eigh_options* options);

/// A = Q·R, with k = min(m, n). `q` is m×k, m×m or null, and `r` has as many rows as `q` has columns, or k.
verla_status verla_qr(verla_queue* queue, const verla_view* a, const verla_view* q, const verla_view* r,
                      const verla_options* options);

/// Overwrites `a` with LAPACK's packed QR. With `pivots`, of int64, it is that of the columns that they name, from 0.
verla_status verla_geqrf(verla_queue* queue, const verla_view* a, const verla_view* tau, const verla_view* pivots,
                         const verla_options* options);

/// Overwrites the reflectors in `a` with the first columns of their product.
verla_status verla_ungqr(verla_queue* queue, const verla_view* a, const verla_view* tau, const verla_options* options);

/// Multiplies `c` by that product, in a verla_form and from a verla_side.
verla_status verla_unmqr(verla_queue* queue, int32_t side, int32_t form, const verla_view* a, const verla_view* tau,
                         const verla_view* c, const verla_options* options);

typedef struct verla_lstsq_options {
  size_t size;
  verla_report* reports;
  int64_t skip_check;
  const double* rcond;  ///< As in NumPy: singular values up to this share of the largest count as zero.
  int64_t* ranks;       ///< Gets one for each matrix, in host memory.
} verla_lstsq_options;

/// For each column b of B, the shortest x that minimises ‖A·x − b‖.
verla_status verla_lstsq(verla_queue* queue, const verla_view* a, const verla_view* b, const verla_view* x,
                         const verla_lstsq_options* options);

typedef struct verla_cholesky_options {
  size_t size;
  verla_report* reports;
  int64_t skip_check;
  int64_t* indices;         ///< Gets one for each matrix, in host memory: the pivot at which it failed, from 0, or −1.
  int32_t triangle;         ///< The verla_triangle that is read of A.
  int32_t upper;            ///< If not zero, the factor is U = Lᴴ.
  const double* tolerance;  ///< With pivoting: the share of A's largest entry at which it stops.
  int64_t* ranks;           ///< With pivoting: gets one for each matrix, in host memory.
} verla_cholesky_options;

/// A = L·Lᴴ, with zeros in the other triangle of `factor`, which may be `a` itself. With `pivots`, of int64, A may be
/// semidefinite, and the factor is that of the rows and columns that they name, from 0.
verla_status verla_cholesky(verla_queue* queue, const verla_view* a, const verla_view* factor, const verla_view* pivots,
                            const verla_cholesky_options* options);

/// The X of L·Lᴴ·X = B. The other triangle of `factor` is not read. `x` may be `b` itself.
verla_status verla_cho_solve(verla_queue* queue, const verla_view* factor, const verla_view* b, const verla_view* x,
                             const verla_cholesky_options* options);

enum verla_assume { VERLA_GENERAL, VERLA_POSITIVE_DEFINITE, VERLA_LOWER_TRIANGULAR, VERLA_UPPER_TRIANGULAR };

/// `indices` and `rconds` get one for each matrix, in host memory, after VERLA_NUMERICAL_ERROR too.
typedef struct verla_lu_options {
  size_t size;
  verla_report* reports;
  int64_t skip_check;
  int64_t* indices;     ///< The first pivot that is zero, or at which the call failed, from 0; or −1.
  double* rconds;       ///< The reciprocal condition of the scaled matrix, or NaN if there is no estimate.
  const double* rcond;  ///< For systems and inverses: below this a matrix is VERLA_SINGULAR. By default ε.
  int32_t assume;       ///< For verla_solve: a verla_assume. Of a triangular matrix only that triangle is read.
  int32_t triangle;     ///< For verla_solve: the verla_triangle that is read of a positive definite matrix.
} verla_lu_options;

/// P·A = L·U. `lu`, which may be `a` itself, gets U, and L below the diagonal. In turn, row i was exchanged with row
/// pivots[i], from 0; there are min(m, n), of int64. A pivot of zero is no failure.
verla_status verla_lu_factor(verla_queue* queue, const verla_view* a, const verla_view* lu, const verla_view* pivots,
                             const verla_lu_options* options);

/// The X of A·X = B from those factors, with A in a verla_form. `x` may be `b` itself.
verla_status verla_lu_solve(verla_queue* queue, int32_t form, const verla_view* lu, const verla_view* pivots,
                            const verla_view* b, const verla_view* x, const verla_lu_options* options);

/// The X of A·X = B. `x` may be `b` itself.
verla_status verla_solve(verla_queue* queue, const verla_view* a, const verla_view* b, const verla_view* x,
                         const verla_lu_options* options);

/// The inverse. `x` may be `a` itself.
verla_status verla_inv(verla_queue* queue, const verla_view* a, const verla_view* x, const verla_lu_options* options);

/// Each member of `values` is 1×1. A determinant that overflows, or underflows to zero, is VERLA_OUT_OF_RANGE.
verla_status verla_det(verla_queue* queue, const verla_view* a, const verla_view* values, const verla_options* options);

/// The same as sign·exp(logarithm), where the logarithm is real. For zero they are 0 and −∞.
verla_status verla_slogdet(verla_queue* queue, const verla_view* a, const verla_view* signs,
                           const verla_view* logarithms, const verla_options* options);

/// A = U·diag(s)·Vᴴ, with k = min(m, n) real values that descend. `u` and `vh` are m×k and k×n, or both square, or both
/// null. One of them may lie over `a`.
verla_status verla_svd(verla_queue* queue, const verla_view* a, const verla_view* u, const verla_view* s,
                       const verla_view* vh, const verla_options* options);

/// Applies Verla's check to such factors from anywhere, whatever `skip_check` says. Wrong ones give
/// VERLA_NUMERICAL_ERROR, and each matrix gets its own verdict.
verla_status verla_check_svd(verla_queue* queue, const verla_view* a, const verla_view* u, const verla_view* s,
                             const verla_view* vh, const verla_options* options);

/// A = U·P, or A = P·U, by the verla_side of P, which is Hermitian and semidefinite. `u` is m×n and orthonormal.
verla_status verla_polar(verla_queue* queue, int32_t side, const verla_view* a, const verla_view* u,
                         const verla_view* p, const verla_options* options);

/// A singular value counts as zero unless it exceeds both `atol`, and `rtol` times the largest.
typedef struct verla_rank_options {
  size_t size;
  verla_report* reports;
  int64_t skip_check;
  const double* rtol;  ///< By default max(m, n)·ε.
  double atol;
  int64_t* ranks;  ///< Gets one for each matrix, in host memory.
} verla_rank_options;

/// The pseudo-inverse, which is n×m.
verla_status verla_pinv(verla_queue* queue, const verla_view* a, const verla_view* x,
                        const verla_rank_options* options);

/// The pseudo-inverse times B, which `x` may lie over. The real vectors `s` and `residual_norms` get the singular
/// values and each column's ‖A·x − b‖. Either may be null.
verla_status verla_gelsd(verla_queue* queue, const verla_view* a, const verla_view* b, const verla_view* x,
                         const verla_view* s, const verla_view* residual_norms, const verla_rank_options* options);

/// A = Q·H·Qᴴ, where H is zero below its first subdiagonal. `q` may be null.
verla_status verla_hessenberg(verla_queue* queue, const verla_view* a, const verla_view* h, const verla_view* q,
                              const verla_options* options);

/// A = Q·T·Qᴴ, where T is upper triangular, but for a 2×2 block for each conjugate pair if it is real. `values` is
/// complex, and in the order of T's diagonal. It and `q` may be null.
verla_status verla_schur(verla_queue* queue, const verla_view* a, const verla_view* t, const verla_view* q,
                         const verla_view* values, const verla_options* options);

/// From those factors, A = Z·S·Zᴴ, where S starts with the eigenvalues whose entry of `selected`, of int64, is not
/// zero. A conjugate pair moves if either half is selected. A null `q` is the identity; `z` and `values` may be null.
verla_status verla_reorder_schur(verla_queue* queue, const verla_view* t, const verla_view* q,
                                 const verla_view* selected, const verla_view* s, const verla_view* z,
                                 const verla_view* values, const verla_options* options);

typedef struct verla_eig_options {
  size_t size;
  verla_report* reports;
  int64_t skip_check;
  double* rconds;                  ///< Gets each balanced matrix's least |yᴴ·x|, in host memory.
  const verla_view* left_vectors;  ///< Gets the complex y of yᴴ·A = λ·yᴴ.
  const verla_view* conditions;    ///< Gets the real 1/|yᴴ·x| of each eigenvalue.
  int32_t skip_balance;
  int32_t allow_defective;  ///< If not zero, vectors that are no basis are returned, and are not VERLA_DEFECTIVE.
} verla_eig_options;

/// A·x = λ·x for a general square matrix. `values` and `vectors` are complex, and `vectors` may be null. Those of a
/// real matrix are real, or come in exact conjugate pairs with the positive imaginary part first.
verla_status verla_eig(verla_queue* queue, const verla_view* a, const verla_view* values, const verla_view* vectors,
                       const verla_eig_options* options);

/// `indices` and `rconds` get one for each pair, in host memory, after VERLA_NUMERICAL_ERROR too.
typedef struct verla_generalized_options {
  size_t size;
  verla_report* reports;
  int64_t skip_check;
  int64_t* indices;    ///< The pivot at which B is not positive definite, from 0; or −1.
  double* rconds;      ///< The reciprocal condition of the scaled B.
  int32_t triangle;    ///< The verla_triangle that is read of both matrices.
  int32_t type;        ///< As in LAPACK: 1 or 0 for A·v = λ·B·v, 2 for A·B·v = λ·v, and 3 for B·A·v = λ·v.
  int64_t first;       ///< The number of the first eigenvalue, from 0. `w` says how many.
  const double* rtol;  ///< Drops where B is at most this share of its largest eigenvalue, and leaves +∞ and zeros.
  int64_t* ranks;      ///< With `rtol`: gets the dimension that is kept of each pair, in host memory.
  const verla_view* factor;  ///< The L of B = L·Lᴴ, if it is known already.
} verla_generalized_options;

/// The eigenvalues of A and a positive definite B, real and ascending. `v` may be null, or `a` itself. A `b` whose
/// batch stride is zero serves every A.
verla_status verla_eigh_generalized(verla_queue* queue, const verla_view* a, const verla_view* b, const verla_view* w,
                                    const verla_view* v, const verla_generalized_options* options);

enum verla_function { VERLA_POWER, VERLA_LOGARITHM, VERLA_EXPONENTIAL, VERLA_PSEUDO_INVERSE };

typedef struct verla_function_options {
  size_t size;
  verla_report* reports;
  int64_t skip_check;
  double shift;        ///< It is added to the diagonal first.
  const double* rtol;  ///< f is zero for an eigenvalue whose size is at most this share of the largest,
  const double* atol;  ///< or at most this.
  int64_t* ranks;      ///< Gets how many are not, for each matrix, in host memory.
  int32_t triangle;    ///< A verla_triangle.
  int32_t reserved;    ///< Zero.
} verla_function_options;

/// A verla_function of a Hermitian matrix. Only a power reads the exponent. `x` may be `a` itself.
verla_status verla_hermitian_function(verla_queue* queue, int32_t function, double exponent, const verla_view* a,
                                      const verla_view* x, const verla_function_options* options);

/// The same for f(eigenvalue, context), which is called on this thread. It takes no shift, cut-off or ranks.
verla_status verla_funmh(verla_queue* queue, double (*f)(double, void*), void* context, const verla_view* a,
                         const verla_view* x, const verla_function_options* options);

/// The exponential of any square matrix. `x` may be `a` itself.
verla_status verla_expm(verla_queue* queue, const verla_view* a, const verla_view* x, const verla_options* options);

// Rotations of two vectors, in the seven floating-point types. c and s need not satisfy c² + |s|² = 1.

/// x' = c·x + s·y and y' = c·y − conj(s)·x.
verla_status verla_rotate(verla_queue* queue, const verla_view* x, const verla_view* y, double c, double s_real,
                          double s_imag);

/// x' = c·x + s·y and y' = conj(s)·x − c·y.
verla_status verla_reflect(verla_queue* queue, const verla_view* x, const verla_view* y, double c, double s_real,
                           double s_imag);

// Sparse matrices, in all nine types.

/// A validated copy of a sparse matrix, on a queue's device.
typedef struct verla_sparse verla_sparse;

enum verla_format { VERLA_CSR, VERLA_CSC, VERLA_COO };

typedef struct verla_sparse_view {
  int32_t format;      ///< A verla_format.
  int32_t base;        ///< What offsets and indices count from: 0 or 1.
  int32_t index_type;  ///< VERLA_INT32 or VERLA_INT64.
  int32_t value_type;
  int64_t rows;
  int64_t cols;
  int64_t entries;
  const void* outer;  ///< The offsets of the rows or columns; for COO, each entry's row.
  const void* inner;  ///< Each entry's other index.
  const void* values;
} verla_sparse_view;

verla_status verla_sparse_create(verla_queue* queue, const verla_sparse_view* arrays, verla_sparse** matrix);
void verla_sparse_destroy(verla_sparse* matrix);

enum verla_operation {
  VERLA_SUM,
  VERLA_PROD,
  VERLA_MIN,
  VERLA_MAX,
  VERLA_MEAN,
  VERLA_NORM1,
  VERLA_NORM2,
  VERLA_NORMINF,
  VERLA_COUNT_NONZERO
};
enum verla_map { VERLA_IDENTITY, VERLA_ABS, VERLA_ABS2, VERLA_REAL, VERLA_IMAG, VERLA_CONJ, VERLA_EXP };
enum verla_axis { VERLA_WHOLE_MATRIX = -1, VERLA_EACH_COLUMN = 0, VERLA_EACH_ROW = 1 };

/// The verla_type of a reduction's result.
verla_status verla_sparse_result_type(int32_t value_type, int32_t operation, int32_t map, int32_t* type);

/// A verla_operation over map(A), zeros and all, along a verla_axis. `result` is a vector.
verla_status verla_sparse_reduce(verla_queue* queue, const verla_sparse* a, int32_t operation, int32_t map,
                                 int32_t axis, const verla_view* result);

/// y = A·x, with A in any verla_form but VERLA_CONJUGATED.
verla_status verla_sparse_multiply(verla_queue* queue, const verla_sparse* a, int32_t form, const verla_view* x,
                                   const verla_view* y);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-deprecated-headers, modernize-use-using, modernize-redundant-void-arg, performance-enum-size)

#endif
